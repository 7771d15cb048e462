/* The disassembler: tells valid instructions from invalid ones, and makes their opcode and text. */
#pragma once

#include <glib.h>

#include "driver/decode/instruction.h"

/* Returns false if `word` is not a valid 32-bit instruction. */
bool riscv_describe_text(uint32_t word, bool is_32_bit, uint64_t address, GStringChunk *strings,
                         Instruction *instruction);
