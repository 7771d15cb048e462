/* Adds the structs of one profile to those of a sum, as their key tables say. Parts use these
 * functions too, for what they merge by hand. */
#pragma once

#include "reports/profile/schema/schema.h"

struct Merger {
    /* `has` marks the parts that the sum has, and `has_lost` those that it lacks although some
     * input has them. */
    bool has[PART_COUNT], has_lost[PART_COUNT];
    /* A sum has passed 2^63 - 1, which is the most that a saved profile can hold. */
    bool overflowed;

    /* The current input made this many calls. */
    uint64_t input_calls;
    /* The input's clocks, allocation ids and thread numbers continue from these. */
    uint64_t clock_base, id_base;
    uint32_t thread_base, last_thread;
    /* An allocation is kept if it has more accesses than the cutoff. Up to `ties_left` with exactly
     * that many are kept too. */
    uint64_t cutoff;
    uint32_t ties_left;

    /* The remaining members are private. */
    GStringChunk *strings;
    GHashTable *rows;      /* This maps a row's key to its index in the sum, plus 1. */
    GHashTable *namesakes; /* This maps a row's key to how many rows of the input have had it. */
    /* This maps an array's JSON key to the sum's index for each row of the input. */
    GHashTable *indexes;
};

/* `strings` holds the sum's strings, and the caller still owns it. */
Merger merger_make(GStringChunk *strings);
void merger_clear(Merger *merger);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Merger, merger_clear)

/* Begins the next input, which made `calls`. The earlier inputs ran for `clock` instructions. */
void merger_next_input(Merger *merger, uint64_t calls, uint64_t clock);

/* Adds a struct that is not a row of an array. `is_first` says that nothing has been added to `sum`
 * yet. */
void merger_add(Merger *merger, const Schema *schema, void *sum, const void *input, bool is_first);
/* Adds a top-level array, after which indexes into it can be translated. */
void merger_add_array(Merger *merger, const SchemaField *array, GArray *sums, const GArray *inputs);

typedef struct {
    void *row; /* The pointer is valid until its array grows. */
    uint32_t index;
    bool is_new;
} MergedRow;

/* Adds one row to the row of `sums` that has the same key, or else appends it. `detail` is a
 * further part of the key, and may be 0. */
MergedRow merger_add_row(Merger *merger, const Schema *schema, GArray *sums, const void *input,
                         uint64_t detail);

/* These translate a value of the input into the sum's terms. The sum holds each string once, so
 * equal strings give equal pointers. An index into an array that the sum lacks gives PROFILE_NONE.
 */
const char *merger_string(Merger *merger, const char *text);
uint32_t merger_index(const Merger *merger, const char *array, uint32_t index);
uint32_t merger_thread(Merger *merger, uint32_t number);

static inline void merger_count(Merger *merger, uint64_t *sum, uint64_t count)
{
    if (!g_uint64_checked_add(sum, *sum, count) || *sum > INT64_MAX)
        merger->overflowed = true;
}
