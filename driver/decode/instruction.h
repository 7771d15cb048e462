/* One machine instruction, in terms that do not depend on the instruction set.
 *
 * An Instruction is plain data that owns nothing, and holds wherever its code is loaded. What
 * differs between two executions of it is a few 64-bit "values":
 *
 *   regular instruction   the address of each memory operand, in order
 *   masked                the active lanes as bits, then the addresses
 *   gather or scatter     the active lanes as bits, then one address per lane, active or not
 *   repeated (rep)        the elements processed, negated if it went downwards; then the
 *                         addresses of the first element
 *
 * The last three kinds are "irregular", and their first value is their "extent". */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    INSTRUCTION_MAX_BYTES = 15,
    INSTRUCTION_MAX_OPERANDS = 2,
    INSTRUCTION_MAX_OPERATIONS = 4,
    INSTRUCTION_MAX_MOVES = 3,
    INSTRUCTION_MAX_VALUES = 17,
    INSTRUCTION_MAX_ACCESSES = 16,
    REGISTER_COUNT = 40,
    REGISTER_NONE = 0xff,
    REGISTER_PC = 0xfe,     /* as a base: the address of the next instruction */
    REGISTER_MEMORY = 0xfd, /* in a Move: the first memory operand if read, the last if written */
    WIDE_REGISTER_MAX_BYTES = 64,
};

typedef enum {
    CLASS_UNDECODED,
    CLASS_UNCLASSIFIED,
    CLASS_MOVE,
    CLASS_STACK,
    CLASS_INTEGER,
    CLASS_LOGIC, /* shifts and bit counts too */
    CLASS_COMPARE,
    CLASS_FLOAT,
    CLASS_VECTOR_FLOAT,
    CLASS_VECTOR_INTEGER,
    CLASS_SHUFFLE,
    CLASS_CONVERT,
    CLASS_BRANCH,
    CLASS_JUMP,
    CLASS_CALL,
    CLASS_RETURN,
    CLASS_STRING,
    CLASS_ATOMIC, /* fences too */
    CLASS_CRYPTO,
    CLASS_SYSTEM,
    CLASS_NOP, /* hints and prefetches too */
    CLASS_COUNT,
} InstructionClass;

typedef enum {
    FLOW_NEXT,
    FLOW_BRANCH, /* conditional */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_RETURN,
    FLOW_SYSCALL,
    FLOW_TRAP, /* raises a signal, or goes somewhere that cannot be told from its bytes */
} Flow;

typedef enum {
    OPERATION_ADD,
    OPERATION_SUB,
    OPERATION_MUL,
    OPERATION_DIV,
    OPERATION_FMA,
    OPERATION_SQRT,
    OPERATION_COMPARE,
    OPERATION_LOGIC,
    OPERATION_SHIFT,
    OPERATION_CONVERT,
    OPERATION_MINMAX,
    OPERATION_ABS,
    OPERATION_SELECT,
    OPERATION_ROUND,
    OPERATION_BITCOUNT,
    OPERATION_ESTIMATE,       /* approximate reciprocals and reciprocal roots */
    OPERATION_TRANSCENDENTAL, /* sine, logarithm and the like, done by one instruction */
    OPERATION_CRYPTO,
    OPERATION_COUNT,
} OperationKind;

typedef enum {
    TYPE_I8,
    TYPE_I16,
    TYPE_I32,
    TYPE_I64,
    TYPE_I128,
    TYPE_BF16,
    TYPE_F16,
    TYPE_F32,
    TYPE_F64,
    TYPE_F80,
    TYPE_COUNT,
} OperandType;

typedef struct {
    uint8_t kind;   /* OperationKind */
    uint8_t type;   /* OperandType */
    uint16_t count; /* with every lane active, or for one element of a repeated instruction */
} Operation;

/* What it takes to decode an instruction beyond its bytes. Only 32-bit Arm has any but 0: this bit,
 * and in the high byte what is left of an IT block. */
typedef uint16_t DecodeMode;
enum { DECODE_THUMB = 1 };

/* Bit n stands for register n, as the instruction set's own header numbers them. */
typedef uint64_t RegisterSet;
#define REGISTER_BIT(number) ((RegisterSet)1 << (number))

/* A vector or mask register. */
typedef struct {
    enum { WIDE_NONE, WIDE_PREDICATE, WIDE_VECTOR, WIDE_MMX } kind;
    uint8_t number;
    uint8_t bytes; /* how much of it matters */
} WideRegister;

/* The processor's state before an instruction. Only the parts that the instruction names (needs,
 * mask, gather_index) have to be filled in. */
typedef struct {
    uint64_t general[REGISTER_COUNT];
    uint8_t mask[WIDE_REGISTER_MAX_BYTES];
    uint8_t gather_index[WIDE_REGISTER_MAX_BYTES];
} Registers;

typedef enum {
    ADDRESS_PLAIN,      /* segment + base + index * scale + displacement */
    ADDRESS_WRAP32,     /* the same, but the sum after the segment is cut to 32 bits */
    ADDRESS_BYTE_INDEX, /* only the low byte of the index counts */
    ADDRESS_BIT_STRING, /* moved by the signed bit number in `bit_offset` */
    ADDRESS_BYTE_INDEX_WRAP32,
    ADDRESS_BIT_STRING_WRAP32,
    ADDRESS_SHIFTED_INDEX,    /* the 32-bit index first goes through `index_shift` */
    ADDRESS_UNSIGNED_INDEX32, /* only the low 32 bits of the index count */
    ADDRESS_SIGNED_INDEX32,
    ADDRESS_ALIGNED, /* rounded down to a multiple of its size */
    ADDRESS_WRAP48,  /* the bits above these hold a signature */
} AddressForm;

typedef enum { SHIFT_LEFT, SHIFT_RIGHT, SHIFT_SIGNED, SHIFT_ROTATE } ShiftKind;

/* Memory that an instruction really accesses, implicit operands included. */
typedef struct {
    int64_t displacement; /* already adjusted for push, pop and their like */
    uint16_t size;        /* with every lane active; one element for gathers and repeats */
    uint8_t base, index, scale;
    uint8_t segment;    /* the register that holds its base, or REGISTER_NONE */
    uint8_t form;       /* AddressForm */
    uint8_t bit_offset; /* a register, for ADDRESS_BIT_STRING */
    struct {
        uint8_t kind, amount; /* ShiftKind; up to 32 */
        bool negates;
    } index_shift;
    bool reads, writes;
    /* Under a mask, lane n accesses element n modulo the number of elements in `size`. 0 if the
     * whole operand is accessed whatever the mask. */
    uint8_t element_size;
} MemoryOperand;

typedef enum {
    SHAPE_REGULAR,
    SHAPE_MASKED,
    SHAPE_PACKED, /* masked, with the active lanes side by side in memory (compress, expand) */
    SHAPE_GATHER, /* scatters too */
    SHAPE_REPEATED,
} Shape;

typedef enum {
    MOVE_COPY,       /* to = from + constant; loads and stores too */
    MOVE_SUM,        /* to = from + other + constant */
    MOVE_INDEX,      /* to = from + some multiple of other + constant */
    MOVE_DIFFERENCE, /* to = from - other */
    MOVE_CHOICE,     /* to = from or other, by a condition */
    MOVE_MASK,       /* to = from & constant */
    MOVE_TOP,        /* to = the low 16 bits of from, plus constant */
    MOVE_TEST,       /* to, which holds flags, comes to say whether from is 0 */
} MoveKind;

/* What an instruction does with a value of the size of a pointer. `from` may be REGISTER_PC, or
 * REGISTER_NONE for 0. */
typedef struct {
    int64_t constant;
    uint8_t kind; /* MoveKind */
    uint8_t to, from, other;
} Move;

typedef struct {
    uint8_t bytes[INSTRUCTION_MAX_BYTES];
    uint8_t length;
    char opcode[32]; /* "imul", "rep movsb", "lock xadd"; "(undecoded)" */
    char text[112];  /* opcode and operands */
    InstructionClass class;
    DecodeMode mode, next_mode; /* its own, and that of the instruction after it in memory */
    bool is_32_bit;             /* its addresses wrap there */
    /* It does nothing unless decoder_condition_holds(); the rest describes it when that is so.
     * Never set for FLOW_BRANCH. */
    bool is_predicated;
    bool is_skipped; /* see instruction_skipped() */
    /* A stop between the two makes the store fail. */
    enum { EXCLUSIVE_NONE, EXCLUSIVE_LOAD, EXCLUSIVE_STORE } exclusive;

    Flow flow;
    bool indirect; /* a jump or call whose target is in a register or in memory */
    /* Of a direct branch, jump or call, from the instruction's own address. Of an indirect one,
     * what it adds to its register. */
    int64_t target;

    Shape shape;
    uint8_t lanes; /* bits that matter in the extent of a masked instruction or gather */
    WideRegister mask, gather_index;
    uint8_t gather_index_size; /* bytes of one index */
    struct {
        uint8_t counter;              /* the register that says how many elements */
        uint8_t flags, downwards_bit; /* the register, and the bit of it, that say which way */
    } repeat;

    uint8_t operand_count, operation_count;
    MemoryOperand operands[INSTRUCTION_MAX_OPERANDS];
    Operation operations[INSTRUCTION_MAX_OPERATIONS];

    RegisterSet needs;      /* what instruction_capture() reads from Registers.general */
    RegisterSet reads;      /* all that it may read, the parts of addresses included */
    RegisterSet writes;     /* all that it may change */
    RegisterSet overwrites; /* those whose old value never survives; for flags, all status flags */
    struct {
        uint8_t which;
        int8_t by; /* 0 for none */
    } shifts;      /* a register to which it only adds a constant, as a push does */

    /* All of them read the state before the instruction. Nothing is said of what else it writes,
     * nor of what a call or a return does to the stack. The two of a pair are in the order of their
     * addresses. */
    uint8_t move_count;
    Move moves[INSTRUCTION_MAX_MOVES];
    RegisterSet listed; /* what ldm or stm moves instead, in order from the lowest address */
    struct {
        enum { TAKEN_OTHERWISE, TAKEN_IF_ZERO, TAKEN_UNLESS_ZERO } when;
        uint8_t which; /* the register that is 0 or not, or the flags that a MOVE_TEST set */
    } taken;           /* of a conditional branch, and of the `from` of a MOVE_CHOICE */

    uint8_t relative_at; /* where in `bytes` a memory operand's 32-bit distance from the next
                            instruction is (lea's too), or 0 */
    bool stores_flags;   /* copies the flags to the stack, a debugger's trap flag with them */
    bool loads_flags;
} Instruction;

/* `count` accesses of `size` bytes each, side by side from `address` up. */
typedef struct {
    uint64_t address;
    uint64_t count;
    uint64_t byte_mask; /* 0 if whole; else bit n says that byte n of the `size` is accessed */
    uint32_t size;
    bool reads, writes;
    bool descending; /* the highest came first */
} Access;

/* What is left of a predicated instruction whose condition fails. */
Instruction instruction_skipped(const Instruction *instruction);

/* Whether it decides where to go on: a conditional branch, or a predicated transfer. */
static inline bool instruction_branches(const Instruction *instruction)
{
    return instruction->flow == FLOW_BRANCH ||
           (instruction->is_predicated && instruction->class >= CLASS_JUMP &&
            instruction->class <= CLASS_RETURN);
}

/* The number of values that one execution has, with its addresses or without. */
uint32_t instruction_value_count(const Instruction *instruction, bool addresses);

/* Works out the values, addresses included, of an execution at `address` from the state before it.
 * The extent of a repeated instruction is what it set out to do, at most INT64_MAX: see
 * instruction_capture_end(). */
void instruction_capture(const Instruction *instruction, uint64_t address, const Registers *before,
                         uint64_t values[INSTRUCTION_MAX_VALUES]);

/* Cuts the extent of a repeated instruction down to the elements that it did, given the registers
 * in `needs` as they were when it ended or was interrupted. */
void instruction_capture_end(const Instruction *instruction, const Registers *after,
                             uint64_t values[INSTRUCTION_MAX_VALUES]);

/* Lists the accesses of one execution and returns their number. With `addresses` false, `values`
 * has none, and the accesses have the right sizes and counts at made-up addresses. */
uint32_t instruction_accesses(const Instruction *instruction, const uint64_t *values,
                              bool addresses, Access accesses[INSTRUCTION_MAX_ACCESSES]);

/* The bytes that an Access moves in each of its directions. */
uint64_t access_bytes(const Access *access);

/* Those of them that lie from `from` up to `to` bytes into it. */
static inline uint64_t access_bytes_between(const Access *access, uint64_t from, uint64_t to)
{
    if (!access->byte_mask)
        return to - from;
    return (uint64_t)__builtin_popcountll(access->byte_mask >> from << (64 - (to - from)));
}

/* How many times operations[index] happened in one execution. */
uint64_t instruction_operation_count(const Instruction *instruction, uint32_t index,
                                     const uint64_t *values);

/* What one such operation adds to `flops`: 0, 1 or 2. */
uint32_t operation_flops(const Operation *operation);

const char *instruction_class_name(InstructionClass class); /* "vector float" */
const char *operation_kind_name(OperationKind kind);        /* "mul" */
const char *operand_type_name(OperandType type);            /* "f64" */
