/* Says what each AArch64 mnemonic does. docs/operations.md has the conventions. */
#pragma once

#include <glib.h>

#include "driver/decode/instruction.h"

enum { A64_RULE_OPERATIONS = 3 };

/* These stand for the element type of the first operand, the result, or of the second, the
 * source. */
enum {
    TYPE_RESULT = TYPE_COUNT,
    TYPE_SOURCE,
    TYPE_FLOAT_RESULT,
};

/* Which operands are written. */
typedef enum {
    WRITES_FIRST,
    UPDATES_FIRST, /* The first operand is both read and written. */
    UPDATES_TWO,
    WRITES_SECOND,
    WRITES_ALL,
    WRITES_NONE,
} A64Direction;

enum {
    A64_READS_FLAGS = 1 << 0,
    A64_SETS_FLAGS = 1 << 1,
    A64_LOADS = 1 << 2,
    A64_STORES = 1 << 3,
    A64_EXCLUSIVE = 1 << 4,
    A64_REPLICATES = 1 << 5,   /* The instruction loads one element for each register. */
    A64_INTERLEAVES = 1 << 6,  /* The registers do not lie in memory one after another. */
    A64_CANCELS = 1 << 7,      /* The result is constant if both sources are one register. */
    A64_BITWISE = 1 << 8,      /* On vectors, the instruction has no element size. */
    A64_REDUCES = 1 << 9,      /* Reducing n lanes takes n - 1 operations. */
    A64_COMPLEX = 1 << 10,     /* The rule's operations are those of two lanes. */
    A64_NARROWS = 1 << 11,     /* A form whose name ends in 2 writes only the upper half. */
    A64_READS_WHOLE = 1 << 12, /* The instruction reads more of its vectors than their text says. */
    A64_READS_LINK = 1 << 13,
    A64_READS_SP = 1 << 14,
    A64_SIGNS_LINK = 1 << 15, /* The instruction signs lr, or checks or strips its signature. */
    A64_SIGNS_X17 = 1 << 16,
    A64_TRAPS = 1 << 17,
};

typedef struct {
    uint8_t class;     /* This is the InstructionClass of the scalar form. */
    uint8_t direction; /* A64Direction */
    uint32_t traits;
    /* These are for one lane, and a count of 0 ends them. */
    Operation operations[A64_RULE_OPERATIONS];
} A64Rule;

typedef struct {
    GPtrArray *patterns; /* There is a GRegex for each family. */
    GHashTable *found;   /* This caches each name's A64Rule. */
} A64Rules;

A64Rules a64_rules_make(void);
void a64_rules_clear(A64Rules *rules);

/* A name that is in no family gets CLASS_UNCLASSIFIED. */
const A64Rule *a64_rules_find(A64Rules *rules, const char *name);
