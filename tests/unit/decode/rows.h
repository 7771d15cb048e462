/* Tables of instructions and what is expected of them, for any instruction set. */
#pragma once

#include "tests/unit/decode/support.h"

typedef struct {
    const char *source, *expected;
} Row;

/* Makes the arguments `rows` and `count` from a list of initialisers. */
#define ROWS(...) (const Row[]){__VA_ARGS__}, sizeof((const Row[]){__VA_ARGS__}) / sizeof(Row)

typedef char *(*Formatter)(Decoder *decoder, const Instruction *instruction);

typedef struct {
    const char *program, *option, *preamble;
    DecodeMode mode; /* The first row is decoded in this mode. */
} Assembler;

/* Assembles the rows as one text, and decodes each as if it were at CODE_ADDRESS. */
void check_rows(Decoder *decoder, const Assembler *assembler, Formatter format, const Row *rows,
                size_t count);

/* Formats the accesses with n * 0x1000 in register n. */
char *accesses_of(Decoder *decoder, const Instruction *instruction);
char *operations_of(Decoder *decoder, const Instruction *instruction);
char *flow_of(Decoder *decoder, const Instruction *instruction);
char *moves_of(Decoder *decoder, const Instruction *instruction);
/* Counts the micro-operations other than copies and constants, in the order in which each sort
 * first comes, such as "2 mul i16, 2 add i32" or "flags f32>4". A number after > or < is the groups
 * of flags that are set or read. */
char *lifted_of(Decoder *decoder, const Instruction *instruction);

/* Takes the census of a cross compiler's C and maths libraries, or skips the test. */
void take_cross_census(Decoder *decoder, const char *triple);
