#include "driver/analysis/dataflow/data_path/data_path.h"

#include "driver/analysis/dataflow/data_path/replay/pruning.h"
#include "driver/analysis/dataflow/data_path/replay/replay.h"
#include "driver/analysis/dataflow/data_path/results.h"
#include "reports/profile/software_operations.h"

struct DataPath {
    ProfileBuilder *builder;
    Memories *memories;
    GPtrArray *sites; /* This has each Site that ran, by its id. */
    RunLog log;
    uint32_t thread; /* The first thread to begin a call is the one that is logged. */
    /* The log ends within a call, because it is full. Nothing is added to it after that. */
    bool is_cut;
    bool counted; /* This and `frame` are as the log last had them. */
    uint64_t frame;
};

DataPath *data_path_new(AnalysisSetup *setup)
{
    DataPath *path = g_new(DataPath, 1);
    *path = (DataPath){setup->builder, memories_new(setup), g_ptr_array_new(), run_log_make()};
    return path;
}

void data_path_free(DataPath *path)
{
    memories_free(path->memories);
    g_ptr_array_unref(path->sites);
    run_log_clear(&path->log);
    g_free(path);
}

void data_path_prepare(DataPath *path, const BasicBlock *block)
{
    memories_prepare(path->memories, block);
    for (uint32_t i = 0; i < block->length; i++) {
        const Site *site = block->sites[i];
        g_ptr_array_set_size(path->sites, (int)MAX(path->sites->len, site->id + 1));
        path->sites->pdata[site->id] = (void *)site;
    }
}

void data_path_begin_call(DataPath *path, uint32_t thread, uint64_t sp)
{
    path->thread = path->thread ? path->thread : thread;
    if (thread == path->thread && !path->is_cut)
        run_log_add(&path->log, LOG_CALL, sp, 0);
}

static void log_context(DataPath *path, const EventContext *context, const Run *run)
{
    if (path->counted != context->counted)
        run_log_add(&path->log, LOG_COUNTED, path->counted = context->counted, 0);
    if (path->frame != replay_sp(context->replay, run))
        run_log_add(&path->log, LOG_FRAME, path->frame = replay_sp(context->replay, run), 0);
}

void data_path_take_runs(DataPath *path, const EventContext *context, const Run *runs, size_t count)
{
    for (const Run *run = runs; run < runs + count; run++) {
        path->is_cut |= context->thread == path->thread && run_log_is_full(&path->log);
        RunLog *log = context->thread == path->thread && !path->is_cut ? &path->log : NULL;
        if (log)
            log_context(path, context, run);
        if (context->counted && !context->in_allocator)
            memories_take_run(path->memories, context, run, log);
        if (log)
            run_log_add_run(log, run);
    }
}

void data_path_event(DataPath *path, const Event *event)
{
    memories_event(path->memories, event);
}

void data_path_write(DataPath *path, Decoder *decoder, const GArray *roles)
{
    Profile *profile = builder_profile(path->builder);
    profile->arch = profile_string(profile, decoder_arch(decoder));
    software_derive(profile);
    memories_finish(path->memories);

    LiftedCode *code = lifted_code_new(path->builder, decoder, path->memories, path->sites, roles);
    Nodes nodes = nodes_make();
    const Coverage coverage = replay_log(code, &path->log, path->is_cut, &nodes);
    run_log_clear(&path->log);
    prune_nodes(&nodes);
    results_write(code, &nodes, &coverage);
    nodes_clear(&nodes);
    lifted_code_free(code);
}
