#include "driver/analysis/dataflow/data_path/data_path.h"

#include "driver/analysis/dataflow/data_path/replay/pruning.h"
#include "driver/analysis/dataflow/data_path/results.h"
#include "reports/profile/software_operations.h"

enum {
    FIRST_CALLS_INSTRUCTIONS = 60000000,
    SAMPLES_INSTRUCTIONS = 4000000,
    /* A sample goes on for this many instructions after the last new one. */
    SAMPLE_INSTRUCTIONS = 16384,
    /* Vector code counts up to so many operations for each that is on the data path. */
    MOST_INFLATION = 4,
    /* A run that is too long for the graph gets one of about this many operations. */
    PART_OPERATIONS = 250000,
};

struct DataPath {
    ProfileBuilder *builder;
    Memories *memories;
    GPtrArray *sites; /* This has each Site that ran, by its id. */
    GArray *has_run;  /* This has a bool for each basic block. */
    RunLog logs[LOGS];
    /* These are the threads whose runs the logs take. The first thread to begin a call has the log
     * of first calls. */
    uint32_t threads[LOGS];
    bool is_cut;         /* That log is full, and ends within a call. */
    uint64_t sample_end; /* The sample ends when its log has this many instructions. */
};

DataPath *data_path_new(AnalysisSetup *setup)
{
    DataPath *path = g_new(DataPath, 1);
    *path =
        (DataPath){setup->builder,
                   memories_new(setup),
                   g_ptr_array_new(),
                   g_array_new(FALSE, TRUE, sizeof(bool)),
                   {run_log_make(FIRST_CALLS_INSTRUCTIONS), run_log_make(SAMPLES_INSTRUCTIONS)}};
    return path;
}

void data_path_free(DataPath *path)
{
    memories_free(path->memories);
    g_ptr_array_unref(path->sites);
    g_array_unref(path->has_run);
    for (uint32_t i = 0; i < LOGS; i++)
        run_log_clear(&path->logs[i]);
    g_free(path);
}

void data_path_prepare(DataPath *path, const BasicBlock *block)
{
    memories_prepare(path->memories, block);
    ARRAY_SLOT(path->has_run, bool, block->id);
    for (uint32_t i = 0; i < block->length; i++) {
        const Site *site = block->sites[i];
        g_ptr_array_set_size(path->sites, (int)MAX(path->sites->len, site->id + 1));
        path->sites->pdata[site->id] = (void *)site;
    }
}

static RunLog *log_of_first_calls(DataPath *path, uint32_t thread)
{
    RunLog *log = &path->logs[LOG_OF_FIRST_CALLS];
    if (thread != path->threads[LOG_OF_FIRST_CALLS])
        return NULL;
    path->is_cut |= run_log_is_full(log);
    return path->is_cut ? NULL : log;
}

static RunLog *log_of_sample(DataPath *path, uint32_t thread)
{
    RunLog *log = &path->logs[LOG_OF_SAMPLES];
    return log->instructions < path->sample_end && thread == path->threads[LOG_OF_SAMPLES] &&
                   !run_log_is_full(log)
               ? log
               : NULL;
}

void data_path_begin_call(DataPath *path, uint32_t thread, uint64_t sp, uint64_t return_address,
                          const Site *first)
{
    if (!path->threads[LOG_OF_FIRST_CALLS])
        path->threads[LOG_OF_FIRST_CALLS] = thread;
    RunLog *const logs[LOGS] = {log_of_first_calls(path, thread), log_of_sample(path, thread)};
    if (logs[LOG_OF_FIRST_CALLS])
        run_log_add(logs[LOG_OF_FIRST_CALLS], LOG_CALLER, return_address, first->id);
    for (uint32_t i = 0; i < LOGS; i++)
        if (logs[i])
            run_log_add(logs[i], LOG_CALL, sp, 0);
}

/* The replay takes a sample that begins within a call for a call of its own. */
static void sample_from_here(DataPath *path, uint32_t thread, uint64_t call_sp)
{
    RunLog *log = &path->logs[LOG_OF_SAMPLES];
    if (!log_of_sample(path, thread) && !run_log_is_full(log))
        run_log_add(log, LOG_CALL, call_sp, 0);
    path->threads[LOG_OF_SAMPLES] = thread;
    path->sample_end = log->instructions + SAMPLE_INSTRUCTIONS;
}

void data_path_take_runs(DataPath *path, const EventContext *context, uint64_t call_sp,
                         const Run *runs, size_t count)
{
    for (const Run *run = runs; run < runs + count; run++) {
        bool *has_run = &g_array_index(path->has_run, bool, run_block_id(run));
        if (!*has_run && context->counted) {
            *has_run = true;
            sample_from_here(path, context->thread, call_sp);
        }
        RunLog *const logs[LOGS] = {log_of_first_calls(path, context->thread),
                                    log_of_sample(path, context->thread)};
        if (context->counted && !context->in_allocator)
            memories_take_run(path->memories, context, run, logs);
        for (uint32_t i = 0; i < LOGS; i++)
            if (logs[i])
                run_log_add_run(logs[i], run, context->counted, replay_sp(context->replay, run));
    }
}

void data_path_event(DataPath *path, const Event *event)
{
    memories_event(path->memories, event);
}

/* A graph that cannot have the whole run is kept small, though it has a whole call if it can. */
static ReplayLimits choose_limits(const Profile *profile, bool is_cut)
{
    double operations = 0, instructions = 0;
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row =
            &g_array_index(profile->instructions, ProfileInstruction, i);
        const bool counts = row->operations && g_strcmp0(row->role, "data") == 0 &&
                            !software_is_in_helper(profile, i);
        instructions += (double)row->cost.instructions;
        for (uint32_t k = 0; counts && k < row->operations->len; k++)
            operations += (double)g_array_index(row->operations, ProfileOperation, k).count;
    }
    const double most = (double)MOST_INFLATION * GRAPH_MAX_OPERATIONS;
    const double calls = (double)MAX(profile->calls, 1);
    const bool may_have_call =
        operations <= most * calls && instructions <= FIRST_CALLS_INSTRUCTIONS * calls;
    return (ReplayLimits){may_have_call ? GRAPH_MAX_OPERATIONS : PART_OPERATIONS,
                          operations <= most && !is_cut ? GRAPH_MAX_OPERATIONS : PART_OPERATIONS,
                          is_cut};
}

void data_path_write(DataPath *path, Decoder *decoder, const LoopNest *nest, const GArray *roles)
{
    Profile *profile = builder_profile(path->builder);
    profile->arch = profile_string(profile, decoder_arch(decoder));
    software_derive(profile);
    memories_finish(path->memories);

    Results *results = results_new(profile, path->memories);
    const ReplayLimits limits[LOGS] = {choose_limits(profile, path->is_cut),
                                       {GRAPH_MAX_OPERATIONS, GRAPH_MAX_OPERATIONS}};
    for (uint32_t i = 0; i < LOGS && results_lack_instructions(results); i++) {
        LiftedCode *code =
            lifted_code_new(path->builder, decoder, path->memories, nest, path->sites, roles);
        Nodes nodes = nodes_make();
        const Coverage coverage = replay_log(code, &path->logs[i], &limits[i], &nodes);
        run_log_clear(&path->logs[i]);
        prune_nodes(&nodes);
        if (i == LOG_OF_FIRST_CALLS)
            results_add_graph(results, &nodes, &coverage);
        results_add_counts(results, code, &nodes);
        if (i == LOG_OF_SAMPLES)
            results_assume_the_rest(results, code);
        nodes_clear(&nodes);
        lifted_code_free(code);
    }
    results_finish(results);
}
