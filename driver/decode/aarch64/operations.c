/* Finds an instruction's class, and its operations in all lanes. Its memory must be described
 * first. */
#include "driver/decode/aarch64/decoded.h"

static uint8_t type_of(const A64Decoded *decoded, const Instruction *instruction, uint8_t type)
{
    if (type < TYPE_COUNT)
        return type;
    const A64Operand *operand = &decoded->operands[type == TYPE_SOURCE];
    const uint32_t size =
        instruction->operand_count ? instruction->operands[0].size : operand->size;
    const uint8_t order = (uint8_t)__builtin_ctz(size);
    if (type == TYPE_FLOAT_RESULT)
        return TYPE_F16 + order - 1;
    return operand->is_packed && a64_has_trait(decoded, A64_BITWISE) ? TYPE_I64 : TYPE_I8 + order;
}

/* Where the operands differ in their lanes, the fewest lanes are the ones that get a result
 * each. */
static uint32_t lane_count(const A64Decoded *decoded)
{
    const A64Operand *operands = decoded->operands;
    if (a64_has_trait(decoded, A64_REDUCES))
        return operands[1].lanes - 1U;
    if (decoded->rule.operations[0].type == TYPE_I128)
        return 1;
    if (a64_has_trait(decoded, A64_BITWISE) && operands[0].is_packed)
        return operands[0].lanes * operands[0].size / 8U;
    uint32_t lanes = operands[0].lanes;
    for (uint32_t i = 1; i < decoded->count; i++)
        if (operands[i].is_packed)
            lanes = MIN(lanes, operands[i].lanes);
    return a64_has_trait(decoded, A64_COMPLEX) ? lanes / 2 : lanes;
}

static InstructionClass class_of(const A64Decoded *decoded)
{
    const InstructionClass class = decoded->rule.class;
    const A64Address *memory = &decoded->memory;
    const A64Operand *first = &decoded->operands[0], *second = &decoded->operands[1];
    if (class == CLASS_MOVE && memory->is_present)
        return memory->base == A64_SP && memory->mode != A64_OFFSET ? CLASS_STACK : class;
    if (class == CLASS_MOVE && (first->has_index || second->has_index))
        return CLASS_SHUFFLE;
    if (class == CLASS_FLOAT && second->is_packed)
        return CLASS_VECTOR_FLOAT;
    if ((class == CLASS_INTEGER || class == CLASS_LOGIC) && first->kind == A64_VECTOR)
        return CLASS_VECTOR_INTEGER;
    return class;
}

void a64_describe_operations(const A64Decoded *decoded, Instruction *instruction)
{
    instruction->class = class_of(decoded);
    const Operation *operations = decoded->rule.operations;
    if (!operations[0].count)
        return;
    if (decoded->operands[decoded->count - 1].shift)
        instruction->operations[instruction->operation_count++] =
            (Operation){OPERATION_SHIFT, type_of(decoded, instruction, TYPE_RESULT), 1};
    for (uint32_t i = 0; i < A64_RULE_OPERATIONS && operations[i].count; i++)
        instruction->operations[instruction->operation_count++] =
            (Operation){operations[i].kind, type_of(decoded, instruction, operations[i].type),
                        (uint16_t)(operations[i].count * lane_count(decoded))};
}
