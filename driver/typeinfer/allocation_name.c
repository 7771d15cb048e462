#include "driver/typeinfer/allocation_name.h"

#include <stdlib.h>
#include <string.h>

#include "driver/symbols/functions/source_frames.h"
#include "driver/typeinfer/forward_slice.h"

enum { MAX_INLINED = 32 };

/* The source frames at the call that gave the block. */
typedef struct {
    Ground *ground;
    size_t count;
    SourceFrame frames[MAX_INLINED];
} Call;

/* A find, placed in the source. */
typedef struct {
    SourceFrame place;
    const char *name; /* to call the block by, or NULL */
    bool is_users;
    /* From 1 for the innermost of the call's functions; 0 for one that is only passed the block. */
    uint32_t level;
    uint64_t address;
    uint32_t distance; /* in lines, from a variable's declaration to the call */
} Candidate;

static bool is_librarys(const char *file)
{
    return file &&
           (g_str_has_prefix(file, "/usr/include/") || g_str_has_prefix(file, "/usr/lib/") ||
            g_str_has_prefix(file, "/rustc/") || strstr(file, "/include/c++/"));
}

static Candidate judge(const Call *call, const Find *find)
{
    Ground *ground = call->ground;
    Candidate candidate = {.address = find->address};
    if (find->variable)
        candidate.place = find->variable->declared;
    else
        binary_frames_at(ground->binary, find->address, &candidate.place, 1);
    for (size_t i = call->count; find->kind == FIND_OWN && !candidate.level && i > 0; i--)
        if (g_strcmp0(call->frames[i - 1].function, candidate.place.function) == 0)
            candidate.level = (uint32_t)i;
    if (find->variable && candidate.level) {
        const SourceFrame *frame = &call->frames[candidate.level - 1];
        candidate.distance = (uint32_t)llabs((int64_t)frame->line - candidate.place.line);
        candidate.place = *frame;
    }
    if (find->kind != FIND_TYPE)
        candidate.name = holder_users_name(ground->names, find->holder.name);
    candidate.is_users = !is_librarys(candidate.place.file);
    return candidate;
}

/* Within a frame. The first to hold the block stands, unless it is an inlined wrapper's. */
static bool outranks(const Candidate *candidate, const Candidate *other)
{
    if (!candidate->name || !other->name)
        return candidate->name != NULL;
    if (candidate->is_users != other->is_users)
        return candidate->is_users;
    if (candidate->level != other->level)
        return candidate->level > other->level;
    return candidate->address == other->address && candidate->distance < other->distance;
}

static void add_pointer(GArray *pointers, const TypedPointer *pointer)
{
    for (uint32_t i = 0; i < pointers->len; i++) {
        const TypedPointer *known = &g_array_index(pointers, TypedPointer, i);
        if (strcmp(known->name, pointer->name) == 0 && type_same(known->target, pointer->target))
            return;
    }
    g_array_append_vals(pointers, pointer, 1);
}

/* Gives the frame's best name, and returns whether it has a type with members. */
static bool add_trail(AllocationName *receipt, Ground *ground, uint64_t return_address,
                      const Trail *trail, Candidate *best)
{
    if (trail->finds->len == 0)
        return false;
    Call call = {ground};
    call.count = binary_frames_at(ground->binary, return_address - 1, call.frames, MAX_INLINED);
    bool has_members = false;
    for (uint32_t i = 0; i < trail->finds->len; i++) {
        const Find *find = &g_array_index(trail->finds, Find, i);
        const Candidate candidate = judge(&call, find);
        if (outranks(&candidate, best))
            *best = candidate;
        const Type *target = find->holder.target;
        if (target && target->size) {
            add_pointer(receipt->pointers,
                        &(TypedPointer){target, find->holder.name, candidate.place});
            has_members |= type_has_members(type_innermost(target));
        }
    }
    return has_members;
}

/* A caller's name replaces a wrapper's. But all blocks that agree in `frame_count` frames are of a
 * kind, so a frame beyond those only names them if the user's code has not. */
AllocationName *allocation_name_new(const AllocationFrames *frames, Ground *const *grounds,
                                    bool is_stored)
{
    AllocationName *receipt = g_new(AllocationName, 1);
    *receipt = (AllocationName){g_array_new(FALSE, FALSE, sizeof(TypedPointer))};
    Candidate chosen = {0};
    bool is_typed = false;
    for (uint32_t i = 0; i < frames->count; i++) {
        receipt->frame_count += !is_typed;
        if (!grounds[i])
            break;
        const uint64_t address = frames->return_addresses[i] - frames->modules[i]->bias;
        const Trail *trail = trail_after_call(grounds[i], address, is_stored && i == 0);
        Candidate best = {0};
        const bool has_members = add_trail(receipt, grounds[i], address, trail, &best);
        if (best.name &&
            (!chosen.name || (best.is_users ? !is_typed || !chosen.is_users : !chosen.is_users)))
            chosen = best;
        is_typed |= has_members;
        if (!trail->is_returned)
            break;
    }
    receipt->name = chosen.name;
    return receipt;
}

void allocation_name_free(AllocationName *receipt)
{
    g_array_unref(receipt->pointers);
    g_free(receipt);
}
