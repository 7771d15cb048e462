/* Groups a host's instructions by the operation of the source that they perform. An operation has
 * several instances if the compiler has duplicated it. */
#pragma once

#include "driver/program/inlining/loop_ownership.h"

typedef struct {
    const FlowNode *first; /* This instance has the least rank. */
    const void *scope;
    GArray *nodes;       /* uint32_t */
    bool is_in_own_loop; /* Some instance lies in one of the copy's own loops. */
} Instances;

typedef enum {
    WORK_OF_HOST,
    WORK_OF_COPY,
    /* Code in a lexical block of the copy is left out, as the block may be a loop that was
     * unrolled. */
    WORK_OF_COPY_OUTSIDE_BLOCKS,
} WorkSelection;

/* Returns a set of Instances. The caller frees it. */
GHashTable *instances_gather(const CopyLoops *loops, WorkSelection selection);

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared, so it cannot have any.
#define FOR_EACH_INSTANCES(instances, set)                                                         \
    for (GHashTableIter iterator, *once = (g_hash_table_iter_init(&iterator, set), &iterator);     \
         once; once = NULL)                                                                        \
        for (const Instances *instances;                                                           \
             g_hash_table_iter_next(&iterator, (void **)&instances, NULL);)
// NOLINTEND(bugprone-macro-parentheses)

static inline uint32_t instances_node(const Instances *instances, uint32_t index)
{
    return g_array_index(instances->nodes, uint32_t, index);
}

/* Returns the number of vector lanes of an arithmetic instruction, and 1 for any other. */
uint32_t instance_lanes(const CopyLoops *loops, uint32_t node);

typedef struct {
    uint32_t count, narrowest;
} InstanceCount;

/* Counts the instances whose innermost host loop is `loop`, and finds their least lanes. */
InstanceCount instances_in_loop(const CopyLoops *loops, const Instances *instances, uint32_t loop);
