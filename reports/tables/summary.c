/* The summary is a single row, so that the CSV of several runs stacks into one sheet. */
#include "reports/tables/summary.h"

#include <string.h>

static char *command_line(const GPtrArray *command)
{
    if (command->len == 0)
        return NULL;
    GString *out = g_string_new(NULL);
    for (uint32_t i = 0; i < command->len; i++) {
        const char *word = command->pdata[i];
        bool plain = *word && !strpbrk(word, " \t\n'\"\\$`&|;<>()*?[]{}#~!");
        g_autofree char *shown = plain ? g_strdup(word) : g_shell_quote(word);
        g_string_append_printf(out, "%s%s", i ? " " : "", shown);
    }
    return g_string_free(out, false);
}

static char *describe_working_set(const ProfileWorkingSet *set)
{
    g_autofree char *bytes = display_quantity(set->bytes, "byte");
    g_autofree char *lines = display_quantity(set->lines, "cache line");
    g_autofree char *line_size = display_quantity(set->line_size, "byte");
    return g_strdup_printf("%s in %s of %s", bytes, lines, line_size);
}

static void tables_summary(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "command", .title = "Program", .elision = ELIDE_END},
        {.key = "region", .title = "Counted"},
        {.key = "arch"},
        {.key = "engine"},
        {.key = "complete"},
        {.key = "exit_status"},
        {.key = "uncounted_threads"},
        {.key = "calls", .title = "Calls"},
        {.key = "instructions", .title = "Instructions"},
        {.key = "branches", .title = "Branches"},
        {.key = "branches_taken"},
        {.key = "taken_percent", .title = "Branches taken"},
        {.key = "loads", .title = "Loads"},
        {.key = "stores", .title = "Stores"},
        {.key = "bytes_read", .title = "Bytes read"},
        {.key = "bytes_written", .title = "Bytes written"},
        {.key = "flops", .title = "FLOPs"},
        {.key = "flops_per_byte", .title = "FLOPs per byte"},
        {.title = "Working set", .needs = PART_OBJECTS},
        {.key = "touched_bytes", .needs = PART_OBJECTS},
        {.key = "touched_lines", .needs = PART_OBJECTS},
        {.key = "i1_misses", .needs = PART_CACHE},
        {.key = "d1_misses", .needs = PART_CACHE},
        {.key = "ll_misses", .needs = PART_CACHE},
        {.key = "branch_mispredicts", .needs = PART_BRANCH},
        {.key = "indirect_mispredicts", .needs = PART_BRANCH},
    };
    const Profile *profile = labels->profile;
    const Cost *totals = &profile->totals;
    const Traffic *traffic = &totals->traffic;
    TABLE_SET_COLUMNS(table, columns);
    table->layout = LAYOUT_RECORD;
    if (*profile->arch && *profile->engine)
        table->title =
            table_printf(table, "%s (%s, %s engine)", table->title, profile->arch, profile->engine);
    TABLE_ADD(
        table, cell_text(table_keep(table, command_line(profile->run.command))),
        cell_text(table_keep(table, profile_region(labels->profile))), cell_text(profile->arch),
        cell_text(profile->engine), cell_text(profile->complete ? "true" : "false"),
        cell_if(profile->run.exit_status != PROFILE_NONE, cell_number(profile->run.exit_status)),
        cell_count(profile->uncounted_threads), cell_count(profile->calls),
        cell_count(totals->instructions), cell_count(totals->branches),
        cell_count(totals->branches_taken), cell_share(totals->branches_taken, totals->branches),
        cell_count(traffic->loads), cell_count(traffic->stores), cell_count(traffic->bytes_read),
        cell_count(traffic->bytes_written), cell_count(totals->flops),
        cell_ratio(totals->flops, traffic->bytes_read + traffic->bytes_written),
        cell_text(table_keep(table, describe_working_set(&profile->objects.working_set))),
        cell_count(profile->objects.working_set.bytes),
        cell_count(profile->objects.working_set.lines), cell_count(profile->counters.cache.i1),
        DATA_MISS_CELLS(&profile->counters.cache), cell_count(profile->counters.branch.mispredicts),
        cell_count(profile->counters.branch.indirect_mispredicts));

    const double thousands = (double)MAX(totals->instructions, 1) / 1000;
    table_remark(table, "Per thousand instructions: %.0f branches, %.0f loads, %.0f stores.",
                 (double)totals->branches / thousands, (double)traffic->loads / thousands,
                 (double)traffic->stores / thousands);
    tables_warn_of_unknown_instructions(table, profile);
    if (profile->run.summed > 1) {
        g_autofree char *count = display_count(profile->run.summed);
        table_remark(table, "The sum of %s processes; the command is that of the first.", count);
    }
    if (profile->uncounted_threads) {
        g_autofree char *threads = display_quantity(profile->uncounted_threads, "thread");
        table_warn(table, "%s ran uncounted.", threads);
    }
    for (uint32_t i = 0; i < profile->notes->len; i++)
        table_warn(table, "%s", (const char *)profile->notes->pdata[i]);
    if (profile->run.exit_status != 0 && profile->run.exit_status != PROFILE_NONE)
        table_remark(table, "The program ended with status %u.", profile->run.exit_status);
}

const TableKind summary_tables[] = {
    {"summary", "Summary", tables_summary, .on_screen = tables_always, .never_cut = true},
    {0},
};
