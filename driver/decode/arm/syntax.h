/* Parses an instruction's assembly language. That is the same for A32 and for both widths of Thumb,
 * whose encodings have little in common, and the same in every version of Capstone. */
#pragma once

#include "driver/decode/arm/arm.h"

/* There is room for a list of 32 registers, and a base. */
enum { ARM_MAX_OPERANDS = 34 };

typedef enum {
    ARM_OTHER, /* This is a system register, a coprocessor or an option. */
    ARM_CORE,
    ARM_SINGLE,
    ARM_DOUBLE,
    ARM_QUAD,
    ARM_CONSTANT,
} ArmOperandKind;

enum { ARM_NO_LANE = -1, ARM_ALL_LANES = -2 };

typedef struct {
    ArmOperandKind kind;
    uint8_t number;
    int8_t lane;
    uint32_t value;
    bool is_negated;
    bool is_flags; /* The operand is apsr or the like. */
} ArmOperand;

typedef struct {
    bool is_present, through_carry;
    ShiftKind kind;
    uint8_t amount;
    uint8_t by; /* This register holds the amount, or is REGISTER_NONE. */
} ArmShift;

typedef struct {
    uint8_t bytes; /* This is 0 if the mnemonic has no such type. */
    char letter;   /* The letter is f, i, s, u or p, or else 0. */
} ArmType;

typedef struct {
    char name[16];    /* The name is without its type suffixes. */
    ArmType types[2]; /* A mnemonic such as vcvt.f32.s32 has two types. */
    /* Each register of a list is an operand. What is in or after square brackets is in
     * `address`. */
    uint8_t count;
    ArmOperand operands[ARM_MAX_OPERANDS];
    ArmShift shift; /* The shift applies to the last register. */
    struct {
        uint8_t base;      /* This is REGISTER_NONE if there are no brackets. */
        ArmOperand offset; /* The kind is ARM_OTHER if there is no offset. */
        bool is_post_indexed;
    } address;
    bool writes_back;
    bool uses_other_mode; /* The instruction is an ldm or stm with a ^. */
} ArmSyntax;

/* `mnemonic` has no condition and no width. */
void arm_parse(const char *mnemonic, const char *operands, ArmSyntax *syntax);

static inline bool arm_is_core(const ArmOperand *operand, uint8_t number)
{
    return operand->kind == ARM_CORE && operand->number == number;
}

static inline bool arm_is_vector(const ArmOperand *operand)
{
    return operand->kind >= ARM_SINGLE && operand->kind <= ARM_QUAD;
}

static inline uint32_t arm_register_bytes(const ArmOperand *operand)
{
    return operand->kind == ARM_QUAD ? 16 : operand->kind == ARM_DOUBLE ? 8 : 4;
}
