#include "reports/cpu/llvm_mca.h"

#include <gio/gio.h>
#include <jansson.h>
#include <string.h>

#include "reports/util/tool_environment.h"

G_DEFINE_QUARK(stepcount_cpu_error, cpu_error)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* llvm-mca simulates each block a hundred times, at about a million instructions a second. */
enum { MOST_INSTRUCTIONS = 10000 };

static const ProfileInstruction *row_at(const Profile *profile, uint32_t index)
{
    return &g_array_index(profile->instructions, ProfileInstruction, index);
}

static bool is_of(const ProfileInstruction *row, const char *class)
{
    return g_strcmp0(row->class, class) == 0;
}

static bool leads_into(const ProfileInstruction *row, const ProfileInstruction *next)
{
    return !is_of(row, "branch") && !is_of(row, "jump") && !is_of(row, "call") &&
           !is_of(row, "return") && row->module == next->module && row->bytes &&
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
        if (i == 0 || !leads_into(row_at(profile, i - 1), row_at(profile, i)) ||
            g_array_index(blocks, CpuBlock, blocks->len - 1).length == MOST_INSTRUCTIONS)
            g_array_append_vals(blocks, &(CpuBlock){i, 0, row_at(profile, i)->cost.instructions},
                                1);
        g_array_index(blocks, CpuBlock, blocks->len - 1).length++;
    }
    g_array_sort(blocks, most_executed_first);
    uint32_t kept = 0;
    for (uint32_t taken = 0; kept < blocks->len && taken < MOST_INSTRUCTIONS; kept++)
        taken += g_array_index(blocks, CpuBlock, kept).length;
    return g_array_set_size(blocks, kept);
}

/* Appends an instruction to llvm-mca's input. Text that is not a plain instruction is left out, so
 * that a profile cannot pass directives to the assembler. */
static void append_instruction(GString *source, const ProfileInstruction *row)
{
    const char *text = row->text ? row->text : "";
    /* A colon is allowed only after a segment register, not after a label. */
    const char *colon = strchr(text, ':');
    if (!g_ascii_islower(*text) ||
        text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789 ,:+-*[](){}")] ||
        (colon && !memchr(text, ' ', (size_t)(colon - text))))
        return;
    const char *target = g_strrstr(text, " 0x");
    const bool is_direct = target && !strchr(text, '[');
    /* llvm-mca charges a call 100 cycles, for a callee that it cannot see. */
    if (is_of(row, "call"))
        g_string_append(source, "jmp target\n");
    else if (is_direct && (is_of(row, "branch") || is_of(row, "jump")))
        g_string_append_printf(source, "%.*s target\n", (int)(target - text), text);
    else
        g_string_append_printf(source, "%s\n", text);
}

/* If llvm-mca starts but then fails, this still returns true, with NULL in `result` and the reason
 * in `complaint`. */
static bool run_mca(const char *cpu, const char *source, json_t **result, char **complaint,
                    GError **error)
{
    g_autofree char *lower = g_ascii_strdown(cpu, -1);
    g_autofree char *option = g_strconcat("-mcpu=", lower, NULL);
    g_autoptr(GError) failure = NULL;
    g_auto(GStrv) environment = environment_for_tools();
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                                  G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_subprocess_launcher_set_environ(launcher, environment);
    g_autoptr(GSubprocess) process =
        g_subprocess_launcher_spawn(launcher, &failure, "llvm-mca", "-mtriple=x86_64-linux-gnu",
                                    option, "--json", "--resource-pressure=false", NULL);
    g_autofree char *text = g_strconcat(".intel_syntax noprefix\n", source, NULL);
    g_autofree char *output = NULL;
    if (!process ||
        !g_subprocess_communicate_utf8(process, text, NULL, &output, complaint, &failure)) {
        g_set_error(error, CPU_ERROR, 0, "--cpu needs llvm-mca 13 or later (Debian: llvm): %s",
                    failure->message);
        return false;
    }
    /* llvm-mca numbers the units of a group, such as those of Zen 3, with raw bytes from 0, so its
     * JSON may contain NULs. */
    *result =
        g_subprocess_get_successful(process) ? json_loads(output, JSON_ALLOW_NUL, NULL) : NULL;
    return true;
}

bool cpu_check(const char *cpu, GError **error)
{
    g_autoptr(json_t) result = NULL;
    g_autofree char *complaint = NULL;
    if (!run_mca(cpu, "nop\n", &result, &complaint, error))
        return false;
    /* On a host processor that it does not know, llvm-mca silently simulates a generic old one. */
    const json_t *taken = json_object_get(json_object_get(result, "TargetInfo"), "CPUName");
    const bool is_stand_in = g_strcmp0(json_string_value(taken), "generic") == 0 &&
                             g_ascii_strcasecmp(cpu, "generic") != 0;
    if (result && !*complaint && !is_stand_in)
        return true;
    complaint[strcspn(complaint, "\n")] = '\0';
    g_set_error(error, CPU_ERROR, 0,
                "llvm-mca cannot simulate '%s' (%s); try skylake or znver3, or see "
                "'llvm-mca -mcpu=help'",
                cpu, *complaint ? complaint : "it does not know that processor");
    return false;
}

/* llvm-mca skips an instruction that it cannot parse, so a basic block that came back shorter is
 * ignored. */
static void read_region(CpuEstimate *estimate, const json_t *region)
{
    const char *name = json_string_value(json_object_get(region, "Name"));
    uint64_t index = 0;
    if (!name || !g_ascii_string_to_unsigned(name, 10, 0, estimate->blocks->len - 1, &index, NULL))
        return;
    CpuBlock *block = &g_array_index(estimate->blocks, CpuBlock, index);
    const json_t *summary = json_object_get(region, "SummaryView");
    const json_t *list =
        json_object_get(json_object_get(region, "InstructionInfoView"), "InstructionList");
    const double iterations = json_number_value(json_object_get(summary, "Iterations"));
    if (json_array_size(list) != block->length || iterations == 0)
        return;
    block->cycles = json_number_value(json_object_get(summary, "TotalCycles")) / iterations;
    estimate->cycles += block->cycles * (double)block->runs;
    estimate->simulated += block->runs * block->length;
    for (uint32_t i = 0; i < block->length; i++)
        estimate->latencies[block->first + i] =
            (int32_t)json_integer_value(json_object_get(json_array_get(list, i), "Latency"));
}

/* One instruction that the processor lacks fails the whole run of llvm-mca. The range of basic
 * blocks is then halved, and each half is tried again. */
static bool simulate(CpuEstimate *estimate, const Profile *profile, uint32_t first, uint32_t end,
                     GError **error)
{
    g_autoptr(GString) source = g_string_new(NULL);
    for (uint32_t b = first; b < end; b++) {
        const CpuBlock *block = &g_array_index(estimate->blocks, CpuBlock, b);
        g_string_append_printf(source, "# LLVM-MCA-BEGIN %u\n", b);
        for (uint32_t i = 0; i < block->length; i++)
            append_instruction(source, row_at(profile, block->first + i));
        g_string_append(source, "# LLVM-MCA-END\n");
    }
    g_autoptr(json_t) result = NULL;
    g_autofree char *complaint = NULL;
    if (!run_mca(estimate->cpu, source->str, &result, &complaint, error))
        return false;
    const json_t *regions = json_object_get(result, "CodeRegions");
    for (size_t i = 0; i < json_array_size(regions); i++)
        read_region(estimate, json_array_get(regions, i));
    const uint32_t middle = (first + end) / 2;
    return result || end - first < 2 ||
           (simulate(estimate, profile, first, middle, error) &&
            simulate(estimate, profile, middle, end, error));
}

CpuEstimate *cpu_estimate_new(const Profile *profile, const char *cpu, GError **error)
{
    if (!g_str_equal(profile->arch, "x86-64")) {
        g_set_error(error, CPU_ERROR, 0, "--cpu takes x86-64 code, and this profile's is %s",
                    profile->arch);
        return NULL;
    }
    CpuEstimate *estimate = g_new(CpuEstimate, 1);
    *estimate = (CpuEstimate){g_strdup(cpu), .blocks = find_hot_blocks(profile),
                              g_new(int32_t, profile->instructions->len)};
    for (uint32_t i = 0; i < profile->instructions->len; i++)
        estimate->latencies[i] = -1;
    if (simulate(estimate, profile, 0, estimate->blocks->len, error))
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
