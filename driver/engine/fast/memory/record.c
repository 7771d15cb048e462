#include "driver/engine/fast/memory/record.h"

#include <string.h>

#include "driver/decode/x86/x86.h"
#include "driver/engine/fast/runtime/shared.h"

bool record_is_raw(const Instruction *instruction, bool addresses)
{
    for (uint32_t i = 0; addresses && i < instruction->operand_count; i++) {
        const MemoryOperand *operand = &instruction->operands[i];
        const bool is_far = operand->displacement != (int32_t)operand->displacement;
        if (operand->form != ADDRESS_PLAIN ||
            ((operand->base == REGISTER_PC || is_far) && operand->segment != REGISTER_NONE))
            return true;
    }
    return instruction->shape != SHAPE_REGULAR;
}

static uint32_t wide_words(const WideRegister *wide)
{
    return wide->kind == WIDE_NONE ? 0 : (wide->bytes + 7U) / 8;
}

RawLayout record_raw_layout(const Instruction *instruction)
{
    RawLayout layout = {.registers = (uint16_t)instruction->needs};
    const uint32_t count = (uint32_t)__builtin_popcount(layout.registers);
    layout.mask = 1 + count;
    layout.gather_index = layout.mask + wide_words(&instruction->mask);
    layout.after = layout.gather_index + wide_words(&instruction->gather_index);
    layout.end = layout.after + (instruction->shape == SHAPE_REPEATED ? count : 0);
    return layout;
}

uint32_t record_first_captured(const BasicBlock *block, bool addresses)
{
    const Instruction *first = &block->sites[0]->instruction;
    return record_is_raw(first, addresses) ? record_raw_layout(first).end : 1U + block->value_count;
}

uint32_t record_tag(const BasicBlock *block, bool addresses, bool taken)
{
    const Instruction *first = &block->sites[0]->instruction;
    const uint32_t tag = block->id << RECORD_ID_SHIFT | taken * RECORD_TAKEN;
    if (first->flow == FLOW_SYSCALL)
        return tag | RECORD_SPECIAL | 2;
    if (record_is_raw(first, addresses))
        return tag | RECORD_SPECIAL | (record_raw_layout(first).end + block->captured_count);
    return tag | (1U + block_word_count(block));
}

static void unpack(uint32_t which, const uint64_t *words, Registers *registers)
{
    for (; which; which &= which - 1)
        registers->general[__builtin_ctz(which)] = *words++;
}

static void capture(const Site *site, const RawLayout *layout, const uint64_t *record,
                    Registers *registers, uint64_t values[INSTRUCTION_MAX_VALUES])
{
    unpack(layout->registers, record + 1, registers);
    memcpy(registers->mask, record + layout->mask,
           (layout->gather_index - layout->mask) * sizeof *record);
    memcpy(registers->gather_index, record + layout->gather_index,
           (layout->after - layout->gather_index) * sizeof *record);
    instruction_capture(&site->instruction, site->address, registers, values);
}

void record_capture(const Site *site, const uint64_t *record, const Registers *now,
                    uint64_t values[INSTRUCTION_MAX_VALUES])
{
    const RawLayout layout = record_raw_layout(&site->instruction);
    Registers registers = *now;
    capture(site, &layout, record, &registers, values);
}

void record_values(const Site *site, const uint64_t *record, uint64_t fs_base,
                   uint64_t values[INSTRUCTION_MAX_VALUES])
{
    const Instruction *instruction = &site->instruction;
    const RawLayout layout = record_raw_layout(instruction);
    Registers registers;
    registers.general[X86_FS_BASE] = fs_base;
    registers.general[X86_FLAGS] = 0;
    capture(site, &layout, record, &registers, values);
    if (instruction->shape != SHAPE_REPEATED)
        return;
    /* The direction flag is not logged, as reading it would need the stack. The way in which the
     * pointer moved tells the same. */
    const MemoryOperand *operand = &instruction->operands[0];
    const uint64_t from = registers.general[operand->base];
    unpack(layout.registers, record + layout.after, &registers);
    const uint64_t moved = registers.general[operand->base] - from;
    const bool downwards = operand->form == ADDRESS_PLAIN ? (int64_t)moved < 0 : (int32_t)moved < 0;
    registers.general[X86_FLAGS] = (uint64_t)downwards << instruction->repeat.downwards_bit;
    instruction_capture_end(instruction, &registers, values);
}

void record_finish(const Site *site, uint64_t *record, const Registers *after)
{
    const RawLayout layout = record_raw_layout(&site->instruction);
    uint32_t which = layout.registers;
    for (uint32_t i = layout.after; i < layout.end; i++, which &= which - 1)
        record[i] = after->general[__builtin_ctz(which)];
}
