/* The live ranges in the frame and those in registers each form an interval tree. The tree is an
 * array sorted by start, in which the middle element of any part is that part's root. An element's
 * `max_end` is the furthest end in its subtree. */
#include "driver/typeinfer/variable_index.h"

#include "driver/symbols/functions/source_frames.h"
#include "driver/util/compare.h"

enum { MAX_INLINED = 64, MAX_NESTING = 64 };

struct VariableIndex {
    GArray *in_frame, *in_registers; /* LiveRange */
    Binary *binary;
    GHashTable *slots; /* This maps a list of LiveRanges, as GBytes, to a GArray of FrameSlot. */
    GPtrArray *found;
};

static uint64_t set_max_end(GArray *ranges, uint32_t low, uint32_t high)
{
    if (low == high)
        return 0;
    const uint32_t middle = low + (high - low) / 2;
    const uint64_t left = set_max_end(ranges, low, middle);
    const uint64_t right = set_max_end(ranges, middle + 1, high);
    LiveRange *range = &g_array_index(ranges, LiveRange, middle);
    range->max_end = MAX(range->location->span.high, MAX(left, right));
    return range->max_end;
}

static void collect(GArray *ranges, uint32_t low, uint32_t high, uint64_t address, GPtrArray *found)
{
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        LiveRange *range = &g_array_index(ranges, LiveRange, middle);
        if (range->max_end <= address)
            return;
        collect(ranges, low, middle, address, found);
        if (range->location->span.low > address)
            return;
        if (address < range->location->span.high)
            g_ptr_array_add(found, range);
        low = middle + 1;
    }
}

static GPtrArray *find_covering(VariableIndex *variables, GArray *ranges, uint64_t address)
{
    g_ptr_array_set_size(variables->found, 0);
    collect(ranges, 0, ranges->len, address, variables->found);
    return variables->found;
}

static AbstractValue lvalue_of(const ModuleContext *context, const FrameLayout *layout,
                               const Location *location)
{
    const Convention *convention = context->convention;
    const uint8_t base = convention_register(convention, location->dwarf_register);
    AbstractValue lvalue = UNKNOWN_VALUE;
    if (location->kind == LOCATION_AT_CFA)
        lvalue = value_at_cfa(0);
    else if (base == convention->sp)
        lvalue = layout->sp;
    else if (base == layout->fp_number)
        lvalue = layout->fp;
    lvalue = value_plus(lvalue, location->offset);

    /* On x86-64, an offset from a realigned pointer cannot reach above the point of realignment.
     * The other instruction sets allocate their frame first, so there it can. */
    if (!has_link_register(context) && value_is_realigned(&lvalue) &&
        value_plus(lvalue, (int64_t)location->part_size).offset > 0)
        return UNKNOWN_VALUE;
    /* Where it does not realign the frame, GCC rounds a variable's address up within a larger slot,
     * and may describe the slot. */
    if (location->variable->alignment > convention->stack_alignment && has_link_register(context) &&
        !value_is_realigned(&lvalue))
        return UNKNOWN_VALUE;
    /* Arm code makes room by pushing registers that need no saving, so a variable may overlap a
     * save. */
    if (location->kind == LOCATION_AT_CFA && has_link_register(context))
        return lvalue;
    for (uint32_t i = 0; i < layout->saves->len; i++)
        if (value_overlaps(&lvalue, location->part_size,
                           &g_array_index(layout->saves, AbstractValue, i),
                           convention->pointer_size))
            return UNKNOWN_VALUE;
    return lvalue;
}

static void add_in_register(VariableIndex *variables, ModuleContext *context,
                            const Location *location)
{
    LiveRange range = {
        location, .number = convention_register(context->convention, location->dwarf_register)};
    if (range.number == REGISTER_NONE || location->part_size != context->convention->pointer_size)
        return;
    range.path =
        access_path_in_variable(context->names, location->variable, location->part_offset, true);
    if (range.path.name)
        g_array_append_val(variables->in_registers, range);
}

static void add_locations(VariableIndex *variables, ModuleContext *context, const Locals *locals,
                          const FrameLayout *layout)
{
    SourceFrame frames[MAX_INLINED];
    const size_t count = binary_frames_at(context->binary, locals->entry, frames, MAX_INLINED);
    for (uint32_t i = 0; i < locals->locations->len; i++) {
        const Location *location = &g_array_index(locals->locations, Location, i);
        if (location->kind == LOCATION_REGISTER) {
            add_in_register(variables, context, location);
            continue;
        }
        const LiveRange range = {location, .lvalue = lvalue_of(context, layout, location),
                                 .is_own = g_strcmp0(location->variable->declared.function,
                                                     frames[count - 1].function) == 0};
        if (value_in_frame(&range.lvalue) && location->part_size)
            g_array_append_val(variables->in_frame, range);
    }
}

/* GCC may give a variable one register for a whole scope, although the variable is set only later.
 * It must be set after any call that clobbers the register, unless that call ends the range.
 * Returns the address after the last such call, or 0. */
static uint64_t last_clobber(GArray *instructions, const LiveRange *range)
{
    const Span *span = &range->location->span;
    for (size_t i = addresses_up_to(instructions, span->high - 1); i-- > 0;) {
        const IrInstruction *instruction = &g_array_index(instructions, IrInstruction, i);
        if (instruction->address < span->low)
            break;
        if (instruction->flow == FLOW_CALL && instruction->goes_on &&
            register_in(instruction->writes, range->number) && instruction->next < span->high)
            return instruction->next;
    }
    return 0;
}

static void tighten(GArray *ranges, GArray *instructions)
{
    g_autoptr(GHashTable) starts = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < ranges->len; i++) {
        const LiveRange *range = &g_array_index(ranges, LiveRange, i);
        const uint64_t from =
            range->location->is_scope_wide ? last_clobber(instructions, range) : 0;
        if (from)
            g_hash_table_insert(starts, (void *)range->location->variable, GSIZE_TO_POINTER(from));
    }
    for (uint32_t i = 0; i < ranges->len; i++) {
        LiveRange *range = &g_array_index(ranges, LiveRange, i);
        range->from = GPOINTER_TO_SIZE(g_hash_table_lookup(starts, range->location->variable));
    }
}

VariableIndex *variables_new(ModuleContext *context, const Locals *locals, GArray *instructions,
                             const FrameLayout *layout)
{
    VariableIndex *variables = g_new(VariableIndex, 1);
    *variables = (VariableIndex){
        .in_frame = g_array_new(FALSE, FALSE, sizeof(LiveRange)),
        .in_registers = g_array_new(FALSE, FALSE, sizeof(LiveRange)),
        .binary = context->binary,
        .slots = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                       (GDestroyNotify)g_array_unref),
        .found = g_ptr_array_new(),
    };
    if (locals)
        add_locations(variables, context, locals, layout);
    tighten(variables->in_registers, instructions);
    set_max_end(variables->in_frame, 0, variables->in_frame->len);
    set_max_end(variables->in_registers, 0, variables->in_registers->len);
    return variables;
}

void variables_free(VariableIndex *variables)
{
    g_array_unref(variables->in_frame);
    g_array_unref(variables->in_registers);
    g_hash_table_unref(variables->slots);
    g_ptr_array_unref(variables->found);
    g_free(variables);
}

const GPtrArray *variables_in_registers(VariableIndex *variables, uint64_t address)
{
    GPtrArray *found = find_covering(variables, variables->in_registers, address);
    for (uint32_t i = found->len; i-- > 0;)
        if (address < ((const LiveRange *)found->pdata[i])->from)
            g_ptr_array_remove_index(found, i);
    return found;
}

static bool has_members(const LiveRange *range)
{
    return type_has_members(type_innermost(range->location->variable->type));
}

/* Orders variables by their claim to bytes that both cover, best first. The outer of two scopes is
 * recognised by covering more code. */
static int compare_priority(const void *a, const void *b)
{
    const LiveRange *left = *(const LiveRange *const *)a, *right = *(const LiveRange *const *)b;
    const Location *first = left->location, *second = right->location;
    int order = COMPARE(has_members(right), has_members(left));
    if (order == 0)
        order = COMPARE(right->is_own, left->is_own);
    if (order == 0)
        order = COMPARE(second->span.high - second->span.low, first->span.high - first->span.low);
    return order ? order : COMPARE(second->part_size, first->part_size);
}

static bool has_part(const Type *whole, uint64_t offset, const Type *part, int depth)
{
    if (offset >= whole->size || depth == MAX_NESTING)
        return false;
    if (offset == 0 && type_same(whole, part))
        return true;
    if (whole->kind == KIND_ARRAY)
        return whole->element->size &&
               has_part(whole->element, offset % whole->element->size, part, depth + 1);
    for (uint32_t i = 0; i < whole->member_count; i++)
        if (has_part(whole->members[i].type, offset - whole->members[i].offset, part, depth + 1))
            return true;
    return false;
}

/* Returns whether a whole variable of an inner scope has some of the outer one's bytes. */
static bool lies_within(const LiveRange *inner, const LiveRange *outer)
{
    const Location *in = inner->location, *out = outer->location;
    const Type *type = in->variable->type;
    return in->part_size == type->size && !type->is_empty &&
           in->span.high - in->span.low < out->span.high - out->span.low &&
           value_overlaps(&inner->lvalue, in->part_size, &outer->lvalue, out->part_size);
}

/* Where lines do not show that a variable is yet to be declared, as in a macro, a variable of an
 * inner scope in the same slot does. One that is a part of the outer variable, such as a result
 * that is built in place, does not displace it. */
static bool displaces(const LiveRange *inner, const LiveRange *outer)
{
    const Location *out = outer->location;
    const uint64_t offset = (uint64_t)inner->lvalue.offset - (uint64_t)outer->lvalue.offset;
    return inner->location->is_scope_wide && lies_within(inner, outer) &&
           !has_part(out->variable->type, out->part_offset + offset,
                     inner->location->variable->type, 0);
}

static bool is_displaced(const LiveRange *range, const GPtrArray *in_scope)
{
    for (uint32_t i = 0; i < in_scope->len; i++)
        if (displaces(in_scope->pdata[i], range))
            return true;
    return false;
}

const LiveRange *variables_newly_covering(VariableIndex *variables, uint64_t address,
                                          const AbstractValue *lvalue, uint64_t earlier)
{
    const GPtrArray *found = find_covering(variables, variables->in_frame, address);
    const LiveRange *best = NULL;
    for (uint32_t i = 0; i < found->len; i++) {
        const LiveRange *range = found->pdata[i];
        const Span *span = &range->location->span;
        if (value_overlaps(&range->lvalue, range->location->part_size, lvalue, 1) &&
            (earlier < span->low || earlier >= span->high) &&
            (!best || compare_priority(&range, &best) < 0) && !is_displaced(range, found))
            best = range;
    }
    return best;
}

const LiveRange *variables_covering(VariableIndex *variables, uint64_t address,
                                    const AbstractValue *lvalue)
{
    return variables_newly_covering(variables, address, lvalue, UINT64_MAX);
}

AccessPath live_range_pointer_at(GStringChunk *names, const LiveRange *range,
                                 const AbstractValue *lvalue)
{
    const Location *location = range->location;
    return access_path_in_variable(names, location->variable,
                                   location->part_offset +
                                       (uint64_t)(lvalue->offset - range->lvalue.offset),
                                   lvalue->is_exact);
}

static int compare_frame_addresses(const FrameAddress *a, const FrameAddress *b)
{
    if (a->mask != b->mask)
        return COMPARE(a->mask, b->mask);
    return a->before != b->before ? COMPARE(a->before, b->before) : COMPARE(a->after, b->after);
}

static bool runs_into(const FrameSlot *slot, const FrameSlot *next)
{
    return slot->address.mask == next->address.mask &&
           slot->address.before == next->address.before &&
           (uint64_t)next->address.after - (uint64_t)slot->address.after < slot->part_size;
}

static void add_if_free(GArray *slots, const LiveRange *range)
{
    const Location *location = range->location;
    const FrameSlot slot = {{range->lvalue.before, range->lvalue.mask, range->lvalue.offset},
                            location->part_offset,
                            location->part_size,
                            location->variable};
    const uint32_t low = PARTITION_POINT(
        i, slots->len,
        compare_frame_addresses(&g_array_index(slots, FrameSlot, i).address, &slot.address) <= 0);
    if (!(low > 0 && runs_into(&g_array_index(slots, FrameSlot, low - 1), &slot)) &&
        !(low < slots->len && runs_into(&slot, &g_array_index(slots, FrameSlot, low))))
        g_array_insert_val(slots, low, slot);
}

/* The source positions of an instruction, innermost first. */
typedef struct {
    SourceFrame frames[MAX_INLINED];
    size_t count;
} InlineStack;

/* Where an instruction lies in the source, relative to a variable's declaration. */
typedef enum { BEFORE_DECLARATION, WITHOUT_LINE, AT_DECLARATION, AFTER_DECLARATION } SourceOrder;

static SourceOrder source_order(const Location *location, const InlineStack *stack)
{
    const SourceFrame *declared = &location->variable->declared;
    if (!location->is_scope_wide || location->variable->is_parameter || !declared->line)
        return AFTER_DECLARATION;
    SourceOrder order = AFTER_DECLARATION;
    for (const SourceFrame *frame = stack->frames; frame < stack->frames + stack->count; frame++) {
        if (g_strcmp0(frame->function, declared->function) != 0)
            continue;
        if (!frame->line)
            return WITHOUT_LINE;
        if (frame->line > declared->line || g_strcmp0(frame->file, declared->file) != 0)
            return AFTER_DECLARATION;
        if (frame->line == declared->line && (!frame->column || frame->column >= declared->column))
            return AT_DECLARATION;
        order = BEFORE_DECLARATION;
    }
    return order;
}

static void read_inline_stack(Binary *binary, uint64_t address, InlineStack *stack)
{
    stack->count = binary_frames_at(binary, address, stack->frames, MAX_INLINED);
}

/* Returns the order of the nearest code with a line, going by `step` bytes through the variable's
 * scope. */
static SourceOrder nearest_order(Binary *binary, const Location *location, uint64_t address,
                                 int step)
{
    enum { MAX_DISTANCE = 128 };
    SourceOrder order = WITHOUT_LINE;
    for (int i = 0; i < MAX_DISTANCE && order == WITHOUT_LINE; i++) {
        address += (uint64_t)step;
        if (address < location->span.low || address >= location->span.high)
            break;
        InlineStack stack;
        read_inline_stack(binary, address, &stack);
        order = source_order(location, &stack);
    }
    return order;
}

/* Returns whether a number or pointer of an inner scope has any of the variable's bytes. */
static bool has_inner_number(const LiveRange *outer, const GPtrArray *in_scope)
{
    for (uint32_t i = 0; i < in_scope->len; i++) {
        const LiveRange *inner = in_scope->pdata[i];
        const TypeKind kind = inner->location->variable->type->kind;
        /* GCC's location lists, which go by the CFA, may name any field that has the same value. */
        const bool is_own_slot =
            inner->location->is_scope_wide || inner->location->kind == LOCATION_AT_REGISTER;
        if (is_own_slot && (kind == KIND_SCALAR || kind == KIND_POINTER) &&
            lies_within(inner, outer))
            return true;
    }
    return false;
}

/* A variable's scope begins before its life does. Until its declaration, its slot may hold another
 * variable, or a temporary that DWARF does not describe. The declaration's own line may first
 * compute an initial value in that slot, and code without a line is judged by its neighbours. */
static bool is_alive(Binary *binary, const LiveRange *range, const GPtrArray *in_scope,
                     uint64_t address, const InlineStack *stack)
{
    const Location *location = range->location;
    SourceOrder order = source_order(location, stack);
    if (order == WITHOUT_LINE) {
        const SourceOrder previous = nearest_order(binary, location, address, -1);
        const SourceOrder next = nearest_order(binary, location, address, 1);
        order = MIN(previous, next);
    }
    return order == AFTER_DECLARATION ||
           (order != BEFORE_DECLARATION && !has_inner_number(range, in_scope));
}

static GPtrArray *find_alive(VariableIndex *variables, uint64_t address)
{
    GPtrArray *found = find_covering(variables, variables->in_frame, address);
    if (found->len == 0)
        return found;
    InlineStack stack;
    read_inline_stack(variables->binary, address, &stack);
    for (uint32_t i = found->len; i-- > 0;)
        if (!is_alive(variables->binary, found->pdata[i], found, address, &stack))
            g_ptr_array_remove_index(found, i);
    return found;
}

const GArray *variables_slots(VariableIndex *variables, uint64_t address)
{
    GPtrArray *found = find_alive(variables, address);
    g_autoptr(GBytes) key = g_bytes_new(found->pdata, found->len * sizeof *found->pdata);
    GArray *slots = g_hash_table_lookup(variables->slots, key);
    if (slots)
        return slots;
    g_ptr_array_sort(found, compare_priority);
    slots = g_array_sized_new(FALSE, FALSE, sizeof(FrameSlot), found->len);
    for (uint32_t i = 0; i < found->len; i++)
        if (!is_displaced(found->pdata[i], found))
            add_if_free(slots, found->pdata[i]);
    g_hash_table_insert(variables->slots, g_steal_pointer(&key), slots);
    return slots;
}
