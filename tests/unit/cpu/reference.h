/* Executes single instructions in qemu-user, as the reference for the interpreter. */
#pragma once

#include "driver/cpu/translate/translate.h"

/* The reference has memory for data here, and none near it. */
enum { DATA_ADDRESS = 0x10000000, DATA_SIZE = 128 << 10 };

typedef struct Reference Reference;

/* Returns NULL if that emulator is not installed. */
Reference *reference_new(const char *arch, const uint8_t data[DATA_SIZE]);
void reference_free(Reference *reference);

/* Returns the registers of a new process. */
Cpu reference_initial_state(const Reference *reference);
bool reference_read(const Reference *reference, uint64_t address, void *buffer, size_t size);
/* Returns where the next instruction is to be. One that may jump gets a page to itself. */
uint64_t reference_next_address(Reference *reference, bool may_jump);
/* Puts the instruction there, amid undefined ones for the mode that it will leave the processor in.
 */
void reference_place(Reference *reference, const Encoded *instruction, DecodeMode mode_after);
/* Runs up to the first signal, and returns that. Returns 0 if none comes. */
int reference_run(Reference *reference, Cpu *state);
