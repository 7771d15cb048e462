#include "driver/typeinfer/allocation_name.h"

#include <stdlib.h>
#include <string.h>

#include "driver/symbols/functions/source_frames.h"
#include "driver/typeinfer/forward_slice.h"

enum { MAX_INLINED = 32 };

/* The source frames at the call that returned the block. */
typedef struct {
    ModuleContext *context;
    size_t count;
    SourceFrame frames[MAX_INLINED];
} CallFrames;

/* A ValueDestination, considered as a name for the block. */
typedef struct {
    SourceFrame source;
    const char *name; /* This is NULL if the destination gives no name. */
    bool is_users;
    /* The call's source functions count from 1 for the innermost. The level is 0 for a function
     * that is only passed the block. */
    uint32_t level;
    uint64_t address;
    uint32_t distance; /* This many lines lie between a variable's declaration and the call. */
} Candidate;

static bool is_library_header(const char *file)
{
    return file &&
           (g_str_has_prefix(file, "/usr/include/") || g_str_has_prefix(file, "/usr/lib/") ||
            g_str_has_prefix(file, "/rustc/") || strstr(file, "/include/c++/"));
}

static Candidate make_candidate(const CallFrames *call, const ValueDestination *destination)
{
    ModuleContext *context = call->context;
    Candidate candidate = {.address = destination->address};
    if (destination->variable)
        candidate.source = destination->variable->declared;
    else
        binary_frames_at(context->binary, destination->address, &candidate.source, 1);
    for (size_t i = call->count; destination->kind == DESTINATION_OWN && !candidate.level && i > 0;
         i--)
        if (g_strcmp0(call->frames[i - 1].function, candidate.source.function) == 0)
            candidate.level = (uint32_t)i;
    if (destination->variable && candidate.level) {
        const SourceFrame *frame = &call->frames[candidate.level - 1];
        candidate.distance = (uint32_t)llabs((int64_t)frame->line - candidate.source.line);
        candidate.source = *frame;
    }
    if (destination->kind != DESTINATION_TYPE_ONLY)
        candidate.name = access_path_user_part(context->names, destination->path.name);
    candidate.is_users = !is_library_header(candidate.source.file);
    return candidate;
}

/* Compares two candidates of one frame. The first variable to hold the block wins, unless it
 * belongs to an inlined wrapper or a library. */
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

/* Adds one frame's typed pointers, and sets `best` to its best name. Returns whether any of the
 * pointers' targets has members. */
static bool add_slice(AllocationName *allocation, ModuleContext *context, uint64_t return_address,
                      const ForwardSlice *slice, Candidate *best)
{
    if (slice->destinations->len == 0)
        return false;
    CallFrames call = {context};
    call.count = binary_frames_at(context->binary, return_address - 1, call.frames, MAX_INLINED);
    bool has_members = false;
    for (uint32_t i = 0; i < slice->destinations->len; i++) {
        const ValueDestination *destination =
            &g_array_index(slice->destinations, ValueDestination, i);
        const Candidate candidate = make_candidate(&call, destination);
        if (outranks(&candidate, best))
            *best = candidate;
        const Type *target = destination->path.target;
        if (target && target->size) {
            add_pointer(allocation->pointers,
                        &(TypedPointer){target, destination->path.name, candidate.source});
            has_members |= type_has_members(type_innermost(target));
        }
    }
    return has_members;
}

/* A caller's name replaces a wrapper's. However, blocks that agree in their first `frame_count`
 * frames are treated as one kind, so a frame beyond those names them only if the user's code has
 * not. */
AllocationName *allocation_name_new(const AllocationFrames *frames, ModuleContext *const *contexts,
                                    bool is_stored)
{
    AllocationName *allocation = g_new(AllocationName, 1);
    *allocation = (AllocationName){g_array_new(FALSE, FALSE, sizeof(TypedPointer))};
    Candidate chosen = {0};
    bool is_typed = false;
    for (uint32_t i = 0; i < frames->count; i++) {
        allocation->frame_count += !is_typed;
        if (!contexts[i])
            break;
        const uint64_t address = frames->return_addresses[i] - frames->modules[i]->bias;
        const ForwardSlice *slice = slice_after_call(contexts[i], address, is_stored && i == 0);
        Candidate best = {0};
        const bool has_members = add_slice(allocation, contexts[i], address, slice, &best);
        if (best.name &&
            (!chosen.name || (best.is_users ? !is_typed || !chosen.is_users : !chosen.is_users)))
            chosen = best;
        is_typed |= has_members;
        if (!slice->is_returned)
            break;
    }
    allocation->name = chosen.name;
    return allocation;
}

void allocation_name_free(AllocationName *allocation)
{
    g_array_unref(allocation->pointers);
    g_free(allocation);
}
