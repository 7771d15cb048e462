/* Shares out a block's memory operands among taps. Operands that are a known distance apart, such
 * as the fields of a struct or a row of pushes, get one tap, and so cost one check of bounds. */
#pragma once

#include "driver/program/code.h"
#include "driver/record/memory/extent.h"

typedef struct {
    const MemoryOperand *operand;
    const Tap *tap;
} TappedOperand;

typedef struct {
    /* A block without operands has one tap of no size that always hits, and an irregular block one
     * that never does: that saves two branches. */
    Tap *taps, *end;
    TappedOperand *operands; /* in the order of a run's values */
    uint32_t operand_count;
    Traffic traffic; /* of one run */
} BlockTaps;

BlockTaps block_taps_make(const BasicBlock *block);
void block_taps_clear(void *taps);

static inline Traffic traffic_of(bool reads, bool writes, uint64_t accesses, uint64_t bytes)
{
    return (Traffic){reads * accesses, writes * accesses, reads * bytes, writes * bytes};
}

/* Returns an empty entry for one operand, whose address is the run's value number `value`. */
static inline Tap tap_for_operand(const MemoryOperand *operand, uint32_t value)
{
    return (Tap){.value = (uint16_t)value,
                 .size = operand->size,
                 .traffic = traffic_of(operand->reads, operand->writes, 1, operand->size)};
}
