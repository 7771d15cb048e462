#include "driver/cli/run/analyses.h"

#include <string.h>

#include "driver/objects/cache.h"
#include "driver/objects/overrides.h"

/* Not this machine's, so that results travel. */
#define DEFAULT_FIRST_LEVEL "32K,8,64"
#define DEFAULT_LAST_LEVEL "8M,16,64"

void analyses_add_options(Analyses *analyses, bool for_sweep, GOptionContext *context)
{
    const GOptionArg flag = G_OPTION_ARG_NONE;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"fields", 0, 0, flag, &analyses->fields, "Count accesses by struct field", NULL},
        {"type", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &analyses->types,
         "What a site's blocks hold: 'list.c:12=struct node'", "SITE=TYPE"},
        {"cache", 0, 0, flag, &analyses->cache, "Simulate caches, and find strides", NULL},
        {"i1", 0, 0, text, &analyses->i1, "The instruction cache (" DEFAULT_FIRST_LEVEL ")",
         "SIZE,WAYS,LINE"},
        {"d1", 0, 0, text, &analyses->d1, "The data cache (" DEFAULT_FIRST_LEVEL ")",
         "SIZE,WAYS,LINE"},
        {"ll", 0, 0, text, &analyses->ll, "The last-level cache (" DEFAULT_LAST_LEVEL ")",
         "SIZE,WAYS,LINE"},
        {"branch", 0, 0, flag, &analyses->branch, "Simulate branch prediction", NULL},
        {"dataflow", 0, 0, flag, &analyses->dataflow, "Find the data path and the critical path",
         NULL},
        {"all-analyses", 0, 0, flag, &analyses->all, "All four of those", NULL},
        {"trace", 0, for_sweep ? G_OPTION_FLAG_HIDDEN : 0, text, &analyses->trace_path,
         "Write every access and branch to FILE as CSV", "FILE"},
        {0},
    };
    GOptionGroup *group = g_option_group_new("analyses", "Further analyses:", "", NULL, NULL);
    g_option_group_add_entries(group, entries);
    g_option_context_add_group(context, group);
}

/* Capped where it is too large anyway, so that a unit cannot make it wrap. */
static uint64_t matched_number(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return MIN(g_ascii_strtoull(digits, NULL, 10), (UINT64_C(1) << 34) - 1);
}

static bool parse_geometry(const char *option, const char *text, CacheGeometry *geometry,
                           GError **error)
{
    static const char units[] = "KMG";
    g_autoptr(GRegex) form =
        g_regex_new("^\\s*(\\d+)\\s*(?:([KMG])i?)?B?\\s*,\\s*(\\d+)\\s*,\\s*(\\d+)\\s*B?\\s*$",
                    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match)) {
        g_set_error(error, CLI_ERROR, 0,
                    "%s takes SIZE,WAYS,LINE, such as 32768,8,64 or 32K,8,64, not '%s'", option,
                    text);
        return false;
    }
    g_autofree char *unit = g_match_info_fetch(match, 2);
    const ptrdiff_t shift = *unit ? 10 * (strchr(units, g_ascii_toupper(*unit)) - units + 1) : 0;
    *geometry = (CacheGeometry){matched_number(match, 1) << shift, matched_number(match, 3),
                                matched_number(match, 4)};
    g_autofree char *fault = cache_geometry_fault(geometry);
    if (fault)
        g_set_error(error, CLI_ERROR, 0, "%s %s is no possible cache: %s", option, text, fault);
    return !fault;
}

bool analyses_prepare(const Analyses *analyses, bool has_addresses, RecorderOptions *options,
                      GError **error)
{
    options->fields = analyses->all || analyses->fields || analyses->types;
    options->cache =
        analyses->all || analyses->cache || analyses->i1 || analyses->d1 || analyses->ll;
    options->branch = analyses->all || analyses->branch;
    options->dataflow = analyses->all || analyses->dataflow;
    options->types = analyses->types;
    if (!has_addresses &&
        (options->fields || options->cache || options->dataflow || analyses->trace_path)) {
        g_set_error(
            error, CLI_ERROR, 0,
            "fields, caches, dataflow and traces need the addresses that --counts-only leaves out");
        return false;
    }
    for (char **type = analyses->types; type && *type; type++) {
        if (override_fault(*type)) {
            g_set_error(error, CLI_ERROR, 0, "--type '%s': %s", *type, override_fault(*type));
            return false;
        }
    }
    ProfileCaches *caches = &options->caches;
    return parse_geometry("--i1", analyses->i1 ? analyses->i1 : DEFAULT_FIRST_LEVEL, &caches->i1,
                          error) &&
           parse_geometry("--d1", analyses->d1 ? analyses->d1 : DEFAULT_FIRST_LEVEL, &caches->d1,
                          error) &&
           parse_geometry("--ll", analyses->ll ? analyses->ll : DEFAULT_LAST_LEVEL, &caches->ll,
                          error);
}

void analyses_clear(Analyses *analyses)
{
    g_strfreev(analyses->types);
    g_free(analyses->i1);
    g_free(analyses->d1);
    g_free(analyses->ll);
    g_free(analyses->trace_path);
}
