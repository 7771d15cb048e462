/* This is a forward data-flow analysis with a work list. Where paths join, the first state to
 * arrive is kept. A later one can only make a value inexact, and the code is then walked again.
 * That is how a pointer that a loop advances is noticed. */
#include "driver/typeinfer/pointer_flow.h"

#include <string.h>

#include "driver/typeinfer/callees.h"
#include "driver/typeinfer/transfer.h"

enum { MAX_SPILLS = 32, MAX_LOOK_BACK = 16 };

typedef struct {
    AbstractValue lvalue, value;
} Spill;

typedef struct {
    AbstractValue registers[REGISTER_COUNT];
    uint32_t spill_count;
    Spill spills[MAX_SPILLS]; /* The oldest spill comes first. */
} FlowState;

typedef struct {
    FlowState *state; /* The state on arrival is kept only where a walk starts. */
    bool is_seen, is_queued;
    AbstractValue values[FACT_CALLEE];
} NodeState;

typedef struct {
    FunctionFacts *facts;
    const FrameLayout *layout;
    GArray *instructions;
    NodeState *nodes;
    GQueue queue; /* IrInstruction */
} PointerWalker;

static NodeState *node_of(const PointerWalker *walker, const IrInstruction *instruction)
{
    return &walker->nodes[instruction - (const IrInstruction *)(void *)walker->instructions->data];
}

static AbstractValue spilled(const FlowState *state, const AbstractValue *lvalue)
{
    for (uint32_t i = 0; i < state->spill_count; i++)
        if (value_equal(&state->spills[i].lvalue, lvalue))
            return state->spills[i].value;
    return UNKNOWN_VALUE;
}

static void remove_spill(FlowState *state, uint32_t index)
{
    Spill *spill = &state->spills[index];
    memmove(spill, spill + 1, (--state->spill_count - index) * sizeof *spill);
}

static void overwrite(FlowState *state, const AbstractValue *lvalue, uint32_t size,
                      uint32_t pointer_size)
{
    for (uint32_t i = state->spill_count; i-- > 0;)
        if (value_overlaps(&state->spills[i].lvalue, pointer_size, lvalue, size))
            remove_spill(state, i);
}

static void spill(FlowState *state, const AbstractValue *lvalue, const AbstractValue *value)
{
    if (state->spill_count == MAX_SPILLS)
        remove_spill(state, 0);
    state->spills[state->spill_count++] = (Spill){*lvalue, *value};
}

/* Returns whether `kept` changed. A typed pointer is assumed to keep its type on a path that says
 * nothing of it. */
static bool join(AbstractValue *kept, const AbstractValue *other)
{
    if (!kept->is_exact || value_equal(kept, other) ||
        (kept->kind == VALUE_TYPED && other->kind == VALUE_NO_BASE))
        return false;
    kept->is_exact = false;
    return true;
}

static bool merge(FlowState *kept, const FlowState *other)
{
    bool changed = false;
    for (uint32_t i = 0; i < REGISTER_COUNT; i++)
        changed |= join(&kept->registers[i], &other->registers[i]);
    for (uint32_t i = 0; i < kept->spill_count; i++) {
        const AbstractValue value = spilled(other, &kept->spills[i].lvalue);
        changed |= join(&kept->spills[i].value, &value);
    }
    return changed;
}

static void propagate(PointerWalker *walker, IrInstruction *instruction, const FlowState *state)
{
    NodeState *node = node_of(walker, instruction);
    if (!node->state)
        node->state = g_memdup2(state, sizeof *state);
    else if (!merge(node->state, state) || node->is_queued)
        return;
    node->is_queued = true;
    g_queue_push_tail(&walker->queue, instruction);
}

static bool is_inside(const AbstractValue *value)
{
    return value->offset >= 0 &&
           ((uint64_t)value->offset < value->target->size || value->target->is_flexible);
}

/* Of two descriptions of one address, the one from the start of the larger struct tells more. */
static bool tells_more(const AbstractValue *value, const AbstractValue *other)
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
    return !access_path_is_reserved(value->name) || access_path_is_reserved(other->name);
}

static void apply_debug_info(const PointerWalker *walker, const IrInstruction *instruction,
                             FlowState *state)
{
    const Convention *convention = walker->facts->context->convention;
    const GPtrArray *found = variables_in_registers(walker->facts->variables, instruction->address);
    for (uint32_t i = 0; i < found->len; i++) {
        const LiveRange *range = found->pdata[i];
        const AbstractValue value =
            value_plus(value_typed(range->path.target, range->path.name), -range->location->offset);
        if (value.kind != VALUE_NO_BASE && tells_more(&value, &state->registers[range->number]))
            state->registers[range->number] = value;
    }
    state->registers[convention->sp] = instruction->sp;
    if (value_equal(&instruction->fp, &walker->layout->fp))
        state->registers[walker->layout->fp_number] = instruction->fp;
}

static AbstractValue load(const PointerWalker *walker, const IrInstruction *instruction,
                          const FlowState *state, const AbstractValue *lvalue)
{
    const AccessPath path = facts_pointer_at(walker->facts, instruction->address, lvalue);
    const AbstractValue value = value_typed(path.target, path.name);
    return value.kind == VALUE_NO_BASE ? spilled(state, lvalue) : value;
}

/* Returns where in the frame the instruction stores register `number` and nothing else, or
 * UNKNOWN_VALUE. */
static AbstractValue slot_stored(const PointerWalker *walker, const IrInstruction *instruction,
                                 uint8_t number)
{
    const Move *move = &instruction->moves[0];
    const AbstractValue *lvalue = &node_of(walker, instruction)->values[FACT_OPERAND];
    return instruction->move_count == 1 && move->kind == MOVE_COPY && move->constant == 0 &&
                   move->to == REGISTER_MEMORY && move->from == number &&
                   !instruction->is_predicated && value_in_frame(lvalue)
               ? *lvalue
               : UNKNOWN_VALUE;
}

/* Without optimisation, rustc stores a pointer in its variable only for the debugger, and goes on
 * with the register, or with a copy that it has just spilled. Those have the variable's type. */
static void type_by_store(const PointerWalker *walker, const IrInstruction *instruction,
                          FlowState *state)
{
    const uint8_t number = instruction->moves[0].from;
    if (instruction->move_count != 1 || number >= REGISTER_COUNT ||
        state->registers[number].kind != VALUE_NO_BASE || state->registers[number].is_exact)
        return;
    const AbstractValue variable = slot_stored(walker, instruction, number);
    if (variable.kind == VALUE_NO_BASE)
        return;
    const LiveRange *range =
        variables_covering(walker->facts->variables, instruction->next, &variable);
    if (!range)
        return;
    const AccessPath path = live_range_pointer_at(walker->facts->context->names, range, &variable);
    const AbstractValue value = value_typed(path.target, path.name);
    if (value.kind == VALUE_NO_BASE)
        return;
    state->registers[number] = value;
    const IrInstruction *first = (const IrInstruction *)(void *)walker->instructions->data;
    for (const IrInstruction *at = instruction;
         at > first && !at->is_target && instruction - at < MAX_LOOK_BACK;) {
        if (register_in((--at)->writes, number) || at->flow != FLOW_NEXT)
            break;
        const AbstractValue copy = slot_stored(walker, at, number);
        if (copy.kind != VALUE_NO_BASE && spilled(state, &copy).kind == VALUE_NO_BASE)
            spill(state, &copy, &value);
    }
}

static void visit_instruction(PointerWalker *walker, const IrInstruction *instruction,
                              FlowState *state)
{
    ModuleContext *context = walker->facts->context;
    const Convention *convention = context->convention;
    NodeState *node = node_of(walker, instruction);
    AbstractValue *values = node->values;
    node->is_seen = true;
    apply_debug_info(walker, instruction, state);
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        values[FACT_OPERAND + i] = transfer_address(context, instruction, i, state->registers);
    AbstractValue loaded[IR_MAX_MOVES];
    for (uint32_t i = 0; i < instruction->move_count; i++) {
        const AbstractValue lvalue = value_plus(values[FACT_OPERAND], instruction->distances[i]);
        const bool loads = instruction->moves[i].from == REGISTER_MEMORY ||
                           instruction->moves[i].other == REGISTER_MEMORY;
        loaded[i] = loads ? load(walker, instruction, state, &lvalue) : UNKNOWN_VALUE;
    }

    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].writes && value_in_frame(&values[FACT_OPERAND + i]))
            overwrite(state, &values[FACT_OPERAND + i], instruction->operands[i].size,
                      convention->pointer_size);
    for (uint32_t i = 0; i < instruction->move_count; i++) {
        if (instruction->moves[i].to != REGISTER_MEMORY)
            continue;
        const AbstractValue lvalue = value_plus(
            values[FACT_OPERAND + instruction->operand_count - 1], instruction->distances[i]);
        const AbstractValue value =
            transfer_result(context, instruction, i, state->registers, loaded);
        if (instruction->distances[i] == 0)
            values[FACT_STORED] = value.kind == VALUE_GLOBAL ? value : UNKNOWN_VALUE;
        if (value.kind != VALUE_NO_BASE && value_in_frame(&lvalue))
            spill(state, &lvalue, &value);
    }

    type_by_store(walker, instruction, state);

    for (uint32_t i = 0; instruction->flow == FLOW_CALL && i < convention->argument_count; i++)
        values[FACT_ARGUMENT + i] = state->registers[convention->arguments[i]];
    transfer_apply(context, instruction, state->registers, loaded);
    if (instruction->flow == FLOW_CALL && instruction->target && walker->facts->locals) {
        const AccessPath result =
            returned_pointer(context, callee_entry(context, instruction->target));
        state->registers[convention->result] = callee_returns_argument(context, instruction->target)
                                                   ? values[FACT_ARGUMENT]
                                                   : value_typed(result.target, result.name);
    }
}

static void walk_from(PointerWalker *walker, IrInstruction *start)
{
    FlowState state = {0};
    propagate(walker, start, &state);
    for (IrInstruction *instruction; (instruction = g_queue_pop_head(&walker->queue));) {
        node_of(walker, instruction)->is_queued = false;
        state = *node_of(walker, instruction)->state;
        do {
            visit_instruction(walker, instruction, &state);
            IrInstruction *target = ir_target(walker->instructions, instruction);
            if (target)
                propagate(walker, target, &state);
            instruction = ir_next(walker->instructions, instruction);
        } while (instruction && !instruction->is_target && !node_of(walker, instruction)->state);
        if (instruction)
            propagate(walker, instruction, &state);
    }
}

static void add_fact(GArray *values, uint64_t address, FactKind kind, AbstractValue value)
{
    if (value.kind != VALUE_NO_BASE)
        g_array_append_vals(values, &(Fact){address * FACT_KINDS + kind, value}, 1);
}

GArray *pointer_flow_analyse(FunctionFacts *facts, GArray *instructions, uint64_t entry,
                             const FrameLayout *layout)
{
    NodeState *nodes = g_new0(NodeState, instructions->len + 1);
    PointerWalker walker = {facts, layout, instructions, nodes, G_QUEUE_INIT};
    IrInstruction *first = ir_find(instructions, entry);
    if (first)
        walk_from(&walker, first);
    for (uint32_t i = 0; i < instructions->len; i++)
        if (!nodes[i].is_seen && !g_array_index(instructions, IrInstruction, i).is_nop)
            walk_from(&walker, &g_array_index(instructions, IrInstruction, i));

    GArray *values = g_array_new(FALSE, FALSE, sizeof(Fact));
    for (uint32_t i = 0; i < instructions->len; i++) {
        const IrInstruction *instruction = &g_array_index(instructions, IrInstruction, i);
        for (FactKind kind = FACT_OPERAND; kind < FACT_CALLEE; kind++)
            add_fact(values, kind >= FACT_ARGUMENT ? instruction->next : instruction->address, kind,
                     nodes[i].values[kind]);
        if (instruction->flow == FLOW_CALL && instruction->target)
            add_fact(values, instruction->next, FACT_CALLEE, value_global(instruction->target));
        g_free(nodes[i].state);
    }
    g_free(nodes);
    addresses_sort(values);
    return values;
}
