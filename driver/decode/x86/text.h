/* An instruction's opcode and text, in Intel syntax. */
#pragma once

#include <capstone.h> /* as pkg-config has it, so that header and library are of one version */
#include <glib.h>

#include "driver/decode/x86/decoded.h"

typedef struct {
    csh capstone;
    cs_insn *scratch;
    ZydisFormatter formatter;
} X86Text;

/* Leaves nothing to close if it fails. */
bool x86_text_open(X86Text *text, GError **error);
void x86_text_close(X86Text *text);

/* The rest of the instruction must have been described. */
void x86_describe_text(X86Text *text, const X86Decoded *decoded, const uint8_t *bytes,
                       uint64_t address, Instruction *instruction);
