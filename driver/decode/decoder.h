/* Turns bytes into an Instruction. */
#pragma once

#include <glib.h>

#include "driver/decode/convention.h"
#include "driver/decode/decoder_error.h"
#include "driver/decode/dependences.h"
#include "driver/decode/micro_operation.h"

typedef struct Decoder Decoder;

/* `arch` is named as in a profile: "x86-64", "aarch64", "arm", "riscv32" or "riscv64". Fails for
 * one that has no decoder. */
Decoder *decoder_new(const char *arch, GError **error);
void decoder_free(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)

/* Returns Capstone's version, such as "5.0". The caller frees it. */
char *decoder_library_version(void);
const char *decoder_arch(const Decoder *decoder);
const Convention *decoder_convention(const Decoder *decoder);

/* Decodes the instruction that `bytes` starts with. `address` affects only its text. Bytes that
 * cannot be decoded give CLASS_UNDECODED and FLOW_TRAP, with every register read and written. Their
 * length is 1 unless the instruction set tells it. */
void decoder_decode_in(Decoder *decoder, DecodeMode mode, const uint8_t *bytes, size_t size,
                       uint64_t address, Instruction *instruction);
static inline void decoder_decode(Decoder *decoder, const uint8_t *bytes, size_t size,
                                  uint64_t address, Instruction *instruction)
{
    decoder_decode_in(decoder, 0, bytes, size, address, instruction);
}

bool decoder_has_modes(const Decoder *decoder);
/* Returns the mode of the next instruction to run, from the value of Convention.status. */
DecodeMode decoder_mode(const Decoder *decoder, uint64_t status);

/* Evaluates the condition of a predicated instruction or a conditional move from the registers
 * before it, or that of a conditional branch from the registers after it. Only the instruction's
 * `reads` are looked at. */
bool decoder_condition_holds(const Decoder *decoder, const Instruction *instruction,
                             const Registers *registers);

/* The instruction must come from this decoder. An undecoded one has no dependences, and a skipped
 * one has only its conditions. */
Dependences decoder_dependences(Decoder *decoder, const Instruction *instruction);

/* Returns an array of MicroOperation, which is empty for an undecoded instruction. The instruction
 * must come from this decoder. `is_opaque`, which may be NULL, is set as in a Lifter. */
GArray *decoder_lift(Decoder *decoder, const Instruction *instruction, bool *is_opaque);
