/* Computes an instruction's values, its extent and its addresses, from the registers before it. All
 * address arithmetic is unsigned, and wraps as the processor's does. */
#include "driver/decode/bits.h"
#include "driver/decode/instruction.h"

static uint64_t register_value(const Registers *registers, uint8_t number)
{
    return number == REGISTER_NONE ? 0 : registers->general[number];
}

static uint64_t address_bits(const MemoryOperand *operand)
{
    if (operand->form == ADDRESS_ALIGNED)
        return -(uint64_t)operand->size;
    if (operand->form == ADDRESS_WRAP48)
        return bits_low(48);
    const bool wraps = operand->form == ADDRESS_WRAP32 ||
                       operand->form == ADDRESS_BYTE_INDEX_WRAP32 ||
                       operand->form == ADDRESS_BIT_STRING_WRAP32;
    return wraps ? UINT32_MAX : UINT64_MAX;
}

/* A bit string is accessed in whole operands, and a negative bit number rounds downwards. */
static uint64_t bit_string_offset(const MemoryOperand *operand, const Registers *registers)
{
    const int64_t bit = bits_signed(registers->general[operand->bit_offset], operand->size * 8U);
    return (uint64_t)(bit >> 3) & ~(uint64_t)(operand->size - 1);
}

static uint64_t indexed_address(const MemoryOperand *operand, uint64_t next, uint64_t index,
                                const Registers *registers)
{
    uint64_t sum = operand->base == REGISTER_PC ? next : register_value(registers, operand->base);
    sum += index * operand->scale + (uint64_t)operand->displacement;
    if (operand->form == ADDRESS_BIT_STRING || operand->form == ADDRESS_BIT_STRING_WRAP32)
        sum += bit_string_offset(operand, registers);
    return register_value(registers, operand->segment) + (sum & address_bits(operand));
}

static uint32_t shifted_index(const MemoryOperand *operand, uint32_t index)
{
    const uint32_t amount = operand->index_shift.amount;
    const uint64_t results[] = {[SHIFT_LEFT] = (uint64_t)index << amount,
                                [SHIFT_RIGHT] = (uint64_t)index >> amount,
                                [SHIFT_SIGNED] = (uint64_t)bits_signed(index, 32) >> amount,
                                [SHIFT_ROTATE] = ((uint64_t)index << 32 | index) >> amount};
    const uint32_t result = (uint32_t)results[operand->index_shift.kind];
    return operand->index_shift.negates ? -result : result;
}

static uint64_t operand_address(const MemoryOperand *operand, uint64_t next,
                                const Registers *registers)
{
    uint64_t index = register_value(registers, operand->index);
    if (operand->form == ADDRESS_BYTE_INDEX || operand->form == ADDRESS_BYTE_INDEX_WRAP32)
        index &= UINT8_MAX;
    if (operand->form == ADDRESS_SHIFTED_INDEX)
        index = shifted_index(operand, (uint32_t)index);
    else if (operand->form == ADDRESS_UNSIGNED_INDEX32)
        index &= UINT32_MAX;
    else if (operand->form == ADDRESS_SIGNED_INDEX32)
        index = (uint64_t)bits_signed(index, 32);
    return indexed_address(operand, next, index, registers);
}

static uint64_t little_endian(const uint8_t *bytes, uint32_t size)
{
    uint64_t value = 0;
    for (uint32_t i = 0; i < size; i++)
        value |= (uint64_t)bytes[i] << (8 * i);
    return value;
}

/* A predicate has a bit for each lane. Any other mask is the sign bits of its elements. */
static uint64_t mask_extent(const Instruction *instruction, const Registers *registers)
{
    const WideRegister *mask = &instruction->mask;
    if (mask->kind == WIDE_PREDICATE)
        return little_endian(registers->mask, mask->bytes) & bits_low(instruction->lanes);

    const uint32_t element_size = mask->bytes / instruction->lanes;
    uint64_t extent = 0;
    for (uint32_t lane = 0; lane < instruction->lanes; lane++)
        extent |= (uint64_t)(registers->mask[(lane + 1) * element_size - 1] >> 7) << lane;
    return extent;
}

static bool goes_downwards(const Instruction *instruction, const Registers *registers)
{
    return registers->general[instruction->repeat.flags] >> instruction->repeat.downwards_bit & 1;
}

static uint64_t repeat_extent(const Instruction *instruction, const Registers *registers)
{
    uint64_t elements =
        registers->general[instruction->repeat.counter] & address_bits(&instruction->operands[0]);
    /* A search with no limit starts from a count of -1, which must not read as one step down. */
    if (elements > INT64_MAX)
        elements = INT64_MAX;
    return goes_downwards(instruction, registers) ? -elements : elements;
}

void instruction_capture(const Instruction *instruction, uint64_t address, const Registers *before,
                         uint64_t values[INSTRUCTION_MAX_VALUES])
{
    const uint64_t next = address + instruction->length;
    if (instruction->shape == SHAPE_REPEATED)
        *values++ = repeat_extent(instruction, before);
    else if (instruction->shape != SHAPE_REGULAR)
        *values++ = mask_extent(instruction, before);

    if (instruction->shape != SHAPE_GATHER) {
        for (uint32_t i = 0; i < instruction->operand_count; i++)
            values[i] = operand_address(&instruction->operands[i], next, before) &
                        (instruction->is_32_bit ? UINT32_MAX : UINT64_MAX);
        return;
    }
    const uint32_t size = instruction->gather_index_size;
    for (uint32_t lane = 0; lane < instruction->lanes; lane++) {
        const uint64_t bits = little_endian(&before->gather_index[lane * size], size);
        const uint64_t index = (uint64_t)bits_signed(bits, size * 8);
        values[lane] = indexed_address(&instruction->operands[0], next, index, before);
    }
}

/* The count comes from how far the first pointer moved, since the extent may not hold the whole
 * counter. */
void instruction_capture_end(const Instruction *instruction, const Registers *after,
                             uint64_t values[INSTRUCTION_MAX_VALUES])
{
    if (instruction->shape != SHAPE_REPEATED)
        return;
    const MemoryOperand *operand = &instruction->operands[0];
    const bool downwards = goes_downwards(instruction, after);
    const uint64_t moved = operand_address(operand, 0, after) - values[1];
    const uint64_t elements =
        ((downwards ? -moved : moved) & address_bits(operand)) / operand->size;
    values[0] = downwards ? -elements : elements;
}
