#include "driver/analysis/accesses/options.h"

#include <string.h>

#include "driver/objects/cache_model.h"
#include "driver/objects/type_overrides.h"

/* The defaults are fixed, and not read from the processor, so that results are the same
 * everywhere. */
#define DEFAULT_FIRST_LEVEL "32K,8,64"
#define DEFAULT_LAST_LEVEL "8M,16,64"

/* Returns a number from the match. One that is too large anyway is capped, so that multiplying it
 * by a unit cannot overflow. */
static uint64_t matched_number(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return MIN(g_ascii_strtoull(digits, NULL, 10), (UINT64_C(1) << 34) - 1);
}

/* Returns what is wrong with the text, or NULL. The caller frees it. */
static char *parse_geometry(const char *text, CacheGeometry *geometry)
{
    static const char units[] = "KMG";
    g_autoptr(GRegex) form =
        g_regex_new("^\\s*(\\d+)\\s*(?:([KMG])i?)?B?\\s*,\\s*(\\d+)\\s*,\\s*(\\d+)\\s*B?\\s*$",
                    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match))
        return g_strdup_printf("takes SIZE,WAYS,LINE, such as 32768,8,64 or 32K,8,64, not '%s'",
                               text);
    g_autofree char *unit = g_match_info_fetch(match, 2);
    const ptrdiff_t shift = *unit ? 10 * (strchr(units, g_ascii_toupper(*unit)) - units + 1) : 0;
    *geometry = (CacheGeometry){matched_number(match, 1) << shift, matched_number(match, 3),
                                matched_number(match, 4)};
    g_autofree char *fault = cache_geometry_fault(geometry);
    return fault ? g_strdup_printf("%s is not a possible cache: %s", text, fault) : NULL;
}

static char *check_geometry(const char *text)
{
    return parse_geometry(text, &(CacheGeometry){0});
}

static char *check_type(const char *text)
{
    const char *fault = override_fault(text);
    return fault ? g_strdup_printf("'%s': %s", text, fault) : NULL;
}

const AnalysisOption accesses_options[] = {
    {PART_FIELDS, "Count accesses by struct field", .is_in_all = true, .needs_addresses = true,
     .needs_frames = true, .implies = PART_OBJECTS},
    {PART_FIELDS, "Give the type of a site's heap blocks: 'list.c:12=struct node'", "type",
     "SITE=TYPE", check_type},
    {PART_CACHE, "Simulate caches, and find the strides of accesses", .is_in_all = true,
     .needs_addresses = true, .implies = PART_OBJECTS},
    {PART_CACHE, "Set the first-level instruction cache (default " DEFAULT_FIRST_LEVEL ")", "i1",
     "SIZE,WAYS,LINE", check_geometry},
    {PART_CACHE, "Set the first-level data cache (default " DEFAULT_FIRST_LEVEL ")", "d1",
     "SIZE,WAYS,LINE", check_geometry},
    {PART_CACHE, "Set the last-level cache (default " DEFAULT_LAST_LEVEL ")", "ll",
     "SIZE,WAYS,LINE", check_geometry},
    {0},
};

static CacheGeometry geometry_of(const RecorderOptions *options, const char *name,
                                 const char *otherwise)
{
    CacheGeometry geometry = {0};
    g_autofree char *fault =
        parse_geometry(recorder_option_value(options, name, otherwise), &geometry);
    g_assert(!fault);
    return geometry;
}

ProfileCaches accesses_option_caches(const RecorderOptions *options)
{
    return (ProfileCaches){geometry_of(options, "i1", DEFAULT_FIRST_LEVEL),
                           geometry_of(options, "d1", DEFAULT_FIRST_LEVEL),
                           geometry_of(options, "ll", DEFAULT_LAST_LEVEL)};
}
