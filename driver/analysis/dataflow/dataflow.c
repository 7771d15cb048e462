/* Follows dependences through registers, flags and memory, each thread by itself. The critical path
 * is that of the thread which has the longest. */
#include "driver/analysis/dataflow/dataflow.h"

#include <string.h>

#include "driver/analysis/dataflow/thread_state.h"
#include "driver/decode/decoder.h"
#include "driver/symbols/variables/locals.h"

typedef struct {
    Strand *strand; /* NULL until it runs in a region */
    uint64_t stack_low, stack_high, region_sp;
    uint64_t calls;     /* as the gate last said */
    bool is_entering;   /* a region has begun, and nothing has run in it */
    const Site *latest; /* the last instruction that ran */
} ThreadFlow;

typedef struct {
    uint64_t length, calls;
    GArray *shares; /* NULL until a thread has ended */
} Path;

typedef struct {
    const Latencies *latencies; /* NULL unless the path is also measured in cycles */
    ProfileBuilder *builder;
    Decoder *decoder;
    Graph graph;
    GArray *steps;   /* Step *, by site id */
    GArray *blocks;  /* Step **, by block id */
    GArray *threads; /* ThreadFlow */
    uint64_t calls;
    Path paths[MEASURES];
    GString *unknown; /* the latencies that the model lacks, each between two ", " */
} Dataflow;

static void free_slot(void *slot)
{
    g_free(*(void **)slot);
}

static void *start(Setting *setting)
{
    const RecorderOptions *options = setting->options;
    Dataflow *dataflow = g_new(Dataflow, 1);
    *dataflow = (Dataflow){options->parts[PART_TIMED_PATH] ? &options->latencies : NULL,
                           setting->builder,
                           decoder_new(code_arch(setting->code), NULL),
                           graph_make(),
                           g_array_new(FALSE, TRUE, sizeof(Step *)),
                           g_array_new(FALSE, TRUE, sizeof(Step **)),
                           g_array_new(FALSE, TRUE, sizeof(ThreadFlow)),
                           .unknown = g_string_new(", ")};
    g_array_set_clear_func(dataflow->steps, free_slot);
    g_array_set_clear_func(dataflow->blocks, free_slot);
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

/* An instruction's operations come one after another, and its lanes side by side. */
static void time_step(Dataflow *dataflow, Step *step)
{
    const Instruction *instruction = &step->site->instruction;
    if (step->is_update) {
        step->latency = latency_of(dataflow, "add", instruction->is_32_bit ? "i32" : "i64");
        return;
    }
    bool loads = false, stores = false;
    for (uint32_t i = 0; i < step->operand_count; i++) {
        loads |= step->operands[i].reads;
        stores |= step->operands[i].writes;
    }
    step->load_latency = loads ? latency_of(dataflow, "load", NULL) : 0;
    step->latency = stores ? latency_of(dataflow, "store", NULL) : 0;
    for (uint32_t i = 0; i < instruction->operation_count; i++) {
        const Operation *operation = &instruction->operations[i];
        step->latency += latency_of(dataflow, operation_kind_name(operation->kind),
                                    operand_type_name(operation->type));
    }
    if (step->transfers)
        step->latency += latency_of(dataflow, "branch", NULL);
    else if (instruction->operation_count == 0 && !loads && !stores)
        step->latency = latency_of(dataflow, "move", NULL);
}

static Step *step_of(Dataflow *dataflow, const Site *site)
{
    Step **slot = ARRAY_SLOT(dataflow->steps, Step *, site->id);
    if (*slot)
        return *slot;
    const Dependences dependences = decoder_dependences(dataflow->decoder, &site->instruction);
    Step *step = *slot = step_new(&dataflow->graph, site, &dependences);
    if (dataflow->latencies) {
        time_step(dataflow, step);
        for (uint32_t i = 0; i < step->piece_count; i++)
            time_step(dataflow, &step->pieces[i]);
    }
    return step;
}

static void prepare(void *state, const BasicBlock *block)
{
    Dataflow *dataflow = state;
    Step **steps = *ARRAY_SLOT(dataflow->blocks, Step **, block->id) = g_new(Step *, block->length);
    for (uint32_t i = 0; i < block->length; i++)
        steps[i] = step_of(dataflow, block->sites[i]);
}

static void take_runs(void *state, const Context *context, const Run *runs, size_t count)
{
    Dataflow *dataflow = state;
    ThreadFlow *thread = ARRAY_SLOT(dataflow->threads, ThreadFlow, context->thread);
    if (!thread->strand)
        thread->strand = strand_new(&dataflow->graph, dataflow->latencies ? MEASURES : 1);
    Strand *strand = thread->strand;
    strand->stack_low = thread->stack_low;
    strand->stack_high = thread->stack_high;
    strand->region_sp = thread->region_sp;
    if (thread->is_entering || thread->calls != context->calls)
        strand_begin_call(strand, ++dataflow->calls);
    thread->is_entering = false;
    thread->calls = context->calls;
    for (const Run *run = runs; run < runs + count; run++)
        strand_run(strand, g_array_index(dataflow->blocks, Step **, run->block->id),
                   run->block->length, run->values, context->counted);
    thread->latest = block_last(runs[count - 1].block);
}

/* Only debug information tells a result from whatever a void function leaves in that register. */
static bool returns_value(Dataflow *dataflow, const Site *site)
{
    Step *step = g_array_index(dataflow->steps, Step *, site->id);
    if (!step->knows_result && site->instruction.flow == FLOW_RETURN &&
        builder_reads_debug_info(site->module)) {
        const Locals *locals =
            binary_locals_at(site->module->binary, site->address - site->module->bias);
        step->has_result = locals && locals->returns;
    }
    step->knows_result = true;
    return step->has_result;
}

static Value *result_of(const Dataflow *dataflow, Strand *strand)
{
    return &strand
                ->cells[(size_t)CELLS_PER_REGISTER * decoder_convention(dataflow->decoder)->result];
}

static void end_thread(Dataflow *dataflow, ThreadFlow *thread)
{
    for (uint32_t m = 0; thread->strand && m < thread->strand->measures; m++) {
        const Chains *chains = &thread->strand->chains[m];
        Path *path = &dataflow->paths[m];
        if (path->shares && path->length >= chains_length(chains, chains->longest))
            continue;
        g_clear_pointer(&path->shares, g_array_unref);
        *path =
            (Path){chains_length(chains, chains->longest), thread->calls, chains_describe(chains)};
    }
    g_clear_pointer(&thread->strand, strand_free);
}

static void take_event(void *state, const Context *context, const Event *event)
{
    Dataflow *dataflow = state;
    ThreadFlow *thread = ARRAY_SLOT(dataflow->threads, ThreadFlow, event->thread);
    if (event->kind == EVENT_THREAD_STACK) {
        thread->stack_low = event->stack.low;
        thread->stack_high = event->stack.high;
        if (thread->strand) {
            thread->strand->stack_low = thread->stack_low;
            thread->strand->stack_high = thread->stack_high;
        }
    } else if (event->kind == EVENT_REGION_ENTER) {
        thread->is_entering = true;
        thread->region_sp = event->region.sp;
    } else if (event->kind == EVENT_THREAD_EXIT) {
        end_thread(dataflow, thread);
    } else if (event->kind == EVENT_VDSO_CALL && thread->strand) {
        Value *result = result_of(dataflow, thread->strand);
        result[0] = result[1] = (Value){0};
    } else if (event->kind == EVENT_REGION_LEAVE && thread->strand &&
               returns_value(dataflow, thread->latest)) {
        graph_use(&dataflow->graph, result_of(dataflow, thread->strand)->source, USE_OUTPUT);
    }
}

static void write_roles(const Dataflow *dataflow)
{
    static const char *const names[] = {
        [FOR_CONTROL] = "control", [FOR_ADDRESS] = "address", [FOR_DATA] = "data"};
    g_autofree Finding *findings = graph_find_roles(&dataflow->graph);
    for (uint32_t i = 0; i < dataflow->steps->len; i++) {
        const Step *step = g_array_index(dataflow->steps, Step *, i);
        const Site *site = step ? step->site : NULL;
        if (!site || site->instruction.operation_count == 0 ||
            builder_instruction(dataflow->builder, site) == PROFILE_NONE)
            continue;
        /* Code that was loaded twice has one row. */
        ProfileInstruction *row = builder_row(dataflow->builder, site);
        const Finding *finding = &findings[step->source];
        if (!row->role || finding->role == FOR_DATA)
            row->role = names[finding->role];
        row->recurrent |= finding->is_recurrent;
    }
}

static void write_path(const Dataflow *dataflow, uint32_t measure)
{
    const GArray *shares = dataflow->paths[measure].shares;
    for (uint32_t id = 0; shares && id < shares->len; id++) {
        const Share *share = &g_array_index(shares, Share, id);
        if (share->count == 0)
            continue;
        const Step *step = g_array_index(dataflow->steps, Step *, id);
        ProfileInstruction *row = builder_row(dataflow->builder, step->site);
        *(measure == BY_COUNT ? &row->on_path : &row->on_timed_path) += share->count;
        row->path_cycles += measure == BY_LATENCY ? share->length : 0;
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

static void finish(void *state, const Context *context)
{
    Dataflow *dataflow = state;
    Profile *profile = builder_profile(dataflow->builder);
    for (uint32_t i = 0; i < dataflow->threads->len; i++)
        end_thread(dataflow, &g_array_index(dataflow->threads, ThreadFlow, i));

    profile->dataflow.path_calls = dataflow->paths[BY_COUNT].calls;
    write_roles(dataflow);
    for (uint32_t m = 0; m < MEASURES; m++)
        write_path(dataflow, m);
    if (dataflow->latencies)
        describe_timing(dataflow, profile);
}

static void free_dataflow(void *state)
{
    Dataflow *dataflow = state;
    for (uint32_t i = 0; i < dataflow->threads->len; i++)
        g_clear_pointer(&g_array_index(dataflow->threads, ThreadFlow, i).strand, strand_free);
    for (uint32_t m = 0; m < MEASURES; m++)
        g_clear_pointer(&dataflow->paths[m].shares, g_array_unref);
    g_string_free(dataflow->unknown, TRUE);
    decoder_free(dataflow->decoder);
    graph_clear(&dataflow->graph);
    g_array_unref(dataflow->steps);
    g_array_unref(dataflow->blocks);
    g_array_unref(dataflow->threads);
    g_free(dataflow);
}

static const AnalysisOption dataflow_options[] = {
    {PART_DATAFLOW, "Find the data path and the critical path", .is_in_all = true,
     .needs_addresses = true},
    {0},
};

const Analysis dataflow_analysis = {
    .part = PART_DATAFLOW,
    .options = dataflow_options,
    .start = start,
    .prepare = prepare,
    .runs = take_runs,
    .event = take_event,
    .finish = finish,
    .free = free_dataflow,
    .sees_uncounted = true,
};
