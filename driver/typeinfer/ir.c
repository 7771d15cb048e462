#include "driver/typeinfer/ir.h"

#include <string.h>

#include "driver/symbols/elf/contents.h"
#include "driver/symbols/elf/mapping_symbols.h"
#include "driver/typeinfer/callees.h"

static void add_moves(const ModuleContext *context, const Instruction *decoded,
                      IrInstruction *instruction)
{
    for (RegisterSet rest = decoded->listed; rest; rest &= rest - 1) {
        const uint8_t number = (uint8_t)__builtin_ctzll(rest);
        const bool loads = decoded->operands[0].reads;
        instruction->moves[instruction->move_count++] =
            (Move){0, MOVE_COPY, loads ? number : REGISTER_MEMORY, loads ? REGISTER_MEMORY : number,
                   REGISTER_NONE};
    }
    for (uint32_t i = 0; i < decoded->move_count; i++)
        instruction->moves[instruction->move_count++] = decoded->moves[i];

    uint8_t loaded = 0, stored = 0;
    for (uint32_t i = 0; i < instruction->move_count; i++) {
        const Move *move = &instruction->moves[i];
        if (move->to == REGISTER_MEMORY || move->from == REGISTER_MEMORY)
            instruction->distances[i] = context->convention->pointer_size *
                                        (move->to == REGISTER_MEMORY ? stored++ : loaded++);
    }
}

/* The code after a predicated instruction runs whether or not it did. If the instruction is part of
 * a way out of the function, that code runs only if it did not, so its effects are dropped. */
static void make_predicated(const ModuleContext *context, IrInstruction *instruction)
{
    instruction->is_predicated = instruction->goes_on = true;
    if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_RETURN ||
        register_in(instruction->writes, context->convention->sp))
        instruction->writes = instruction->move_count = 0;
}

/* RISC-V reaches a far target with an auipc just before a jump through its result. Returns that
 * target, or 0 for any other jump. */
static uint64_t far_target(ModuleContext *context, uint64_t address, const Instruction *jump)
{
    enum { AUIPC_LENGTH = 4 };
    if (!g_str_has_prefix(binary_arch(context->binary), "riscv"))
        return 0;
    Instruction before;
    context_decode(context, address - AUIPC_LENGTH, 0, &before);
    const Move *move = &before.moves[0];
    if (!before.move_count || move->from != REGISTER_PC || !register_in(jump->reads, move->to))
        return 0;
    return address + (uint64_t)(move->constant + jump->target);
}

void ir_decode(ModuleContext *context, uint64_t address, DecodeMode mode,
               IrInstruction *instruction)
{
    const Convention *convention = context->convention;
    Instruction decoded;
    context_decode(context, address, mode, &decoded);
    const Flow flow = decoded.flow;
    *instruction = (IrInstruction){
        .address = address,
        .next = address + decoded.length,
        .next_mode = decoded.next_mode,
        .flow = flow,
        .reads = decoded.reads,
        .writes = decoded.writes,
        .operand_count = decoded.operand_count,
        .goes_on = flow != FLOW_JUMP && flow != FLOW_RETURN && flow != FLOW_TRAP,
        .is_nop = decoded.class == CLASS_NOP,
        .has_many_addresses = decoded.shape == SHAPE_GATHER || decoded.shape == SHAPE_REPEATED,
        .taken_when = (uint8_t)decoded.taken.when,
        .tested = decoded.taken.which,
    };
    add_moves(context, &decoded, instruction);
    memcpy(instruction->operands, decoded.operands, sizeof instruction->operands);
    if (decoded.indirect)
        instruction->target = far_target(context, address, &decoded);
    else if (flow == FLOW_BRANCH || flow == FLOW_JUMP || flow == FLOW_CALL)
        instruction->target = address + (uint64_t)decoded.target;

    if (flow == FLOW_CALL || flow == FLOW_SYSCALL)
        instruction->writes = ~convention->preserved;
    else if (decoded.class == CLASS_UNCLASSIFIED)
        instruction->writes &= ~(register_bit(convention->sp) | register_bit(convention->fp));
    if (flow == FLOW_CALL && instruction->target)
        instruction->goes_on = !callee_never_returns(context, instruction->target);
    if (decoded.is_predicated)
        make_predicated(context, instruction);
}

GArray *ir_decode_all(ModuleContext *context, const GArray *spans)
{
    GArray *instructions = g_array_new(FALSE, FALSE, sizeof(IrInstruction));
    for (uint32_t i = 0; i < spans->len; i++) {
        const Span *span = &g_array_index(spans, Span, i);
        IrInstruction instruction = {.next = span->low};
        size_t size;
        /* Damaged debug information can claim any extent. */
        binary_bytes_at(context->binary, span->low, &size);
        for (uint64_t at; (at = binary_skip_data(context->binary, instruction.next)) < span->high &&
                          at - span->low < size;) {
            ir_decode(context, at, instruction.next_mode, &instruction);
            g_array_append_val(instructions, instruction);
        }
    }
    for (uint32_t i = 0; i < instructions->len; i++) {
        IrInstruction *target =
            ir_target(instructions, &g_array_index(instructions, IrInstruction, i));
        if (target)
            target->is_target = true;
    }
    return instructions;
}

IrInstruction *ir_find(GArray *instructions, uint64_t address)
{
    const size_t count = addresses_up_to(instructions, address);
    IrInstruction *instruction =
        count ? &g_array_index(instructions, IrInstruction, count - 1) : NULL;
    return instruction && instruction->address == address ? instruction : NULL;
}

IrInstruction *ir_next(GArray *instructions, IrInstruction *instruction)
{
    const bool is_last =
        instruction == &g_array_index(instructions, IrInstruction, instructions->len - 1);
    return instruction->goes_on && !is_last && instruction[1].address == instruction->next
               ? instruction + 1
               : NULL;
}

IrInstruction *ir_target(GArray *instructions, const IrInstruction *instruction)
{
    return instruction->target && instruction->flow != FLOW_CALL
               ? ir_find(instructions, instruction->target)
               : NULL;
}
