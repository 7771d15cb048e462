#include "driver/engine/interpreter/capture_ops.h"

#include <string.h>

/* Addresses are worked out as stepping does it, from the decoder's account of the instruction. */
static const Op *capture_any(Cpu *cpu, const Op *op)
{
    const Site *site = (const Site *)(uintptr_t)op->constant;
    instruction_capture(&site->instruction, site->address, &cpu->registers, cpu->values + op->d);
    return op_next(cpu, op);
}

static const Op *capture_plain(Cpu *cpu, const Op *op)
{
    cpu->values[op->d] = (cpu->x[op->a] + cpu->x[op->b] * op->c + op->constant) & op->mask;
    return op_next(cpu, op);
}

static uint16_t register_or_zero(uint8_t number)
{
    return number < REGISTER_COUNT ? number : X_ZERO;
}

Op capture_addresses(const Site *site, uint32_t first)
{
    const Instruction *instruction = &site->instruction;
    const MemoryOperand *operand = instruction->operands;
    if (instruction->operand_count > 1 || operand->form != ADDRESS_PLAIN)
        return (Op){capture_any, (uintptr_t)site, .d = (uint16_t)first};
    return (Op){capture_plain,
                (uint64_t)operand->displacement +
                    (operand->base == REGISTER_PC ? site_next(site) : 0),
                instruction->is_32_bit ? UINT32_MAX : UINT64_MAX,
                (uint16_t)first,
                register_or_zero(operand->base),
                register_or_zero(operand->index),
                operand->scale};
}

static const Op *capture_general(Cpu *cpu, const Op *op)
{
    cpu->values[op->d] = cpu->x[op->a] & cpu->address_mask;
    return op_next(cpu, op);
}

static const Op *capture_vector(Cpu *cpu, const Op *op)
{
    memcpy(&cpu->values[op->d], &cpu->v[op->a], op->size);
    return op_next(cpu, op);
}

static const Op *capture_memory(Cpu *cpu, const Op *op)
{
    const Site *site = (const Site *)(uintptr_t)op->constant;
    uint64_t addresses[INSTRUCTION_MAX_VALUES];
    instruction_capture(&site->instruction, site->address, &cpu->registers, addresses);
    cpu->values[op->d] = 0;
    guest_memory_peek(cpu->memory, addresses[op->a], &cpu->values[op->d], op->size);
    return op_next(cpu, op);
}

static const Op *capture_float_control(Cpu *cpu, const Op *op)
{
    cpu->values[op->d] = cpu->fpscr;
    return op_next(cpu, op);
}

/* `mask` is the Decoder, and `a` is the status register, which the Cpu keeps elsewhere. */
static const Op *capture_condition(Cpu *cpu, const Op *op)
{
    const Site *site = (const Site *)(uintptr_t)op->constant;
    if (op->a != REGISTER_NONE)
        cpu->x[op->a] = cpu_status(cpu);
    cpu->values[op->d] = decoder_condition_holds((const Decoder *)(uintptr_t)op->mask,
                                                 &site->instruction, &cpu->registers);
    return op_next(cpu, op);
}

/* Registers are `vector_size` bytes apart in Cpu.v. */
static Op capture_part(const Site *site, const CapturedPart *part, uint32_t first,
                       uint32_t vector_size)
{
    static OpFunction *const functions[] = {[SOURCE_GENERAL] = capture_general,
                                            [SOURCE_WIDE] = capture_vector,
                                            [SOURCE_MEMORY] = capture_memory,
                                            [SOURCE_FLOAT_CONTROL] = capture_float_control};
    return (Op){functions[part->source], (uintptr_t)site, .d = (uint16_t)(first + part->word),
                .a = part->source == SOURCE_WIDE ? vector_size * part->wide.number : part->number,
                .size = (uint8_t)part->slice.size};
}

uint32_t capture_operands(const Code *code, Isa isa, const Site *site, uint32_t first, Op *ops)
{
    const CapturePlan *plan = site->captures;
    const Decoder *decoder = code_decoder(code);
    uint32_t count = 0;
    for (; count < plan->part_count; count++)
        ops[count] = capture_part(site, &plan->parts[count], first, isa >= ISA_RISCV32 ? 8 : 16);
    if (plan->has_condition)
        ops[count++] =
            (Op){capture_condition, (uintptr_t)site, (uintptr_t)decoder,
                 (uint16_t)(first + plan->word_count - 1), decoder_convention(decoder)->status};
    return count;
}
