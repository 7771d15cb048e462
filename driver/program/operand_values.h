/* Finds the values that an instruction's operands had before it ran, among the values of a Run.
 * capture_plan.h says which there are. */
#pragma once

#include <string.h>

#include "driver/program/code.h"

typedef struct {
    uint32_t first; /* This is an index in Run.values. */
    uint32_t count;
} CapturedWords;

static inline uint32_t site_captured_count(const Site *site)
{
    return site->captures ? site->captures->word_count : 0;
}

/* Those of consecutive instructions are adjacent, and all of them are the last `captured_count` of
 * a run's words. */
static inline CapturedWords block_captured_words(const BasicBlock *block, uint32_t index)
{
    uint32_t first = block->value_count;
    for (uint32_t i = 0; i < index; i++)
        first += site_captured_count(block->sites[i]);
    return (CapturedWords){first, site_captured_count(block->sites[index])};
}

/* Changes the values of a run of `block` into those of `part`, which is its first instructions. */
static inline void block_cut_values(const BasicBlock *block, const BasicBlock *part,
                                    uint64_t *values)
{
    memmove(values + part->value_count, values + block->value_count,
            part->captured_count * sizeof *values);
}

/* Returns the part that has all of a slice of the register file, or NULL. */
static inline const CapturedPart *site_captured_part(const Site *site, Slice slice)
{
    for (uint32_t i = 0; site->captures && i < site->captures->part_count; i++) {
        const CapturedPart *part = &site->captures->parts[i];
        if (slice.start >= part->slice.start &&
            slice.start + slice.size <= part->slice.start + part->slice.size)
            return part;
    }
    return NULL;
}

/* In the rest, `words` are the instruction's own captured words. */

/* Returns a slice's bytes, or NULL if they were not captured or are a predicate's. */
static inline const uint8_t *site_captured_slice(const Site *site, const uint64_t *words,
                                                 Slice slice)
{
    const CapturedPart *part = site_captured_part(site, slice);
    if (!part || part->wide.kind == WIDE_PREDICATE)
        return NULL;
    return (const uint8_t *)(words + part->word) + (slice.start - part->slice.start);
}

/* Returns false if the byte at this offset in the register file was not captured. */
static inline bool site_captured_byte(const Site *site, const uint64_t *words, uint32_t offset,
                                      uint8_t *value)
{
    const CapturedPart *part = site_captured_part(site, (Slice){(uint16_t)offset, 1});
    if (!part)
        return false;
    const uint32_t at = offset - part->slice.start;
    *value = part->wide.kind == WIDE_PREDICATE ? (uint8_t)(0 - (words[part->word] >> at & 1))
                                               : ((const uint8_t *)(words + part->word))[at];
    return true;
}

/* Returns false if the condition was not captured. */
static inline bool site_captured_condition(const Site *site, const uint64_t *words, bool *held)
{
    if (!site->captures || !site->captures->has_condition)
        return false;
    *held = words[site->captures->word_count - 1];
    return true;
}
