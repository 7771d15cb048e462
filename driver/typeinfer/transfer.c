/* An x86-64 instruction has room for any address or offset. The other instruction sets build them
 * in a register, from several instructions or from a literal pool, so there plain numbers are
 * tracked too. */
#include "driver/typeinfer/transfer.h"

#include "driver/symbols/elf/contents.h"
#include "driver/symbols/elf/got.h"

enum { LOWEST_ADDRESS = 4096, RISCV_GP = 3 };

/* In a program that is linked at a fixed address, a constant can be an address. Firmware may start
 * at 0, but a small constant is far more often just a number. */
static bool is_absolute(const ModuleContext *context, int64_t constant)
{
    return context->module->bias == 0 && constant >= LOWEST_ADDRESS &&
           module_contains(context->module, (uint64_t)constant);
}

static bool is_narrow(const ModuleContext *context)
{
    return context->convention->pointer_size == sizeof(uint32_t);
}

static AbstractValue from_number(const ModuleContext *context, int64_t number)
{
    const int64_t address = is_narrow(context) ? (uint32_t)number : number;
    if (is_absolute(context, address))
        return value_global((uint64_t)address);
    return value_number(is_narrow(context) ? (int32_t)number : number);
}

/* A constant that was taken for a global's address may be a number after all. */
static bool is_number(const ModuleContext *context, const AbstractValue *value)
{
    return value->is_exact && (value->kind == VALUE_NO_BASE ||
                               (value->kind == VALUE_GLOBAL && context->module->bias == 0));
}

static AbstractValue read_constant(const ModuleContext *context, const AbstractValue *lvalue)
{
    uint64_t word;
    if (lvalue->kind != VALUE_GLOBAL || !lvalue->is_exact)
        return UNKNOWN_VALUE;
    if (binary_got_entry(context->binary, (uint64_t)lvalue->offset, &word))
        return value_global(word);
    return binary_constant_word(context->binary, (uint64_t)lvalue->offset, &word)
               ? from_number(context, (int64_t)word)
               : UNKNOWN_VALUE;
}

static AbstractValue source_value(const ModuleContext *context, const IrInstruction *instruction,
                                  uint8_t source, const AbstractValue *registers,
                                  AbstractValue loaded)
{
    if (source == REGISTER_PC)
        return value_global(instruction->next);
    if (source == REGISTER_MEMORY)
        return loaded;
    if (source == RISCV_GP && context->global_pointer)
        return value_global(context->global_pointer);
    return source == REGISTER_NONE ? UNKNOWN_VALUE : registers[source];
}

static AbstractValue move_with_numbers(const ModuleContext *context, const Move *move,
                                       AbstractValue from, AbstractValue other)
{
    const bool adds = move->kind == MOVE_SUM, subtracts = move->kind == MOVE_DIFFERENCE;
    if (move->from == REGISTER_NONE)
        from = value_number(0);
    AbstractValue result;
    if (move->kind == MOVE_TOP && is_number(context, &from))
        result = value_number((from.offset & UINT16_MAX) + move->constant);
    else if ((adds || subtracts) && is_number(context, &other) &&
             (other.kind == VALUE_NO_BASE || from.kind != VALUE_NO_BASE))
        result = value_plus(value_plus(from, move->constant),
                            adds ? other.offset : (int64_t)(0 - (uint64_t)other.offset));
    else if (adds && is_number(context, &from) &&
             (from.kind == VALUE_NO_BASE || other.kind != VALUE_NO_BASE))
        result = value_plus(value_plus(other, move->constant), from.offset);
    else
        result = value_moved(move, from, other);
    if (result.kind == VALUE_NO_BASE)
        return result.is_exact ? from_number(context, result.offset) : UNKNOWN_VALUE;
    if (is_narrow(context))
        result.offset = result.kind == VALUE_GLOBAL ? (int64_t)(uint32_t)result.offset
                                                    : (int64_t)(int32_t)result.offset;
    return result;
}

static AbstractValue evaluate(const ModuleContext *context, const IrInstruction *instruction,
                              const Move *move, const AbstractValue *registers,
                              AbstractValue loaded)
{
    const AbstractValue from = source_value(context, instruction, move->from, registers, loaded);
    const AbstractValue other = source_value(context, instruction, move->other, registers, loaded);
    if (has_link_register(context))
        return move_with_numbers(context, move, from, other);
    const AbstractValue result = value_moved(move, from, other);
    if (result.kind != VALUE_NO_BASE || move->kind == MOVE_MASK ||
        !is_absolute(context, move->constant))
        return result;
    const AbstractValue global = value_global((uint64_t)move->constant);
    return move->kind == MOVE_COPY && move->from == REGISTER_NONE ? global : value_inexact(global);
}

AbstractValue transfer_address(const ModuleContext *context, const IrInstruction *instruction,
                               uint32_t operand, const AbstractValue *registers)
{
    const MemoryOperand *memory = &instruction->operands[operand];
    const bool changes_index = memory->form == ADDRESS_UNSIGNED_INDEX32 ||
                               memory->form == ADDRESS_SIGNED_INDEX32 ||
                               memory->form == ADDRESS_SHIFTED_INDEX;
    if (memory->segment != REGISTER_NONE || (memory->form != ADDRESS_PLAIN && !changes_index))
        return UNKNOWN_VALUE;
    const MoveKind indexed = memory->scale > 1 || changes_index ? MOVE_INDEX : MOVE_SUM;
    const Move sum = {memory->displacement, memory->index == REGISTER_NONE ? MOVE_COPY : indexed,
                      REGISTER_NONE, memory->base, memory->index};
    const AbstractValue address = evaluate(context, instruction, &sum, registers, UNKNOWN_VALUE);
    if (address.kind == VALUE_NO_BASE)
        return UNKNOWN_VALUE;
    return instruction->has_many_addresses ? value_inexact(address) : address;
}

AbstractValue transfer_result(const ModuleContext *context, const IrInstruction *instruction,
                              uint32_t index, const AbstractValue *registers,
                              const AbstractValue *loaded)
{
    const Move *move = &instruction->moves[index];
    AbstractValue word = loaded ? loaded[index] : UNKNOWN_VALUE;
    if (move->from == REGISTER_MEMORY && word.kind == VALUE_NO_BASE && has_link_register(context)) {
        const AbstractValue lvalue = value_plus(
            transfer_address(context, instruction, 0, registers), instruction->distances[index]);
        word = read_constant(context, &lvalue);
    }
    return evaluate(context, instruction, move, registers, word);
}

/* Joins a register's values from before and after a predicated instruction. As where paths join, a
 * typed pointer is assumed to keep its type if the other value says nothing of it. But the next
 * instructions may run under the same condition, so an unknown new value discards the old one. */
static AbstractValue join_predicated(const AbstractValue *old, const AbstractValue *new)
{
    if (value_equal(old, new) || (new->kind == VALUE_TYPED && old->kind == VALUE_NO_BASE))
        return *new;
    if (old->kind == VALUE_TYPED && new->kind == VALUE_NO_BASE &&new->is_exact && !new->offset)
        return *old;
    return new->kind == VALUE_NO_BASE ? UNKNOWN_VALUE : value_inexact(*new);
}

void transfer_apply(const ModuleContext *context, const IrInstruction *instruction,
                    AbstractValue *registers, const AbstractValue *loaded)
{
    AbstractValue results[IR_MAX_MOVES];
    for (uint32_t i = 0; i < instruction->move_count; i++) {
        results[i] = transfer_result(context, instruction, i, registers, loaded);
        if (instruction->is_predicated && instruction->moves[i].to != REGISTER_MEMORY)
            results[i] = join_predicated(&registers[instruction->moves[i].to], &results[i]);
    }
    for (RegisterSet rest = instruction->writes & (register_bit(REGISTER_COUNT) - 1); rest;
         rest &= rest - 1)
        registers[__builtin_ctzll(rest)] = UNKNOWN_VALUE;
    for (uint32_t i = 0; i < instruction->move_count; i++)
        if (instruction->moves[i].to != REGISTER_MEMORY)
            registers[instruction->moves[i].to] = results[i];
}
