#include "driver/record/memory/inline_cache.h"

/* Operands further apart than this are likely to be in different objects. */
enum { MAX_REACH = 8192 };

/* The tap that operands based on one register can join, while that register keeps its value. */
typedef struct {
    Tap *tap;
    int64_t origin; /* the displacement that would now lead to the tap's first operand */
} Joinable;

static bool can_share(const MemoryOperand *operand)
{
    return operand->base < REGISTER_COUNT && operand->index == REGISTER_NONE &&
           operand->segment == REGISTER_NONE && operand->form == ADDRESS_PLAIN;
}

static bool join(const Joinable *joinable, const MemoryOperand *operand)
{
    Tap *tap = joinable->tap;
    if (!tap)
        return false;
    const int64_t distance = operand->displacement - joinable->origin;
    const int64_t low = MIN(-(int64_t)tap->below, distance);
    const int64_t high = MAX((int64_t)tap->size - tap->below, distance + operand->size);
    if (high - low > MAX_REACH)
        return false;
    tap->below = (uint16_t)-low;
    tap->size = (uint32_t)(high - low);
    return true;
}

static void add_operand(BlockTaps *taps, const MemoryOperand *operand, Joinable *joinables)
{
    Joinable alone = {0};
    Joinable *joinable = can_share(operand) ? &joinables[operand->base] : &alone;
    const Tap own = tap_for_operand(operand, taps->operand_count);
    if (join(joinable, operand)) {
        traffic_add(&joinable->tap->traffic, &own.traffic);
    } else {
        *joinable = (Joinable){taps->end++, operand->displacement};
        *joinable->tap = own;
    }
    traffic_add(&taps->traffic, &own.traffic);
    taps->operands[taps->operand_count++] = (TappedOperand){operand, joinable->tap};
}

BlockTaps block_taps_make(const BasicBlock *block)
{
    BlockTaps taps = {.operands = g_new(TappedOperand, block->value_count)};
    taps.taps = taps.end = g_new(Tap, MAX(block->value_count, 1));
    Joinable joinables[REGISTER_COUNT] = {0};
    for (uint32_t i = 0; !block->irregular && i < block->length; i++) {
        const Instruction *instruction = &block->sites[i]->instruction;
        for (uint32_t o = 0; o < instruction->operand_count; o++)
            add_operand(&taps, &instruction->operands[o], joinables);
        for (RegisterSet left = instruction->writes; left; left &= left - 1) {
            const int number = __builtin_ctzll(left);
            if (instruction->shifts.by && instruction->shifts.which == number)
                joinables[number].origin -= instruction->shifts.by;
            else
                joinables[number].tap = NULL;
        }
    }
    if (taps.end == taps.taps)
        *taps.end++ = (Tap){.span = block->irregular ? 0 : UINT64_MAX};
    return taps;
}

void block_taps_clear(void *taps)
{
    g_free(((BlockTaps *)taps)->taps);
    g_free(((BlockTaps *)taps)->operands);
}
