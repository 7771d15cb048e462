#include "driver/analysis/access_models/lru_stack.h"

#include <glib.h>

#include "driver/util/slabs.h"

enum {
    WORD_BITS = 64,
    FAN_OUT = 8,
    MAX_LEVELS = 20,
    GROUP_LINES = 32,
    RECENT_GROUPS = 1 << 12,
    MIN_TIMES = 1 << 16,
    /* There are so many times for each slot of a group, which makes renumbering them rare. */
    TIMES_PER_SLOT = 8,
};

/* The last times of some neighbouring lines. A time of 0 means never. */
typedef struct {
    uint64_t number;
    uint64_t times[GROUP_LINES];
} LineGroup;

struct LruStack {
    uint64_t now, time_limit;
    uint64_t *marks;
    /* Level 0 counts the marks in each word, and each further level sums FAN_OUT counts. */
    uint64_t *counts[MAX_LEVELS];
    uint32_t levels;
    GHashTable *groups;
    Slabs slabs;
    LineGroup *recent[RECENT_GROUPS];
};

/* This is quicker than the library call that __builtin_popcountll() is for a generic x86-64. */
static inline uint64_t count_bits(uint64_t word)
{
    word -= word >> 1 & UINT64_C(0x5555555555555555);
    word = (word & UINT64_C(0x3333333333333333)) + (word >> 2 & UINT64_C(0x3333333333333333));
    return ((word + (word >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f)) * UINT64_C(0x0101010101010101) >>
           56;
}

static void add_mark(LruStack *stack, uint64_t time)
{
    uint64_t index = time / WORD_BITS;
    stack->marks[index] |= UINT64_C(1) << time % WORD_BITS;
    for (uint32_t level = 0; level < stack->levels; level++, index /= FAN_OUT)
        stack->counts[level][index]++;
}

static void free_marks(LruStack *stack)
{
    g_free(stack->marks);
    for (uint32_t level = 0; level < stack->levels; level++)
        g_free(stack->counts[level]);
}

/* Makes a new bitmap, in which the times from 1 to `lines` are marked. */
static void make_marks(LruStack *stack, uint64_t lines)
{
    free_marks(stack);
    const uint64_t slots = (uint64_t)g_hash_table_size(stack->groups) * GROUP_LINES;
    stack->time_limit = MAX(slots * TIMES_PER_SLOT, MIN_TIMES);
    uint64_t length = stack->time_limit / WORD_BITS + 1;
    stack->marks = g_new0(uint64_t, length);
    for (stack->levels = 0; length > 1; length = (length + FAN_OUT - 1) / FAN_OUT)
        stack->counts[stack->levels++] = g_new0(uint64_t, length);
    for (stack->now = 1; stack->now <= lines; stack->now++)
        add_mark(stack, stack->now);
}

LruStack *lru_stack_new(void)
{
    LruStack *stack = g_new0(LruStack, 1);
    stack->groups = g_hash_table_new(g_int64_hash, g_int64_equal);
    make_marks(stack, 0);
    return stack;
}

void lru_stack_free(LruStack *stack)
{
    free_marks(stack);
    g_hash_table_unref(stack->groups);
    slabs_clear(&stack->slabs);
    g_free(stack);
}

/* Replaces each line's time with its rank, so that the times that are no longer marked are free. */
static G_GNUC_NO_INLINE void renumber(LruStack *stack)
{
    uint64_t *earlier = stack->counts[0];
    uint64_t lines = 0;
    for (uint64_t word = 0; word <= stack->now / WORD_BITS; word++) {
        earlier[word] = lines;
        lines += count_bits(stack->marks[word]);
    }
    GHashTableIter groups;
    g_hash_table_iter_init(&groups, stack->groups);
    for (void *group; g_hash_table_iter_next(&groups, &group, NULL);) {
        uint64_t *times = ((LineGroup *)group)->times;
        for (uint64_t *time = times; time < times + GROUP_LINES; time++)
            *time = earlier[*time / WORD_BITS] + count_bits(stack->marks[*time / WORD_BITS]
                                                            << (WORD_BITS - 1 - *time % WORD_BITS));
    }
    make_marks(stack, lines);
}

static G_GNUC_NO_INLINE LineGroup *find_group(LruStack *stack, uint64_t number)
{
    LineGroup *group = g_hash_table_lookup(stack->groups, &number);
    if (!group) {
        group = slabs_take(&stack->slabs, sizeof *group);
        group->number = number;
        g_hash_table_add(stack->groups, group);
    }
    return group;
}

/* Moves a mark to the present, and returns the number of marks that it passes. The counts from the
 * level at which both times fall together do not change. */
static inline uint64_t move_mark(LruStack *stack, uint64_t then, uint64_t now)
{
    uint64_t from = then / WORD_BITS, to = now / WORD_BITS;
    stack->marks[from] &= ~(UINT64_C(1) << then % WORD_BITS);
    uint64_t passed = count_bits(stack->marks[from] >> then % WORD_BITS);
    stack->marks[to] |= UINT64_C(1) << now % WORD_BITS;
    for (uint32_t level = 0; from != to; level++, from /= FAN_OUT, to /= FAN_OUT) {
        uint64_t *counts = stack->counts[level];
        const uint64_t last = MIN(from | (FAN_OUT - 1), to);
        for (uint64_t i = from + 1; i <= last; i++)
            passed += counts[i];
        counts[from]--;
        counts[to]++;
    }
    return passed;
}

uint64_t lru_stack_touch(LruStack *stack, uint64_t line)
{
    if (G_UNLIKELY(stack->now == stack->time_limit))
        renumber(stack);
    const uint64_t number = line / GROUP_LINES;
    LineGroup **recent = &stack->recent[number % RECENT_GROUPS];
    if (G_UNLIKELY(!*recent || (*recent)->number != number))
        *recent = find_group(stack, number);
    uint64_t *time = &(*recent)->times[line % GROUP_LINES];
    const uint64_t then = *time;
    *time = stack->now++;
    if (G_LIKELY(then))
        return move_mark(stack, then, *time);
    add_mark(stack, *time);
    return LRU_FIRST_TOUCH;
}
