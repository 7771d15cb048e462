/* What the files of a merge share: finding a row of the result, and adding to it. */
#pragma once

#include "reports/profile/profile.h"

#define MERGE_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* What identifies a row of `rows`. Unused members are zero, and the strings are the inputs'. */
typedef struct {
    GArray *rows;
    const char *name, *detail;
    uint64_t numbers[6];
} MergeKey;

typedef struct {
    void *row; /* valid until its array grows */
    uint32_t index;
    bool is_new; /* and so all zero */
} MergeSlot;

typedef struct {
    Profile *result;
    GHashTable *known; /* MergeKey → row + 1 */
    bool overflowed, heap_left_out;

    /* A block is kept if it has more accesses than the cutoff, or as many while ties are left. */
    uint64_t cutoff;
    uint32_t ties_left;

    /* The profile being added, and the result's index for each of its rows. */
    const Profile *input;
    uint32_t *modules, *files, *functions, *instructions, *sites;

    /* How far the profiles before it reached, and the highest thread number so far. */
    uint64_t clock_base, id_base;
    uint32_t thread_base, last_thread;
} Merge;

/* The row with this key, which is appended if there is none. */
MergeSlot merge_row(Merge *merge, MergeKey key);

/* The same, but never a row in `taken`, to which it is added: two rows of one profile may agree in
 * all that a key says. The key's last number is not the caller's. */
MergeSlot merge_namesake(Merge *merge, MergeKey key, GHashTable *taken);

/* A frame of the input, with the result's indexes and strings. */
ProfileFrame merge_frame(Merge *merge, ProfileFrame frame);

/* The result's number for a thread of the input. */
uint32_t merge_thread(Merge *merge, uint32_t number);

/* Sets the cutoff. It comes first, so that only kept blocks and their stacks are ever copied. */
void merge_choose_allocations(Merge *merge, const Profile *const *profiles, size_t count,
                              uint32_t max_allocations);

/* Adds the input's addresses and heap, if the result has those parts; and orders their rows. */
void merge_add_memory(Merge *merge);
void merge_sort_memory(Merge *merge);

/* Likewise for data objects, strides and fields, after the code and the heap. */
void merge_add_objects(Merge *merge);
void merge_sort_objects(Merge *merge);

/* Fills in how the profiles were made, and which parts the result has. */
void merge_describe(Merge *merge, const Profile *const *profiles, size_t count);

static inline uint32_t merge_index(const uint32_t *map, uint32_t index)
{
    return index == PROFILE_NONE ? PROFILE_NONE : map[index];
}

static inline void merge_count(Merge *merge, uint64_t *sum, uint64_t part)
{
    if (!g_uint64_checked_add(sum, *sum, part) || *sum > INT64_MAX)
        merge->overflowed = true;
}

static inline void merge_data_misses(Merge *merge, DataMisses *sum, const DataMisses *part)
{
    if (merge->result->has_cache) {
        merge_count(merge, &sum->d1, part->d1);
        merge_count(merge, &sum->ll, part->ll);
    }
}

static inline void merge_traffic(Merge *merge, Traffic *sum, const Traffic *part)
{
    merge_count(merge, &sum->loads, part->loads);
    merge_count(merge, &sum->stores, part->stores);
    merge_count(merge, &sum->bytes_read, part->bytes_read);
    merge_count(merge, &sum->bytes_written, part->bytes_written);
}
