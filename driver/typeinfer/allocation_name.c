#include "driver/typeinfer/allocation_name.h"

#include <stdlib.h>
#include <string.h>

#include "driver/symbols/types/type_prefix.h"
#include "driver/typeinfer/forward_slice.h"
#include "driver/typeinfer/wrappers.h"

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
    candidate.level = destination_level(call, destination, &candidate.source);
    if (destination->variable && candidate.level) {
        const SourceFrame *frame = &call->frames[candidate.level - 1];
        candidate.distance = (uint32_t)llabs((int64_t)frame->line - candidate.source.line);
        candidate.source = *frame;
    }
    /* Unlike C++'s library, Rust's does not mark its variables' names as reserved. */
    const char *file = candidate.source.file;
    if (destination->kind != DESTINATION_TYPE_ONLY && !(file && g_str_has_prefix(file, "/rustc/")))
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

/* Adds one frame's typed pointers to `pointers`, and sets `best` to its best name. Returns the
 * largest of the pointers' targets that has members, or NULL. */
static const Type *add_slice(GArray *pointers, ModuleContext *context, uint64_t return_address,
                             const ForwardSlice *slice, Candidate *best)
{
    if (slice->destinations->len == 0)
        return NULL;
    CallFrames call;
    call_frames_find(&call, context, return_address);
    const Type *largest = NULL;
    for (uint32_t i = 0; i < slice->destinations->len; i++) {
        const ValueDestination *destination =
            &g_array_index(slice->destinations, ValueDestination, i);
        const Candidate candidate = make_candidate(&call, destination);
        if (outranks(&candidate, best))
            *best = candidate;
        const Type *target = destination->path.target;
        if (!target || !target->size)
            continue;
        add_pointer(pointers, &(TypedPointer){target, destination->path.name, candidate.source});
        target = type_innermost(target);
        if (type_has_members(target) && (!largest || target->size > largest->size))
            largest = target;
    }
    return largest;
}

/* Returns whether the function at a call is a wrapper that returns an address inside the block. */
static bool returns_past_header(ModuleContext *context, uint64_t return_address, Handover handover)
{
    if (!slice_with_addition(context, return_address, handover, ADDED_ANYTHING)->is_returned)
        return false;
    g_autofree CallWrappers *wrappers = wrappers_find(context, return_address, handover);
    const Wrapper *outermost = &wrappers->functions[wrappers->count - 1];
    return outermost->is_wrapper || outermost->header;
}

static Handover handover_of(ModuleContext *context, uint64_t return_address, Handover handover)
{
    g_autofree CallWrappers *wrappers = wrappers_find(context, return_address, handover);
    return wrappers->handover;
}

/* A caller's name replaces a wrapper's. However, blocks that agree in their first `frame_count`
 * frames are treated as one kind, so a frame beyond those names them only if the user's code has
 * not. */
AllocationName *allocation_name_new(const AllocationFrames *frames, ModuleContext *const *contexts,
                                    Handover handover)
{
    AllocationName *allocation = g_new(AllocationName, 1);
    *allocation = (AllocationName){g_array_new(FALSE, FALSE, sizeof(TypedPointer))};
    /* Pointers to the bytes after a header name the block, but do not tell how it begins. */
    g_autoptr(GArray) past_header = g_array_new(FALSE, FALSE, sizeof(TypedPointer));
    GArray *pointers = allocation->pointers;
    Candidate chosen = {0};
    const Type *typed = NULL;
    for (uint32_t i = 0; i < frames->count; i++) {
        allocation->frame_count = typed ? allocation->frame_count : i + 1;
        if (!contexts[i])
            break;
        const uint64_t address = frames->return_addresses[i] - frames->modules[i]->bias;
        const ForwardSlice *slice = slice_after_call(contexts[i], address, handover);
        Candidate best = {0};
        const Type *type = add_slice(pointers, contexts[i], address, slice, &best);
        if (typed && type && type_extends(type, typed)) {
            allocation->frame_count = i + 1;
            typed = NULL;
        }
        if (best.name &&
            (!chosen.name || (best.is_users ? !typed || !chosen.is_users : !chosen.is_users)))
            chosen = best;
        /* A pool's caller gets only the first piece, and so tells nothing of the whole block. */
        if (slice->is_returned && !typed && !type &&
            wrappers_is_pool(contexts[i], address, handover))
            break;
        const Handover next =
            slice->is_returned ? HANDOVER_RESULT : handover_of(contexts[i], address, handover);
        if (slice->is_returned || next != HANDOVER_RESULT)
            typed = typed ? typed : type;
        else if (!typed && returns_past_header(contexts[i], address, handover))
            pointers = past_header;
        else
            break;
        handover = next;
    }
    allocation->name = chosen.name;
    return allocation;
}

void allocation_name_free(AllocationName *allocation)
{
    g_array_unref(allocation->pointers);
    g_free(allocation);
}
