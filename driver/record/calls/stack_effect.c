#include "driver/record/calls/stack_effect.h"

#include "driver/program/operand_values.h"

enum { RED_ZONE_BYTES = 128 };

typedef struct {
    const Convention *convention;
    uint64_t entry_sp;
    StackRun result;
    bool has_captured, has_restored; /* These say why the result holds only for this run. */
} Walk;

static uint64_t captured(const Site *site, const uint64_t *words, uint8_t number)
{
    uint64_t value = 0;
    const uint8_t *bytes =
        words ? site_captured_slice(site, words, slice_general(number, sizeof value)) : NULL;
    if (bytes)
        memcpy(&value, bytes, sizeof value);
    return value;
}

static uint64_t apply(const Move *move, const Site *site, const uint64_t *words)
{
    const uint64_t from = captured(site, words, move->from);
    if (move->kind == MOVE_MASK)
        return from & (uint64_t)move->constant;
    if (move->kind == MOVE_DIFFERENCE)
        return from - captured(site, words, move->other);
    return from + (uint64_t)move->constant +
           (move->kind == MOVE_SUM ? captured(site, words, move->other) : 0);
}

/* A stack pointer that comes from the frame pointer or from memory only gives up a frame. */
static uint64_t next_sp(Walk *walk, const Site *site, const uint64_t *words)
{
    const Instruction *instruction = &site->instruction;
    const Convention *convention = walk->convention;
    const uint64_t sp = walk->result.end;
    if (instruction->shifts.by && instruction->shifts.which == convention->sp)
        return sp + (uint64_t)instruction->shifts.by;
    const Move *move = instruction_move_to(instruction, convention->sp);
    if (move && move->kind == MOVE_COPY && move->from == convention->sp)
        return sp + (uint64_t)move->constant;
    if (move && capture_has_stack_move(move, convention) && site->captures) {
        walk->has_captured = true;
        const uint64_t value = apply(move, site, words);
        return !words ? sp : instruction->is_32_bit ? (uint32_t)value : value;
    }
    walk->has_restored |= move != NULL;
    return move ? walk->entry_sp : sp;
}

static void note_red_zone(Walk *walk, uint64_t address)
{
    if (walk->result.end - address - 1 < RED_ZONE_BYTES)
        walk->result.red_zone = MIN(walk->result.red_zone, address);
}

/* One run may not reach the start of an array there, so the displacements count too. */
static void find_red_zone(Walk *walk, const Instruction *instruction, const uint64_t *addresses)
{
    const uint8_t sp = walk->convention->sp;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const MemoryOperand *operand = &instruction->operands[i];
        if (instruction->shape == SHAPE_REGULAR)
            note_red_zone(walk, addresses[i]);
        if (operand->base == sp)
            note_red_zone(walk, walk->result.end + (uint64_t)operand->displacement);
    }
    for (const Move *move = instruction->moves; move < instruction->moves + instruction->move_count;
         move++)
        if (move->kind == MOVE_COPY && move->from == sp)
            note_red_zone(walk, walk->result.end + (uint64_t)move->constant);
}

/* `values` are those of a run, or NULL. */
static void walk_block(Walk *walk, const BasicBlock *block, const uint64_t *values)
{
    const uint64_t *words = values ? values + block->value_count : NULL;
    const RegisterSet sp_bit = REGISTER_BIT(walk->convention->sp);
    for (uint32_t i = 0; i + block->has_sp < block->length; i++) {
        const Site *site = block->sites[i];
        if (site->instruction.writes & sp_bit) {
            const uint64_t sp = next_sp(walk, site, words);
            walk->result.end = walk->has_restored ? MIN(sp, walk->entry_sp) : sp;
            walk->result.lowest = MIN(walk->result.lowest, walk->result.end);
        } else if (values && walk->convention->link == REGISTER_NONE) {
            find_red_zone(walk, &site->instruction, values);
        }
        if (values) {
            values += instruction_value_count(&site->instruction, true);
            words += site_captured_count(site);
        }
    }
}

StackEffect stack_effect_of_block(const BasicBlock *block, const Convention *convention)
{
    if (block->flow == FLOW_CALL)
        return (StackEffect){0};
    const uint64_t start = UINT64_C(1) << 40;
    Walk walk = {convention, start, {start, start}};
    walk_block(&walk, block, NULL);
    const uint64_t dip = start - walk.result.lowest;
    const int64_t delta = block->has_sp ? 0 : (int64_t)(walk.result.end - start);
    if (walk.has_captured || (walk.has_restored && !block->has_sp) || dip > INT16_MAX ||
        delta > INT16_MAX)
        return (StackEffect){STACK_EFFECT_VARIES};
    return (StackEffect){(uint16_t)dip, (int16_t)delta};
}

StackRun stack_effect_of_run(const Run *run, const Convention *convention, uint64_t sp,
                             uint64_t entry_sp)
{
    Walk walk = {convention, entry_sp, {sp, sp, UINT64_MAX}};
    walk_block(&walk, run->block, run->values);
    return walk.result;
}
