#include "driver/typeinfer/wrappers.h"

#include "driver/symbols/dwarf/entries.h"
#include "driver/symbols/functions/source_frames.h"
#include "driver/symbols/types/type_prefix.h"
#include "driver/symbols/types/type_reader.h"
#include "driver/typeinfer/forward_slice.h"

/* Where a slice takes the block, as seen from one of the source functions at the call. */
typedef struct {
    bool leaves;  /* The block gets to the function's caller. */
    bool is_kept; /* The function stores it somewhere else than in a local variable. */
    /* The largest structs that it has in the function, and in those that it is inlined into. */
    const Type *own, *outer;
} BlockFate;

static const Type *larger_struct(const Type *known, const ValueDestination *destination)
{
    const Type *type = destination->path.target ? type_innermost(destination->path.target) : NULL;
    return type && type_has_members(type) && (!known || type->size > known->size) ? type : known;
}

static BlockFate find_fate(const CallFrames *call, const ForwardSlice *slice, uint32_t level)
{
    BlockFate fate = {slice->is_returned};
    for (uint32_t i = 0; i < slice->destinations->len; i++) {
        const ValueDestination *destination =
            &g_array_index(slice->destinations, ValueDestination, i);
        const uint32_t at = destination_level(call, destination, &(SourceFrame){0});
        if (at > level) {
            fate.leaves = true;
            fate.outer = larger_struct(fate.outer, destination);
        } else if (at == level) {
            fate.is_kept |= !destination->variable;
            fate.own = larger_struct(fate.own, destination);
        }
    }
    return fate;
}

/* A call that returned a heap block. */
typedef struct {
    CallFrames frames;
    uint64_t return_address;
    Handover handover;
} JudgedCall;

static const ForwardSlice *slice_of(const JudgedCall *call, SliceAddition addition)
{
    return slice_with_addition(call->frames.context, call->return_address, call->handover,
                               addition);
}

static uint32_t count_escapes(const JudgedCall *call, SliceAddition addition)
{
    return g_hash_table_size(slice_of(call, addition)->escapes);
}

/* A pool also returns the start of a block that it has just allocated, but it keeps the address of
 * the rest for later calls. */
static bool is_pool(const JudgedCall *call)
{
    return count_escapes(call, ADDED_ANYTHING) > count_escapes(call, ADDED_HEADER);
}

/* Judges a function whose result points to the struct `target`. */
static Wrapper judge_typed(const JudgedCall *call, uint32_t level, const Type *target)
{
    BlockFate fate = find_fate(&call->frames, slice_of(call, ADDED_NOTHING), level);
    if (!fate.leaves && !fate.own)
        fate = find_fate(&call->frames, slice_of(call, ADDED_ANYTHING), level);
    /* A factory knows the whole type, although it returns a pointer to the base. */
    if (fate.own && type_extends(fate.own, target))
        return (Wrapper){false};
    if (fate.outer && type_extends(fate.outer, target))
        return (Wrapper){true};
    return (Wrapper){.header = fate.leaves ? target : NULL};
}

/* Judges a function whose result points to void or to bytes. */
static bool is_untyped_wrapper(const JudgedCall *call, uint32_t level)
{
    const BlockFate fate = find_fate(&call->frames, slice_of(call, ADDED_NOTHING), level);
    if (is_pool(call))
        return false;
    if (fate.leaves)
        return !fate.own;
    /* The result of an inlined function may be used without ever being in a variable. */
    return find_fate(&call->frames, slice_of(call, ADDED_HEADER), level).leaves ||
           (level < call->frames.count && !fate.own && !fate.is_kept);
}

/* Without debug information, a function that fills the block in or stores its address is taken to
 * know what it holds. Such a function may also leave it in the result's register by chance. */
static bool is_undescribed_wrapper(const JudgedCall *call)
{
    const ForwardSlice *slice = slice_of(call, ADDED_NOTHING);
    return (slice->is_returned ? !slice->is_written : slice_of(call, ADDED_HEADER)->is_returned) &&
           count_escapes(call, ADDED_ANYTHING) == 0;
}

static bool points_to_untyped_pointer(const Type *type)
{
    const Type *pointer = type_target(type);
    return pointer && pointer->kind == KIND_POINTER &&
           (!type_target(pointer) || type_target(pointer)->size == 1);
}

static bool is_stored_through(const ForwardSlice *slice, const char *parameter)
{
    for (uint32_t i = 0; parameter && i < slice->destinations->len; i++) {
        const ValueDestination *destination =
            &g_array_index(slice->destinations, ValueDestination, i);
        const char *name = destination->path.name;
        if (destination->kind == DESTINATION_OWN && name[0] == '*' &&
            g_str_equal(name + 1, parameter))
            return true;
    }
    return false;
}

/* Judges a function that may have a parameter like the first of posix_memalign(). Once it is
 * inlined, it may store straight into its caller's variable. Only parameters that take one general
 * register each may come before that one, or else its register is not known. */
static Handover find_out_parameter(const JudgedCall *call, Dwarf_Die *function, uint32_t level)
{
    const ModuleContext *context = call->frames.context;
    Dwarf_Die declaration = *function, child;
    Dwarf_Attribute attribute;
    dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &declaration);
    uint32_t index = 0;
    FOR_EACH_CHILD(child, &declaration)
    {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter)
            continue;
        const Type *type = type_of(context->binary, &child);
        if (!type || type_has_members(type) || type->is_floating ||
            type->size > context->convention->pointer_size ||
            index == context->convention->argument_count)
            break;
        if (points_to_untyped_pointer(type)) {
            const ForwardSlice *slice = slice_of(call, ADDED_NOTHING);
            const BlockFate fate = find_fate(&call->frames, slice, level);
            const bool leaves = is_stored_through(slice, dwarf_diename(&child)) ||
                                (level < call->frames.count && fate.leaves);
            if (leaves && !fate.own && !is_pool(call))
                return HANDOVER_STORED + index;
        }
        index++;
    }
    return HANDOVER_RESULT;
}

CallWrappers *wrappers_find(ModuleContext *context, uint64_t return_address, Handover handover)
{
    g_autoptr(GArray) scopes =
        context->has_dwarf ? scopes_at(context->binary, return_address - 1) : NULL;
    const uint32_t count = scopes ? MIN(scopes->len, CALL_MAX_INLINED) : 0;
    CallWrappers *wrappers = g_malloc0(sizeof *wrappers + MAX(count, 1) * sizeof(Wrapper));
    wrappers->count = MAX(count, 1);
    JudgedCall call = {{context}, return_address, handover};
    if (count == 0)
        wrappers->functions[0].is_wrapper = is_undescribed_wrapper(&call);
    else
        call_frames_find(&call.frames, context, return_address);
    for (uint32_t i = 0; i < count; i++) {
        Dwarf_Die *function = &g_array_index(scopes, Dwarf_Die, i);
        const Type *result = type_of(context->binary, function);
        wrappers->handover = !result || result->kind == KIND_SCALAR
                                 ? find_out_parameter(&call, function, i + 1)
                                 : HANDOVER_RESULT;
        wrappers->functions[i].is_wrapper = wrappers->handover != HANDOVER_RESULT;
        if (!result || result->kind != KIND_POINTER)
            continue;
        const Type *target = type_target(result);
        if (target && target->size > 1 && !type_has_members(target))
            continue;
        wrappers->functions[i] = target && type_has_members(target)
                                     ? judge_typed(&call, i + 1, target)
                                     : (Wrapper){is_untyped_wrapper(&call, i + 1)};
    }
    return wrappers;
}

bool wrappers_is_pool(ModuleContext *context, uint64_t return_address, Handover handover)
{
    return is_pool(&(JudgedCall){{context}, return_address, handover});
}

const Type *wrappers_received_struct(ModuleContext *context, uint64_t return_address)
{
    const GArray *destinations = slice_after_call(context, return_address, false)->destinations;
    const Type *largest = NULL;
    for (uint32_t i = 0; i < destinations->len; i++)
        largest = larger_struct(largest, &g_array_index(destinations, ValueDestination, i));
    return largest;
}
