#include "reports/cpu/llvm_mca.h"

#include <string.h>

#include "reports/cpu/mca_process.h"

G_DEFINE_QUARK(stepcount_cpu_error, cpu_error)

/* llvm-mca simulates each block a hundred times, at about a million instructions a second. */
enum { MOST_INSTRUCTIONS = 10000 };

#define UNKNOWN_PROCESSOR "it does not know that processor"
#define NO_TIMINGS "it has no timings for that processor"

typedef struct {
    const McaTarget *target;
    CpuEstimate *estimate;
    /* Each basic block of the estimate has a source, whose text is empty if it is left out. */
    McaSource *sources;
} Simulation;

static bool leads_into(const ProfileInstruction *row, const ProfileInstruction *next)
{
    return !instruction_is_of(row, "branch") && !instruction_is_of(row, "jump") &&
           !instruction_is_of(row, "call") && !instruction_is_of(row, "return") &&
           row->module == next->module && row->bytes &&
           row->offset + strlen(row->bytes) / 2 == next->offset &&
           row->cost.instructions == next->cost.instructions;
}

static int most_executed_first(gconstpointer left, gconstpointer right)
{
    const CpuBlock *a = left, *b = right;
    return (a->runs * a->length < b->runs * b->length) -
           (a->runs * a->length > b->runs * b->length);
}

static GArray *find_hot_blocks(const Profile *profile)
{
    GArray *blocks = g_array_new(false, false, sizeof(CpuBlock));
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        if (i == 0 || !leads_into(mca_row(profile, i - 1), mca_row(profile, i)) ||
            g_array_index(blocks, CpuBlock, blocks->len - 1).length == MOST_INSTRUCTIONS)
            g_array_append_vals(blocks, &(CpuBlock){i, 0, mca_row(profile, i)->cost.instructions},
                                1);
        g_array_index(blocks, CpuBlock, blocks->len - 1).length++;
    }
    g_array_sort(blocks, most_executed_first);
    uint32_t kept = 0;
    for (uint32_t taken = 0; kept < blocks->len && taken < MOST_INSTRUCTIONS; kept++)
        taken += g_array_index(blocks, CpuBlock, kept).length;
    return g_array_set_size(blocks, kept);
}

/* Sets `obstacle` to why llvm-mca cannot simulate the processor for this target, or to NULL. */
static bool try_processor(const McaTarget *target, const char *cpu, char **obstacle, GError **error)
{
    g_auto(McaResult) result = {0};
    if (!mca_run(target, cpu, target->sample, &result, error))
        return false;
    /* On a host processor that it does not know, llvm-mca silently simulates a generic old one. */
    const json_t *taken = json_object_get(json_object_get(result.json, "TargetInfo"), "CPUName");
    const bool is_stand_in = g_strcmp0(json_string_value(taken), "generic") == 0 &&
                             g_ascii_strcasecmp(cpu, "generic") != 0;
    const char *complaint = result.complaint;
    if (result.json && !*complaint && !is_stand_in)
        *obstacle = NULL;
    else if (!*complaint || strstr(complaint, "not a recognized processor"))
        *obstacle = g_strdup(UNKNOWN_PROCESSOR);
    else if (strstr(complaint, "scheduling information"))
        *obstacle = g_strdup(NO_TIMINGS);
    else
        *obstacle = g_strndup(complaint, strcspn(complaint, "\n"));
    return true;
}

bool cpu_check(const char *cpu, GError **error)
{
    const McaTarget *likeliest = mca_targets;
    g_autofree char *reason = NULL;
    for (const McaTarget *target = mca_targets; target->arch; target++) {
        g_autofree char *obstacle = NULL;
        if (!try_processor(target, cpu, &obstacle, error))
            return false;
        if (!obstacle)
            return true;
        /* A target that has no timings for the processor at least knows its name. */
        if (!reason || g_str_equal(obstacle, NO_TIMINGS)) {
            g_free(reason);
            reason = g_steal_pointer(&obstacle);
            likeliest = target;
        }
    }
    g_set_error(
        error, CPU_ERROR, 0,
        "llvm-mca cannot simulate '%s' (%s); try %s, or see 'llvm-mca -mtriple=%s -mcpu=help'", cpu,
        reason, likeliest->examples, likeliest->triple);
    return false;
}

static bool check_target(const McaTarget *target, const char *cpu, GError **error)
{
    g_autofree char *obstacle = NULL;
    if (!try_processor(target, cpu, &obstacle, error))
        return false;
    if (obstacle)
        g_set_error(error, CPU_ERROR, 0,
                    "this profile is of %s code, for which llvm-mca cannot simulate '%s' (%s); try "
                    "%s, or see 'llvm-mca -mtriple=%s -mcpu=help'",
                    target->arch, cpu, obstacle, target->examples, target->triple);
    return !obstacle;
}

static const json_t *instructions_of(const json_t *region)
{
    return json_object_get(json_object_get(region, "InstructionInfoView"), "InstructionList");
}

static bool fails_probe(const McaTarget *target, const char *cpu)
{
    g_auto(McaResult) result = {0};
    if (!target->probe || !mca_run(target, cpu, target->probe, &result, NULL))
        return false;
    const json_t *region = json_array_get(json_object_get(result.json, "CodeRegions"), 0);
    const json_t *first = json_array_get(instructions_of(region), 0);
    return !first || json_integer_value(json_object_get(first, "NumMicroOpcodes")) <
                         target->probe_micro_operations;
}

/* LLVM 14 skips an instruction that it cannot parse, so a basic block that came back shorter is
 * ignored. */
static void read_region(const Simulation *simulation, const json_t *region)
{
    CpuEstimate *estimate = simulation->estimate;
    const char *name = json_string_value(json_object_get(region, "Name"));
    uint64_t index = 0;
    if (!name || !g_ascii_string_to_unsigned(name, 10, 0, estimate->blocks->len - 1, &index, NULL))
        return;
    CpuBlock *block = &g_array_index(estimate->blocks, CpuBlock, index);
    const GArray *origins = simulation->sources[index].origins;
    const json_t *summary = json_object_get(region, "SummaryView");
    const json_t *list = instructions_of(region);
    const double iterations = json_number_value(json_object_get(summary, "Iterations"));
    if (json_array_size(list) != origins->len || iterations == 0)
        return;
    block->cycles = json_number_value(json_object_get(summary, "TotalCycles")) / iterations;
    estimate->cycles += block->cycles * (double)block->runs;
    estimate->simulated += block->runs * block->length;
    for (uint32_t i = 0; i < origins->len; i++)
        if (g_array_index(origins, uint32_t, i) != PROFILE_NONE)
            estimate->latencies[g_array_index(origins, uint32_t, i)] =
                (int32_t)json_integer_value(json_object_get(json_array_get(list, i), "Latency"));
}

/* Each basic block is given its index as the name of a file, which the assembler puts before what
 * it says of an instruction. This leaves out the blocks so named, and returns whether there were
 * any. */
static bool leave_out_rejected(const Simulation *simulation, const char *complaint)
{
    g_autoptr(GRegex) regex =
        g_regex_new("^block(\\d+):\\d+:\\d+: error", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    bool found = false;
    for (g_regex_match(regex, complaint, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *digits = g_match_info_fetch(match, 1);
        const uint64_t index = g_ascii_strtoull(digits, NULL, 10);
        if (index < simulation->estimate->blocks->len && simulation->sources[index].text->len) {
            g_string_truncate(simulation->sources[index].text, 0);
            found = true;
        }
    }
    return found;
}

/* One instruction that the processor lacks can fail the whole run of llvm-mca. Unless it says where
 * that is, the range of basic blocks is halved, and each half is tried again. */
static bool simulate(const Simulation *simulation, uint32_t first, uint32_t end, GError **error)
{
    g_autoptr(GString) code = g_string_new(NULL);
    for (uint32_t b = first; b < end; b++)
        if (simulation->sources[b].text->len)
            g_string_append_printf(code, "# 1 \"block%u\"\n# LLVM-MCA-BEGIN %u\n%s# LLVM-MCA-END\n",
                                   b, b, simulation->sources[b].text->str);
    if (code->len == 0)
        return true;
    g_auto(McaResult) result = {0};
    if (!mca_run(simulation->target, simulation->estimate->cpu, code->str, &result, error))
        return false;
    if (leave_out_rejected(simulation, result.complaint))
        return simulate(simulation, first, end, error);
    const json_t *regions = json_object_get(result.json, "CodeRegions");
    for (size_t i = 0; i < json_array_size(regions); i++)
        read_region(simulation, json_array_get(regions, i));
    const uint32_t middle = (first + end) / 2;
    return result.json || end - first < 2 ||
           (simulate(simulation, first, middle, error) && simulate(simulation, middle, end, error));
}

static bool simulate_all(CpuEstimate *estimate, const McaTarget *target, const Profile *profile,
                         GError **error)
{
    const uint32_t count = estimate->blocks->len;
    const bool has_gap = fails_probe(target, estimate->cpu);
    g_autofree McaSource *sources = g_new(McaSource, count);
    for (uint32_t b = 0; b < count; b++) {
        const CpuBlock *block = &g_array_index(estimate->blocks, CpuBlock, b);
        sources[b] = mca_source_make(profile, has_gap);
        if (!mca_target_write(target, &sources[b], block->first, block->length))
            g_string_truncate(sources[b].text, 0);
    }
    const bool has_run = simulate(&(Simulation){target, estimate, sources}, 0, count, error);
    for (uint32_t b = 0; b < count; b++)
        mca_source_clear(&sources[b]);
    return has_run;
}

CpuEstimate *cpu_estimate_new(const Profile *profile, const char *cpu, GError **error)
{
    const McaTarget *target = mca_target_find(profile->arch);
    if (!target) {
        g_set_error(error, CPU_ERROR, 0, "--cpu cannot simulate this profile's %s code",
                    profile->arch);
        return NULL;
    }
    if (!check_target(target, cpu, error))
        return NULL;
    CpuEstimate *estimate = g_new(CpuEstimate, 1);
    *estimate = (CpuEstimate){g_strdup(cpu), .blocks = find_hot_blocks(profile),
                              g_new(int32_t, profile->instructions->len)};
    for (uint32_t i = 0; i < profile->instructions->len; i++)
        estimate->latencies[i] = -1;
    if (simulate_all(estimate, target, profile, error))
        return estimate;
    cpu_estimate_free(estimate);
    return NULL;
}

void cpu_estimate_free(CpuEstimate *estimate)
{
    g_free(estimate->cpu);
    g_array_unref(estimate->blocks);
    g_free(estimate->latencies);
    g_free(estimate);
}
