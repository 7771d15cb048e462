#include "reports/profile/merge/running_sum.h"

#include "reports/profile/merge/known_modules.h"
#include "reports/profile/merge/merge.h"

#include <inttypes.h>

typedef enum {
    MISMATCH_REGION,
    MISMATCH_BUILD,
    MISMATCH_PROGRAM,
    MISMATCH_PARTS,
    MISMATCH_SETTINGS,
    MISMATCH_STATUS,
    MISMATCH_KINDS
} MismatchKind;

/* `count` runs differ from the first run in one way, and `text` describes the earliest of them. */
typedef struct {
    char *text;
    uint64_t count;
} Mismatch;

struct MergeRuns {
    uint32_t max_allocations;
    KnownModules *registry;
    /* This holds the sum so far, followed by the runs that wait to be added to it. */
    GPtrArray *profiles;
    uint64_t waiting_rows;
    GHashTable *given_notes;
    char *first_name, *last_name, *region, *program;
    Profile first; /* This is a shallow copy, whose arrays and strings must not be read. */
    Mismatch mismatches[MISMATCH_KINDS];
};

const char *merge_runs_lost_part(const Profile *before, const Profile *after)
{
    for (PartId id = PART_CORE + 1; id < PART_COUNT; id++)
        if (before->has[id] && !after->has[id] && !profile_part(id)->is_detail)
            return profile_part(id)->name;
    return NULL;
}

MergeRuns *merge_runs_new(uint32_t max_allocations)
{
    MergeRuns *runs = g_new(MergeRuns, 1);
    *runs =
        (MergeRuns){max_allocations, known_modules_new(),
                    g_ptr_array_new_with_free_func((GDestroyNotify)profile_free),
                    .given_notes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return runs;
}

void merge_runs_free(MergeRuns *runs)
{
    known_modules_free(runs->registry);
    g_ptr_array_unref(runs->profiles);
    g_hash_table_unref(runs->given_notes);
    g_free(runs->first_name);
    g_free(runs->last_name);
    g_free(runs->region);
    g_free(runs->program);
    for (size_t i = 0; i < MISMATCH_KINDS; i++)
        g_free(runs->mismatches[i].text);
    g_free(runs);
}

G_GNUC_PRINTF(3, 4) static void notice(MergeRuns *runs, MismatchKind kind, const char *format, ...)
{
    if (runs->mismatches[kind].count++)
        return;
    va_list arguments;
    va_start(arguments, format);
    runs->mismatches[kind].text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static void notice_mismatches(MergeRuns *runs, Profile *profile, const char *name)
{
    g_autofree char *region = profile_region(profile);
    const GPtrArray *command = profile->run.command;
    g_autofree char *program = g_path_get_basename(command->len ? command->pdata[0] : "");
    if (!runs->first_name) {
        runs->program = g_strdup(program);
        runs->first_name = g_strdup(name);
        runs->region = g_strdup(region);
        runs->first = *profile;
    }
    const char *first = runs->first_name;
    if (region && runs->region && !g_str_equal(region, runs->region))
        notice(runs, MISMATCH_REGION, "The regions differ: %s counted %s, but %s counted %s", name,
               region, first, runs->region);
    const uint32_t earlier_count = known_modules_count(runs->registry);
    const char *module = known_modules_adopt(runs->registry, profile);
    if (module)
        notice(runs, MISMATCH_BUILD,
               "The builds differ: %s ran other code as %s than an earlier run", name, module);
    else if (!g_str_equal(program, runs->program) &&
             known_modules_count(runs->registry) > earlier_count)
        notice(runs, MISMATCH_PROGRAM, "The programs differ: %s ran %s, but %s ran %s", name,
               program, first, runs->program);
    const char *lost = merge_runs_lost_part(&runs->first, profile);
    const char *gained = merge_runs_lost_part(profile, &runs->first);
    if (lost || gained)
        notice(runs, MISMATCH_PARTS, "%s has no %s, unlike %s", lost ? name : first,
               lost ? lost : gained, lost ? first : name);
    for (PartId id = PART_CORE + 1; id < PART_COUNT; id++) {
        const ProfilePart *part = profile_part(id);
        if (profile->has[id] && runs->first.has[id] &&
            !schema_settings_agree(&part->data, profile_part_data(profile, id),
                                   profile_part_data(&runs->first, id))) {
            notice(runs, MISMATCH_SETTINGS, "%s and %s differ in their %s", name, first,
                   part->settings);
            break;
        }
    }
    if (profile->run.exit_status != 0 && profile->run.exit_status != PROFILE_NONE)
        notice(runs, MISMATCH_STATUS, "The program of %s ended with status %u", name,
               profile->run.exit_status);
    if (!profile->complete) {
        g_autofree char *reason = g_strdup_printf("%s: %s", name, profile_incomplete(profile));
        profile->incomplete_reason = profile_string(profile, reason);
    }
}

static uint64_t rows_of(const Profile *profile)
{
    return (uint64_t)profile->instructions->len + profile->heap.allocations->len +
           profile->threads->len;
}

static bool add_waiting(MergeRuns *runs, GError **error)
{
    Profile *sum = profile_merge((const Profile *const *)runs->profiles->pdata, runs->profiles->len,
                                 runs->max_allocations, NULL);
    if (!sum) {
        g_set_error(error, PROFILE_ERROR, 0,
                    "a sum overflows by the time that %s is added; merge fewer profiles",
                    runs->last_name);
        return false;
    }
    g_ptr_array_set_size(runs->profiles, 0);
    g_ptr_array_add(runs->profiles, sum);
    runs->waiting_rows = 0;
    return true;
}

bool merge_runs_add(MergeRuns *runs, Profile *profile, const char *name, GError **error)
{
    g_ptr_array_add(runs->profiles, profile);
    const Profile *sum = runs->profiles->pdata[0];
    if (g_strcmp0(profile->arch, sum->arch) != 0) {
        g_set_error(error, PROFILE_ERROR, 0,
                    "%s is for %s and %s for %s; merge each architecture apart", runs->first_name,
                    sum->arch, name, profile->arch);
        return false;
    }
    notice_mismatches(runs, profile, name);
    for (uint32_t i = 0; i < profile->notes->len; i++)
        g_hash_table_add(runs->given_notes, g_strdup(profile->notes->pdata[i]));
    g_free(runs->last_name);
    runs->last_name = g_strdup(name);
    /* Each merge copies the sum, so runs wait until together they are as large as the sum. That
     * keeps the total time linear. */
    runs->waiting_rows += rows_of(profile);
    return runs->waiting_rows < rows_of(sum) || add_waiting(runs, error);
}

Profile *merge_runs_finish(MergeRuns *runs, GPtrArray *warnings, GError **error)
{
    if (runs->profiles->len > 1 && !add_waiting(runs, error))
        return NULL;
    Profile *sum = g_ptr_array_steal_index(runs->profiles, 0);
    for (const Mismatch *mismatch = runs->mismatches; mismatch < runs->mismatches + MISMATCH_KINDS;
         mismatch++) {
        if (mismatch->count == 0)
            continue;
        g_autofree char *note =
            mismatch->count > 1
                ? g_strdup_printf("%s; likewise for %" PRIu64 " more profile%s.", mismatch->text,
                                  mismatch->count - 1, mismatch->count > 2 ? "s" : "")
                : g_strconcat(mismatch->text, ".", NULL);
        g_ptr_array_add(sum->notes, (gpointer)profile_string(sum, note));
    }
    for (uint32_t i = 0; i < sum->notes->len; i++)
        if (!g_hash_table_contains(runs->given_notes, sum->notes->pdata[i]))
            g_ptr_array_add(warnings, sum->notes->pdata[i]);
    return sum;
}
