#include "driver/record/memory/inline_cache.h"

/* Operands further apart than this are likely to be in different objects. */
enum { MAX_REACH = 8192 };

/* The cache entry that operands based on one register can join, while that register keeps its
 * value. */
typedef struct {
    InlineCacheEntry *entry;
    int64_t origin; /* The displacement that would now lead to the entry's first operand. */
} Joinable;

static bool can_share(const MemoryOperand *operand)
{
    return operand->base < REGISTER_COUNT && operand->index == REGISTER_NONE &&
           operand->segment == REGISTER_NONE && operand->form == ADDRESS_PLAIN;
}

static bool join(const Joinable *joinable, const MemoryOperand *operand)
{
    InlineCacheEntry *entry = joinable->entry;
    if (!entry)
        return false;
    const int64_t distance = operand->displacement - joinable->origin;
    const int64_t low = MIN(-(int64_t)entry->below, distance);
    const int64_t high = MAX((int64_t)entry->size - entry->below, distance + operand->size);
    if (high - low > MAX_REACH)
        return false;
    entry->below = (uint16_t)-low;
    entry->size = (uint32_t)(high - low);
    return true;
}

static void add_operand(InlineCache *cache, const MemoryOperand *operand, Joinable *joinables)
{
    Joinable alone = {0};
    Joinable *joinable = can_share(operand) ? &joinables[operand->base] : &alone;
    const InlineCacheEntry own = inline_cache_entry_for(operand, cache->operand_count);
    if (join(joinable, operand)) {
        traffic_add(&joinable->entry->traffic, &own.traffic);
    } else {
        *joinable = (Joinable){cache->end++, operand->displacement};
        *joinable->entry = own;
    }
    traffic_add(&cache->traffic, &own.traffic);
    cache->operands[cache->operand_count++] = (CachedOperand){operand, joinable->entry};
}

InlineCache inline_cache_make(const BasicBlock *block)
{
    InlineCache cache = {.operands = g_new(CachedOperand, block->value_count)};
    cache.entries = cache.end = g_new(InlineCacheEntry, MAX(block->value_count, 1));
    Joinable joinables[REGISTER_COUNT] = {0};
    for (uint32_t i = 0; !block->irregular && i < block->length; i++) {
        const Instruction *instruction = &block->sites[i]->instruction;
        for (uint32_t o = 0; o < instruction->operand_count; o++)
            add_operand(&cache, &instruction->operands[o], joinables);
        for (RegisterSet left = instruction->writes; left; left &= left - 1) {
            const int number = __builtin_ctzll(left);
            if (instruction->shifts.by && instruction->shifts.which == number)
                joinables[number].origin -= instruction->shifts.by;
            else
                joinables[number].entry = NULL;
        }
    }
    if (cache.end == cache.entries)
        *cache.end++ = (InlineCacheEntry){.span = block->irregular ? 0 : UINT64_MAX};
    return cache;
}

void inline_cache_clear(void *cache)
{
    g_free(((InlineCache *)cache)->entries);
    g_free(((InlineCache *)cache)->operands);
}
