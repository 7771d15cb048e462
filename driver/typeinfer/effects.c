/* What a step does to the values in the registers.
 *
 * An x86-64 instruction has room for any address or distance. The other instruction sets build them
 * in a register, from several instructions or from a literal pool, so there plain numbers are
 * followed too. */
#include "driver/typeinfer/steps.h"

#include "driver/symbols/elf/contents.h"
#include "driver/symbols/elf/got.h"

enum { LOWEST_ADDRESS = 4096, RISCV_GP = 3 };

/* In a program that is linked at a fixed place, a constant can be an address. Firmware may start at
 * 0, but small numbers are far more often just that. */
static bool is_absolute(const Ground *ground, int64_t constant)
{
    return ground->module->bias == 0 && constant >= LOWEST_ADDRESS &&
           module_contains(ground->module, (uint64_t)constant);
}

static bool is_narrow(const Ground *ground)
{
    return ground->convention->pointer_size == sizeof(uint32_t);
}

static Value from_number(const Ground *ground, int64_t number)
{
    const int64_t address = is_narrow(ground) ? (uint32_t)number : number;
    if (is_absolute(ground, address))
        return value_global((uint64_t)address);
    return value_number(is_narrow(ground) ? (int32_t)number : number);
}

/* What was taken for an address may be a number after all. */
static bool is_number(const Ground *ground, const Value *value)
{
    return value->is_exact && (value->kind == VALUE_NOTHING ||
                               (value->kind == VALUE_GLOBAL && ground->module->bias == 0));
}

static Value read_constant(const Ground *ground, const Value *place)
{
    uint64_t word;
    if (place->kind != VALUE_GLOBAL || !place->is_exact)
        return NOTHING;
    if (binary_got_entry(ground->binary, (uint64_t)place->offset, &word))
        return value_global(word);
    return binary_constant_word(ground->binary, (uint64_t)place->offset, &word)
               ? from_number(ground, (int64_t)word)
               : NOTHING;
}

static Value source_value(const Ground *ground, const Step *step, uint8_t source,
                          const Value *registers, Value loaded)
{
    if (source == REGISTER_PC)
        return value_global(step->next);
    if (source == REGISTER_MEMORY)
        return loaded;
    if (source == RISCV_GP && ground->global_pointer)
        return value_global(ground->global_pointer);
    return source == REGISTER_NONE ? NOTHING : registers[source];
}

static Value move_with_numbers(const Ground *ground, const Move *move, Value from, Value other)
{
    const bool adds = move->kind == MOVE_SUM, subtracts = move->kind == MOVE_DIFFERENCE;
    if (move->from == REGISTER_NONE)
        from = value_number(0);
    Value result;
    if (move->kind == MOVE_TOP && is_number(ground, &from))
        result = value_number((from.offset & UINT16_MAX) + move->constant);
    else if ((adds || subtracts) && is_number(ground, &other) &&
             (other.kind == VALUE_NOTHING || from.kind != VALUE_NOTHING))
        result = value_plus(value_plus(from, move->constant),
                            adds ? other.offset : (int64_t)(0 - (uint64_t)other.offset));
    else if (adds && is_number(ground, &from) &&
             (from.kind == VALUE_NOTHING || other.kind != VALUE_NOTHING))
        result = value_plus(value_plus(other, move->constant), from.offset);
    else
        result = value_moved(move, from, other);
    if (result.kind == VALUE_NOTHING)
        return result.is_exact ? from_number(ground, result.offset) : NOTHING;
    if (is_narrow(ground))
        result.offset = result.kind == VALUE_GLOBAL ? (int64_t)(uint32_t)result.offset
                                                    : (int64_t)(int32_t)result.offset;
    return result;
}

static Value evaluate(const Ground *ground, const Step *step, const Move *move,
                      const Value *registers, Value loaded)
{
    const Value from = source_value(ground, step, move->from, registers, loaded);
    const Value other = source_value(ground, step, move->other, registers, loaded);
    if (ground_has_link(ground))
        return move_with_numbers(ground, move, from, other);
    const Value result = value_moved(move, from, other);
    if (result.kind != VALUE_NOTHING || move->kind == MOVE_MASK ||
        !is_absolute(ground, move->constant))
        return result;
    const Value global = value_global((uint64_t)move->constant);
    return move->kind == MOVE_COPY && move->from == REGISTER_NONE ? global : value_inexact(global);
}

Value step_address(const Ground *ground, const Step *step, uint32_t operand, const Value *registers)
{
    const MemoryOperand *memory = &step->operands[operand];
    const bool changes_index = memory->form == ADDRESS_UNSIGNED_INDEX32 ||
                               memory->form == ADDRESS_SIGNED_INDEX32 ||
                               memory->form == ADDRESS_SHIFTED_INDEX;
    if (memory->segment != REGISTER_NONE || (memory->form != ADDRESS_PLAIN && !changes_index))
        return NOTHING;
    const MoveKind indexed = memory->scale > 1 || changes_index ? MOVE_INDEX : MOVE_SUM;
    const Move sum = {memory->displacement, memory->index == REGISTER_NONE ? MOVE_COPY : indexed,
                      REGISTER_NONE, memory->base, memory->index};
    const Value address = evaluate(ground, step, &sum, registers, NOTHING);
    if (address.kind == VALUE_NOTHING)
        return NOTHING;
    return step->is_spread ? value_inexact(address) : address;
}

Value step_result(const Ground *ground, const Step *step, uint32_t index, const Value *registers,
                  const Value *loaded)
{
    const Move *move = &step->moves[index];
    Value word = loaded ? loaded[index] : NOTHING;
    if (move->from == REGISTER_MEMORY && word.kind == VALUE_NOTHING && ground_has_link(ground)) {
        const Value place =
            value_plus(step_address(ground, step, 0, registers), step->distances[index]);
        word = read_constant(ground, &place);
    }
    return evaluate(ground, step, move, registers, word);
}

/* Of a step that may not run. As where paths join, a typed pointer is taken to keep its type when
 * the other way says nothing of it; but what follows may run under the same condition, so a new
 * value that is not known does away with the old. */
static Value either(const Value *old, const Value *new)
{
    if (value_equal(old, new) || (new->kind == VALUE_TYPED && old->kind == VALUE_NOTHING))
        return *new;
    if (old->kind == VALUE_TYPED && new->kind == VALUE_NOTHING &&new->is_exact && !new->offset)
        return *old;
    return new->kind == VALUE_NOTHING ? NOTHING : value_inexact(*new);
}

void step_apply(const Ground *ground, const Step *step, Value *registers, const Value *loaded)
{
    Value results[STEP_MAX_MOVES];
    for (uint32_t i = 0; i < step->move_count; i++) {
        results[i] = step_result(ground, step, i, registers, loaded);
        if (step->is_predicated && step->moves[i].to != REGISTER_MEMORY)
            results[i] = either(&registers[step->moves[i].to], &results[i]);
    }
    for (RegisterSet rest = step->writes & (register_bit(REGISTER_COUNT) - 1); rest;
         rest &= rest - 1)
        registers[__builtin_ctzll(rest)] = NOTHING;
    for (uint32_t i = 0; i < step->move_count; i++)
        if (step->moves[i].to != REGISTER_MEMORY)
            registers[step->moves[i].to] = results[i];
}
