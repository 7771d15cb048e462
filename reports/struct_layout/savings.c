/* Each visit to a struct is taken to miss once for each cache line that its hot members lie in, at
 * the addresses that the data object gives it. Ordered visits share lines with their neighbours.
 * Misses that this does not explain remain, and data that comes to fit in D1 misses only once.
 * A cold member may still be used in every visit, so moving it away from the hot ones adds misses.
 */
#include "reports/struct_layout/savings.h"

#include <math.h>

#include "reports/profile/schema/order.h"

/* The C library's malloc adds a header to each heap block, and rounds the sum up. */
enum { MALLOC_HEADER = 8, MALLOC_ALIGNMENT = 16, PAGE = 4096, MOST_STRUCTS = 64 };
/* A change must save one in so many of the whole run's misses. */
enum { LEAST_OF_RUN = 1000 };
#define LARGEST_EXTRA (UINT64_C(1) << 40)

typedef enum { WAY_NOW, WAY_REORDERED, WAY_SPLIT } Way;

/* The cache lines that one visit needs, on average. */
typedef struct {
    double ordered, scattered;
    uint64_t pitch;
} VisitLines;

typedef struct {
    uint64_t line_size;
    uint64_t cold_from; /* Cold members with so many accesses are counted too. */
    uint64_t lines, next_line;
} LineCounter;

/* The ranges must ascend. */
static void count_range(LineCounter *counter, uint64_t start, uint64_t size)
{
    const uint64_t end = size ? (start + size - 1) / counter->line_size + 1 : 0;
    if (end > counter->next_line) {
        counter->lines += end - MAX(start / counter->line_size, counter->next_line);
        counter->next_line = end;
    }
}

static void count_struct(LineCounter *counter, const RankedAdvice *ranked, Way way,
                         uint64_t address, uint64_t lead)
{
    const LayoutAdvice *advice = &ranked->advice;
    const GArray *members = ranked->heat->layout->members;
    count_range(counter, address - lead, lead);
    for (uint32_t position = 0; position < members->len; position++) {
        const uint32_t i = way == WAY_NOW ? position : advice->order[position];
        const ProfileMember *member = &g_array_index(members, ProfileMember, i);
        const MemberAdvice *own = &advice->members[i];
        const uint64_t offsets[] = {member->offset, own->bit / 8, own->split_bit / 8};
        const bool is_used = heat_accesses(&ranked->heat->members[i]) >= counter->cold_from &&
                             !(way == WAY_SPLIT && own->moves_out);
        if ((own->hot || is_used) && !member->flexible)
            count_range(counter, address + offsets[way], member->size);
    }
}

static VisitLines measure(const RankedAdvice *ranked, const ProfilePlacement *placement, Way way,
                          uint64_t line_size, uint64_t cold_from)
{
    const LayoutAdvice *advice = &ranked->advice;
    const uint64_t sizes[] = {advice->now.size, advice->reordered.size, advice->split.size};
    uint64_t pitch = sizes[way] + MIN(placement->extra, LARGEST_EXTRA);
    if (placement->is_separate)
        pitch =
            (pitch + MALLOC_HEADER + MALLOC_ALIGNMENT - 1) / MALLOC_ALIGNMENT * MALLOC_ALIGNMENT;
    const uint64_t lead = MIN(placement->lead, PAGE);
    const uint64_t count = CLAMP(placement->instances, 1, MOST_STRUCTS);
    LineCounter ordered = {line_size, cold_from}, scattered = ordered;
    uint64_t address = PAGE + placement->page_offset % PAGE;
    /* In a long array, the first struct has a neighbour too. */
    if (placement->instances > count) {
        count_struct(&ordered, ranked, way, address, lead);
        ordered.lines = 0;
        address += pitch;
    }
    for (uint64_t i = 0; i < count; i++, address += pitch) {
        scattered.next_line = 0;
        count_struct(&ordered, ranked, way, address, lead);
        count_struct(&scattered, ranked, way, address, lead);
    }
    return (VisitLines){(double)ordered.lines / (double)count,
                        (double)scattered.lines / (double)count, pitch};
}

/* Returns the misses of a data object that would fit in D1 with all other data, or infinity. */
static double misses_if_it_fits(const Profile *profile, const ProfilePlacement *placement,
                                VisitLines now, VisitLines then)
{
    if (placement->object >= profile->objects.rows->len)
        return INFINITY;
    const CacheGeometry *d1 = &profile->cache.d1;
    const double touched =
        (double)g_array_index(profile->objects.rows, ProfileObject, placement->object)
            .touched_lines;
    const double lines = touched * then.ordered / now.ordered;
    /* A pitch that is a multiple of a power of two leaves some of the cache's sets unused. */
    const double spacing = (double)MIN(then.pitch & -then.pitch, PAGE) / (double)d1->line;
    const double needed = lines * fmax(1, spacing / ceil(then.ordered)) +
                          (double)profile->objects.working_set.lines - touched;
    return needed * (double)d1->line <= (double)d1->size ? lines : INFINITY;
}

static double lines_per_visit(const ProfilePlacement *placement, VisitLines lines)
{
    const double share = fmin(1, (double)placement->ordered_visits / (double)placement->visits);
    return share * lines.ordered + (1 - share) * lines.scattered;
}

static uint64_t busiest_cold_accesses(const RankedAdvice *ranked)
{
    uint64_t most = 0;
    for (uint32_t i = 0; i < ranked->heat->layout->members->len; i++)
        if (ranked->advice.members[i].moves_out)
            most = MAX(most, heat_accesses(&ranked->heat->members[i]));
    return most;
}

static double predict(const Profile *profile, const RankedAdvice *ranked,
                      const ProfilePlacement *placement, Way way)
{
    const uint64_t line_size = profile->objects.working_set.line_size;
    const VisitLines before = measure(ranked, placement, WAY_NOW, line_size, UINT64_MAX);
    const VisitLines after = measure(ranked, placement, way, line_size, UINT64_MAX);
    const double misses = (double)placement->d1_misses;
    if (placement->visits == 0 || before.ordered == 0 || after.ordered == 0)
        return misses;
    const double now = lines_per_visit(placement, before), then = lines_per_visit(placement, after);
    /* Where structs share a cache line, only some of those that are walked over miss. */
    const double walked = (double)placement->visits / fmin(1, now);
    /* A visit may use only some of the hot members, as when each loop has its own. */
    const double used = fmin(1, misses / walked / now);
    const double each = fmax(fmin(1, then), then * used);
    const double predicted = walked * each + fmax(0, misses - walked * now);
    /* Cold members that are used again and again keep their room in the cache. */
    if (busiest_cold_accesses(ranked) > ranked->heat->layout->instances)
        return predicted;
    return fmin(predicted, misses_if_it_fits(profile, placement, before, after));
}

/* Returns the hot members' share of the struct's misses. The others are not modelled. */
static double hot_share(const RankedAdvice *ranked)
{
    const LayoutHeat *heat = ranked->heat;
    double hot = 0;
    for (uint32_t i = 0; i < heat->layout->members->len; i++)
        hot += ranked->advice.members[i].hot ? (double)heat->members[i].misses.d1 : 0;
    return heat->total.misses.d1 ? hot / (double)heat->total.misses.d1 : 1;
}

/* Returns the cache lines that a visit needs for the busiest cold members, besides the hot ones'.
 */
static double cold_lines(const RankedAdvice *ranked, const ProfilePlacement *placement, Way way,
                         uint64_t line_size)
{
    const LayoutAdvice *advice = &ranked->advice;
    if (way == WAY_SPLIT) {
        const double rest = (double)advice->now.size - (double)advice->split.size;
        return lines_per_visit(placement, (VisitLines){fmin(1, rest / (double)line_size), 1});
    }
    const uint64_t cold_from = busiest_cold_accesses(ranked) / 2 + 1;
    return lines_per_visit(placement, measure(ranked, placement, way, line_size, cold_from)) -
           lines_per_visit(placement, measure(ranked, placement, way, line_size, UINT64_MAX));
}

/* Each access to the busiest cold member is taken to be in another visit, if there are so many. */
static double added_cold_misses(const Profile *profile, const RankedAdvice *ranked,
                                const ProfilePlacement *placement, Way way)
{
    const uint64_t line_size = profile->objects.working_set.line_size;
    if (placement->visits == 0 || placement->d1_misses == 0)
        return 0;
    const double hot =
        lines_per_visit(placement, measure(ranked, placement, WAY_NOW, line_size, UINT64_MAX));
    const double uses = fmin((double)busiest_cold_accesses(ranked) * (double)placement->d1_misses /
                                 (double)ranked->misses,
                             (double)placement->visits / fmin(1, hot));
    return uses * fmax(0, cold_lines(ranked, placement, way, line_size) -
                              cold_lines(ranked, placement, WAY_NOW, line_size));
}

/* The result is negative if the change would add misses. */
static double saving_of(const Profile *profile, const RankedAdvice *ranked, Way way)
{
    const GArray *placements = profile->fields.placements;
    double saved = 0, added = 0;
    for (uint32_t i = 0; i < placements->len; i++) {
        const ProfilePlacement *placement = &g_array_index(placements, ProfilePlacement, i);
        if (placement->layout != ranked->heat->index)
            continue;
        saved += (double)placement->d1_misses - predict(profile, ranked, placement, way);
        added += added_cold_misses(profile, ranked, placement, way);
    }
    return round(saved * hot_share(ranked) - added);
}

static uint64_t as_count(const RankedAdvice *ranked, double saved)
{
    return saved >= (double)ranked->misses ? ranked->misses : (uint64_t)fmax(0, saved);
}

static void add_savings(const Profile *profile, RankedAdvice *ranked)
{
    LayoutAdvice *advice = &ranked->advice;
    for (uint32_t i = 0; i < profile->fields.placements->len; i++) {
        const ProfilePlacement *placement =
            &g_array_index(profile->fields.placements, ProfilePlacement, i);
        ranked->misses += placement->layout == ranked->heat->index ? placement->d1_misses : 0;
    }
    ranked->has_misses = profile->has[PART_CACHE] && !advice->obstacle &&
                         (ranked->misses > 0 || ranked->heat->total.misses.d1 == 0);
    if (!ranked->has_misses)
        return;
    const double least = (double)(MAX(ranked->misses / (100 / ADVICE_COLD_PERCENT),
                                      profile->counters.cache.d1 / LEAST_OF_RUN) +
                                  1);
    const double reordered =
        advice->reordering_helps ? saving_of(profile, ranked, WAY_REORDERED) : 0;
    const double split = advice->splitting_helps ? saving_of(profile, ranked, WAY_SPLIT) : 0;
    const bool reorders =
        reordered >= least || (advice->reordered.size < advice->now.size && reordered > -least);
    ranked->saved_by_reordering = reorders ? as_count(ranked, reordered) : 0;
    const bool splits = split >= (double)ranked->saved_by_reordering + least;
    ranked->saved_by_splitting = splits ? as_count(ranked, split) : ranked->saved_by_reordering;
    if (!reorders && !splits && (advice->reordering_helps || advice->splitting_helps))
        advice->restraint = "a tighter one would save few of this run's D1 misses, or none";
    layout_advice_limit(advice, ranked->heat->layout, reorders, splits);
}

static void clear_ranked(void *ranked)
{
    layout_advice_clear(&((RankedAdvice *)ranked)->advice);
}

static int most_saved_first(const void *left, const void *right)
{
    const RankedAdvice *a = left, *b = right;
    return ORDER(b->saved_by_splitting, a->saved_by_splitting);
}

static uint64_t pointer_size_of(const Profile *profile)
{
    const char *arch = profile->arch;
    return g_strcmp0(arch, "arm") == 0 || g_strcmp0(arch, "riscv32") == 0 ? 4 : 8;
}

GArray *savings_rank(const Profile *profile, const GArray *heats)
{
    GArray *all = g_array_new(false, false, sizeof(RankedAdvice));
    g_array_set_clear_func(all, clear_ranked);
    for (uint32_t i = 0; i < heats->len; i++) {
        const LayoutHeat *heat = &g_array_index(heats, LayoutHeat, i);
        RankedAdvice ranked = {heat, layout_advise(heat, profile->objects.working_set.line_size,
                                                   pointer_size_of(profile))};
        add_savings(profile, &ranked);
        g_array_append_val(all, ranked);
    }
    g_array_sort(all, most_saved_first);
    return all;
}
