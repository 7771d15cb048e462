/* Without a model, latencies are round figures from llvm-mca 14's tables for Zen 3 and Ice Lake.
 * Those of integer division are Zen 3's. */
#include "reports/diff/latency_weights.h"

/* The first matching row applies. A NULL `op` matches any operation, and `type` is matched as a
 * prefix. */
static const struct {
    const char *op, *type;
    uint32_t cycles;
} typical[] = {
    {"mul", "i", 3},   {"div", "i64", 17},  {"div", "i", 13},    {"bitcount", "", 2},
    {"crypto", "", 4}, {"convert", "", 4},  {NULL, "i", 1},      {"add", "", 3},
    {"sub", "", 3},    {"mul", "", 4},      {"fma", "", 4},      {"div", "f32", 11},
    {"div", "", 14},   {"sqrt", "f32", 14}, {"sqrt", "", 20},    {"compare", "", 3},
    {"minmax", "", 2}, {"round", "", 5},    {"estimate", "", 4}, {"transcendental", "", 100},
    {"load", "", 5},   {NULL, "", 1},
};

bool diff_latency(const Diff *diff, const char *op, const char *type, uint32_t *cycles)
{
    if (diff->model)
        return model_latency(diff->model, op, type, cycles);
    size_t i = 0;
    while ((typical[i].op && !g_str_equal(typical[i].op, op)) ||
           !g_str_has_prefix(type ? type : "", typical[i].type))
        i++;
    *cycles = typical[i].cycles;
    return true;
}

static uint32_t latency_or_one(const Diff *diff, const char *op, const char *type)
{
    uint32_t cycles = 0;
    return diff_latency(diff, op, type, &cycles) ? cycles : 1;
}

/* If an instruction both loads and computes, its load is left out, because the load usually does
 * not depend on the chain. */
uint64_t diff_instruction_latency(const Diff *diff, const ProfileInstruction *instruction)
{
    const Traffic *traffic = &instruction->cost.traffic;
    const GArray *operations = instruction->operations;
    uint64_t cycles = traffic->stores ? latency_or_one(diff, "store", NULL) : 0;
    for (uint32_t i = 0; operations && i < operations->len; i++) {
        const ProfileOperation *operation = &g_array_index(operations, ProfileOperation, i);
        cycles += latency_or_one(diff, operation->op, operation->type);
    }
    if (traffic->stores || (operations && operations->len))
        return cycles;
    return latency_or_one(diff,
                          traffic->loads               ? "load"
                          : instruction->cost.branches ? "branch"
                                                       : "move",
                          NULL);
}
