#include "reports/profile/merge/runs.h"

#include "reports/labels/labels.h"
#include "reports/profile/json/json.h"
#include "reports/profile/merge/merge.h"
#include "reports/profile/merge/modules.h"
#include "reports/util/display.h"

#include <string.h>

typedef enum {
    ODD_REGION,
    ODD_BUILD,
    ODD_PROGRAM,
    ODD_PARTS,
    ODD_CACHES,
    ODD_STATUS,
    ODD_KINDS
} OddKind;

/* The first run that is odd in some way, and how many are. */
typedef struct {
    char *text;
    uint64_t count;
} Oddity;

struct MergeRuns {
    uint32_t max_allocations;
    MergePlaces *places;
    GPtrArray *profiles; /* the sum so far, and then the runs that wait to be added to it */
    uint64_t waiting_rows;
    GHashTable *given_notes;
    char *first_name, *last_name, *region, *program;
    Profile first; /* only its flags and caches */
    Oddity oddities[ODD_KINDS];
};

static const struct {
    size_t flag;
    const char *name;
} parts[] = {
    {offsetof(Profile, has_addresses), "memory areas"},
    {offsetof(Profile, has_calls), "calls"},
    {offsetof(Profile, has_heap), "heap allocations"},
    {offsetof(Profile, has_cache), "cache misses"},
    {offsetof(Profile, has_branch), "mispredictions"},
    {offsetof(Profile, has_fields), "fields"},
    {offsetof(Profile, has_objects), "data objects"},
    {offsetof(Profile, has_dataflow), "dataflow"},
};

const char *merge_runs_lost_part(const Profile *before, const Profile *after)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (G_STRUCT_MEMBER(const bool, before, parts[i].flag) &&
            !G_STRUCT_MEMBER(const bool, after, parts[i].flag))
            return parts[i].name;
    return NULL;
}

MergeRuns *merge_runs_new(uint32_t max_allocations)
{
    MergeRuns *runs = g_new(MergeRuns, 1);
    *runs =
        (MergeRuns){max_allocations, merge_places_new(),
                    g_ptr_array_new_with_free_func((GDestroyNotify)profile_free),
                    .given_notes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return runs;
}

void merge_runs_free(MergeRuns *runs)
{
    merge_places_free(runs->places);
    g_ptr_array_unref(runs->profiles);
    g_hash_table_unref(runs->given_notes);
    g_free(runs->first_name);
    g_free(runs->last_name);
    g_free(runs->region);
    g_free(runs->program);
    for (size_t i = 0; i < ODD_KINDS; i++)
        g_free(runs->oddities[i].text);
    g_free(runs);
}

G_GNUC_PRINTF(3, 4) static void notice(MergeRuns *runs, OddKind kind, const char *format, ...)
{
    if (runs->oddities[kind].count++)
        return;
    va_list arguments;
    va_start(arguments, format);
    runs->oddities[kind].text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static void notice_oddities(MergeRuns *runs, Profile *profile, const char *name)
{
    g_autoptr(Labels) labels = labels_new(profile);
    g_autofree char *region = labels_region(labels);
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
        notice(runs, ODD_REGION, "The regions differ: %s counted %s, but %s counted %s", name,
               region, first, runs->region);
    const uint32_t known_modules = merge_places_count(runs->places);
    const char *module = merge_places_adopt(runs->places, profile);
    if (module)
        notice(runs, ODD_BUILD, "The builds differ: %s ran other code as %s than an earlier run",
               name, module);
    else if (!g_str_equal(program, runs->program) &&
             merge_places_count(runs->places) > known_modules)
        notice(runs, ODD_PROGRAM, "The programs differ: %s ran %s, but %s ran %s", name, program,
               first, runs->program);
    const char *lost = merge_runs_lost_part(&runs->first, profile);
    const char *gained = merge_runs_lost_part(profile, &runs->first);
    if (lost || gained)
        notice(runs, ODD_PARTS, "%s has no %s, unlike %s", lost ? name : first,
               lost ? lost : gained, lost ? first : name);
    if (profile->has_cache && runs->first.has_cache &&
        memcmp(&profile->caches, &runs->first.caches, sizeof profile->caches) != 0)
        notice(runs, ODD_CACHES, "%s simulated other caches than %s", name, first);
    if (profile->run.exit_status != 0 && profile->run.exit_status != PROFILE_NONE)
        notice(runs, ODD_STATUS, "The program of %s ended with status %u", name,
               profile->run.exit_status);
    if (!profile->complete) {
        g_autofree char *reason = g_strdup_printf("%s: %s", name, labels_incomplete(labels));
        profile->incomplete_reason = profile_string(profile, reason);
    }
}

static uint64_t rows_of(const Profile *profile)
{
    return (uint64_t)profile->instructions->len + profile->allocations->len + profile->threads->len;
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
    notice_oddities(runs, profile, name);
    for (uint32_t i = 0; i < profile->notes->len; i++)
        g_hash_table_add(runs->given_notes, g_strdup(profile->notes->pdata[i]));
    g_free(runs->last_name);
    runs->last_name = g_strdup(name);
    /* Adding copies the sum, so runs wait until they are as large: the time stays linear. */
    runs->waiting_rows += rows_of(profile);
    return runs->waiting_rows < rows_of(sum) || add_waiting(runs, error);
}

Profile *merge_runs_finish(MergeRuns *runs, GPtrArray *warnings, GError **error)
{
    if (runs->profiles->len > 1 && !add_waiting(runs, error))
        return NULL;
    Profile *sum = g_ptr_array_steal_index(runs->profiles, 0);
    for (const Oddity *odd = runs->oddities; odd < runs->oddities + ODD_KINDS; odd++) {
        if (odd->count == 0)
            continue;
        g_autofree char *others = display_quantity(odd->count - 1, "more profile");
        g_autofree char *note = odd->count > 1
                                    ? g_strdup_printf("%s; likewise for %s.", odd->text, others)
                                    : g_strconcat(odd->text, ".", NULL);
        g_ptr_array_add(sum->notes, (gpointer)profile_string(sum, note));
    }
    for (uint32_t i = 0; i < sum->notes->len; i++)
        if (!g_hash_table_contains(runs->given_notes, sum->notes->pdata[i]))
            g_ptr_array_add(warnings, sum->notes->pdata[i]);
    return sum;
}
