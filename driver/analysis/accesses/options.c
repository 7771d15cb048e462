#include "driver/analysis/accesses/options.h"

#include <string.h>

#include "driver/analysis/access_models/reuse.h"
#include "driver/analysis/access_models/tlb.h"
#include "driver/objects/cache_model.h"
#include "driver/objects/type_overrides.h"

/* The defaults are fixed, and not read from the processor, so that results are the same
 * everywhere. */
#define DEFAULT_FIRST_LEVEL "32K,8,64"
#define DEFAULT_LAST_LEVEL "8M,16,64"
#define DEFAULT_TLB "2048,16"
#define DEFAULT_PAGE_SIZE "4K"
#define DEFAULT_REUSE_LINE "64"

/* This matches a size in bytes, in two groups. */
#define SIZE_PATTERN "(\\d+)\\s*(?:([KMG])i?)?B?"

/* Returns a number from the match. One that is too large anyway is capped, so that multiplying it
 * by a unit cannot overflow. */
static uint64_t matched_number(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return MIN(g_ascii_strtoull(digits, NULL, 10), (UINT64_C(1) << 34) - 1);
}

/* Returns the size that a match begins with. */
static uint64_t matched_size(const GMatchInfo *match)
{
    static const char units[] = "KMG";
    g_autofree char *unit = g_match_info_fetch(match, 2);
    const ptrdiff_t shift =
        unit && *unit ? 10 * (strchr(units, g_ascii_toupper(*unit)) - units + 1) : 0;
    return matched_number(match, 1) << shift;
}

/* Returns NULL if the text does not match. */
static GMatchInfo *match_pattern(const char *pattern, const char *text)
{
    g_autoptr(GRegex) form = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(form, text, 0, &match) ? g_steal_pointer(&match) : NULL;
}

/* Each parser returns what is wrong with the text, or NULL. The caller frees it. */
static char *parse_geometry(const char *text, CacheGeometry *geometry)
{
    g_autoptr(GMatchInfo) match =
        match_pattern("^\\s*" SIZE_PATTERN "\\s*,\\s*(\\d+)\\s*,\\s*(\\d+)\\s*B?\\s*$", text);
    if (!match)
        return g_strdup_printf("takes SIZE,WAYS,LINE, such as 32768,8,64 or 32K,8,64, not '%s'",
                               text);
    *geometry =
        (CacheGeometry){matched_size(match), matched_number(match, 3), matched_number(match, 4)};
    g_autofree char *fault = cache_geometry_fault(geometry);
    return fault ? g_strdup_printf("%s is not a possible cache: %s", text, fault) : NULL;
}

static char *check_geometry(const char *text)
{
    return parse_geometry(text, &(CacheGeometry){0});
}

static char *parse_tlb(const char *text, ProfileTlb *tlb)
{
    g_autoptr(GMatchInfo) match = match_pattern("^\\s*(\\d+)\\s*,\\s*(\\d+)\\s*$", text);
    if (!match)
        return g_strdup_printf("takes ENTRIES,WAYS, such as " DEFAULT_TLB ", not '%s'", text);
    tlb->entries = matched_number(match, 1);
    tlb->ways = matched_number(match, 2);
    g_autofree char *fault = tlb_geometry_fault(tlb->entries, tlb->ways);
    return fault ? g_strdup_printf("%s is not a possible TLB: %s", text, fault) : NULL;
}

static char *check_tlb(const char *text)
{
    return parse_tlb(text, &(ProfileTlb){0});
}

/* Returns 0 if the text is not a size. */
static uint64_t size_of(const char *text)
{
    g_autoptr(GMatchInfo) match = match_pattern("^\\s*" SIZE_PATTERN "\\s*$", text);
    return match ? matched_size(match) : 0;
}

static char *check_page_size(const char *text)
{
    g_autofree char *fault = tlb_page_size_fault(size_of(text));
    return fault ? g_strdup_printf("takes a size such as 4K or 2M, not '%s': %s", text, fault)
                 : NULL;
}

static char *check_reuse_line(const char *text)
{
    g_autofree char *fault = reuse_line_size_fault(size_of(text));
    return fault ? g_strdup_printf("takes a size such as 64, not '%s': %s", text, fault) : NULL;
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
    {PART_TLB, "Simulate the data TLB", .is_in_all = true, .needs_addresses = true,
     .implies = PART_OBJECTS},
    {PART_TLB, "Set the data TLB (default " DEFAULT_TLB ")", "dtlb", "ENTRIES,WAYS", check_tlb},
    {PART_TLB, "Set the TLB's page size (default " DEFAULT_PAGE_SIZE ")", "page-size", "SIZE",
     check_page_size},
    {PART_SHARING, "Find the cache lines that threads share, truly or falsely", .is_in_all = true,
     .needs_addresses = true, .implies = PART_OBJECTS},
    {PART_REUSE, "Find reuse distances, and the misses for every size of cache", .is_in_all = true,
     .needs_addresses = true, .implies = PART_OBJECTS},
    {PART_REUSE, "Set the line size for reuse distances (default " DEFAULT_REUSE_LINE ")",
     "reuse-line", "SIZE", check_reuse_line},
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

ModelSettings accesses_option_models(const RecorderOptions *options)
{
    ModelSettings settings = {0};
    g_autofree char *fault =
        parse_tlb(recorder_option_value(options, "dtlb", DEFAULT_TLB), &settings.tlb);
    g_assert(!fault);
    settings.tlb.page_size =
        size_of(recorder_option_value(options, "page-size", DEFAULT_PAGE_SIZE));
    settings.reuse_line_size =
        size_of(recorder_option_value(options, "reuse-line", DEFAULT_REUSE_LINE));
    return settings;
}
