/* Reaches the memory of a program under qemu-user through QEMU's /proc/PID/mem. */
#pragma once

#include "driver/qemu/user/state.h"

MemorySource user_memory_source(UserProcess *process);
/* Opens QEMU's memory, and finds the program's in it. `marker` is 16 bytes at `address` that are
 * nowhere else, shortly below `top`, the end of the stack. */
bool user_memory_open(UserProcess *process, const uint8_t *marker, uint64_t address, uint64_t top);
void user_memory_close(UserProcess *process);

/* Call this before QEMU runs code of the program's that may access memory, and again afterwards. */
void user_memory_sync(UserProcess *process);
void user_memory_forget_mappings(UserProcess *process);
/* Returns the start of the mapping that has the address, or the address if none has. */
uint64_t user_memory_mapping_start(UserProcess *process, uint64_t address);
/* Returns false once QEMU has been replaced by another program. */
bool user_memory_exists(const UserProcess *process);
bool user_memory_is_executable(UserProcess *process, GuestThread *thread, uint64_t address);
