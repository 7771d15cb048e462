/* Where paths join, the first state to arrive stands. A later one can only make a value inexact,
 * which is how a pointer that a loop advances is noticed; the code is then walked again. */
#include "driver/typeinfer/pointers.h"

#include <string.h>

enum { MAX_SPILLS = 32 };

typedef struct {
    Value place, value;
} Spill;

typedef struct {
    Value registers[REGISTER_COUNT];
    uint32_t spill_count;
    Spill spills[MAX_SPILLS]; /* the oldest first */
} State;

typedef struct {
    State *state; /* on arrival, where a walk starts */
    bool is_seen, is_queued;
    Value notes[NOTE_CALLEE];
} Visit;

typedef struct {
    Reading *reading;
    const FrameShape *shape;
    GArray *steps;
    Visit *visits;
    GQueue queue; /* Step */
} Walker;

static Visit *visit_of(const Walker *walker, const Step *step)
{
    return &walker->visits[step - (const Step *)(void *)walker->steps->data];
}

static Value spilled(const State *state, const Value *place)
{
    for (uint32_t i = 0; i < state->spill_count; i++)
        if (value_equal(&state->spills[i].place, place))
            return state->spills[i].value;
    return NOTHING;
}

static void remove_spill(State *state, uint32_t index)
{
    Spill *spill = &state->spills[index];
    memmove(spill, spill + 1, (--state->spill_count - index) * sizeof *spill);
}

static void overwrite(State *state, const Value *place, uint32_t size, uint32_t pointer_size)
{
    for (uint32_t i = state->spill_count; i-- > 0;)
        if (value_overlaps(&state->spills[i].place, pointer_size, place, size))
            remove_spill(state, i);
}

static void spill(State *state, const Value *place, const Value *value)
{
    if (state->spill_count == MAX_SPILLS)
        remove_spill(state, 0);
    state->spills[state->spill_count++] = (Spill){*place, *value};
}

/* A typed pointer is taken to keep its type on a path that says nothing of it. */
static bool weaken(Value *kept, const Value *other)
{
    if (!kept->is_exact || value_equal(kept, other) ||
        (kept->kind == VALUE_TYPED && other->kind == VALUE_NOTHING))
        return false;
    kept->is_exact = false;
    return true;
}

static bool merge(State *kept, const State *other)
{
    bool changed = false;
    for (uint32_t i = 0; i < REGISTER_COUNT; i++)
        changed |= weaken(&kept->registers[i], &other->registers[i]);
    for (uint32_t i = 0; i < kept->spill_count; i++) {
        const Value value = spilled(other, &kept->spills[i].place);
        changed |= weaken(&kept->spills[i].value, &value);
    }
    return changed;
}

static void arrive(Walker *walker, Step *step, const State *state)
{
    Visit *visit = visit_of(walker, step);
    if (!visit->state)
        visit->state = g_memdup2(state, sizeof *state);
    else if (!merge(visit->state, state) || visit->is_queued)
        return;
    visit->is_queued = true;
    g_queue_push_tail(&walker->queue, step);
}

static bool is_inside(const Value *value)
{
    return value->offset >= 0 &&
           ((uint64_t)value->offset < value->target->size || value->target->is_flexible);
}

/* Of two ways to see one address, that from the start of the larger struct tells more. */
static bool tells_more(const Value *value, const Value *other)
{
    if (other->kind != VALUE_TYPED || !other->is_exact)
        return !value_is_fixed(other);
    if (is_inside(value) != is_inside(other))
        return is_inside(value);
    const bool has_members = type_has_members(type_innermost(value->target));
    if (has_members != type_has_members(type_innermost(other->target)))
        return has_members;
    if (value->target->size != other->target->size)
        return value->target->size > other->target->size;
    return !holder_name_is_reserved(value->name) || holder_name_is_reserved(other->name);
}

static void refresh(const Walker *walker, const Step *step, State *state)
{
    const Convention *convention = walker->reading->ground->convention;
    const GPtrArray *found = variables_in_registers(walker->reading->variables, step->address);
    for (uint32_t i = 0; i < found->len; i++) {
        const Resident *resident = found->pdata[i];
        const Value value = value_plus(value_typed(resident->holder.target, resident->holder.name),
                                       -resident->location->offset);
        if (value.kind != VALUE_NOTHING && tells_more(&value, &state->registers[resident->number]))
            state->registers[resident->number] = value;
    }
    state->registers[convention->sp] = step->sp;
    if (value_equal(&step->fp, &walker->shape->fp))
        state->registers[walker->shape->fp_number] = step->fp;
}

static Value load(const Walker *walker, const Step *step, const State *state, const Value *place)
{
    const Holder holder = reading_holder(walker->reading, step->address, place);
    const Value value = value_typed(holder.target, holder.name);
    return value.kind == VALUE_NOTHING ? spilled(state, place) : value;
}

static void take_step(Walker *walker, const Step *step, State *state)
{
    Ground *ground = walker->reading->ground;
    const Convention *convention = ground->convention;
    Visit *visit = visit_of(walker, step);
    Value *notes = visit->notes;
    visit->is_seen = true;
    refresh(walker, step, state);
    for (uint32_t i = 0; i < step->operand_count; i++)
        notes[NOTE_OPERAND + i] = step_address(ground, step, i, state->registers);
    Value loaded[STEP_MAX_MOVES];
    for (uint32_t i = 0; i < step->move_count; i++) {
        const Value place = value_plus(notes[NOTE_OPERAND], step->distances[i]);
        const bool loads =
            step->moves[i].from == REGISTER_MEMORY || step->moves[i].other == REGISTER_MEMORY;
        loaded[i] = loads ? load(walker, step, state, &place) : NOTHING;
    }

    for (uint32_t i = 0; i < step->operand_count; i++)
        if (step->operands[i].writes && value_in_frame(&notes[NOTE_OPERAND + i]))
            overwrite(state, &notes[NOTE_OPERAND + i], step->operands[i].size,
                      convention->pointer_size);
    for (uint32_t i = 0; i < step->move_count; i++) {
        if (step->moves[i].to != REGISTER_MEMORY)
            continue;
        const Value place =
            value_plus(notes[NOTE_OPERAND + step->operand_count - 1], step->distances[i]);
        const Value value = step_result(ground, step, i, state->registers, loaded);
        if (step->distances[i] == 0)
            notes[NOTE_STORED] = value.kind == VALUE_GLOBAL ? value : NOTHING;
        if (value.kind != VALUE_NOTHING && value_in_frame(&place))
            spill(state, &place, &value);
    }

    const Value argument = state->registers[convention->arguments[0]];
    step_apply(ground, step, state->registers, loaded);
    if (step->flow == FLOW_CALL)
        notes[NOTE_ARGUMENT] = argument;
    if (step->flow == FLOW_CALL && step->target && walker->reading->locals) {
        const Holder result = reading_result(ground, callee_entry(ground, step->target));
        state->registers[convention->result] = callee_returns_argument(ground, step->target)
                                                   ? argument
                                                   : value_typed(result.target, result.name);
    }
}

static void walk_from(Walker *walker, Step *start)
{
    State state = {0};
    arrive(walker, start, &state);
    for (Step *step; (step = g_queue_pop_head(&walker->queue));) {
        visit_of(walker, step)->is_queued = false;
        state = *visit_of(walker, step)->state;
        do {
            take_step(walker, step, &state);
            Step *target = steps_target(walker->steps, step);
            if (target)
                arrive(walker, target, &state);
            step = steps_next(walker->steps, step);
        } while (step && !step->is_target && !visit_of(walker, step)->state);
        if (step)
            arrive(walker, step, &state);
    }
}

static void add_note(GArray *notes, uint64_t address, NoteKind kind, Value value)
{
    if (value.kind != VALUE_NOTHING)
        g_array_append_vals(notes, &(Note){address * NOTE_KINDS + kind, value}, 1);
}

GArray *pointers_trace(Reading *reading, GArray *steps, uint64_t entry, const FrameShape *shape)
{
    Visit *visits = g_new0(Visit, steps->len + 1);
    Walker walker = {reading, shape, steps, visits, G_QUEUE_INIT};
    Step *first = steps_find(steps, entry);
    if (first)
        walk_from(&walker, first);
    for (uint32_t i = 0; i < steps->len; i++)
        if (!visits[i].is_seen && !g_array_index(steps, Step, i).is_nop)
            walk_from(&walker, &g_array_index(steps, Step, i));

    GArray *notes = g_array_new(FALSE, FALSE, sizeof(Note));
    for (uint32_t i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        for (NoteKind kind = NOTE_OPERAND; kind < NOTE_CALLEE; kind++)
            add_note(notes, kind == NOTE_ARGUMENT ? step->next : step->address, kind,
                     visits[i].notes[kind]);
        if (step->flow == FLOW_CALL && step->target)
            add_note(notes, step->next, NOTE_CALLEE, value_global(step->target));
        g_free(visits[i].state);
    }
    g_free(visits);
    addresses_sort(notes);
    return notes;
}
