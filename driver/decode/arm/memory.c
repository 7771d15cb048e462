/* Describes the one memory operand of a load or store, however many registers it moves. */
#include "driver/decode/arm/decoded.h"

enum { WORD_SIZE = 4 };

int32_t arm_pc_distance(const ArmDecoded *decoded, bool with_constant)
{
    const ArmEncoding *encoding = &decoded->encoding;
    if (!encoding->is_thumb)
        return WORD_SIZE;
    return WORD_SIZE - encoding->length - (with_constant ? (int32_t)(decoded->address & 2) : 0);
}

/* An exclusive store also has a register for its status, and a swap has one for each direction. */
static uint32_t transferred_bytes(const ArmDecoded *decoded)
{
    const ArmSyntax *syntax = &decoded->syntax;
    const ArmOperand *first = &syntax->operands[0];
    if (decoded->rule->size)
        return decoded->rule->size;
    if (arm_has(decoded, ARM_STRUCTURES) && first->lane != ARM_NO_LANE)
        return (uint32_t)g_ascii_digit_value(syntax->name[3]) * syntax->types[0].bytes;
    if (arm_is_among(decoded, " vldr vstr ") && syntax->types[0].bytes == 2)
        return 2;
    const uint32_t count = syntax->count - (arm_has(decoded, ARM_STORES) ? decoded->results : 0);
    return count * arm_register_bytes(first);
}

int32_t arm_base_step(const ArmDecoded *decoded)
{
    if (decoded->syntax.address.offset.kind == ARM_CONSTANT)
        return (int32_t)decoded->syntax.address.offset.value;
    const int32_t bytes =
        (int32_t)transferred_bytes(decoded) + (arm_has(decoded, ARM_PADDED) ? WORD_SIZE : 0);
    return arm_has(decoded, ARM_DOWNWARDS) ? -bytes : bytes;
}

static void add_index(const ArmSyntax *syntax, MemoryOperand *operand)
{
    const ArmOperand *index = &syntax->address.offset;
    const ArmShift *shift = &syntax->shift;
    operand->index = index->number;
    if (!index->is_negated && shift->kind == SHIFT_LEFT && shift->amount < 8) {
        operand->scale = (uint8_t)(1U << shift->amount);
        return;
    }
    operand->form = ADDRESS_SHIFTED_INDEX;
    operand->index_shift.kind = (uint8_t)shift->kind;
    operand->index_shift.amount = shift->amount;
    operand->index_shift.negates = index->is_negated;
}

static bool pushes_or_pops(const ArmDecoded *decoded)
{
    const ArmSyntax *syntax = &decoded->syntax;
    if (syntax->address.base != ARM_SP || !syntax->writes_back ||
        syntax->address.offset.kind == ARM_CORE)
        return false;
    const bool is_after = arm_has(decoded, ARM_LIST)
                              ? !arm_has(decoded, ARM_SKIPS_FIRST)
                              : syntax->address.is_post_indexed == arm_has(decoded, ARM_LOADS);
    return is_after && (arm_base_step(decoded) > 0) == arm_has(decoded, ARM_LOADS);
}

void arm_describe_memory(const ArmDecoded *decoded, Instruction *instruction)
{
    if (!arm_has(decoded, ARM_LOADS | ARM_STORES))
        return;
    const ArmSyntax *syntax = &decoded->syntax;
    const ArmOperand *offset = &syntax->address.offset;
    MemoryOperand *operand = &instruction->operands[instruction->operand_count++];
    *operand = (MemoryOperand){.size = (uint16_t)transferred_bytes(decoded),
                               .base = syntax->address.base,
                               .index = REGISTER_NONE,
                               .scale = 1,
                               .segment = REGISTER_NONE,
                               .reads = arm_has(decoded, ARM_LOADS),
                               .writes = arm_has(decoded, ARM_STORES)};
    if (arm_has(decoded, ARM_LIST))
        operand->displacement = (arm_has(decoded, ARM_DOWNWARDS) ? arm_base_step(decoded) : 0) +
                                (arm_has(decoded, ARM_SKIPS_FIRST) ? WORD_SIZE : 0);
    else if (offset->kind == ARM_CONSTANT && !syntax->address.is_post_indexed)
        operand->displacement = (int32_t)offset->value;
    else if (offset->kind == ARM_CORE && !syntax->address.is_post_indexed)
        add_index(syntax, operand);

    if (operand->index != REGISTER_NONE)
        instruction->needs = ARM_BIT(operand->index);
    if (operand->base == ARM_PC) {
        operand->base = REGISTER_PC;
        operand->displacement += arm_pc_distance(decoded, offset->kind != ARM_CORE);
    } else {
        instruction->needs |= ARM_BIT(operand->base);
    }
    if (arm_has(decoded, ARM_EXCLUSIVE))
        instruction->exclusive = operand->reads ? EXCLUSIVE_LOAD : EXCLUSIVE_STORE;
    if (pushes_or_pops(decoded))
        instruction->class = CLASS_STACK;
}
