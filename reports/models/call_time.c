#include "reports/models/call_time.h"

static double cycles_of(const Estimate *estimate, const char *op, const char *type)
{
    return model_entry(estimate->model, op, type)->figures[FIGURE_CYCLES].value;
}

/* An instruction's cycles on the path may include a load of a spilled value, which is left out. */
static double data_cycles_on_path(const Estimate *estimate)
{
    const GArray *instructions = estimate->profile->instructions;
    double sum = 0;
    for (uint32_t i = 0; i < instructions->len; i++) {
        const ProfileInstruction *row = &g_array_index(instructions, ProfileInstruction, i);
        if (row->on_timed_path == 0 || !row->operations || g_strcmp0(row->role, "data") != 0)
            continue;
        double latency = 0;
        for (uint32_t k = 0; k < row->operations->len; k++) {
            const ProfileOperation *part = &g_array_index(row->operations, ProfileOperation, k);
            latency += cycles_of(estimate, part->op, part->type);
        }
        sum += MIN((double)row->path_cycles, (double)row->on_timed_path * latency);
    }
    return sum;
}

/* No chain of dependences is longer than all operations and accesses, one after another. */
static double serial_cycles(const Estimate *estimate)
{
    const Traffic *traffic = &estimate->profile->totals.traffic;
    double sum = (double)traffic->loads * cycles_of(estimate, "load", NULL) +
                 (double)traffic->stores * cycles_of(estimate, "store", NULL);
    for (uint32_t i = 0; i < estimate->rows->len; i++) {
        const EstimateRow *row = &g_array_index(estimate->rows, EstimateRow, i);
        sum += row->group == ESTIMATE_OPERATION ? row->cycles : 0;
    }
    return sum;
}

CallTime call_time_find(const Estimate *estimate)
{
    const Profile *profile = estimate->profile;
    const ProfileTimedPath *path = &profile->timed_path;
    const double calls = (double)MAX(profile_calls_on_path(profile, path->calls), 1);
    CallTime time = {.path = (double)path->cycles / calls,
                     .least = data_cycles_on_path(estimate) / calls,
                     .path_is_enough = path->no_data_branches && !estimate->substitute};
    time.most =
        time.path_is_enough ? time.path : serial_cycles(estimate) / (double)MAX(profile->calls, 1);
    time.most = MAX(time.most, time.least);
    time.doubt = estimate->substitute ? "the critical path runs through operations done in software"
                 : time.path_is_enough
                     ? "the critical path runs through loop counters, addresses or spills, which a "
                       "design may not need"
                     : "branches may decide on data, and the critical path does not wait for them";
    return time;
}
