/* What the decoder's tests share. Instructions are written as text, and GNU as encodes them. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "driver/decode/decoder.h"
#include "driver/decode/x86/x86.h"

enum { CODE_ADDRESS = 0x400000 };

/* This setup and teardown make a group's state a Decoder. */
int open_decoder(void **state);
int close_decoder(void **state);

/* Returns the executable sections of an ELF file, as GBytes. */
GPtrArray *read_code_sections(const char *path);

/* Fails unless the decoder knows 99.8% of the code in a library. */
void take_census(Decoder *decoder, const char *path);

void skip_without(const char *program);

/* Returns the code that a GNU assembler makes of `text`. */
GBytes *assemble_with(const char *assembler, const char *option, const char *text);

/* Decodes one instruction in Intel syntax, or a `.byte` line, as if it were at CODE_ADDRESS. */
Instruction assemble(Decoder *decoder, const char *source);

/* Formats the accesses of one execution, such as "R 0x1000 8, W 0x2000 3x4 down, R 0x3000 16
 * &0xf0". Each has a direction, an address, a count and size, and a byte mask. */
char *format_accesses(const Instruction *instruction, const uint64_t *values);

/* Formats the operations of one execution, such as "4 mul f32, 3 add f32". With no values, all
 * lanes count. */
char *format_operations(const Instruction *instruction, const uint64_t *values);

/* Fails, naming `subject`, unless the strings are equal. Frees `actual`. */
void expect_text(const char *subject, char *actual, const char *expected);

/* Visits what decodes from a sweep over every opcode, with its prefixes, vector lengths, masks and
 * broadcasts, on registers and on memory. */
void sweep_encodings(Decoder *decoder, void (*visit)(const Instruction *, void *), void *context);
