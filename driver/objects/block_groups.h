/* Sorts the heap blocks of one data object by what each was used as, because one call may allocate
 * blocks of several types.
 *
 * Every heap block begins in group 0, which knows only the pointers that receive the blocks. When
 * an access through a pointer to a struct tells more about a block, it moves on to a child of its
 * group. Each group gets a type of its own, so the evidence from one block is not applied to
 * another that lacks it. A variable is one block that never moves. */
#pragma once

#include "driver/objects/struct_match.h"
#include "driver/objects/type_choice.h"

enum { MAX_BLOCK_GROUPS = 256 };

typedef struct {
    GArray *hints; /* The TypeHints so far, or NULL. */
    GPtrArray *observations;
    ObjectSizes sizes;
} TypeEvidence;

typedef struct BlockGroup {
    const struct BlockGroup *parent;
    const Type *shown;      /* The struct that moved the blocks here. It is NULL in group 0. */
    bool is_at_start;       /* That struct was at their start, and not further in. */
    bool is_overfull;       /* A block should have left the group, but there were too many. */
    uint64_t blocks, bytes; /* These count the blocks that are in the group now. */
    TypeEvidence evidence;  /* This is from all blocks that have been in it. */
} BlockGroup;

/* A BlockGroups starts as all zeros. */
typedef struct {
    GPtrArray *groups;
    TypeEvidence evidence; /* This is from all the blocks. */
    AllocatingCall call;
    /* The largest struct that receives the blocks, or NULL if none does. If another that does is
     * not its beginning, `has_rivals` is set. */
    const Type *received;
    bool has_rivals;
} BlockGroups;

void groups_clear(BlockGroups *groups);

/* Adds a hint that holds for all blocks: one that is given, declared or received. */
void groups_add_hint(BlockGroups *groups, const TypeHint *hint);
void groups_add_block(BlockGroups *groups, uint64_t size);

/* Returns a new PointerObservation, which the groups own. */
PointerObservation *groups_observe(BlockGroups *groups, const PointerUse *use);
/* Moves a block of `size` bytes on from group `index` if an access at `offset` tells more about it.
 * Returns the group that it is in afterwards. */
uint32_t groups_move(BlockGroups *groups, PointerObservation *observation, uint32_t index,
                     uint64_t offset, uint64_t size);
/* Adds an access to an observation. If the pointer was to the block's start, that is also a hint.
 */
void groups_learn(BlockGroups *groups, PointerObservation *observation, uint32_t index,
                  uint64_t offset);

/* Returns false if groups_move() is sure to leave the block where it is. */
static inline bool groups_may_move(const PointerObservation *observation, uint32_t group)
{
    return observation && !(group < 64 && observation->settled_groups >> group & 1);
}

static inline const BlockGroup *groups_at(const BlockGroups *groups, uint32_t group)
{
    return groups->groups->pdata[group];
}

/* Returns whether some hint for the group names a type that is larger than a byte. */
bool groups_have_good_hint(const BlockGroups *groups, uint32_t group);

/* Returns the type under which the accesses count that were made while a block was in the group. */
InferredType groups_infer(const BlockGroups *groups, uint32_t index);
