/* The inline cache of a basic block remembers the extent that each of its memory operands last
 * touched. Operands that are a known distance apart, such as the fields of a struct or a row of
 * pushes, share one entry, and so cost one bounds check. */
#pragma once

#include "driver/program/code.h"
#include "driver/record/memory/extent.h"

typedef struct {
    const MemoryOperand *operand;
    const InlineCacheEntry *entry;
} CachedOperand;

typedef struct {
    /* There is always an entry, which saves the hot loop two branches. A basic block without
     * operands has one of size 0 that always hits, and an irregular basic block has one that never
     * hits. */
    InlineCacheEntry *entries, *end;
    CachedOperand *operands; /* These are in the order of a run's values. */
    uint32_t operand_count;
    Traffic traffic; /* The traffic of one run. */
} InlineCache;

InlineCache inline_cache_make(const BasicBlock *block);
void inline_cache_clear(void *cache);

static inline Traffic traffic_of(bool reads, bool writes, uint64_t accesses, uint64_t bytes)
{
    return (Traffic){reads * accesses, writes * accesses, reads * bytes, writes * bytes};
}

/* Returns an empty entry for one operand, whose address is the run's value number `value`. */
static inline InlineCacheEntry inline_cache_entry_for(const MemoryOperand *operand, uint32_t value)
{
    return (InlineCacheEntry){.value = (uint16_t)value,
                              .size = operand->size,
                              .traffic =
                                  traffic_of(operand->reads, operand->writes, 1, operand->size)};
}
