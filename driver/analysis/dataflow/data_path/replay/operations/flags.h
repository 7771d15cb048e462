/* Replays comparisons and flags. An instruction that sets flags compares only if a condition reads
 * them, so that it makes no difference whether a compiler adds a `test` or uses those of a sum. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/operands.h"

/* These replay MICRO_SET_FLAGS, MICRO_CONDITION and MICRO_CARRY. */
void flags_set(Machine *machine, const MicroOperation *step);
void flags_condition(Machine *machine, const MicroOperation *step);
void flags_carry(Machine *machine, const MicroOperation *step);

/* Makes all flags the outcome of a test, which may be 0. */
void flags_reset(Machine *machine, uint32_t test);

/* This has to be told of each operation that gets a node. */
void flags_note_operation(Machine *machine, const MicroOperation *step, uint32_t node);

/* Returns the test of two scalars that have the sizes of the step's inputs, or 0 if no data decides
 * it. */
uint32_t flags_compare(Machine *machine, LiftedSite *site, const MicroOperation *step,
                       const Tag *first, const Tag *second);

/* One comparator answers all questions about two values. This returns the entry that has it, or
 * NULL if the values cannot be told from others. */
RecentNode *flags_comparator(Machine *machine, const MicroOperation *step, const Tag *const tags[2],
                             const Operand operands[2]);

/* Makes the tags those of a test's mask, or of its outcome as 0 or 1. */
static inline void tags_outcome(Tag *tags, uint32_t count, uint32_t test, bool is_bit)
{
    const Tag tag = tag_make(test ? test : NODE_FREE, 0);
    tags_fill(tags, count, is_bit ? 0 : tag | TAG_SIGN);
    tags[0] = is_bit ? tag : tags[0];
}
