/* Makes an instruction's opcode and text. Only this module depends on Capstone, which has RISC-V
 * from version 5. */
#pragma once

#include <glib.h>

#include "driver/decode/instruction.h"

typedef struct RiscvText RiscvText;

RiscvText *riscv_text_open(bool is_32_bit, GError **error);
void riscv_text_close(RiscvText *text);

/* Returns false if `word` is not a valid 32-bit instruction. */
bool riscv_describe_text(RiscvText *text, uint32_t word, uint64_t address, GStringChunk *strings,
                         Instruction *instruction);
