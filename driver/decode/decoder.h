/* Turns bytes into an Instruction. */
#pragma once

#include <glib.h>

#include "driver/decode/convention.h"
#include "driver/decode/decoder_error.h"
#include "driver/decode/dependences.h"

typedef struct Decoder Decoder;

/* `arch` is named as in a profile: "x86-64", "aarch64", "arm", "riscv32" or "riscv64". Fails for
 * one that has no decoder. */
Decoder *decoder_new(const char *arch, GError **error);
void decoder_free(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)

char *decoder_library_version(void); /* Capstone's: "5.0". The caller frees it. */
const char *decoder_arch(const Decoder *decoder);
const Convention *decoder_convention(const Decoder *decoder);

/* Decodes the instruction that `bytes` starts with. `address` only shows in its text. Bytes that
 * cannot be decoded give CLASS_UNDECODED and FLOW_TRAP, a length of 1 unless the instruction set
 * tells it, and every register read and written. */
void decoder_decode_in(Decoder *decoder, DecodeMode mode, const uint8_t *bytes, size_t size,
                       uint64_t address, Instruction *instruction);
static inline void decoder_decode(Decoder *decoder, const uint8_t *bytes, size_t size,
                                  uint64_t address, Instruction *instruction)
{
    decoder_decode_in(decoder, 0, bytes, size, address, instruction);
}

bool decoder_has_modes(const Decoder *decoder);
/* That of the next instruction to run, from Convention.status. */
DecodeMode decoder_mode(const Decoder *decoder, uint64_t status);

/* Of a predicated instruction, from the registers before it; of a conditional branch, from those
 * after it. Looks only at those that it `reads`. */
bool decoder_condition_holds(const Decoder *decoder, const Instruction *instruction,
                             const Registers *registers);

/* Of an instruction that it has decoded; none for one that it could not. One that is skipped has
 * only its conditions. */
Dependences decoder_dependences(Decoder *decoder, const Instruction *instruction);
