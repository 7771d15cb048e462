/* One machine instruction, in terms that do not depend on the instruction set.
 *
 * An Instruction is plain data that owns nothing, and holds wherever its code is loaded. Its two
 * strings belong to the decoder. What differs between two executions of it is a few 64-bit
 * "values":
 *
 *   regular instruction   the address of each memory operand, in order
 *   masked                the active lanes as bits, then the addresses
 *   gather or scatter     the active lanes as bits, then one address per lane, active or not
 *   repeated (rep)        the elements processed, negated if it went downwards; then the
 *                         addresses of the first element
 *
 * The last three kinds are "irregular", and their first value is their "extent".
 *
 * A large program has a million instructions, which is why some of these types are packed. */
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
    REGISTER_PC = 0xfe, /* As a base, this stands for the address of the next instruction. */
    /* In a Move, this is the first memory operand if read, or the last if written. */
    REGISTER_MEMORY = 0xfd,
    WIDE_REGISTER_MAX_BYTES = 64,
};

typedef enum __attribute__((packed)) {
    CLASS_UNDECODED,
    CLASS_UNCLASSIFIED,
    CLASS_MOVE,
    CLASS_STACK,
    CLASS_INTEGER,
    CLASS_LOGIC, /* This includes shifts and bit counts. */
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
    CLASS_ATOMIC, /* This includes fences. */
    CLASS_CRYPTO,
    CLASS_SYSTEM,
    CLASS_NOP, /* This includes hints and prefetches. */
    CLASS_COUNT,
} InstructionClass;

typedef enum __attribute__((packed)) {
    FLOW_NEXT,
    FLOW_BRANCH, /* A branch is conditional. */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_RETURN,
    FLOW_SYSCALL,
    FLOW_TRAP, /* The instruction raises a signal, or goes somewhere that its bytes do not tell. */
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
    OPERATION_ESTIMATE,       /* This is an approximate reciprocal or reciprocal root. */
    OPERATION_TRANSCENDENTAL, /* One instruction computes a sine, a logarithm or the like. */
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
    uint8_t kind; /* OperationKind */
    uint8_t type; /* OperandType */
    /* This holds with every lane active, or for one element of a repeated instruction. */
    uint16_t count;
} Operation;

/* The state that decoding needs beyond an instruction's bytes. It is 0 except on 32-bit Arm, where
 * it has DECODE_THUMB and, in its high byte, what is left of an IT block. */
typedef uint16_t DecodeMode;
enum { DECODE_THUMB = 1 };

/* Bit n stands for register n, as the instruction set's own header numbers them. */
typedef uint64_t RegisterSet;
#define REGISTER_BIT(number) ((RegisterSet)1 << (number))

/* A vector or mask register. */
typedef struct {
    enum __attribute__((packed)) { WIDE_NONE, WIDE_PREDICATE, WIDE_VECTOR, WIDE_MMX } kind;
    uint8_t number;
    uint8_t bytes; /* Only this many of the register's low bytes matter. */
} WideRegister;

/* The processor's state before an instruction. Only the parts that the instruction names (needs,
 * mask, gather_index) have to be filled in. */
typedef struct {
    uint64_t general[REGISTER_COUNT];
    uint8_t mask[WIDE_REGISTER_MAX_BYTES];
    uint8_t gather_index[WIDE_REGISTER_MAX_BYTES];
} Registers;

typedef enum {
    ADDRESS_PLAIN,      /* The address is segment + base + index * scale + displacement. */
    ADDRESS_WRAP32,     /* The sum after the segment is cut to 32 bits. */
    ADDRESS_BYTE_INDEX, /* Only the low byte of the index counts. */
    ADDRESS_BIT_STRING, /* The signed bit number in `bit_offset` moves the address. */
    ADDRESS_BYTE_INDEX_WRAP32,
    ADDRESS_BIT_STRING_WRAP32,
    ADDRESS_SHIFTED_INDEX,    /* The 32-bit index first goes through `index_shift`. */
    ADDRESS_UNSIGNED_INDEX32, /* Only the low 32 bits of the index count. */
    ADDRESS_SIGNED_INDEX32,
    ADDRESS_ALIGNED, /* The address is rounded down to a multiple of the size. */
    ADDRESS_WRAP48,  /* The bits above the low 48 hold a signature. */
} AddressForm;

typedef enum { SHIFT_LEFT, SHIFT_RIGHT, SHIFT_SIGNED, SHIFT_ROTATE } ShiftKind;

/* Memory that an instruction really accesses, implicit operands included. */
typedef struct {
    int64_t displacement; /* This is already adjusted for push, pop and their like. */
    /* This is the size with every lane active, or of one element in a gather or repeat. */
    uint16_t size;
    uint8_t base, index, scale;
    uint8_t segment;    /* This register holds the segment's base, or is REGISTER_NONE. */
    uint8_t form;       /* AddressForm */
    uint8_t bit_offset; /* This register holds the bit number for ADDRESS_BIT_STRING. */
    struct {
        uint8_t kind, amount; /* The kind is a ShiftKind, and the amount is at most 32. */
        bool negates;
    } index_shift;
    bool reads, writes;
    /* Under a mask, lane n accesses element n modulo the number of elements in `size`. The element
     * size is 0 if the whole operand is accessed whatever the mask. */
    uint8_t element_size;
} MemoryOperand;

typedef enum __attribute__((packed)) {
    SHAPE_REGULAR,
    SHAPE_MASKED,
    SHAPE_PACKED, /* The active lanes lie side by side in memory, as for compress and expand. */
    SHAPE_GATHER, /* This includes scatters. */
    SHAPE_REPEATED,
} Shape;

typedef enum {
    MOVE_COPY,       /* to = from + constant; this includes loads and stores */
    MOVE_SUM,        /* to = from + other + constant */
    MOVE_INDEX,      /* to = from + some multiple of other + constant */
    MOVE_DIFFERENCE, /* to = from - other */
    MOVE_CHOICE,     /* to = from or other, by a condition */
    MOVE_MASK,       /* to = from & constant */
    MOVE_TOP,        /* to = the low 16 bits of from, plus constant */
    MOVE_TEST,       /* to, which holds flags, is set to say whether from is 0 */
} MoveKind;

/* What an instruction does with a value of the size of a pointer. `from` may be REGISTER_PC, or
 * REGISTER_NONE for 0. */
typedef struct __attribute__((packed, aligned(4))) {
    int64_t constant;
    uint8_t kind; /* MoveKind */
    uint8_t to, from, other;
} Move;

typedef struct {
    uint8_t bytes[INSTRUCTION_MAX_BYTES];
    uint8_t length;
    const char *opcode; /* Examples are "imul", "rep movsb", "lock xadd" and "(undecoded)". */
    const char *text;   /* The text has the opcode and the operands. */
    DecodeMode mode, next_mode; /* `next_mode` is the mode of the next instruction in memory. */
    InstructionClass class;
    bool is_32_bit; /* The instruction's addresses wrap at 32 bits. */
    /* A predicated instruction does nothing unless decoder_condition_holds(), and the other fields
     * describe what it does then. This is never set for FLOW_BRANCH. */
    bool is_predicated;
    bool is_skipped; /* instruction_skipped() sets this. */
    /* A stop between an exclusive load and its store makes the store fail. */
    enum __attribute__((packed)) { EXCLUSIVE_NONE, EXCLUSIVE_LOAD, EXCLUSIVE_STORE } exclusive;

    /* If a memory operand, even lea's, is relative to the next instruction, its 32-bit displacement
     * is at this index in `bytes`. Otherwise this is 0. */
    uint8_t relative_at;
    /* The instruction copies the flags to the stack, a debugger's trap flag included. */
    bool stores_flags;
    bool loads_flags;

    Flow flow;
    bool indirect; /* The target of the jump or call is in a register or in memory. */
    /* For a direct branch, jump or call, this is the target's distance from the instruction's own
     * address. An indirect one adds this to its register. */
    int64_t target;

    Shape shape;
    uint8_t lanes; /* This many bits matter in the extent of a masked instruction or gather. */
    WideRegister mask, gather_index;
    uint8_t gather_index_size; /* One index takes this many bytes. */
    struct {
        uint8_t counter;              /* This register holds the number of elements. */
        uint8_t flags, downwards_bit; /* This bit of this register gives the direction. */
    } repeat;

    uint8_t operand_count, operation_count;
    MemoryOperand operands[INSTRUCTION_MAX_OPERANDS];
    Operation operations[INSTRUCTION_MAX_OPERATIONS];

    RegisterSet needs;  /* instruction_capture() reads these from Registers.general. */
    RegisterSet reads;  /* The instruction may read these, which include the parts of addresses. */
    RegisterSet writes; /* The instruction may change these. */
    /* The old values of these never survive. For the flags, that holds for all status flags. */
    RegisterSet overwrites;
    /* ldm and stm have no moves for these, which they transfer in order from the lowest address. */
    RegisterSet listed;
    /* The instruction only adds a constant to this register, as a push does. */
    struct {
        uint8_t which;
        int8_t by; /* This is 0 if no register is shifted. */
    } shifts;

    /* All the moves read the state before the instruction. They need not cover all that it writes,
     * and leave out what a call or a return does to the stack. The two moves of a pair are in the
     * order of their addresses. */
    uint8_t move_count;
    Move moves[INSTRUCTION_MAX_MOVES];
    /* This says when a conditional branch is taken, or a MOVE_CHOICE chooses its `from`. */
    struct {
        enum __attribute__((packed)) { TAKEN_OTHERWISE, TAKEN_IF_ZERO, TAKEN_UNLESS_ZERO } when;
        uint8_t which; /* This is the register that is tested, or the flags that a MOVE_TEST set. */
    } taken;
} Instruction;

/* `count` accesses of `size` bytes each, side by side from `address` up. */
typedef struct {
    uint64_t address;
    uint64_t count;
    /* Bit n says that byte n of `size` is accessed. A mask of 0 means all bytes. */
    uint64_t byte_mask;
    uint32_t size;
    bool reads, writes;
    bool descending; /* The access at the highest address came first. */
} Access;

/* Returns what is left of a predicated instruction whose condition fails. */
Instruction instruction_skipped(const Instruction *instruction);

/* Tells whether the instruction is a conditional branch, or a predicated jump, call or return. */
static inline bool instruction_branches(const Instruction *instruction)
{
    return instruction->flow == FLOW_BRANCH ||
           (instruction->is_predicated && instruction->class >= CLASS_JUMP &&
            instruction->class <= CLASS_RETURN);
}

/* Returns the move that sets a register, or NULL. */
static inline const Move *instruction_move_to(const Instruction *instruction, uint8_t number)
{
    for (uint32_t i = 0; i < instruction->move_count; i++)
        if (instruction->moves[i].to == number)
            return &instruction->moves[i];
    return NULL;
}

/* Returns the number of values that one execution has, with its addresses or without. */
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

/* Returns the number of bytes that an Access moves in each of its directions. */
uint64_t access_bytes(const Access *access);

/* Counts the accessed bytes from offset `from` up to offset `to` of an Access. */
static inline uint64_t access_bytes_between(const Access *access, uint64_t from, uint64_t to)
{
    if (!access->byte_mask)
        return to - from;
    return (uint64_t)__builtin_popcountll(access->byte_mask >> from << (64 - (to - from)));
}

/* Returns the part of an access from its first byte to its last, which is what the caches see. */
static inline Access access_touched(const Access *access)
{
    const uint64_t mask = access->byte_mask;
    const uint32_t first = mask ? (uint32_t)__builtin_ctzll(mask) : 0;
    return (Access){access->address + first,
                    .size = (mask ? 64 - (uint32_t)__builtin_clzll(mask) : access->size) - first};
}

/* Returns how many times operations[index] happened in one execution. */
uint64_t instruction_operation_count(const Instruction *instruction, uint32_t index,
                                     const uint64_t *values);

/* Returns the FLOPs of one such operation: 0, 1 or 2. */
uint32_t operation_flops(const Operation *operation);

/* These return names such as "vector float", "mul" and "f64". */
const char *instruction_class_name(InstructionClass class);
const char *operation_kind_name(OperationKind kind);
const char *operand_type_name(OperandType type);
