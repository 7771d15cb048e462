/* The walk is breadth first, and takes each instruction once. It leaves out the way that a test of
 * the block against NULL takes on failure, where compilers reuse the register as a zero. */
#include "driver/typeinfer/forward_slice.h"

#include <string.h>

#include "driver/symbols/elf/data_symbols.h"
#include "driver/symbols/types/type_search.h"

enum { MAX_PLACES = 8, MAX_DEPTH = 2, OWN_STEPS = 400, CALLEE_STEPS = 120 };

typedef struct {
    uint64_t address;
    DecodeMode mode;
    RegisterSet registers; /* flags count if they say whether the block is NULL */
    uint32_t place_count;
    Value places[MAX_PLACES];
} Holding;

typedef struct {
    Ground *ground;
    Reading *reading;
    uint32_t depth;
    uint64_t call; /* an address in the call that gave the block; 0 in a callee */
    Trail *trail;
} Tracker;

static const Trail *trail_in_callee(Ground *ground, uint64_t entry, uint32_t arguments,
                                    uint32_t depth);

static void add_find(Trail *trail, Find find)
{
    if (!find.holder.name)
        return;
    for (uint32_t i = 0; i < trail->finds->len; i++) {
        const Find *known = &g_array_index(trail->finds, Find, i);
        if (known->kind == find.kind && known->holder.target == find.holder.target &&
            known->variable == find.variable && strcmp(known->holder.name, find.holder.name) == 0)
            return;
    }
    g_array_append_val(trail->finds, find);
}

static void find_in_registers(const Tracker *tracker, const Holding *holding)
{
    const GPtrArray *found = variables_in_registers(tracker->reading->variables, holding->address);
    for (uint32_t i = 0; i < found->len; i++) {
        const Resident *resident = found->pdata[i];
        const Location *location = resident->location;
        /* No variable stays in the result's register through the call. */
        const bool is_stale = resident->number == tracker->ground->convention->result &&
                              location->span.low <= tracker->call &&
                              tracker->call < location->span.high;
        if (register_in(holding->registers, resident->number) && location->offset == 0 && !is_stale)
            add_find(tracker->trail,
                     (Find){FIND_OWN, resident->holder, holding->address, location->variable});
    }
}

static bool place_holds(const Holding *holding, const Value *place)
{
    for (uint32_t i = 0; i < holding->place_count; i++)
        if (value_equal(&holding->places[i], place))
            return true;
    return false;
}

/* A variable's range may only begin after the store. One that comes to the place later still is
 * another, which shares the slot; and so is one that is there from before the allocator's call
 * until the store. */
static void put(const Tracker *tracker, Holding *holding, const Value *place, uint64_t address,
                uint64_t next)
{
    Reading *reading = tracker->reading;
    const Resident *resident = variables_at_place(reading->variables, next, place);
    if (!resident)
        resident = variables_new_at_place(reading->variables, address, place,
                                          address == tracker->call ? 0 : tracker->call);
    Holder holder = {0};
    if (resident)
        holder = resident_holder(tracker->ground->names, resident, place);
    else if (place->kind != VALUE_FRAME)
        holder = reading_holder(reading, address, place);
    add_find(tracker->trail,
             (Find){FIND_OWN, holder, address, resident ? resident->location->variable : NULL});
    if (value_is_fixed(place) && holding->place_count < MAX_PLACES)
        holding->places[holding->place_count++] = *place;
}

static void find_virtual_table(const Tracker *tracker, const Holding *holding, const Step *step)
{
    static const char prefix[] = "vtable for ";
    Binary *binary = tracker->ground->binary;
    const MemoryOperand *operand = &step->operands[step->operand_count - 1];
    const Value stored = reading_note(tracker->reading, step->address, NOTE_STORED);
    if (!tracker->reading->locals || !stored.is_exact || operand->displacement != 0 ||
        operand->index != REGISTER_NONE || !register_in(holding->registers, operand->base))
        return;
    uint64_t low, high;
    /* It points past the table's header, which is all that a class without virtual functions has.
     */
    const Variable *table = binary_variable_at(binary, (uint64_t)stored.offset - 1, &low, &high);
    const char *name = table ? binary_variable_name(binary, table) : "";
    if (g_str_has_prefix(name, prefix)) {
        const Holder holder = {"its virtual table",
                               binary_find_type(binary, name + strlen(prefix))};
        add_find(tracker->trail, (Find){FIND_TYPE, holder, step->address});
    }
}

static bool source_holds(const Tracker *tracker, const Holding *holding, const Step *step,
                         uint8_t source, uint8_t distance)
{
    if (source != REGISTER_MEMORY)
        return register_in(holding->registers, source);
    const Value place =
        value_plus(reading_note(tracker->reading, step->address, NOTE_OPERAND), distance);
    return place_holds(holding, &place);
}

/* Whether a condition cannot come out that way, given that the block is not NULL. */
static bool is_ruled_out(const Holding *holding, const Step *step, bool taken)
{
    return register_in(holding->registers, step->tested) &&
           step->taken_when == (taken ? TAKEN_IF_ZERO : TAKEN_UNLESS_ZERO);
}

static bool move_carries(const Tracker *tracker, const Holding *holding, const Step *step,
                         uint32_t index)
{
    const Move *move = &step->moves[index];
    const bool from = source_holds(tracker, holding, step, move->from, step->distances[index]);
    if (move->kind == MOVE_CHOICE)
        return (from && !is_ruled_out(holding, step, true)) ||
               (source_holds(tracker, holding, step, move->other, 0) &&
                !is_ruled_out(holding, step, false));
    return from && move->constant == 0 && (move->kind == MOVE_COPY || move->kind == MOVE_TEST);
}

static void apply_moves(const Tracker *tracker, Holding *holding, const Step *step)
{
    const Holding before = *holding;
    Value written = NOTHING;
    holding->registers &= ~step->writes;
    for (uint32_t i = 0; i < step->operand_count; i++) {
        if (!step->operands[i].writes)
            continue;
        written = reading_note(tracker->reading, step->address, NOTE_OPERAND + i);
        for (uint32_t p = holding->place_count; written.is_exact && p-- > 0;)
            if (value_overlaps(&holding->places[p], tracker->ground->convention->pointer_size,
                               &written, step->operands[i].size))
                holding->places[p] = holding->places[--holding->place_count];
    }
    for (uint32_t i = 0; i < step->move_count; i++) {
        const Move *move = &step->moves[i];
        const Value place = value_plus(written, step->distances[i]);
        if (move->to == REGISTER_MEMORY && step->distances[i] == 0)
            find_virtual_table(tracker, &before, step);
        if (!move_carries(tracker, &before, step, i))
            continue;
        if (move->to == REGISTER_MEMORY)
            put(tracker, holding, &place, step->address, step->next);
        else
            holding->registers |= register_bit(move->to);
    }
    if (step->is_predicated && step->flow == FLOW_NEXT && !is_ruled_out(&before, step, false))
        holding->registers |= before.registers & ~register_bit(step->tested);
}

/* Returns whether the callee gives the block back. */
static bool pass_on(const Tracker *tracker, const Holding *holding, uint64_t callee)
{
    Ground *ground = tracker->ground;
    uint32_t arguments = 0;
    for (uint32_t i = 0; i < ground->convention->argument_count; i++)
        arguments |= (uint32_t)register_in(holding->registers, ground->convention->arguments[i])
                     << i;
    if (!callee || !arguments)
        return false;
    if (callee_returns_argument(ground, callee))
        return arguments & 1;
    if (tracker->depth == MAX_DEPTH)
        return false;
    const Trail *inner =
        trail_in_callee(ground, callee_entry(ground, callee), arguments, tracker->depth + 1);
    for (uint32_t i = 0; i < inner->finds->len; i++) {
        Find find = g_array_index(inner->finds, Find, i);
        if (find.kind == FIND_OWN)
            find.kind = FIND_CALLEES;
        add_find(tracker->trail, find);
    }
    return inner->is_returned;
}

/* The block is often left in the result's register by a function that returns something else. */
static void note_return(const Tracker *tracker, uint64_t address)
{
    const Locals *locals = tracker->reading->locals;
    if (locals) {
        if (!locals->returns || locals->returns->size < tracker->ground->convention->pointer_size)
            return;
        const Holder result = reading_result(tracker->ground, locals->entry);
        if (!result.name && !type_has_members(locals->returns))
            return;
        add_find(tracker->trail, (Find){FIND_TYPE, result, address});
    }
    tracker->trail->is_returned = true;
}

static void go_to(const Tracker *tracker, GArray *queue, Holding holding, uint64_t address)
{
    holding.address = address;
    if ((holding.registers || holding.place_count) && spans_find(tracker->reading->spans, address))
        g_array_append_val(queue, holding);
}

static void take_step(const Tracker *tracker, GArray *queue, Holding holding)
{
    const uint8_t result = tracker->ground->convention->result;
    Step step;
    step_decode(tracker->ground, holding.address, holding.mode, &step);
    find_in_registers(tracker, &holding);
    holding.mode = step.next_mode;
    if (step.is_predicated && is_ruled_out(&holding, &step, true)) {
        go_to(tracker, queue, holding, step.next);
        return;
    }
    const bool branches =
        step.flow == FLOW_BRANCH || step.flow == FLOW_JUMP || step.flow == FLOW_RETURN;
    const bool goes_on = step.goes_on && !(branches && is_ruled_out(&holding, &step, false));
    const bool jumps =
        step.target && step.flow != FLOW_CALL && !is_ruled_out(&holding, &step, true);
    const bool leaves = jumps && !spans_find(tracker->reading->spans, step.target);
    const bool comes_back =
        (step.flow == FLOW_CALL || leaves) && pass_on(tracker, &holding, step.target);
    if (leaves ? comes_back : step.flow == FLOW_RETURN && register_in(holding.registers, result))
        note_return(tracker, step.address);

    apply_moves(tracker, &holding, &step);
    if (comes_back && !leaves)
        holding.registers |= register_bit(result);
    if (goes_on)
        go_to(tracker, queue, holding, step.next);
    if (jumps)
        go_to(tracker, queue, holding, step.target);
}

static void walk(const Tracker *tracker, const Holding *start)
{
    const uint32_t limit = tracker->depth ? CALLEE_STEPS : OWN_STEPS;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(Holding));
    go_to(tracker, queue, *start, start->address);
    for (uint32_t i = 0; i < queue->len && g_hash_table_size(seen) < limit; i++) {
        const Holding holding = g_array_index(queue, Holding, i);
        if (g_hash_table_add(seen, GSIZE_TO_POINTER(holding.address)))
            take_step(tracker, queue, holding);
    }
}

/* True if it has yet to be walked. `how` tells apart those that start at one address. */
static bool find_trail(Ground *ground, uint64_t address, uint32_t depth, uint32_t how,
                       Trail **trail)
{
    void *key =
        GSIZE_TO_POINTER((address * (MAX_DEPTH + 1) + depth) << CONVENTION_MAX_ARGUMENTS | how);
    *trail = g_hash_table_lookup(ground->trails, key);
    if (*trail)
        return false;
    *trail = g_new(Trail, 1);
    **trail = (Trail){g_array_new(FALSE, FALSE, sizeof(Find))};
    g_hash_table_insert(ground->trails, key, *trail);
    return true;
}

/* Bit n of `arguments` says that the block is in the register of argument n. */
static const Trail *trail_in_callee(Ground *ground, uint64_t entry, uint32_t arguments,
                                    uint32_t depth)
{
    Tracker tracker = {ground, .depth = depth};
    if (!find_trail(ground, entry, depth, arguments, &tracker.trail))
        return tracker.trail;
    Holding holding = {entry};
    for (uint32_t i = 0; i < ground->convention->argument_count; i++)
        if (arguments >> i & 1)
            holding.registers |= register_bit(ground->convention->arguments[i]);
    tracker.reading = reading_at(ground, entry);
    if (tracker.reading)
        walk(&tracker, &holding);
    return tracker.trail;
}

const Trail *trail_after_call(Ground *ground, uint64_t return_address, bool is_stored)
{
    Tracker tracker = {ground, .call = return_address - 1};
    if (!find_trail(ground, return_address, 0, is_stored, &tracker.trail))
        return tracker.trail;
    tracker.reading = reading_at(ground, tracker.call);
    if (!tracker.reading)
        return tracker.trail;

    Holding holding = {return_address};
    const Value callee = reading_note(tracker.reading, return_address, NOTE_CALLEE);
    if (is_stored) {
        const Value place = reading_note(tracker.reading, return_address, NOTE_ARGUMENT);
        put(&tracker, &holding, &place, tracker.call, return_address);
    } else {
        holding.registers = register_bit(ground->convention->result);
    }
    /* A function that ends by jumping to the allocator has no frame to give its type. */
    if (!is_stored && callee.kind == VALUE_GLOBAL) {
        const Holder result = reading_result(ground, callee_entry(ground, (uint64_t)callee.offset));
        add_find(tracker.trail, (Find){FIND_TYPE, result, tracker.call});
    }
    walk(&tracker, &holding);
    return tracker.trail;
}

void trail_free(Trail *trail)
{
    g_array_unref(trail->finds);
    g_free(trail);
}
