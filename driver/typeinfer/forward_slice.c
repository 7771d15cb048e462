/* The walk is breadth first, and comes back to an instruction only with the block in more places.
 * Where the code tests the block against NULL, the walk skips the path for a failed allocation, on
 * which compilers reuse the register as a zero. */
#include "driver/typeinfer/forward_slice.h"

#include <string.h>

#include "driver/symbols/elf/data_symbols.h"
#include "driver/symbols/functions/source_frames.h"
#include "driver/symbols/types/type_search.h"
#include "driver/typeinfer/callees.h"
#include "driver/typeinfer/function_analysis.h"

enum {
    MAX_LVALUES = 8,
    MAX_DEPTH = 2,
    MAX_HEADER = 256,
    MAX_TEMPORARY = 256,
    FRAME_INSTRUCTION_LIMIT = 400,
    CALLEE_INSTRUCTION_LIMIT = 120
};

typedef struct {
    uint64_t address;
    DecodeMode mode;
    /* These registers hold the block. The flags are included if they say whether it is NULL. */
    RegisterSet registers;
    uint32_t lvalue_count;
    AbstractValue lvalues[MAX_LVALUES];
} SliceState;

typedef struct {
    ModuleContext *context;
    FunctionFacts *facts;
    uint32_t depth;
    uint64_t call; /* This address lies in the call that returned the block. It is 0 in a callee. */
    ForwardSlice *slice;
    SliceAddition addition;
} Slicer;

static const ForwardSlice *slice_in_callee(ModuleContext *context, uint64_t entry,
                                           uint32_t arguments, uint32_t depth);

static void add_destination(ForwardSlice *slice, ValueDestination destination)
{
    if (!destination.path.name)
        return;
    for (uint32_t i = 0; i < slice->destinations->len; i++) {
        const ValueDestination *known = &g_array_index(slice->destinations, ValueDestination, i);
        if (known->kind == destination.kind && known->path.target == destination.path.target &&
            known->variable == destination.variable &&
            strcmp(known->path.name, destination.path.name) == 0)
            return;
    }
    g_array_append_val(slice->destinations, destination);
}

static void find_in_registers(const Slicer *slicer, const SliceState *state)
{
    const GPtrArray *found = variables_in_registers(slicer->facts->variables, state->address);
    for (uint32_t i = 0; i < found->len; i++) {
        const LiveRange *range = found->pdata[i];
        const Location *location = range->location;
        /* The call overwrites the result's register, so a variable said to be there from before
         * the call does not hold the result. */
        const bool is_stale = range->number == slicer->context->convention->result &&
                              location->span.low <= slicer->call &&
                              slicer->call < location->span.high;
        if (register_in(state->registers, range->number) && location->offset == 0 && !is_stale)
            add_destination(slicer->slice, (ValueDestination){DESTINATION_OWN, range->path,
                                                              state->address, location->variable});
    }
}

static bool lvalue_holds(const SliceState *state, const AbstractValue *lvalue)
{
    for (uint32_t i = 0; i < state->lvalue_count; i++)
        if (value_equal(&state->lvalues[i], lvalue))
            return true;
    return false;
}

/* Records that the block is stored at `lvalue`. A variable's range may begin only after the store,
 * so `next` is tried first. Two variables that merely share the slot are not recorded: one whose
 * range begins later still, and one that lives there from before the allocator's call until the
 * store. */
static void record_store(const Slicer *slicer, SliceState *state, const AbstractValue *lvalue,
                         uint64_t address, uint64_t next)
{
    FunctionFacts *facts = slicer->facts;
    if (lvalue->kind != VALUE_FRAME)
        g_hash_table_add(slicer->slice->escapes, GSIZE_TO_POINTER(address));
    const LiveRange *range = variables_covering(facts->variables, next, lvalue);
    if (!range)
        range = variables_newly_covering(facts->variables, address, lvalue,
                                         address == slicer->call ? 0 : slicer->call);
    AccessPath path = {0};
    if (range)
        path = live_range_pointer_at(slicer->context->names, range, lvalue);
    else if (lvalue->kind != VALUE_FRAME)
        path = facts_pointer_at(facts, address, lvalue);
    add_destination(slicer->slice, (ValueDestination){DESTINATION_OWN, path, address,
                                                      range ? range->location->variable : NULL});
    if (value_is_fixed(lvalue) && state->lvalue_count < MAX_LVALUES)
        state->lvalues[state->lvalue_count++] = *lvalue;
}

/* A variable's scope may begin well after the store that sets it, as in Rust. It then shows when
 * the block is loaded from it. */
static void record_load(const Slicer *slicer, const IrInstruction *instruction, uint32_t index)
{
    const uint64_t address = instruction->address;
    const AbstractValue lvalue = value_plus(facts_value(slicer->facts, address, FACT_OPERAND),
                                            instruction->distances[index]);
    const LiveRange *range = variables_covering(slicer->facts->variables, address, &lvalue);
    if (range)
        add_destination(
            slicer->slice,
            (ValueDestination){DESTINATION_OWN,
                               live_range_pointer_at(slicer->context->names, range, &lvalue),
                               address, range->location->variable});
}

static void find_virtual_table(const Slicer *slicer, const SliceState *state,
                               const IrInstruction *instruction)
{
    static const char prefix[] = "vtable for ";
    Binary *binary = slicer->context->binary;
    const MemoryOperand *operand = &instruction->operands[instruction->operand_count - 1];
    const AbstractValue stored = facts_value(slicer->facts, instruction->address, FACT_STORED);
    if (!slicer->facts->locals || !stored.is_exact || operand->displacement != 0 ||
        operand->index != REGISTER_NONE || !register_in(state->registers, operand->base))
        return;
    uint64_t low, high;
    /* The stored pointer points past the table's header. A class without virtual functions has only
     * that header, so the address before it is looked up. */
    const Variable *table = binary_variable_at(binary, (uint64_t)stored.offset - 1, &low, &high);
    const char *name = table ? binary_variable_name(binary, table) : "";
    if (g_str_has_prefix(name, prefix)) {
        const AccessPath path = {"its virtual table",
                                 binary_find_type(binary, name + strlen(prefix))};
        add_destination(slicer->slice,
                        (ValueDestination){DESTINATION_TYPE_ONLY, path, instruction->address});
    }
}

static bool source_holds(const Slicer *slicer, const SliceState *state,
                         const IrInstruction *instruction, uint8_t source, uint8_t distance)
{
    if (source != REGISTER_MEMORY)
        return register_in(state->registers, source);
    const AbstractValue lvalue =
        value_plus(facts_value(slicer->facts, instruction->address, FACT_OPERAND), distance);
    return lvalue_holds(state, &lvalue);
}

/* Tells whether the instruction's condition cannot give `taken`, as the block is not NULL. */
static bool is_ruled_out(const SliceState *state, const IrInstruction *instruction, bool taken)
{
    return register_in(state->registers, instruction->tested) &&
           instruction->taken_when == (taken ? TAKEN_IF_ZERO : TAKEN_UNLESS_ZERO);
}

static bool move_carries(const Slicer *slicer, const SliceState *state,
                         const IrInstruction *instruction, uint32_t index)
{
    const Move *move = &instruction->moves[index];
    const bool from =
        source_holds(slicer, state, instruction, move->from, instruction->distances[index]);
    if (move->kind == MOVE_CHOICE)
        return (from && !is_ruled_out(state, instruction, true)) ||
               (source_holds(slicer, state, instruction, move->other, 0) &&
                !is_ruled_out(state, instruction, false));
    if (slicer->addition == ADDED_ANYTHING && (move->kind == MOVE_SUM || move->kind == MOVE_INDEX))
        return from ||
               (move->kind == MOVE_SUM && source_holds(slicer, state, instruction, move->other, 0));
    const bool is_past_header =
        slicer->addition != ADDED_NOTHING && move->constant > 0 && move->constant <= MAX_HEADER;
    return from && (move->constant == 0 || is_past_header) &&
           (move->kind == MOVE_COPY || move->kind == MOVE_TEST);
}

static void apply_moves(const Slicer *slicer, SliceState *state, const IrInstruction *instruction)
{
    const SliceState before = *state;
    AbstractValue written = UNKNOWN_VALUE;
    state->registers &= ~instruction->writes;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (!instruction->operands[i].writes)
            continue;
        slicer->slice->is_written |= register_in(before.registers, instruction->operands[i].base);
        written = facts_value(slicer->facts, instruction->address, FACT_OPERAND + i);
        for (uint32_t p = state->lvalue_count; written.is_exact && p-- > 0;)
            if (value_overlaps(&state->lvalues[p], slicer->context->convention->pointer_size,
                               &written, instruction->operands[i].size))
                state->lvalues[p] = state->lvalues[--state->lvalue_count];
    }
    for (uint32_t i = 0; i < instruction->move_count; i++) {
        const Move *move = &instruction->moves[i];
        const AbstractValue lvalue = value_plus(written, instruction->distances[i]);
        if (move->to == REGISTER_MEMORY && instruction->distances[i] == 0)
            find_virtual_table(slicer, &before, instruction);
        if (!move_carries(slicer, &before, instruction, i))
            continue;
        if (move->from == REGISTER_MEMORY && move->kind == MOVE_COPY)
            record_load(slicer, instruction, i);
        if (move->to == REGISTER_MEMORY)
            record_store(slicer, state, &lvalue, instruction->address, instruction->next);
        else
            state->registers |= register_bit(move->to);
    }
    if (instruction->is_predicated && instruction->flow == FLOW_NEXT &&
        !is_ruled_out(&before, instruction, false))
        state->registers |= before.registers & ~register_bit(instruction->tested);
}

/* Follows the block into a callee that gets it as an argument. Returns whether the callee returns
 * it. */
static bool follow_call(const Slicer *slicer, const SliceState *state, uint64_t callee)
{
    ModuleContext *context = slicer->context;
    uint32_t arguments = 0;
    for (uint32_t i = 0; i < context->convention->argument_count; i++)
        arguments |= (uint32_t)register_in(state->registers, context->convention->arguments[i])
                     << i;
    if (!callee || !arguments)
        return false;
    if (callee_returns_argument(context, callee))
        return arguments & 1;
    if (slicer->depth == MAX_DEPTH)
        return false;
    const ForwardSlice *inner =
        slice_in_callee(context, callee_entry(context, callee), arguments, slicer->depth + 1);
    for (uint32_t i = 0; i < inner->destinations->len; i++) {
        ValueDestination destination = g_array_index(inner->destinations, ValueDestination, i);
        if (destination.kind == DESTINATION_OWN)
            destination.kind = DESTINATION_IN_CALLEE;
        add_destination(slicer->slice, destination);
    }
    return inner->is_returned;
}

/* A callee that gets the address of a temporary may overwrite it, as with a result of another type.
 * DWARF gives no size for a temporary, so it is taken to reach some way up from the address. */
static void forget_temporaries(const Slicer *slicer, SliceState *state, const IrInstruction *call)
{
    FunctionFacts *facts = slicer->facts;
    for (uint32_t i = 0; facts->locals && i < slicer->context->convention->argument_count; i++) {
        const AbstractValue argument = facts_value(facts, call->next, FACT_ARGUMENT + i);
        if (!value_in_frame(&argument) ||
            variables_covering(facts->variables, call->address, &argument))
            continue;
        for (uint32_t p = state->lvalue_count; p-- > 0;)
            if (value_overlaps(&argument, MAX_TEMPORARY, &state->lvalues[p], 1) &&
                !variables_covering(facts->variables, call->address, &state->lvalues[p]))
                state->lvalues[p] = state->lvalues[--state->lvalue_count];
    }
}

/* The block is often left in the result's register by a function that returns something else. */
static void record_return(const Slicer *slicer, uint64_t address)
{
    const Locals *locals = slicer->facts->locals;
    if (locals) {
        if (!locals->returns || locals->returns->size < slicer->context->convention->pointer_size)
            return;
        const AccessPath result = returned_pointer(slicer->context, locals->entry);
        if (!result.name && !type_has_members(locals->returns))
            return;
        add_destination(slicer->slice, (ValueDestination){DESTINATION_TYPE_ONLY, result, address});
    }
    slicer->slice->is_returned = true;
}

static void enqueue(const Slicer *slicer, GArray *queue, SliceState state, uint64_t address)
{
    state.address = address;
    if ((state.registers || state.lvalue_count) && spans_find(slicer->facts->spans, address))
        g_array_append_val(queue, state);
}

static void visit_instruction(const Slicer *slicer, GArray *queue, SliceState state)
{
    const uint8_t result = slicer->context->convention->result;
    IrInstruction instruction;
    ir_decode(slicer->context, state.address, state.mode, &instruction);
    find_in_registers(slicer, &state);
    state.mode = instruction.next_mode;
    if (instruction.is_predicated && is_ruled_out(&state, &instruction, true)) {
        enqueue(slicer, queue, state, instruction.next);
        return;
    }
    const bool branches = instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP ||
                          instruction.flow == FLOW_RETURN;
    const bool goes_on =
        instruction.goes_on && !(branches && is_ruled_out(&state, &instruction, false));
    const bool jumps = instruction.target && instruction.flow != FLOW_CALL &&
                       !is_ruled_out(&state, &instruction, true);
    const bool leaves = jumps && !spans_find(slicer->facts->spans, instruction.target);
    const bool comes_back = (instruction.flow == FLOW_CALL || leaves) &&
                            follow_call(slicer, &state, instruction.target);
    if (leaves ? comes_back
               : instruction.flow == FLOW_RETURN && register_in(state.registers, result))
        record_return(slicer, instruction.address);

    apply_moves(slicer, &state, &instruction);
    if (instruction.flow == FLOW_CALL)
        forget_temporaries(slicer, &state, &instruction);
    if (comes_back && !leaves)
        state.registers |= register_bit(result);
    if (goes_on)
        enqueue(slicer, queue, state, instruction.next);
    if (jumps)
        enqueue(slicer, queue, state, instruction.target);
}

/* Adds a state to those that have been at its instruction. Returns whether it is the first there,
 * or has the block in more places. */
static bool see_state(GHashTable *seen, const SliceState *state)
{
    SliceState *known = g_hash_table_lookup(seen, GSIZE_TO_POINTER(state->address));
    if (!known) {
        g_hash_table_insert(seen, GSIZE_TO_POINTER(state->address),
                            g_memdup2(state, sizeof *state));
        return true;
    }
    const bool has_more =
        (state->registers & ~known->registers) || state->lvalue_count > known->lvalue_count;
    known->registers |= state->registers;
    known->lvalue_count = MAX(known->lvalue_count, state->lvalue_count);
    return has_more;
}

static void walk(const Slicer *slicer, const SliceState *start)
{
    const uint32_t limit = slicer->depth ? CALLEE_INSTRUCTION_LIMIT : FRAME_INSTRUCTION_LIMIT;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(SliceState));
    enqueue(slicer, queue, *start, start->address);
    for (uint32_t i = 0; i < queue->len && g_hash_table_size(seen) < limit; i++) {
        const SliceState state = g_array_index(queue, SliceState, i);
        if (see_state(seen, &state))
            visit_instruction(slicer, queue, state);
    }
}

/* Sets `slice` to the cached slice, or else to a new empty one, in which case it returns true.
 * `how` tells apart the slices that start at one address. */
static bool add_slice_once(ModuleContext *context, uint64_t address, uint32_t depth, uint32_t how,
                           ForwardSlice **slice)
{
    void *key =
        GSIZE_TO_POINTER((address * (MAX_DEPTH + 1) + depth) << CONVENTION_MAX_ARGUMENTS | how);
    *slice = g_hash_table_lookup(context->slices, key);
    if (*slice)
        return false;
    *slice = g_new(ForwardSlice, 1);
    **slice = (ForwardSlice){g_array_new(FALSE, FALSE, sizeof(ValueDestination)),
                             .escapes = g_hash_table_new(NULL, NULL)};
    g_hash_table_insert(context->slices, key, *slice);
    return true;
}

/* Bit n of `arguments` says that the block is in the register of argument n. */
static const ForwardSlice *slice_in_callee(ModuleContext *context, uint64_t entry,
                                           uint32_t arguments, uint32_t depth)
{
    Slicer slicer = {context, .depth = depth};
    if (!add_slice_once(context, entry, depth, arguments, &slicer.slice))
        return slicer.slice;
    SliceState state = {entry};
    for (uint32_t i = 0; i < context->convention->argument_count; i++)
        if (arguments >> i & 1)
            state.registers |= register_bit(context->convention->arguments[i]);
    slicer.facts = function_analysis_at(context, entry);
    if (slicer.facts)
        walk(&slicer, &state);
    return slicer.slice;
}

const ForwardSlice *slice_with_addition(ModuleContext *context, uint64_t return_address,
                                        Handover handover, SliceAddition addition)
{
    Slicer slicer = {context, .call = return_address - 1, .addition = addition};
    if (!add_slice_once(context, return_address, 0, handover * (ADDED_ANYTHING + 1U) + addition,
                        &slicer.slice))
        return slicer.slice;
    slicer.facts = function_analysis_at(context, slicer.call);
    if (!slicer.facts)
        return slicer.slice;

    SliceState state = {return_address};
    const AbstractValue callee = facts_value(slicer.facts, return_address, FACT_CALLEE);
    if (handover != HANDOVER_RESULT) {
        const AbstractValue lvalue =
            facts_value(slicer.facts, return_address, FACT_ARGUMENT + handover - HANDOVER_STORED);
        record_store(&slicer, &state, &lvalue, slicer.call, return_address);
    } else {
        state.registers = register_bit(context->convention->result);
    }
    /* A function that ends in a tail call of the allocator leaves no frame, so its return type is
     * added here. */
    if (handover == HANDOVER_RESULT && callee.kind == VALUE_GLOBAL) {
        const AccessPath result =
            returned_pointer(context, callee_entry(context, (uint64_t)callee.offset));
        add_destination(slicer.slice,
                        (ValueDestination){DESTINATION_TYPE_ONLY, result, slicer.call});
    }
    walk(&slicer, &state);
    return slicer.slice;
}

const ForwardSlice *slice_after_call(ModuleContext *context, uint64_t return_address,
                                     Handover handover)
{
    return slice_with_addition(context, return_address, handover, ADDED_NOTHING);
}

void slice_free(ForwardSlice *slice)
{
    g_array_unref(slice->destinations);
    g_hash_table_unref(slice->escapes);
    g_free(slice);
}

void call_frames_find(CallFrames *call, ModuleContext *context, uint64_t return_address)
{
    call->context = context;
    call->count =
        binary_frames_at(context->binary, return_address - 1, call->frames, CALL_MAX_INLINED);
}

uint32_t destination_level(const CallFrames *call, const ValueDestination *destination,
                           SourceFrame *source)
{
    if (destination->variable)
        *source = destination->variable->declared;
    else
        binary_frames_at(call->context->binary, destination->address, source, 1);
    for (size_t i = call->count; destination->kind == DESTINATION_OWN && i > 0; i--)
        if (g_strcmp0(call->frames[i - 1].function, source->function) == 0)
            return (uint32_t)i;
    return 0;
}
