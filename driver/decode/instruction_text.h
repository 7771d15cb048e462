/* Stores an instruction's opcode and text, which live as long as the decoder that owns `strings`.
 */
#pragma once

#include <glib.h>

#include "driver/decode/instruction.h"

/* The text is the mnemonic, and then a space and the operands if there are any. */
void instruction_set_text(Instruction *instruction, GStringChunk *strings, const char *mnemonic,
                          const char *operands);
void instruction_set_opcode(Instruction *instruction, GStringChunk *strings, const char *opcode);

/* `names` are separated by spaces. */
bool mnemonic_is_among(const char *name, const char *names);
