#include "driver/analysis/dataflow/data_path/replay/replay.h"

#include "driver/analysis/dataflow/data_path/replay/carried_values.h"
#include "driver/analysis/dataflow/data_path/replay/control/control.h"
#include "driver/analysis/dataflow/data_path/replay/helper_calls.h"
#include "driver/analysis/dataflow/data_path/replay/operands.h"
#include "driver/analysis/dataflow/data_path/replay/operations/flags.h"
#include "driver/analysis/dataflow/data_path/replay/steps.h"
#include "driver/symbols/elf/contents.h"

typedef struct {
    Machine machine;
    HelperCall helper;
    CallerCode caller;
    /* These are from the last LOG_CALLER: the call's first instruction, or NULL, and where the call
     * before it and the call itself return to. */
    LiftedSite *first;
    uint64_t return_addresses[2];
    LiftedSite *previous; /* This is the last instruction of the call that was replayed, or NULL. */
    LiftedSite *last_counted;
    bool counted;
    uint64_t calls, runs;
    uint64_t runs_before_call;
} Replay;

/* The lanes of a result are needed, and all its bytes. */
static void keep_value(Machine *machine, Slice value)
{
    const uint32_t node = operand_sources(machine, machine_tags(machine, value), value.size);
    machine->nodes->uses[node] |= USED_IN_RESULT;
    /* The second register of a result has the upper bytes of its node. */
    const Tag top = *machine_tags(machine, slice_top_byte(value));
    const uint32_t bytes =
        tag_byte(top) == BYTE_ANY ? value.size : MAX(value.size, tag_byte(top) + 1);
    if (node)
        nodes_mark(
            machine->nodes,
            nodes_add(machine->nodes, KIND_OF_JOINS, value.size, &(NodeInput){node, bytes}, 1),
            NODE_ROOT);
}

/* Only debug information tells a result from whatever a void function leaves in its registers. */
static void keep_result(Machine *machine, LiftedSite *site)
{
    const Module *module = site->site->module;
    if (!site->knows_result && builder_reads_debug_info(module))
        site->locals = binary_locals_at(module->binary, site->site->address - module->bias);
    site->knows_result = true;
    const Type *type = site->locals ? site->locals->returns : NULL;
    if (site->locals && !type)
        return;
    const Convention *convention = machine->code->convention;
    const uint32_t word = convention->pointer_size,
                   size = type ? (uint32_t)MIN(type->size, WIDE_REGISTER_MAX_BYTES) : word;
    const bool is_scalar = type && type->kind <= KIND_POINTER;
    const bool has_hard_floats = module->binary && binary_has_hard_floats(module->binary);
    if (!is_scalar || !type->is_floating || !has_hard_floats) {
        keep_value(machine, slice_general(convention->result, MIN(size, word)));
        if (size > word)
            keep_value(machine, slice_general(convention->second_result, word));
    }
    if (!is_scalar || type->is_floating) {
        keep_value(machine, slice_vector(convention->float_result, type ? size : sizeof(float)));
        if (size > sizeof(uint64_t))
            keep_value(machine, slice_vector(convention->float_result + 1U, sizeof(uint64_t)));
    }
}

/* A call that does not end in a return is of an inlined function, or is cut short. Any of its
 * registers may then hold a result. */
static void end_call(Replay *replay)
{
    Machine *machine = &replay->machine;
    control_return(machine, UINT64_MAX);
    if (!replay->previous)
        return;
    machine->site = replay->previous;
    if (replay->previous->site->instruction.flow == FLOW_RETURN)
        keep_result(machine, replay->previous);
    else if (!replay->helper.is_open)
        operand_mark(machine, machine->file, FILE_MEMORY, NODE_ROOT);
}

static void expect_call(Replay *replay, const LogEntry *entry)
{
    LiftedCode *code = replay->machine.code;
    replay->first = lifted_site(code, code->sites->pdata[entry->operand]);
    replay->return_addresses[0] = replay->return_addresses[1];
    replay->return_addresses[1] = entry->number;
}

/* Returns false if it is unknown what the caller did between the last call and the next. */
static bool follow_caller(Replay *replay, uint64_t sp)
{
    Machine *machine = &replay->machine;
    if (!replay->previous || !replay->last_counted || !replay->first || sp != machine->call_sp)
        return false;
    /* The host of an inlined function is among the runs, though it is not counted. */
    const Site *last = replay->previous->site;
    return (last->instruction.flow == FLOW_RETURN || replay->helper.is_open) && machine->frame == sp
               ? caller_code_follow(&replay->caller, machine, last, replay->return_addresses[0],
                                    replay->return_addresses[1])
               : machine->host_frame != 0;
}

static void forget_values(Replay *replay)
{
    Machine *machine = &replay->machine;
    replay->caller.variable_count = machine->host_slot_count = 0;
    tags_derive(machine->file, FILE_MEMORY, 0);
    for (uint32_t i = 0; i < REGISTER_COUNT; i++)
        tags_derive(machine_tags(machine, slice_general(i, 8)), 8, 0);
}

/* With a node of its own, an argument can be recognised when it is used again. */
static void add_arguments(Machine *machine)
{
    const Convention *convention = machine->code->convention;
    for (uint32_t i = 0; i < convention->argument_count; i++) {
        Tag *tags = machine_tags(machine, slice_general(convention->arguments[i], 8));
        if (tag_has_node(tags[0]))
            continue;
        const uint32_t node =
            nodes_add(machine->nodes, KIND_OF_JOINS, convention->pointer_size, NULL, 0);
        nodes_mark(machine->nodes, node, NODE_PARAMETER);
        tags_number(tags, 8, node);
    }
}

static void begin_call(Replay *replay, uint64_t sp)
{
    Machine *machine = &replay->machine;
    end_call(replay);
    if (follow_caller(replay, sp)) {
        machine->call_start =
            carried_values_pass(machine, &replay->caller, replay->last_counted, replay->first);
    } else {
        machine->call_start = nodes_add(machine->nodes, KIND_OF_CALLS, 0, NULL, 0);
        forget_values(replay);
    }
    machine->turn_start = machine->call_start;
    machine->call_sp = sp;
    machine->host_frame = replay->first && replay->first->site->copy ? sp : 0;
    add_arguments(machine);
    flags_reset(machine, 0);
    replay->helper.is_open = false;
    machine->allocator_frame = 0;
    replay->previous = NULL;
    replay->calls++;
    replay->runs_before_call = replay->runs;
}

static void change_frame(Replay *replay, uint64_t frame)
{
    Machine *machine = &replay->machine;
    const bool returns = frame > machine->frame && replay->previous && !replay->helper.is_open;
    control_return(machine, frame);
    /* A caller may ignore what a vector loop has computed, as that of a benchmark does. */
    const Slice results[] = {slice_general(machine->code->convention->result, 1),
                             slice_vector(machine->code->convention->float_result, 1)};
    for (size_t i = 0; returns && i < G_N_ELEMENTS(results); i++) {
        const uint32_t node = tag_node(*machine_tags(machine, results[i]));
        nodes_mark(machine->nodes, node,
                   nodes_have(machine->nodes, node, NODE_LANE) ? NODE_ROOT : 0);
    }
    replay->helper.is_open &= frame <= replay->helper.frame;
    machine->allocator_frame = frame > machine->allocator_frame ? 0 : machine->allocator_frame;
    machine->frame = frame;
    machine->frame_start = machine->nodes->count - 1;
}

/* The size of a block is no input of the data path. */
static void enter_allocator(Machine *machine)
{
    const Convention *convention = machine->code->convention;
    machine->allocator_frame = machine->frame;
    for (uint32_t i = 0; i < convention->argument_count; i++)
        tags_derive(machine_tags(machine, slice_general(convention->arguments[i], 8)), 8, 0);
}

static void replay_run(Replay *replay, const BasicBlock *block, const uint64_t *values)
{
    Machine *machine = &replay->machine;
    if (block->roles & ROLE_ALLOCATOR && !machine->allocator_frame)
        enter_allocator(machine);
    machine->counted = replay->counted && !machine->allocator_frame;
    machine->values = values;
    machine->captured = values + block->value_count;
    for (uint32_t i = 0; i < block->length; i++) {
        LiftedSite *site = machine->site = lifted_site(machine->code, block->sites[i]);
        if (site->is_helper && !replay->helper.is_open && replay->previous &&
            !replay->previous->is_helper)
            replay->helper = helper_call_begin(machine, replay->previous);
        if (replay->helper.is_open) {
            helper_call_step(machine, &replay->helper);
        } else {
            control_arrive(machine);
            steps_replay(machine);
            replay->previous = site;
            replay->last_counted = machine->counted ? site : replay->last_counted;
        }
        machine->values += site->value_count;
        machine->captured += site->captured_count;
    }
    replay->runs++;
}

static void change_memory(LiftedCode *code, const LogEntry *entry)
{
    LiftedSite *site =
        lifted_site(code, code->sites->pdata[entry->operand / INSTRUCTION_MAX_OPERANDS]);
    site->operands[entry->operand % INSTRUCTION_MAX_OPERANDS].memory = (uint32_t)entry->number;
}

/* Returns false if it ends within a call. */
static bool replay_entries(Replay *replay, RunLog *log, const ReplayLimits *limits)
{
    Machine *machine = &replay->machine;
    run_log_rewind(log);
    for (LogEntry entry; run_log_next(log, &entry);) {
        if (entry.kind == LOG_CALL && machine->nodes->operations >= limits->call_operations)
            return true;
        if (entry.kind == LOG_RUN)
            replay_run(replay, entry.block, entry.values);
        else if (entry.kind == LOG_CALLER)
            expect_call(replay, &entry);
        else if (entry.kind == LOG_CALL)
            begin_call(replay, entry.number);
        else if (entry.kind == LOG_FRAME)
            change_frame(replay, entry.number);
        else if (entry.kind == LOG_COUNTED)
            replay->counted = entry.number;
        else
            change_memory(machine->code, &entry);
        if (nodes_are_full(machine->nodes) || tagged_memory_is_full(&machine->memory) ||
            machine->nodes->operations > limits->operations)
            return false;
    }
    return !limits->is_cut;
}

static uint64_t count_followed(LiftedCode *code, RunLog *log, uint64_t runs)
{
    uint64_t instructions = 0;
    bool counted = false;
    run_log_rewind(log);
    for (LogEntry entry; runs > 0 && run_log_next(log, &entry); runs -= entry.kind == LOG_RUN) {
        counted = entry.kind == LOG_COUNTED ? entry.number : counted;
        for (uint32_t i = 0; entry.kind == LOG_RUN && counted && i < entry.block->length; i++) {
            const uint32_t row = lifted_site(code, entry.block->sites[i])->row;
            code->followed[row == PROFILE_NONE ? code->profile->instructions->len : row]++;
            instructions++;
        }
    }
    return instructions;
}

Coverage replay_log(LiftedCode *code, RunLog *log, const ReplayLimits *limits, Nodes *nodes)
{
    Replay *replay = g_new0(Replay, 1);
    Machine *machine = &replay->machine;
    machine->code = code;
    machine->nodes = nodes;
    tagged_memory_init(&machine->memory);
    control_init(machine);
    caller_code_init(&replay->caller);

    const bool is_cut = !replay_entries(replay, log, limits);
    const bool drops_call = is_cut && replay->calls > 1;
    if (drops_call)
        nodes->count = machine->call_start;
    else
        end_call(replay);
    const Coverage coverage = {
        replay->calls - drops_call, is_cut && !drops_call,
        count_followed(code, log, drops_call ? replay->runs_before_call : replay->runs)};
    control_clear(machine);
    caller_code_clear(&replay->caller);
    tagged_memory_clear(&machine->memory);
    g_free(replay);
    return coverage;
}
