/* Where heap blocks come from: the call stacks of allocations, and their sites in the user's code.
 */
#pragma once

#include "driver/record/memory/static_areas.h"

/* One distinct call stack. Nothing is looked up for it until a report needs it. */
typedef struct {
    uint32_t frame_count;
    uint64_t frames[EVENT_MAX_FRAMES];
    const Module *modules[EVENT_MAX_FRAMES];
    uint32_t site, stack; /* rows, or PROFILE_NONE */
    /* The heap statistics's. */
    ProfileOrigin sums;
    HeapAmount live;
    uint64_t peaks_seen; /* how many peaks the heap had had when `live` last changed */
} Origin;

typedef struct Origins Origins;

Origins *origins_new(ProfileBuilder *builder, const StaticAreas *static_areas);
void origins_free(Origins *origins);

Origin *origins_find(Origins *origins, const Allocation *allocation);
/* Addresses may mean something else from now on. Origins found so far stay valid. */
void origins_forget(Origins *origins);

/* One frame of an origin's stack, inlined or not. */
typedef struct {
    uint32_t index; /* among the origin's frames */
    const Module *module;
    uint64_t offset; /* of the return address */
    SourceFrame source;
    bool is_users;
} OriginFrame;

/* All of them (OriginFrame), innermost first. The caller frees the array. */
GArray *origins_backtrace(Origins *origins, const Origin *origin);
ProfileFrame origins_frame_row(Origins *origins, const OriginFrame *origin_frame);

/* Its rows in the profile's sites and stacks. */
uint32_t origins_site(Origins *origins, Origin *origin);
uint32_t origins_stack(Origins *origins, Origin *origin);
