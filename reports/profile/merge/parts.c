/* How a merged profile was made, and which parts it has. */
#include "reports/profile/merge/state.h"

#include <string.h>

static void copy_strings(Profile *result, GPtrArray *copies, const GPtrArray *strings)
{
    for (uint32_t i = 0; i < strings->len; i++)
        g_ptr_array_add(copies, (gpointer)profile_string(result, strings->pdata[i]));
}

static void copy_run(Profile *result, const ProfileRun *run)
{
    result->run.stepcount_version = profile_string(result, run->stepcount_version);
    copy_strings(result, result->run.command, run->command);
    copy_strings(result, result->run.functions, run->functions);
    copy_strings(result, result->run.skip, run->skip);
    result->run.self = run->self;
    result->run.exit_status = run->exit_status;
}

/* A profile holds each string once, so equal notes are equal pointers. */
static void add_note(Profile *result, const char *text)
{
    gpointer note = (gpointer)profile_string(result, text);
    if (!g_ptr_array_find(result->notes, note, NULL))
        g_ptr_array_add(result->notes, note);
}

/* An earlier sum gave the true reason, and now merely lacks the part. */
static bool is_left_out(const Profile *result, const char *subject)
{
    g_autofree char *start = g_strconcat(subject, " are left out: ", NULL);
    for (uint32_t i = 0; i < result->notes->len; i++)
        if (g_str_has_prefix(result->notes->pdata[i], start))
            return true;
    return false;
}

/* Whether all have the part. If none has, nothing is lost and there is nothing to say. */
static bool keep_part(Profile *result, size_t having, size_t count, const char *note)
{
    if (having > 0 && having < count)
        add_note(result, note);
    return having == count;
}

/* A part that the profiles can sum only if they agree on a setting. */
typedef struct {
    size_t flag, setting, setting_size; /* where in Profile */
    const char *subject, *setting_name;
} Part;

#define SETTING(member) offsetof(Profile, member), sizeof(((Profile *)NULL)->member)

/* `obstacle` is why it cannot be kept in any case, or NULL. */
static void keep_if_alike(Profile *result, const Profile *const *profiles, size_t count, Part part,
                          const char *obstacle)
{
    size_t having = 0, alike = 0;
    for (size_t i = 0; i < count; i++) {
        having += G_STRUCT_MEMBER(const bool, profiles[i], part.flag);
        alike += memcmp((const char *)profiles[i] + part.setting,
                        (const char *)profiles[0] + part.setting, part.setting_size) == 0;
    }
    if (having == 0)
        return;
    g_autofree char *differing =
        g_strconcat("the merged profiles differ in ", part.setting_name, NULL);
    const char *reason = having < count  ? "some of the merged profiles lack them"
                         : alike < count ? differing
                                         : obstacle;
    if (reason) {
        g_autofree char *note = g_strdup_printf("%s are left out: %s.", part.subject, reason);
        if (!is_left_out(result, part.subject))
            add_note(result, note);
        return;
    }
    G_STRUCT_MEMBER(bool, result, part.flag) = true;
    memcpy((char *)result + part.setting, (const char *)profiles[0] + part.setting,
           part.setting_size);
}

static void choose_analyses(Merge *merge, const Profile *const *profiles, size_t count)
{
    static const Part cache = {offsetof(Profile, has_cache), SETTING(caches), "Cache misses",
                               "their caches' geometry"},
                      branch = {offsetof(Profile, has_branch), SETTING(predictors),
                                "Mispredictions", "their predictors"},
                      objects = {offsetof(Profile, has_objects), SETTING(working_set.line_size),
                                 "Data objects and strides", "their line size"},
                      fields = {offsetof(Profile, has_fields), SETTING(working_set.line_size),
                                "Fields and layouts", "their line size"};
    Profile *result = merge->result;
    keep_if_alike(result, profiles, count, cache, NULL);
    keep_if_alike(result, profiles, count, branch, NULL);
    keep_if_alike(result, profiles, count, objects,
                  merge->heap_left_out ? "they need the heap" : NULL);
    keep_if_alike(result, profiles, count, fields,
                  result->has_objects ? NULL : "they need the data objects");
}

void merge_describe(Merge *merge, const Profile *const *profiles, size_t count)
{
    Profile *result = merge->result;
    result->arch = profile_string(result, profiles[0]->arch);
    result->engine = profile_string(result, profiles[0]->engine);
    copy_run(result, &profiles[0]->run);

    size_t with_calls = 0, with_addresses = 0, with_heap = 0, with_origins = 0, with_dataflow = 0;
    for (size_t i = 0; i < count; i++) {
        const Profile *input = profiles[i];
        if (g_strcmp0(input->engine, result->engine) != 0)
            result->engine = "mixed";
        result->complete &= input->complete;
        if (!input->complete && !result->incomplete_reason)
            result->incomplete_reason = profile_string(result, input->incomplete_reason);
        for (uint32_t k = 0; k < input->notes->len; k++)
            add_note(result, input->notes->pdata[k]);
        merge_count(merge, &result->run.summed, MAX(input->run.summed, count > 1));
        with_calls += input->has_calls;
        with_addresses += input->has_addresses;
        with_heap += input->has_heap;
        with_origins += input->has_origins;
        with_dataflow += input->has_dataflow;
        if (input->has_timed_path && count > 1)
            add_note(result,
                     "The critical path in cycles is left out: it is not kept in a sum of runs.");
    }
    result->has_calls = keep_part(
        result, with_calls, count,
        "Calls, jumps and inclusive costs are left out: some of the merged profiles lack them.");
    result->has_addresses =
        keep_part(result, with_addresses, count,
                  "Memory areas and globals are left out: some of the merged profiles lack them.");
    result->has_heap =
        keep_part(result, with_heap, count,
                  "Heap allocations are left out: some of the merged profiles lack them.");
    result->has_origins =
        result->has_heap &&
        keep_part(result, with_origins, count,
                  "Heap totals by call stack are left out: some of the merged profiles lack them.");
    result->has_dataflow =
        keep_part(result, with_dataflow, count,
                  "The dataflow is left out: some of the merged profiles lack it.");
    result->has_timed_path = count == 1 && profiles[0]->has_timed_path;
    if (result->has_timed_path) {
        const ProfileTimedPath *path = &profiles[0]->timed_path;
        result->timed_path =
            (ProfileTimedPath){profile_string(result, path->model),
                               profile_string(result, path->latencies), path->cycles, path->calls};
    }
    merge->heap_left_out = with_heap > 0 && !result->has_heap;
    choose_analyses(merge, profiles, count);
}
