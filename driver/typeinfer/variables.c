/* Each kind of location is kept in an array by the start of its span, which is searched as a
 * balanced tree: an element's `reach` is the furthest end in the range whose middle it is. */
#include "driver/typeinfer/variables.h"

#include "driver/symbols/functions/source_frames.h"
#include "driver/util/compare.h"

enum { MAX_INLINED = 64, MAX_NESTING = 64 };

struct Variables {
    GArray *in_frame, *in_registers; /* Resident */
    GArray *edges;                   /* the addresses at which the frame's variables change */
    GHashTable *slots;               /* how many edges lie before → GArray of Slot */
    GPtrArray *found;
};

static uint64_t set_reach(GArray *residents, uint32_t low, uint32_t high)
{
    if (low == high)
        return 0;
    const uint32_t middle = low + (high - low) / 2;
    const uint64_t left = set_reach(residents, low, middle);
    const uint64_t right = set_reach(residents, middle + 1, high);
    Resident *resident = &g_array_index(residents, Resident, middle);
    resident->reach = MAX(resident->location->span.high, MAX(left, right));
    return resident->reach;
}

static void collect(GArray *residents, uint32_t low, uint32_t high, uint64_t address,
                    GPtrArray *found)
{
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        Resident *resident = &g_array_index(residents, Resident, middle);
        if (resident->reach <= address)
            return;
        collect(residents, low, middle, address, found);
        if (resident->location->span.low > address)
            return;
        if (address < resident->location->span.high)
            g_ptr_array_add(found, resident);
        low = middle + 1;
    }
}

static GPtrArray *find(Variables *variables, GArray *residents, uint64_t address)
{
    g_ptr_array_set_size(variables->found, 0);
    collect(residents, 0, residents->len, address, variables->found);
    return variables->found;
}

static Value place_of(const Ground *ground, const FrameShape *shape, const Location *location)
{
    const Convention *convention = ground->convention;
    const uint8_t base = convention_register(convention, location->dwarf_register);
    Value place = NOTHING;
    if (location->kind == LOCATION_AT_CFA)
        place = value_at_cfa(0);
    else if (base == convention->sp)
        place = shape->sp;
    else if (base == shape->fp_number)
        place = shape->fp;
    place = value_plus(place, location->offset);

    /* Above the place of a realignment, distances from below it mean nothing. That is, on x86-64:
     * the others make their room first. */
    if (!ground_has_link(ground) && value_is_realigned(&place) &&
        value_plus(place, (int64_t)location->part_size).offset > 0)
        return NOTHING;
    /* Where it does not realign the frame, GCC rounds a variable's address up within a larger slot,
     * and may describe the slot. */
    if (location->variable->alignment > convention->stack_alignment && ground_has_link(ground) &&
        !value_is_realigned(&place))
        return NOTHING;
    /* Arm code makes room by pushing registers that need no saving. */
    if (location->kind == LOCATION_AT_CFA && ground_has_link(ground))
        return place;
    for (uint32_t i = 0; i < shape->saves->len; i++)
        if (value_overlaps(&place, location->part_size, &g_array_index(shape->saves, Value, i),
                           convention->pointer_size))
            return NOTHING;
    return place;
}

static void add_in_register(Variables *variables, Ground *ground, const Location *location)
{
    Resident resident = {
        location, .number = convention_register(ground->convention, location->dwarf_register)};
    if (resident.number == REGISTER_NONE || location->part_size != ground->convention->pointer_size)
        return;
    resident.holder =
        holder_in_variable(ground->names, location->variable, location->part_offset, true);
    if (resident.holder.name)
        g_array_append_val(variables->in_registers, resident);
}

static void add_locations(Variables *variables, Ground *ground, const Locals *locals,
                          const FrameShape *shape)
{
    SourceFrame frames[MAX_INLINED];
    const size_t count = binary_frames_at(ground->binary, locals->entry, frames, MAX_INLINED);
    for (uint32_t i = 0; i < locals->locations->len; i++) {
        const Location *location = &g_array_index(locals->locations, Location, i);
        if (location->kind == LOCATION_REGISTER) {
            add_in_register(variables, ground, location);
            continue;
        }
        const Resident resident = {location, .place = place_of(ground, shape, location),
                                   .is_own = g_strcmp0(location->variable->declared.function,
                                                       frames[count - 1].function) == 0};
        if (value_in_frame(&resident.place) && location->part_size) {
            g_array_append_val(variables->in_frame, resident);
            g_array_append_val(variables->edges, location->span.low);
            g_array_append_val(variables->edges, location->span.high);
        }
    }
}

/* GCC may give one register for a whole scope, in which the variable is only set later. A call that
 * does not preserve the register comes before that, unless it ends the stretch. Returns the address
 * after the last such call, or 0. */
static uint64_t last_clobber(GArray *steps, const Resident *resident)
{
    const Span *span = &resident->location->span;
    for (size_t i = addresses_up_to(steps, span->high - 1); i-- > 0;) {
        const Step *step = &g_array_index(steps, Step, i);
        if (step->address < span->low)
            break;
        if (step->flow == FLOW_CALL && step->goes_on &&
            register_in(step->writes, resident->number) && step->next < span->high)
            return step->next;
    }
    return 0;
}

static void tighten(GArray *residents, GArray *steps)
{
    g_autoptr(GHashTable) starts = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < residents->len; i++) {
        const Resident *resident = &g_array_index(residents, Resident, i);
        const uint64_t from = resident->location->is_scope_wide ? last_clobber(steps, resident) : 0;
        if (from)
            g_hash_table_insert(starts, (void *)resident->location->variable,
                                GSIZE_TO_POINTER(from));
    }
    for (uint32_t i = 0; i < residents->len; i++) {
        Resident *resident = &g_array_index(residents, Resident, i);
        resident->from =
            GPOINTER_TO_SIZE(g_hash_table_lookup(starts, resident->location->variable));
    }
}

Variables *variables_new(Ground *ground, const Locals *locals, GArray *steps,
                         const FrameShape *shape)
{
    Variables *variables = g_new(Variables, 1);
    *variables = (Variables){
        .in_frame = g_array_new(FALSE, FALSE, sizeof(Resident)),
        .in_registers = g_array_new(FALSE, FALSE, sizeof(Resident)),
        .edges = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .slots = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .found = g_ptr_array_new(),
    };
    if (locals)
        add_locations(variables, ground, locals, shape);
    tighten(variables->in_registers, steps);
    addresses_sort(variables->edges);
    set_reach(variables->in_frame, 0, variables->in_frame->len);
    set_reach(variables->in_registers, 0, variables->in_registers->len);
    return variables;
}

void variables_free(Variables *variables)
{
    g_array_unref(variables->in_frame);
    g_array_unref(variables->in_registers);
    g_array_unref(variables->edges);
    g_hash_table_unref(variables->slots);
    g_ptr_array_unref(variables->found);
    g_free(variables);
}

const GPtrArray *variables_in_registers(Variables *variables, uint64_t address)
{
    GPtrArray *found = find(variables, variables->in_registers, address);
    for (uint32_t i = found->len; i-- > 0;)
        if (address < ((const Resident *)found->pdata[i])->from)
            g_ptr_array_remove_index(found, i);
    return found;
}

static bool has_members(const Resident *resident)
{
    return type_has_members(type_innermost(resident->location->variable->type));
}

/* Who gets bytes that two claim. Of two scopes, the outer one covers more code. */
static int compare_claims(const void *a, const void *b)
{
    const Resident *left = *(const Resident *const *)a, *right = *(const Resident *const *)b;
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

/* A variable's scope begins before its life does, and until then a struct or array of an inner
 * scope may have its slot. One that is a part of it, as a result that is built in place, has not.
 */
static bool has_slot_of(const Resident *inner, const Resident *outer)
{
    const Location *in = inner->location, *out = outer->location;
    const Type *type = in->variable->type;
    if (!in->is_scope_wide || in->part_size != type->size || type->is_empty ||
        !(type_has_members(type) || type->kind == KIND_ARRAY) ||
        in->span.high - in->span.low >= out->span.high - out->span.low ||
        !value_overlaps(&inner->place, in->part_size, &outer->place, out->part_size))
        return false;
    const uint64_t offset = (uint64_t)inner->place.offset - (uint64_t)outer->place.offset;
    return !has_part(out->variable->type, out->part_offset + offset, type, 0);
}

static bool has_lent_slot(const Resident *resident, const GPtrArray *in_scope)
{
    for (uint32_t i = 0; i < in_scope->len; i++)
        if (has_slot_of(in_scope->pdata[i], resident))
            return true;
    return false;
}

const Resident *variables_new_at_place(Variables *variables, uint64_t address, const Value *place,
                                       uint64_t earlier)
{
    const GPtrArray *found = find(variables, variables->in_frame, address);
    const Resident *best = NULL;
    for (uint32_t i = 0; i < found->len; i++) {
        const Resident *resident = found->pdata[i];
        const Span *span = &resident->location->span;
        if (value_overlaps(&resident->place, resident->location->part_size, place, 1) &&
            (earlier < span->low || earlier >= span->high) &&
            (!best || compare_claims(&resident, &best) < 0) && !has_lent_slot(resident, found))
            best = resident;
    }
    return best;
}

const Resident *variables_at_place(Variables *variables, uint64_t address, const Value *place)
{
    return variables_new_at_place(variables, address, place, UINT64_MAX);
}

Holder resident_holder(GStringChunk *names, const Resident *resident, const Value *place)
{
    const Location *location = resident->location;
    return holder_in_variable(names, location->variable,
                              location->part_offset +
                                  (uint64_t)(place->offset - resident->place.offset),
                              place->is_exact);
}

static int compare_anchors(const FrameAddress *a, const FrameAddress *b)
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

static void add_if_free(GArray *slots, const Resident *resident)
{
    const Location *location = resident->location;
    const FrameSlot slot = {{resident->place.before, resident->place.mask, resident->place.offset},
                            location->part_offset,
                            location->part_size,
                            location->variable};
    uint32_t low = 0, high = slots->len;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (compare_anchors(&g_array_index(slots, FrameSlot, middle).address, &slot.address) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (!(low > 0 && runs_into(&g_array_index(slots, FrameSlot, low - 1), &slot)) &&
        !(low < slots->len && runs_into(&slot, &g_array_index(slots, FrameSlot, low))))
        g_array_insert_val(slots, low, slot);
}

const GArray *variables_slots(Variables *variables, uint64_t address)
{
    void *key = GSIZE_TO_POINTER(addresses_up_to(variables->edges, address));
    GArray *slots = g_hash_table_lookup(variables->slots, key);
    if (slots)
        return slots;
    GPtrArray *found = find(variables, variables->in_frame, address);
    g_ptr_array_sort(found, compare_claims);
    slots = g_array_sized_new(FALSE, FALSE, sizeof(FrameSlot), found->len);
    for (uint32_t i = 0; i < found->len; i++)
        if (!has_lent_slot(found->pdata[i], found))
            add_if_free(slots, found->pdata[i]);
    g_hash_table_insert(variables->slots, key, slots);
    return slots;
}
