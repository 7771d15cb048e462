/* Says what each x86 mnemonic does. The tables are written by family, with names as Zydis spells
 * them, and are expanded once into an array that a mnemonic indexes. docs/operations.md has the
 * conventions. Zydis's own element types are not used, since many are wrong for integer vectors. */
#pragma once

#include <Zydis/Zydis.h>

#include "driver/decode/instruction.h"

enum { X86_RULE_OPERATIONS = 3 };

/* These stand for types that depend on the mnemonic's suffix or on an operand. */
enum {
    TYPE_OF_SUFFIX = TYPE_COUNT,
    TYPE_OF_FIRST_OPERAND, /* This is the integer type of the operand's size. */
    TYPE_OF_SECOND_OPERAND,
};

enum {
    TRAIT_CANCELS = 1 << 0,     /* The result is constant if both sources are one register. */
    TRAIT_ALIASED = 1 << 1,     /* Capstone may rightly use another mnemonic. */
    TRAIT_TRAPS = 1 << 2,       /* The flow is FLOW_TRAP. */
    TRAIT_NO_ACCESS = 1 << 3,   /* The instruction names memory, but moves no data. */
    TRAIT_WRITE_ONLY = 1 << 4,  /* Reads of the memory operand are not counted. */
    TRAIT_MAY_KEEP = 1 << 5,    /* The destination register may be left as it was. */
    TRAIT_PACKS = 1 << 6,       /* Under a mask, the shape is SHAPE_PACKED. */
    TRAIT_SIGN_MASKED = 1 << 7, /* The sign bits of the second operand are a mask. */
    TRAIT_BROADCASTS = 1 << 8,  /* The lanes repeat the elements in memory. */
    TRAIT_BIT_STRING = 1 << 9,  /* A bit number in a register moves the address. */
    TRAIT_READS_ALL = 1 << 10,  /* The load ignores the mask, whatever Zydis says. */
};

typedef struct {
    uint8_t class; /* InstructionClass */
    /* A lane is what one bit of a mask governs. `lanes` fixes their number; otherwise the vector
     * length is cut into pieces of `lane_bytes`. With neither, there is one. */
    uint8_t lanes, lane_bytes;
    uint16_t traits;
    /* These are for one lane, and a count of 0 ends them. */
    Operation operations[X86_RULE_OPERATIONS];
} X86Rule;

/* `names` are separated by spaces. A final % stands for the suffixes ps, pd, ph, ss, sd and sh,
 * and a final # for b, w, d and q. A suffix gives the type and, unless the rule has them, the
 * lanes; a packed one turns CLASS_FLOAT into CLASS_VECTOR_FLOAT. */
typedef struct {
    const char *names;
    X86Rule rule;
} X86Family;

#define FAMILY(class_, names_, ...)                                                                \
    {                                                                                              \
        names_,                                                                                    \
        {                                                                                          \
            .class = CLASS_##class_, __VA_ARGS__                                                   \
        }                                                                                          \
    }
#define TIMES(count, kind, type)                                                                   \
    {                                                                                              \
        OPERATION_##kind, TYPE_##type, count                                                       \
    }
#define DOES(...) .operations = {__VA_ARGS__}
#define ONE(kind, type) DOES(TIMES(1, kind, type))

/* Each table ends with a row that has no names. A vector family also covers its names with a
 * leading v. */
extern const X86Family x86_scalar_families[], x86_vector_families[];

typedef struct {
    X86Rule of[ZYDIS_MNEMONIC_MAX_VALUE + 1];
} X86Rules;

/* Mnemonics in no family get CLASS_UNCLASSIFIED. Returns the number of mistakes in the tables:
 * names that match no mnemonic, and mnemonics that are named twice. */
uint32_t x86_rules_init(X86Rules *rules);

const X86Rule *x86_rules_find(const X86Rules *rules, const ZydisDecodedInstruction *instruction);
