#include "reports/models/node_latencies.h"

#include "reports/models/model.h"

/* An element with a fixed address can be held in a register, as an optimising compiler holds it.
 * An fma takes all its cycles from whichever input comes last, so its sum is given them. */
static uint32_t latency_of(const ProfileNodeKind *kind, const Model *model)
{
    uint32_t cycles = PROFILE_NONE;
    if (kind->is_fixed)
        return 0;
    if (kind->is_fused && model_latency(model, "fma", kind->type, &cycles))
        return g_str_equal(kind->op, "mul") ? 0 : cycles;
    if (kind->type || kind->memory != PROFILE_NONE)
        model_latency(model, kind->op, kind->type, &cycles);
    return cycles;
}

uint32_t *node_latencies(const Profile *profile, const HardwareOptions *hardware)
{
    if (!hardware->models || !profile->has[PART_GRAPH])
        return NULL;
    const GArray *kinds = profile->graph.kinds;
    uint32_t *latencies = g_new(uint32_t, kinds->len);
    for (uint32_t i = 0; i < kinds->len; i++)
        latencies[i] =
            latency_of(&g_array_index(kinds, ProfileNodeKind, i), hardware->models->pdata[0]);
    return latencies;
}
