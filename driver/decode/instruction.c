/* Works out the accesses and operations of one execution of an instruction from its values. Nothing
 * here looks at registers, so it serves every engine and instruction set alike. */
#include "driver/decode/instruction.h"

#include <string.h>

#include "driver/decode/bits.h"

static const char *const class_names[CLASS_COUNT] = {
    [CLASS_UNDECODED] = "undecoded",
    [CLASS_UNCLASSIFIED] = "unclassified",
    [CLASS_MOVE] = "move",
    [CLASS_STACK] = "stack",
    [CLASS_INTEGER] = "integer",
    [CLASS_LOGIC] = "logic",
    [CLASS_COMPARE] = "compare",
    [CLASS_FLOAT] = "float",
    [CLASS_VECTOR_FLOAT] = "vector float",
    [CLASS_VECTOR_INTEGER] = "vector integer",
    [CLASS_SHUFFLE] = "shuffle",
    [CLASS_CONVERT] = "convert",
    [CLASS_BRANCH] = "branch",
    [CLASS_JUMP] = "jump",
    [CLASS_CALL] = "call",
    [CLASS_RETURN] = "return",
    [CLASS_STRING] = "string",
    [CLASS_ATOMIC] = "atomic",
    [CLASS_CRYPTO] = "crypto",
    [CLASS_SYSTEM] = "system",
    [CLASS_NOP] = "nop",
};

static const struct {
    const char *name;
    uint8_t flops; /* This applies only to a floating-point type. */
} kinds[OPERATION_COUNT] = {
    [OPERATION_ADD] = {"add", 1},
    [OPERATION_SUB] = {"sub", 1},
    [OPERATION_MUL] = {"mul", 1},
    [OPERATION_DIV] = {"div", 1},
    [OPERATION_FMA] = {"fma", 2},
    [OPERATION_SQRT] = {"sqrt", 1},
    [OPERATION_COMPARE] = {"compare", 0},
    [OPERATION_LOGIC] = {"logic", 0},
    [OPERATION_SHIFT] = {"shift", 0},
    [OPERATION_CONVERT] = {"convert", 0},
    [OPERATION_MINMAX] = {"minmax", 0},
    [OPERATION_ABS] = {"abs", 0},
    [OPERATION_SELECT] = {"select", 0},
    [OPERATION_ROUND] = {"round", 0},
    [OPERATION_BITCOUNT] = {"bitcount", 0},
    [OPERATION_ESTIMATE] = {"estimate", 0},
    [OPERATION_TRANSCENDENTAL] = {"transcendental", 0},
    [OPERATION_CRYPTO] = {"crypto", 0},
};

static const struct {
    const char *name;
    bool floating;
} types[TYPE_COUNT] = {
    [TYPE_I8] = {"i8", false},   [TYPE_I16] = {"i16", false},   [TYPE_I32] = {"i32", false},
    [TYPE_I64] = {"i64", false}, [TYPE_I128] = {"i128", false}, [TYPE_BF16] = {"bf16", true},
    [TYPE_F16] = {"f16", true},  [TYPE_F32] = {"f32", true},    [TYPE_F64] = {"f64", true},
    [TYPE_F80] = {"f80", true},
};

const char *instruction_class_name(InstructionClass class)
{
    return class_names[class];
}

const char *operation_kind_name(OperationKind kind)
{
    return kinds[kind].name;
}

const char *operand_type_name(OperandType type)
{
    return types[type].name;
}

uint32_t operation_flops(const Operation *operation)
{
    return types[operation->type].floating ? kinds[operation->kind].flops : 0;
}

Instruction instruction_skipped(const Instruction *instruction)
{
    Instruction skipped = {.length = instruction->length,
                           .opcode = instruction->opcode,
                           .text = instruction->text,
                           .class = instruction->class,
                           .mode = instruction->mode,
                           .next_mode = instruction->next_mode,
                           .is_predicated = true,
                           .is_skipped = true};
    memcpy(skipped.bytes, instruction->bytes, sizeof skipped.bytes);
    return skipped;
}

uint32_t instruction_value_count(const Instruction *instruction, bool addresses)
{
    const uint32_t extents = instruction->shape != SHAPE_REGULAR;
    if (!addresses)
        return extents;
    return extents +
           (instruction->shape == SHAPE_GATHER ? instruction->lanes : instruction->operand_count);
}

static uint64_t active_lanes(const Instruction *instruction, uint64_t extent)
{
    return extent & bits_low(instruction->lanes);
}

static bool went_downwards(uint64_t extent)
{
    return (int64_t)extent < 0;
}

static uint64_t repeated_elements(uint64_t extent)
{
    return went_downwards(extent) ? -extent : extent;
}

uint64_t instruction_operation_count(const Instruction *instruction, uint32_t index,
                                     const uint64_t *values)
{
    const uint64_t count = instruction->operations[index].count;
    if (instruction->shape == SHAPE_REGULAR)
        return count;
    if (instruction->shape == SHAPE_REPEATED)
        return count * repeated_elements(values[0]);
    return count / instruction->lanes * bits_count(active_lanes(instruction, values[0]));
}

uint64_t access_bytes(const Access *access)
{
    return access->count * (access->byte_mask ? bits_count(access->byte_mask) : access->size);
}

static Access whole_access(const MemoryOperand *operand, uint64_t address)
{
    return (Access){.address = address,
                    .count = 1,
                    .size = operand->size,
                    .reads = operand->reads,
                    .writes = operand->writes};
}

static uint64_t active_bytes(const MemoryOperand *operand, uint64_t lanes)
{
    const uint32_t elements = operand->size / operand->element_size;
    uint64_t bytes = 0;
    for (; lanes; lanes &= lanes - 1) {
        const uint32_t element = (uint32_t)__builtin_ctzll(lanes) % elements;
        bytes |= bits_low(operand->element_size) << (element * operand->element_size);
    }
    return bytes;
}

/* Fits the access of a whole operand to an extent. Returns false if nothing is left of it. */
static bool apply_extent(const Instruction *instruction, const MemoryOperand *operand,
                         uint64_t extent, Access *access)
{
    if (instruction->shape == SHAPE_REPEATED) {
        access->count = repeated_elements(extent);
        access->descending = went_downwards(extent);
        if (access->descending)
            access->address -= (access->count - 1) * access->size;
        return access->count != 0;
    }
    if (!operand->element_size)
        return true;

    const uint64_t lanes = active_lanes(instruction, extent);
    if (instruction->shape == SHAPE_PACKED) {
        access->size = bits_count(lanes) * operand->element_size;
    } else {
        const uint64_t bytes = active_bytes(operand, lanes);
        access->byte_mask = bytes == bits_low(operand->size) ? 0 : bytes;
    }
    return lanes != 0;
}

uint32_t instruction_accesses(const Instruction *instruction, const uint64_t *values,
                              bool addresses, Access accesses[INSTRUCTION_MAX_ACCESSES])
{
    uint32_t count = 0;
    if (instruction->shape == SHAPE_GATHER) {
        for (uint32_t lane = 0; lane < instruction->lanes; lane++)
            if (values[0] >> lane & 1)
                accesses[count++] =
                    whole_access(&instruction->operands[0], addresses ? values[1 + lane] : 0);
        return count;
    }

    const bool irregular = instruction->shape != SHAPE_REGULAR;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const MemoryOperand *operand = &instruction->operands[i];
        accesses[count] = whole_access(operand, addresses ? values[irregular + i] : 0);
        if (!irregular || apply_extent(instruction, operand, values[0], &accesses[count]))
            count++;
    }
    return count;
}
