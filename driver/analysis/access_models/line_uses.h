/* Sums the accesses to each cache line, by memory operand, data object and thread's segment. */
#pragma once

#include "driver/analysis/access_models/model_access.h"
#include "driver/analysis/access_models/thread_order.h"
#include "driver/objects/data_objects.h"
#include "driver/util/id_table.h"

enum { SHARED_LINE_BYTES = 64, MAX_LINE_USES = 1 << 20 };

typedef struct {
    uint64_t line; /* The address of the line's first byte. */
    ModelOperand *operand;
    Period period;
    /* Each has a bit for each byte of the line: those accessed, and those of the data object. */
    uint64_t bytes, object_bytes;
    uint64_t count;
    DataObject *object;
    uint64_t base; /* An address less this is the offset that objects_count() takes. */
    /* A stretch is a thread's run from one point at which it may synchronise with others to the
     * next. These are the number of those that have its accesses, and the last of them. */
    uint64_t stretches;
    uint32_t stretch;
    uint32_t next;       /* The index of the next use in its bucket, or 0. */
    uint8_t size, place; /* The size of the first access, and the offset of the last in the line. */
    bool roams; /* Within one stretch, the operand went to another address between its accesses. */
} LineUse;

/* A LineUses starts as all zeros. */
typedef struct {
    LineUse *all; /* The first stands for none. */
    uint32_t *buckets;
    uint32_t count, bucket_count;
    IdTable all_memory, bucket_memory;
} LineUses;

void line_uses_clear(LineUses *uses);

static inline bool line_use_matches(const LineUse *use, uint64_t line, const ModelOperand *operand,
                                    const Period *period, uint64_t first_byte)
{
    return use->line == line && use->operand == operand && use->period.thread == period->thread &&
           use->period.segment == period->segment && use->object_bytes & first_byte;
}

/* Neighbouring lines have neighbouring buckets, so that a walk through memory stays one here. */
static inline uint32_t *line_uses_bucket(const LineUses *uses, uint64_t line,
                                         const ModelOperand *operand, const Period *period)
{
    const uint64_t key =
        (uintptr_t)operand + ((uint64_t)period->segment << 40) + (line >> 16 << 20);
    const uint64_t start = key * UINT64_C(0x9e3779b97f4a7c15) >> 40;
    return &uses->buckets[(start + line / SHARED_LINE_BYTES) & (uses->bucket_count - 1)];
}

/* `first_byte` has the bit of the access's first byte in the line. Returns the use's index, or 0 if
 * there is no such use yet. */
static inline uint32_t line_uses_find(const LineUses *uses, uint64_t line,
                                      const ModelOperand *operand, const Period *period,
                                      uint64_t first_byte)
{
    if (G_UNLIKELY(uses->count == 0))
        return 0;
    uint32_t index = *line_uses_bucket(uses, line, operand, period);
    while (index && !line_use_matches(&uses->all[index], line, operand, period, first_byte))
        index = uses->all[index].next;
    return index;
}

static inline bool line_uses_are_full(const LineUses *uses)
{
    return uses->count + 1 == MAX_LINE_USES;
}

/* The table must not be full. Returns the new use's index. */
uint32_t line_uses_add(LineUses *uses, const LineUse *use);

/* Takes all uses of one line that several threads have used, in an order that does not depend on
 * when they arrived: by thread, by segment and by instruction. */
typedef void SharedLineVisitor(void *state, LineUse *const *uses, size_t count);

/* Removes all uses or, with `keeps_hot`, at least half: those of the least accessed lines. Those of
 * shared lines are visited first. */
void line_uses_retire(LineUses *uses, bool keeps_hot, SharedLineVisitor *visit, void *state);
