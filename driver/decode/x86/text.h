/* An instruction's opcode and text, in Intel syntax. */
#pragma once

/* This is the path that pkg-config gives, so the header and the library are of one version. */
#include <capstone.h>
#include <glib.h>

#include "driver/decode/x86/decoded.h"

typedef struct {
    csh capstone;
    cs_insn *scratch;
    ZydisFormatter formatter;
} X86Text;

/* If this fails, there is nothing to close. */
bool x86_text_open(X86Text *text, GError **error);
void x86_text_close(X86Text *text);

/* The rest of the instruction must have been described. */
void x86_describe_text(X86Text *text, const X86Decoded *decoded, const uint8_t *bytes,
                       uint64_t address, GStringChunk *strings, Instruction *instruction);
