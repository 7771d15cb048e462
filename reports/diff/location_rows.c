/* Collects the locations of both sides, pairs them, and makes a row of each pair and of each
 * location that has no partner. */
#include "reports/diff/location_rows.h"

#include "reports/diff/location_matching.h"

#include <string.h>

#define NO_FUNCTION "(no function)"

typedef struct {
    Diff *diff;
    GArray *locations;
    int side;
    const Labels *labels;
    /* The function of this name pairs with the other side's root. It may be NULL. */
    const char *root;
    double *const *cycles; /* Only collect_cycles() has these, for each side's instructions. */
} Collector;

/* Says which section gets one of a location's counts. The row's detail is `measure` or, if that is
 * NULL, the location's own detail. */
typedef struct {
    DiffSectionId section;
    const char *measure, *missing;
} CountTarget;

static const char *group_of(const Collector *collector, const char *function)
{
    return function && g_strcmp0(function, collector->root) == 0 ? "" : function;
}

static void add(Collector *collector, DiffLocation location)
{
    location.side = collector->side;
    g_array_append_val(collector->locations, location);
}

static DiffLocation locate_function(Collector *collector, uint32_t index)
{
    const ProfileFunction *function = diff_function(collector->labels->profile, index);
    const char *path = labels_file_path(collector->labels, function->file);
    return (DiffLocation){.group = group_of(collector, function->name),
                          .anchor = path ? diff_keep(collector->diff, g_path_get_basename(path))
                                         : labels_module(collector->labels, function->module),
                          .position = function->line,
                          .anchor_may_change = true,
                          .label = labels_function(collector->labels, index)};
}

/* Code outside all functions gets a row too, so that the changes add up to those of the totals. */
static void collect_by_function(Collector *collector, bool misses)
{
    const Profile *profile = collector->labels->profile;
    DiffLocation rest = {.group = NO_FUNCTION, .label = NO_FUNCTION};
    const uint64_t totals[] = {misses ? profile->counters.cache.d1 : profile->totals.instructions,
                               profile->counters.cache.ll, profile->counters.cache.i1};
    memcpy(rest.counts, totals, sizeof totals);
    for (uint32_t i = 0; i < profile->functions->len; i++) {
        const ProfileFunction *function = diff_function(profile, i);
        if (function->self.instructions == 0)
            continue;
        DiffLocation location = locate_function(collector, i);
        location.counts[0] = misses ? function->counters.cache.d1 : function->self.instructions;
        location.counts[1] = function->counters.cache.ll;
        location.counts[2] = function->counters.cache.i1;
        for (size_t k = 0; k < LOCATION_COUNTS; k++)
            rest.counts[k] -= MIN(rest.counts[k], location.counts[k]);
        add(collector, location);
    }
    add(collector, rest);
}

static void collect_functions(Collector *collector)
{
    collect_by_function(collector, false);
}

static void collect_misses(Collector *collector)
{
    collect_by_function(collector, true);
}

static DiffLocation locate_frame(Collector *collector, const ProfileFrame *frame)
{
    const Labels *labels = collector->labels;
    return (DiffLocation){
        .group = group_of(collector, frame->function),
        .anchor = diff_keep(collector->diff, labels_source(labels, frame->file, frame->line)),
        .position = profile_has_line(frame->file, frame->line) ? frame->line : frame->offset,
        .anchor_may_change = true,
        .label = diff_keep(collector->diff, labels_frame(labels, frame)),
    };
}

/* Returns the location of an instruction's line, which is added unless `known` has its number. Code
 * without lines has one location for each function. */
static DiffLocation *line_of(Collector *collector, GHashTable *known, const ProfileInstruction *row,
                             uint32_t function)
{
    char *key = g_strdup_printf("%u %u %u", function, row->file, row->line);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(known, key));
    if (number == 0) {
        const bool is_known = function != PROFILE_NONE;
        const ProfileFrame frame = {
            is_known ? diff_function(collector->labels->profile, function)->name : NO_FUNCTION,
            PROFILE_NONE, row->file, row->line};
        DiffLocation location = locate_frame(collector, &frame);
        location.detail = is_known ? labels_function(collector->labels, function) : NULL;
        add(collector, location);
        number = collector->locations->len;
    }
    g_hash_table_insert(known, key, GUINT_TO_POINTER(number));
    return &g_array_index(collector->locations, DiffLocation, number - 1);
}

static void collect_by_line(Collector *collector, bool misses)
{
    const Profile *profile = collector->labels->profile;
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row = diff_instruction(profile, i);
        const CacheCounters *cache = &row->counters.cache;
        if (misses ? traffic_accesses(&row->cost.traffic) + cache->i1 == 0
                   : row->cost.branches == 0)
            continue;
        DiffLocation *location = line_of(collector, known, row, row->function);
        location->counts[0] += misses ? cache->d1 : row->cost.branches_taken;
        location->counts[1] += misses ? cache->ll : row->counters.branch.mispredicts;
        location->counts[2] += cache->i1;
    }
}

/* Lines pair across functions here, so that one is not blamed for having been inlined. */
static void collect_cycles(Collector *collector)
{
    const Profile *profile = collector->labels->profile;
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const double cycles = collector->cycles[collector->side][i];
        const ProfileInstruction *row = diff_instruction(profile, i);
        const uint32_t function =
            profile_has_line(row->file, row->line) ? PROFILE_NONE : row->function;
        if (cycles > 0)
            line_of(collector, known, row, function)->cycles += cycles;
    }
}

static void collect_branches(Collector *collector)
{
    collect_by_line(collector, false);
}

static void collect_miss_lines(Collector *collector)
{
    collect_by_line(collector, true);
}

static void collect_sites(Collector *collector)
{
    const GArray *sites = collector->labels->profile->heap.sites;
    for (uint32_t i = 0; i < sites->len; i++) {
        const ProfileSite *site = &g_array_index(sites, ProfileSite, i);
        DiffLocation location = locate_frame(collector, &site->frame);
        location.counts[0] = traffic_accesses(&site->totals.traffic);
        location.counts[1] = site->totals.blocks;
        location.counts[2] = site->totals.bytes;
        add(collector, location);
    }
}

static void collect_objects(Collector *collector)
{
    const GArray *objects = collector->labels->profile->objects.rows;
    for (uint32_t i = 0; i < objects->len; i++) {
        const ProfileObject *object = &g_array_index(objects, ProfileObject, i);
        DiffLocation location = locate_frame(collector, &object->frame);
        location.group = diff_printf(collector->diff, "%s %s", object->area,
                                     location.group ? location.group : "");
        location.label = labels_object_brief(collector->labels, i);
        if (object->name) {
            location.anchor = object->name;
            location.anchor_may_change = false;
        }
        location.counts[0] = traffic_accesses(&object->traffic);
        location.counts[1] = object->misses.d1;
        location.counts[2] = object->misses.ll;
        add(collector, location);
    }
}

/* Tells whether the sides' roots pair whatever their names are. They do if the user chose them, or
 * if neither occurs in the other profile. */
static bool roots_pair(const Diff *diff)
{
    for (int s = OLD; s < SIDES; s++) {
        const DiffSide *side = &diff->sides[s];
        const Profile *other = diff->sides[!s].profile;
        if (side->root == PROFILE_NONE)
            return false;
        for (uint32_t i = 0; diff->scope == SCOPE_PROFILE && i < other->functions->len; i++)
            if (g_str_equal(diff_function(other, i)->name,
                            diff_function(side->profile, side->root)->name))
                return false;
    }
    return true;
}

static const char *join(Diff *diff, const char *old, const char *new)
{
    if (!old || !new || g_str_equal(old, new))
        return new ? new : old;
    return diff_printf(diff, "%s" DIFF_ARROW "%s", old, new);
}

static void add_rows(Diff *diff, const DiffLocation *old, const DiffLocation *new,
                     const CountTarget *targets, size_t count)
{
    const char *name = join(diff, old->label, new->label);
    const char *detail = join(diff, old->detail, new->detail);
    for (size_t i = 0; i < count; i++) {
        const DiffRow row = {name ? name : "(no line)",
                             targets[i].measure ? targets[i].measure : detail,
                             .counts = {old->counts[i], new->counts[i]}};
        if (!targets[i].missing)
            g_array_append_val(diff->sections[targets[i].section].rows, row);
    }
}

static GArray *collect_pairs(Diff *diff, void (*collect)(Collector *), double *const *cycles)
{
    GArray *locations = g_array_new(false, false, sizeof(DiffLocation));
    const bool has_roots = roots_pair(diff);
    for (int s = OLD; s < SIDES; s++) {
        const DiffSide *side = &diff->sides[s];
        collect(&(Collector){diff, locations, s, side->labels,
                             has_roots ? diff_function(side->profile, side->root)->name : NULL,
                             cycles});
    }
    diff_match(locations);
    return locations;
}

const char *diff_find_dearest_line(Diff *diff, double *const cycles[SIDES], int dearer)
{
    g_autoptr(GArray) locations = collect_pairs(diff, collect_cycles, cycles);
    const char *best = NULL;
    double most = 0;
    for (uint32_t i = 0; i < locations->len; i++) {
        const DiffLocation *line = &g_array_index(locations, DiffLocation, i);
        const double growth = line->cycles - (line->partner ? line->partner->cycles : 0);
        if (line->side == dearer && growth > most) {
            best = line->label ? line->label : line->detail;
            most = growth;
        }
    }
    return best;
}

static void compare(Diff *diff, void (*collect)(Collector *), const CountTarget *targets,
                    size_t count)
{
    static const DiffLocation none;
    g_autoptr(GArray) locations = collect_pairs(diff, collect, NULL);
    for (uint32_t i = 0; i < locations->len; i++) {
        const DiffLocation *location = &g_array_index(locations, DiffLocation, i);
        if (location->side == OLD)
            add_rows(diff, location, location->partner ? location->partner : &none, targets, count);
        else if (!location->partner)
            add_rows(diff, &none, location, targets, count);
    }
}

#define COMPARE_LOCATIONS(diff, collect, ...)                                                      \
    compare(diff, collect, (const CountTarget[]){__VA_ARGS__},                                     \
            sizeof((CountTarget[]){__VA_ARGS__}) / sizeof(CountTarget))

void diff_add_locations(Diff *diff, const DiffGaps *gaps)
{
    const char *no_code = NULL;
    for (int s = OLD; s < SIDES; s++)
        if (diff->sides[s].profile->instructions->len == 0 &&
            diff->sides[s].profile->totals.instructions)
            no_code = diff_printf(diff, "%s lists no instructions", diff->sides[s].name);
    diff->sections[DIFF_BRANCHES].missing = no_code;
    diff->sections[DIFF_MISPREDICTS].missing =
        gaps->of[PART_BRANCH] ? gaps->of[PART_BRANCH] : no_code;
    diff->sections[DIFF_MISSES].missing = gaps->of[PART_CACHE];
    diff->sections[DIFF_MISS_LINES].missing = gaps->of[PART_CACHE] ? gaps->of[PART_CACHE] : no_code;
    diff->sections[DIFF_SITES].missing = gaps->of[PART_HEAP];
    diff->sections[DIFF_OBJECTS].missing = gaps->of[PART_OBJECTS];
    COMPARE_LOCATIONS(diff, collect_functions, {DIFF_FUNCTIONS});
    COMPARE_LOCATIONS(diff, collect_branches, {DIFF_BRANCHES}, {DIFF_MISPREDICTS});
    COMPARE_LOCATIONS(diff, collect_misses, {DIFF_MISSES, "d1_misses"}, {DIFF_MISSES, "ll_misses"},
                      {DIFF_MISSES, "i1_misses"});
    COMPARE_LOCATIONS(diff, collect_miss_lines, {DIFF_MISS_LINES, "d1_misses"},
                      {DIFF_MISS_LINES, "ll_misses"}, {DIFF_MISS_LINES, "i1_misses"});
    COMPARE_LOCATIONS(diff, collect_sites, {DIFF_SITES, "accesses"}, {DIFF_SITES, "blocks"},
                      {DIFF_SITES, "bytes"});
    COMPARE_LOCATIONS(diff, collect_objects, {DIFF_OBJECTS, "accesses"},
                      {DIFF_OBJECTS, "d1_misses", gaps->of[PART_CACHE]},
                      {DIFF_OBJECTS, "ll_misses", gaps->of[PART_CACHE]});
}
