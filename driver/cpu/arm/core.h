/* What A32 and Thumb instructions do with general registers and memory, whatever their encoding. */
#pragma once

#include "driver/cpu/builder/translator.h"

enum { SP = 13, LR, PC };

static inline bool arm_is_thumb(const Translator *t)
{
    return t->mode & DECODE_THUMB;
}

static inline bool arm_is_in_it_block(const Translator *t)
{
    return t->mode >> 8 & 0xf;
}

/* Returns the register whose number is in the four bits from `low` up. */
static inline uint32_t arm_register(const Translator *t, uint32_t low)
{
    return field(t, low + 3, low);
}

/* Returns the value that the instruction reads from the pc. */
static inline uint32_t arm_pc(const Translator *t)
{
    return (uint32_t)t->address + (arm_is_thumb(t) ? 4 : 8);
}

/* Returns the register, or a temporary that has the pc. */
uint32_t arm_read(Translator *t, uint32_t number);
/* Returns the address that a constant offset from the register, which may be the pc, gives. */
Address arm_address(const Translator *t, uint32_t base, uint64_t offset);

/* The second operand of a data-processing instruction is a register plus a constant. */
typedef struct {
    uint32_t number;
    uint64_t constant;
} Operand;

/* With `carries`, these put the shifter's carry in C. The amount is as it is encoded. */
Operand arm_shifted(Translator *t, uint32_t number, ShiftKind kind, uint32_t amount, bool carries);
Operand arm_shifted_by(Translator *t, uint32_t number, ShiftKind kind, uint32_t by, bool carries);
Operand arm_constant(Translator *t, uint32_t value, bool carries);

/* The first 16 are numbered as in A32. */
typedef enum {
    DATA_AND,
    DATA_EOR,
    DATA_SUB,
    DATA_RSB,
    DATA_ADD,
    DATA_ADC,
    DATA_SBC,
    DATA_RSC,
    DATA_TST,
    DATA_TEQ,
    DATA_CMP,
    DATA_CMN,
    DATA_ORR,
    DATA_MOV,
    DATA_BIC,
    DATA_MVN,
    DATA_ORN,
} DataOpcode;

bool arm_is_logical(DataOpcode opcode);
bool arm_process(Translator *t, DataOpcode opcode, bool sets_flags, uint32_t d, uint32_t a,
                 Operand b);
bool arm_move_top(Translator *t, uint32_t d, uint32_t value);

/* The offset is from the pc. */
bool arm_branch(Translator *t, uint32_t condition, uint64_t offset);
bool arm_call(Translator *t, uint64_t offset, bool exchanges);
bool arm_jump_register(Translator *t, uint32_t number, bool links);
bool arm_hint(uint32_t number);
bool arm_barrier(Translator *t);

typedef struct {
    bool loads, is_signed;
    uint32_t size; /* This is 8 for two registers. */
    uint32_t first, second, base;
    Operand offset;
    uint32_t shift; /* The offset's register is shifted left by this. */
    bool subtracts;
    bool is_after; /* The offset is only applied after the access. */
    bool writes_back;
} Transfer;

bool arm_transfer(Translator *t, const Transfer *transfer);

typedef struct {
    bool loads, descends;
    bool is_before; /* The address moves before each access. */
    bool writes_back;
    uint32_t base, list;
} ListTransfer;

bool arm_transfer_list(Translator *t, const ListTransfer *transfer);
/* `status` is ignored for a load. */
bool arm_exclusive(Translator *t, bool loads, const ExclusiveAccess *access, uint32_t status);
bool arm_ordered(Translator *t, bool loads, uint32_t number, uint32_t base, uint32_t size);

/* In some encodings the pc stands for no register. */
static inline uint32_t unless_pc(uint32_t number)
{
    return number == PC ? X_ZERO : number;
}
