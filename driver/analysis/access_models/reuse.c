#include "driver/analysis/access_models/reuse.h"

#include "driver/analysis/access_models/lru_stack.h"
#include "driver/util/array_slot.h"

enum {
    MIN_LINE = 4,
    MAX_LINE = 4096,
    /* A range of distances has those that agree in their first four significant bits. */
    RANGE_BITS = 3,
    RANGE_COUNT = 64 << RANGE_BITS,
};

struct Reuse {
    uint32_t line_bits;
    GArray *stacks; /* A pointer to each thread's LruStack, by thread id. */
    struct {
        uint64_t count, longest;
    } ranges[RANGE_COUNT];
};

char *reuse_line_size_fault(uint64_t bytes)
{
    if (__builtin_popcountll(bytes) != 1 || bytes < MIN_LINE || bytes > MAX_LINE)
        return g_strdup_printf("a line must be a power of two from %d to %d bytes", MIN_LINE,
                               MAX_LINE);
    return NULL;
}

static void free_stack(void *slot)
{
    g_clear_pointer((LruStack **)slot, lru_stack_free);
}

Reuse *reuse_new(uint64_t line_size)
{
    Reuse *reuse = g_new0(Reuse, 1);
    reuse->line_bits = (uint32_t)__builtin_ctzll(line_size);
    reuse->stacks = g_array_new(FALSE, TRUE, sizeof(LruStack *));
    g_array_set_clear_func(reuse->stacks, free_stack);
    return reuse;
}

void reuse_free(Reuse *reuse)
{
    g_array_unref(reuse->stacks);
    g_free(reuse);
}

void reuse_event(Reuse *reuse, const Event *event)
{
    if (event->kind == EVENT_THREAD_EXIT)
        free_stack(ARRAY_SLOT(reuse->stacks, LruStack *, event->thread));
    else if (event->kind == EVENT_EXEC)
        g_array_set_size(reuse->stacks, 0);
}

/* Returns the number of low bits in which the distances of one range differ. */
static inline uint32_t ignored_bits(uint64_t distance)
{
    return 63 - RANGE_BITS - (uint32_t)__builtin_clzll(distance | 1 << RANGE_BITS);
}

static inline Outcome outcome_of(uint64_t bytes)
{
    if (G_LIKELY(bytes < 4 << 10))
        return 0;
    if (bytes < 32 << 10)
        return OUTCOME_REUSE_PAST_4K;
    return bytes < 1 << 20 ? OUTCOME_REUSE_PAST_32K : OUTCOME_REUSE_PAST_1M;
}

void reuse_take(Reuse *reuse, const EventContext *context, ModelAccess *accesses, size_t count)
{
    LruStack **slot = ARRAY_SLOT(reuse->stacks, LruStack *, context->thread);
    if (!*slot)
        *slot = lru_stack_new();
    LruStack *stack = *slot;
    const uint32_t line_bits = reuse->line_bits;
    for (ModelAccess *access = accesses; access < accesses + count; access++) {
        uint64_t line = access->address >> line_bits;
        uint64_t distance = lru_stack_touch(stack, line);
        while (G_UNLIKELY(line < (access->address + access->size - 1) >> line_bits)) {
            const uint64_t next = lru_stack_touch(stack, ++line);
            distance = MAX(distance, next);
        }
        if (G_UNLIKELY(distance == LRU_FIRST_TOUCH || context->warms)) {
            access->outcomes |= OUTCOME_FIRST_TOUCH;
            continue;
        }
        const uint32_t shift = ignored_bits(distance);
        const uint64_t index = (shift << RANGE_BITS) + (distance >> shift);
        reuse->ranges[index].count++;
        reuse->ranges[index].longest = MAX(reuse->ranges[index].longest, distance);
        access->outcomes |= outcome_of(distance << line_bits);
    }
}

void reuse_write(const Reuse *reuse, ProfileReuse *part)
{
    part->line_size = UINT64_C(1) << reuse->line_bits;
    for (size_t i = 0; i < RANGE_COUNT; i++) {
        const uint64_t longest = reuse->ranges[i].longest;
        const uint32_t shift = ignored_bits(longest);
        const ProfileReuseRange row = {longest >> shift << shift, longest, reuse->ranges[i].count};
        if (row.count > 0)
            g_array_append_val(part->ranges, row);
    }
}
