/* Follows dependences through registers, flags and memory, each thread by itself. The critical path
 * is that of the thread which has the longest. */
#include "driver/analysis/dataflow/dataflow.h"

#include <string.h>

#include "driver/analysis/dataflow/data_path/data_path.h"
#include "driver/analysis/dataflow/thread_state.h"
#include "driver/decode/decoder.h"
#include "driver/symbols/variables/locals.h"

typedef struct {
    ThreadState *thread_state; /* This is NULL until the thread runs in a region. */
    uint64_t stack_low, stack_high, region_sp;
    uint64_t return_address; /* This is the region's, or 0 if that is unknown. */
    uint64_t calls;          /* The thread's EventContext.calls at its last runs. */
    bool is_entering;        /* A region has begun, and nothing has run in it yet. */
    const Site *latest;      /* The last instruction that ran. */
} ThreadFlow;

typedef struct {
    uint64_t length, calls;
    GArray *contributions; /* This is NULL until a thread has ended. */
} Path;

typedef struct {
    const Latencies *latencies; /* This is NULL unless the path is also measured in cycles. */
    ProfileBuilder *builder;
    Decoder *decoder;
    DataPath *data_path;
    SourceGraph graph;
    GArray *insns;   /* A pointer to each site's StaticInstruction, by site id. */
    GArray *blocks;  /* An array of such pointers for each basic block, by its id. */
    GArray *threads; /* The ThreadFlow of each thread, by its id. */
    uint64_t calls;
    Path paths[MEASURES];
    uint64_t stack_array_bytes; /* This is the most of any thread. */
    GString *unknown; /* The latencies that the model lacks, each with ", " before and after it. */
} Dataflow;

static void *start(AnalysisSetup *setup)
{
    const RecorderOptions *options = setup->options;
    Dataflow *dataflow = g_new(Dataflow, 1);
    *dataflow = (Dataflow){options->parts[PART_TIMED_PATH] ? &options->latencies : NULL,
                           setup->builder,
                           decoder_new(code_arch(setup->code), NULL),
                           data_path_new(setup),
                           graph_make(),
                           g_array_new(FALSE, TRUE, sizeof(StaticInstruction *)),
                           g_array_new(FALSE, TRUE, sizeof(StaticInstruction **)),
                           g_array_new(FALSE, TRUE, sizeof(ThreadFlow)),
                           .unknown = g_string_new(", ")};
    g_array_set_clear_func(dataflow->insns, array_slot_free);
    g_array_set_clear_func(dataflow->blocks, array_slot_free);
    return dataflow;
}

static uint32_t latency_of(Dataflow *dataflow, const char *op, const char *type)
{
    uint32_t cycles = 0;
    if (dataflow->latencies->find(dataflow->latencies->model, op, type, &cycles))
        return cycles;
    g_autofree char *entry = g_strdup_printf(", %s%s%s, ", op, type ? " " : "", type ? type : "");
    if (!strstr(dataflow->unknown->str, entry))
        g_string_append(dataflow->unknown, entry + strlen(", "));
    return 1;
}

/* The latencies of an instruction's operations add up, while its vector lanes run in parallel. */
static void assign_latencies(Dataflow *dataflow, StaticInstruction *insn)
{
    const Instruction *instruction = &insn->site->instruction;
    if (insn->is_update) {
        insn->latency = latency_of(dataflow, "add", instruction->is_32_bit ? "i32" : "i64");
        return;
    }
    bool loads = false, stores = false;
    for (uint32_t i = 0; i < insn->operand_count; i++) {
        loads |= insn->operands[i].reads;
        stores |= insn->operands[i].writes;
    }
    insn->load_latency = loads ? latency_of(dataflow, "load", NULL) : 0;
    insn->latency = stores ? latency_of(dataflow, "store", NULL) : 0;
    for (uint32_t i = 0; i < instruction->operation_count; i++) {
        const Operation *operation = &instruction->operations[i];
        insn->latency += latency_of(dataflow, operation_kind_name(operation->kind),
                                    operand_type_name(operation->type));
    }
    if (insn->transfers)
        insn->latency += latency_of(dataflow, "branch", NULL);
    else if (instruction->operation_count == 0 && !loads && !stores)
        insn->latency = latency_of(dataflow, "move", NULL);
}

static StaticInstruction *static_instruction_of(Dataflow *dataflow, const Site *site)
{
    StaticInstruction **slot = ARRAY_SLOT(dataflow->insns, StaticInstruction *, site->id);
    if (*slot)
        return *slot;
    const Dependences dependences = decoder_dependences(dataflow->decoder, &site->instruction);
    StaticInstruction *insn = *slot = static_instruction_new(&dataflow->graph, site, &dependences);
    if (dataflow->latencies) {
        assign_latencies(dataflow, insn);
        for (uint32_t i = 0; i < insn->piece_count; i++)
            assign_latencies(dataflow, &insn->pieces[i]);
    }
    return insn;
}

static void prepare(void *state, const BasicBlock *block)
{
    Dataflow *dataflow = state;
    StaticInstruction **insns = *ARRAY_SLOT(dataflow->blocks, StaticInstruction **, block->id) =
        g_new(StaticInstruction *, block->length);
    for (uint32_t i = 0; i < block->length; i++)
        insns[i] = static_instruction_of(dataflow, block->sites[i]);
    data_path_prepare(dataflow->data_path, block);
}

static void take_runs(void *state, const EventContext *context, const Run *runs, size_t count)
{
    Dataflow *dataflow = state;
    ThreadFlow *thread = ARRAY_SLOT(dataflow->threads, ThreadFlow, context->thread);
    const bool is_first = !thread->thread_state;
    if (is_first)
        thread->thread_state =
            thread_state_new(&dataflow->graph, dataflow->latencies ? MEASURES : 1);
    ThreadState *thread_state = thread->thread_state;
    thread_state->stack_low = thread->stack_low;
    thread_state->stack_high = thread->stack_high;
    thread_state->region_sp = thread->region_sp;
    if (thread->is_entering || thread->calls != context->calls)
        thread_state_begin_call(thread_state, ++dataflow->calls);
    /* Control may leave an inlined function and come back within one call, and some of its
     * instructions may be moved ahead of the first call's start. */
    if (is_first || MAX(thread->calls, 1) != MAX(context->calls, 1))
        data_path_begin_call(dataflow->data_path, context->thread, thread->region_sp,
                             thread->return_address, runs[0].block->sites[0]);
    data_path_take_runs(dataflow->data_path, context, thread->region_sp, runs, count);
    thread->is_entering = false;
    thread->calls = context->calls;
    for (const Run *run = runs; run < runs + count; run++)
        thread_state_run(thread_state,
                         g_array_index(dataflow->blocks, StaticInstruction **, run_block_id(run)),
                         run->block->length, run->values, context->counted);
    thread->latest = block_last(runs[count - 1].block);
}

/* Returns whether `site` returns from a function that has a result in a general register. Only
 * debug information tells a result from whatever a void function leaves in that register. */
static bool returns_value(Dataflow *dataflow, const Site *site)
{
    StaticInstruction *insn = g_array_index(dataflow->insns, StaticInstruction *, site->id);
    if (!insn->knows_result && site->instruction.flow == FLOW_RETURN &&
        builder_reads_debug_info(site->module)) {
        const Locals *locals =
            binary_locals_at(site->module->binary, site->address - site->module->bias);
        const Type *type = locals ? locals->returns : NULL;
        insn->has_result = type && !(type->kind == KIND_SCALAR && type->is_floating);
    }
    insn->knows_result = true;
    return insn->has_result;
}

static ShadowValue *result_of(const Dataflow *dataflow, ThreadState *thread_state)
{
    return &thread_state
                ->cells[(size_t)CELLS_PER_REGISTER * decoder_convention(dataflow->decoder)->result];
}

static void end_thread(Dataflow *dataflow, ThreadFlow *thread)
{
    for (uint32_t m = 0; thread->thread_state && m < thread->thread_state->measures; m++) {
        const Chains *chains = &thread->thread_state->chains[m];
        Path *path = &dataflow->paths[m];
        if (path->contributions && path->length >= chains_length(chains, chains->longest))
            continue;
        g_clear_pointer(&path->contributions, g_array_unref);
        *path =
            (Path){chains_length(chains, chains->longest), thread->calls, chains_describe(chains)};
    }
    if (thread->thread_state)
        dataflow->stack_array_bytes =
            MAX(dataflow->stack_array_bytes, thread->thread_state->stack_arrays.bytes);
    g_clear_pointer(&thread->thread_state, thread_state_free);
}

static void take_event(void *state, const EventContext *context, const Event *event)
{
    Dataflow *dataflow = state;
    ThreadFlow *thread = ARRAY_SLOT(dataflow->threads, ThreadFlow, event->thread);
    data_path_event(dataflow->data_path, event);
    if (event->kind == EVENT_THREAD_STACK) {
        thread->stack_low = event->stack.low;
        thread->stack_high = event->stack.high;
        if (thread->thread_state) {
            thread->thread_state->stack_low = thread->stack_low;
            thread->thread_state->stack_high = thread->stack_high;
        }
    } else if (event->kind == EVENT_REGION_ENTER) {
        thread->is_entering = true;
        thread->region_sp = event->region.sp;
        const Callers *callers = event->region.callers;
        thread->return_address = callers && callers->count ? callers->addresses[0] : 0;
    } else if (event->kind == EVENT_THREAD_EXIT) {
        end_thread(dataflow, thread);
    } else if (event->kind == EVENT_VDSO_CALL && thread->thread_state) {
        ShadowValue *result = result_of(dataflow, thread->thread_state);
        result[0] = result[1] = (ShadowValue){0};
    } else if (event->kind == EVENT_REGION_LEAVE && thread->thread_state &&
               returns_value(dataflow, thread->latest)) {
        graph_use(&dataflow->graph, result_of(dataflow, thread->thread_state)->source, USE_OUTPUT);
    }
}

static SourceRole *find_roles(Dataflow *dataflow, const LoopNest *nest)
{
    const uint32_t count = dataflow->graph.kinds->len;
    uint32_t *rows = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        rows[i] = PROFILE_NONE;
    for (uint32_t i = 0; i < dataflow->insns->len; i++) {
        const StaticInstruction *insn = g_array_index(dataflow->insns, StaticInstruction *, i);
        if (insn)
            rows[insn->source] = builder_instruction(dataflow->builder, insn->site);
    }

    g_autoptr(LoopFacts) loops = loop_facts_new(nest, rows, count);
    SourceRole *roles = graph_find_roles(&dataflow->graph, loops);
    g_free(rows);
    return roles;
}

static void write_roles(const Dataflow *dataflow, const SourceRole *roles)
{
    static const char *const names[] = {
        [FOR_CONTROL] = "control", [FOR_ADDRESS] = "address", [FOR_DATA] = "data"};
    for (uint32_t i = 0; i < dataflow->insns->len; i++) {
        const StaticInstruction *insn = g_array_index(dataflow->insns, StaticInstruction *, i);
        const Site *site = insn ? insn->site : NULL;
        if (!site || builder_instruction(dataflow->builder, site) == PROFILE_NONE)
            continue;
        /* Code that was loaded twice has one row. */
        ProfileInstruction *row = builder_row(dataflow->builder, site);
        const SourceRole *found = &roles[insn->source];
        row->chases_pointers |= found->chases;
        if (site->instruction.operation_count == 0)
            continue;
        if (!row->role || found->role == FOR_DATA)
            row->role = names[found->role];
        row->recurrent |= found->is_recurrent;
    }
}

static void write_path(const Dataflow *dataflow, uint32_t measure)
{
    const GArray *contributions = dataflow->paths[measure].contributions;
    for (uint32_t id = 0; contributions && id < contributions->len; id++) {
        const PathContribution *contribution = &g_array_index(contributions, PathContribution, id);
        if (contribution->count == 0)
            continue;
        const StaticInstruction *insn = g_array_index(dataflow->insns, StaticInstruction *, id);
        ProfileInstruction *row = builder_row(dataflow->builder, insn->site);
        *(measure == BY_COUNT ? &row->on_path : &row->on_timed_path) += contribution->count;
        row->path_cycles += measure == BY_LATENCY ? contribution->length : 0;
    }
}

static void describe_timing(const Dataflow *dataflow, Profile *profile)
{
    const char *name = profile_string(profile, dataflow->latencies->name);

    profile->timed_path =
        (ProfileTimedPath){name, profile_string(profile, dataflow->latencies->digest),
                           .calls = dataflow->paths[BY_LATENCY].calls};
    const size_t edge = strlen(", ");
    if (dataflow->unknown->len == edge)
        return;
    g_autofree char *note = g_strdup_printf(
        "%s has no latency for %.*s; the critical path in cycles takes each as one", name,
        (int)(dataflow->unknown->len - 2 * edge), dataflow->unknown->str + edge);
    g_ptr_array_add(profile->notes, (void *)profile_string(profile, note));
}

static void write_data_path(const Dataflow *dataflow, const LoopNest *nest, const SourceRole *roles)
{
    g_autoptr(GArray) by_site = g_array_new(FALSE, TRUE, sizeof(SourceRole));
    for (uint32_t i = 0; i < dataflow->insns->len; i++) {
        const StaticInstruction *insn = g_array_index(dataflow->insns, StaticInstruction *, i);
        *ARRAY_SLOT(by_site, SourceRole, i) = roles[insn ? insn->source : 0];
    }
    data_path_write(dataflow->data_path, dataflow->decoder, nest, by_site);
}

static void finish(void *state)
{
    Dataflow *dataflow = state;
    Profile *profile = builder_profile(dataflow->builder);
    for (uint32_t i = 0; i < dataflow->threads->len; i++)
        end_thread(dataflow, &g_array_index(dataflow->threads, ThreadFlow, i));

    profile->dataflow.path_calls = dataflow->paths[BY_COUNT].calls;
    profile->dataflow.stack_array_bytes = dataflow->stack_array_bytes;
    g_autoptr(WeightedGraph) flow = weighted_graph_new(profile);
    g_autoptr(LoopNest) nest = loop_nest_new(flow);
    g_autofree SourceRole *roles = find_roles(dataflow, nest);
    write_roles(dataflow, roles);
    for (uint32_t m = 0; m < MEASURES; m++)
        write_path(dataflow, m);
    if (dataflow->latencies)
        describe_timing(dataflow, profile);
    write_data_path(dataflow, nest, roles);
}

static void free_dataflow(void *state)
{
    Dataflow *dataflow = state;
    for (uint32_t i = 0; i < dataflow->threads->len; i++)
        g_clear_pointer(&g_array_index(dataflow->threads, ThreadFlow, i).thread_state,
                        thread_state_free);
    for (uint32_t m = 0; m < MEASURES; m++)
        g_clear_pointer(&dataflow->paths[m].contributions, g_array_unref);
    g_string_free(dataflow->unknown, TRUE);
    data_path_free(dataflow->data_path);
    decoder_free(dataflow->decoder);
    graph_clear(&dataflow->graph);
    g_array_unref(dataflow->insns);
    g_array_unref(dataflow->blocks);
    g_array_unref(dataflow->threads);
    g_free(dataflow);
}

static const AnalysisOption dataflow_options[] = {
    {PART_DATAFLOW, "Find the data path and the critical path", .is_in_all = true,
     .needs_addresses = true, .needs_frames = true, .captures = CAPTURE_CHOICES},
    {0},
};

const Analysis dataflow_analysis = {
    .part = PART_DATAFLOW,
    .options = dataflow_options,
    .start = start,
    .prepare = prepare,
    .runs = take_runs,
    .event = take_event,
    .finish_last = finish,
    .free = free_dataflow,
    .sees_uncounted = true,
};
