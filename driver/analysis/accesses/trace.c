#include "driver/analysis/accesses/trace.h"

static void add_row(const RecorderOptions *options, const EventContext *context, const Site *site,
                    TraceRow row)
{
    row.thread = context->thread;
    row.instruction = site->address;
    options->on_trace(options->on_trace_context, &row);
}

void trace_add_access(const RecorderOptions *options, const EventContext *context, const Site *site,
                      uint32_t operand, uint64_t address, uint64_t size, const char *object)
{
    if (site->instruction.operands[operand].reads)
        add_row(options, context, site, (TraceRow){.kind = "load", address, size, object});
    if (site->instruction.operands[operand].writes)
        add_row(options, context, site, (TraceRow){.kind = "store", address, size, object});
}

static const char *name_flow(Flow flow)
{
    return flow == FLOW_CALL ? "call" : flow == FLOW_RETURN ? "return" : "jump";
}

void trace_add_exit(const RecorderOptions *options, const EventContext *context, const Run *run,
                    bool has_next)
{
    const Site *site = block_last(run->block);
    const Flow flow = site->instruction.flow;
    if (flow == FLOW_BRANCH)
        add_row(options, context, site,
                (TraceRow){.kind = run_is_taken(run) ? "taken" : "not_taken", site_target(site)});
    else if ((flow == FLOW_JUMP || flow == FLOW_CALL) && !site->instruction.indirect)
        add_row(options, context, site, (TraceRow){.kind = name_flow(flow), site_target(site)});
    else if (has_next && run->block->has_unknown_target)
        add_row(options, context, site,
                (TraceRow){.kind = name_flow(flow), run[1].block->sites[0]->address});
}

static void *start(AnalysisSetup *setup)
{
    return setup->options->on_trace ? g_memdup2(setup->options, sizeof *setup->options) : NULL;
}

static void arrive(void *options, const EventContext *context, const BasicBlock *from,
                   uint64_t target, Counters *counters)
{
    const Site *site = block_last(from);
    add_row(options, context, site, (TraceRow){.kind = name_flow(site->instruction.flow), target});
}

const Analysis trace_analysis = {
    .part = PART_OBJECTS, .start = start, .arrive = arrive, .free = g_free};
