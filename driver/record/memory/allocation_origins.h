/* Tells where heap blocks come from. An origin is the call stack of an allocation, and its site is
 * the innermost frame of that stack which is in the user's own code, and is not a wrapper of the
 * allocator. */
#pragma once

#include "driver/record/memory/non_heap_map.h"

/* One distinct call stack. Its source lines are not looked up until the profile needs them. The
 * members that every allocation reads come first, so that they take few cache lines. */
typedef struct Origin {
    uint32_t frame_count;
    uint32_t site; /* Its row in the profile's sites, or PROFILE_NONE until it has one. */
    uint64_t frames[EVENT_MAX_FRAMES];
    struct Origin *successor; /* The origin that was found after this one last time, or NULL. */
    /* These four belong to the heap statistics. */
    HeapAmount live;
    uint64_t peaks_seen; /* The number of peaks that the heap had had when `live` last changed. */
    uint64_t reallocations;
    ProfileOrigin sums;
    uint32_t stack; /* Its row in the profile's stacks, or PROFILE_NONE until it has one. */
    bool is_stored; /* The allocator stores the address through its first argument. */
    const Module *modules[EVENT_MAX_FRAMES];
} Origin;

/* Starts to load what an allocation or a free needs of an origin, so that the misses overlap. */
static inline void origin_prefetch(const Origin *origin)
{
    enum { LINE = 64 };
#pragma GCC unroll 8
    for (size_t at = 0; at < offsetof(Origin, stack) + LINE - 1; at += LINE)
        __builtin_prefetch((const char *)origin + at);
}

typedef struct Origins Origins;

Origins *origins_new(ProfileBuilder *builder, SymbolLock *lock, const NonHeapMap *non_heap);
void origins_free(Origins *origins);

Origin *origins_find(Origins *origins, const Allocation *allocation);
/* Makes later allocations get new origins, because a module was unloaded and its addresses may be
 * reused. The origins found so far stay valid. */
void origins_forget(Origins *origins);

/* One frame of an origin's stack, inlined or not. */
typedef struct {
    uint32_t index; /* Its index in Origin.frames, which inlined frames share with their host. */
    const Module *module;
    uint64_t offset; /* The return address, as an address in the module's file. */
    SourceFrame source;
    bool is_users;
    bool is_wrapper; /* It is the user's, but lies between the allocator and the site. */
} OriginFrame;

/* Returns all the OriginFrames of an origin, innermost first. The caller frees the array. */
GArray *origins_backtrace(Origins *origins, const Origin *origin);
ProfileFrame origins_frame_row(Origins *origins, const OriginFrame *origin_frame);

/* These return the origin's row in the profile's sites or stacks, and add the row if it is new. */
uint32_t origins_site(Origins *origins, Origin *origin);
uint32_t origins_stack(Origins *origins, Origin *origin);
