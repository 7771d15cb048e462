#include "reports/findings/findings.h"

#include <inttypes.h>

#include "reports/profile/call_pairs.h"
#include "reports/struct_layout/savings.h"
#include "reports/tables/code_locations.h"

enum { NAME_WIDTH = 28 };

typedef struct {
    Table *table;
    const Labels *labels;
    const Profile *profile;
    const GArray *lines; /* LineCost */
    const GArray *pairs; /* CallPair */
} Search;

static const char *keep(const Search *search, char *text)
{
    return table_keep(search->table, text);
}

static const char *share(const Search *search, uint64_t part, uint64_t whole)
{
    return keep(search, display_share((double)part / (double)MAX(whole, 1)));
}

static const char *brief(const Search *search, const char *name)
{
    g_autofree char *clean = display_clean(name ? name : "(no function)");
    return keep(search, display_elide(clean, NAME_WIDTH, ELIDE_NAME));
}

static Row *add(const Search *search, const char *kind, const char *finding, const char *place,
                const char *option)
{
    return TABLE_ADD(search->table, cell_text(kind), cell_text(finding), cell_text(place),
                     cell_text(option));
}

static void link_cell(const Search *search, Row *row, const char *key, uint32_t function)
{
    Cell *cell = &row->cells[table_column(search->table, key)];
    *cell = cell_link(*cell, function);
}

#define SAY(search, ...) table_printf((search)->table, __VA_ARGS__)

static const ProfileFunction *function_at(const Search *search, uint32_t index)
{
    return &g_array_index(search->profile->functions, ProfileFunction, index);
}

static const CallPair *costliest_call_of(const Search *search, uint32_t callee)
{
    const CallPair *best = NULL;
    for (uint32_t i = 0; i < search->pairs->len; i++) {
        const CallPair *pair = &g_array_index(search->pairs, CallPair, i);
        if (pair->callee == callee && pair->instructions > (best ? best->instructions : 0))
            best = pair;
    }
    return best;
}

/* A library's function has no source, so its place is the line whose calls lead to it. */
static const char *place_of_function(const Search *search, uint32_t function)
{
    enum { MOST_CALLERS = 16 };
    const CallPair *pair = costliest_call_of(search, function);
    for (int i = 0; pair && i < MOST_CALLERS; i++, pair = costliest_call_of(search, pair->caller)) {
        const ProfileInstruction *call =
            &g_array_index(search->profile->instructions, ProfileInstruction, pair->from);
        if (profile_has_line(call->file, call->line))
            return SAY(search, "via %s",
                       keep(search, labels_line(search->labels, call->file, call->line)));
    }
    return function == PROFILE_NONE
               ? NULL
               : labels_module(search->labels, function_at(search, function)->module);
}

static const char *place_of_line(const Search *search, const LineCost *line)
{
    if (line->file != PROFILE_NONE)
        return keep(search, labels_line(search->labels, line->file, line->line));
    const char *place = place_of_function(search, line->function);
    return place && g_str_has_prefix(place, "via ")
               ? place
               : brief(search, labels_function(search->labels, line->function));
}

static const LineCost *hottest_line(const Search *search)
{
    const LineCost *best = NULL;
    for (uint32_t i = 0; i < search->lines->len; i++) {
        const LineCost *line = &g_array_index(search->lines, LineCost, i);
        best = !best || line->cost.instructions > best->cost.instructions ? line : best;
    }
    return best;
}

static void find_hot_code(const Search *search)
{
    const Profile *profile = search->profile;
    const uint64_t all = profile->totals.instructions;
    uint32_t hottest = 0;
    for (uint32_t i = 0; i < profile->functions->len; i++)
        if (function_at(search, i)->self.instructions >
            function_at(search, hottest)->self.instructions)
            hottest = i;
    if (profile->functions->len > 1 && function_at(search, hottest)->self.instructions < all) {
        const ProfileFunction *function = function_at(search, hottest);
        const char *own = keep(search, labels_line(search->labels, function->file, function->line));
        const bool is_sum = g_str_equal(function->name, SHARED_CALLEES);
        Row *row = add(search, "function",
                       SAY(search, "%s of the instructions are in %s",
                           share(search, function->self.instructions, all),
                           brief(search, labels_function(search->labels, hottest))),
                       own ? own : place_of_function(search, hottest),
                       is_sum                               ? "--table call_tree"
                       : costliest_call_of(search, hottest) ? "--table callers"
                                                            : "--annotate");
        link_cell(search, row, "finding", hottest);
    }
    const LineCost *line = hottest_line(search);
    if (line && line->file != PROFILE_NONE && line->cost.instructions >= all / 10)
        add(search, "line",
            SAY(search, "%s of the instructions are on one line",
                share(search, line->cost.instructions, all)),
            place_of_line(search, line), "--table lines");
}

/* The calls of different functions are not expected to cost the same. */
static bool has_one_root(const Profile *profile)
{
    const GArray *tree = profile->call_details.tree;
    uint32_t roots = 0;
    for (uint32_t i = 0; i < tree->len; i++) {
        const ProfileContext *context = &g_array_index(tree, ProfileContext, i);
        roots += context->parent == PROFILE_NONE && context->calls > 0;
    }
    return roots == 1;
}

static void find_worst_call(const Search *search)
{
    const Profile *profile = search->profile;
    const ProfileDistribution *of = &profile->call_details.per_call.of[PER_CALL_INSTRUCTIONS];
    const bool are_comparable =
        profile->run.from || (profile->run.functions->len > 0 && has_one_root(profile));
    if (!are_comparable || of->median == 0 || of->max / 3 < of->median)
        return;
    g_autofree char *times = display_count(of->max / of->median);
    add(search, "worst_call", SAY(search, "The worst call takes %s times the median", times),
        SAY(search, "call %" PRIu64, of->worst_call), "--table histogram");
}

static void find_software_operations(const Search *search)
{
    const GArray *rows = search->profile->software_operations;
    const ProfileSoftware *most = NULL;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < rows->len; i++) {
        const ProfileSoftware *row = &g_array_index(rows, ProfileSoftware, i);
        sum += row->instructions;
        most = !most || row->instructions > most->instructions ? row : most;
    }
    const uint64_t all = search->profile->totals.instructions;
    if (most && sum >= all / 10)
        add(search, "software",
            SAY(search, "%s of the instructions do operations in software",
                share(search, sum, all)),
            place_of_function(search, most->function), "--table software");
}

static void find_allocation(const Search *search)
{
    const Profile *profile = search->profile;
    uint64_t own = 0;
    for (uint32_t i = 0; i < profile->addresses.areas->len; i++) {
        const ProfileArea *area = &g_array_index(profile->addresses.areas, ProfileArea, i);
        own += g_strcmp0(area->name, "allocator") == 0 ? traffic_accesses(&area->traffic) : 0;
    }
    const ProfileSite *busiest = NULL, *hottest = NULL;
    for (uint32_t i = 0; i < profile->heap.sites->len; i++) {
        const ProfileSite *site = &g_array_index(profile->heap.sites, ProfileSite, i);
        busiest = !busiest || site->totals.blocks > busiest->totals.blocks ? site : busiest;
        if (!hottest ||
            traffic_accesses(&site->totals.traffic) > traffic_accesses(&hottest->totals.traffic))
            hottest = site;
    }
    const uint64_t all = traffic_accesses(&profile->totals.traffic);
    if (!busiest || !hottest)
        return;
    if (own > all / 10)
        add(search, "allocator",
            SAY(search, "%s of the accesses are the allocator's own", share(search, own, all)),
            keep(search, labels_frame(search->labels, &busiest->frame)), "--table sites");
    const uint64_t accesses = traffic_accesses(&hottest->totals.traffic);
    g_autofree char *blocks = display_quantity(hottest->totals.blocks, "heap block");
    if (accesses > all / 5)
        add(search, "heap",
            SAY(search, "%s of the accesses go to %s", share(search, accesses, all), blocks),
            keep(search, labels_frame(search->labels, &hottest->frame)), "--table sites");
}

typedef uint64_t Measure(const Cost *cost, const Counters *counters);

#define MEASURE(name, sum)                                                                         \
    static uint64_t name(const Cost *cost, const Counters *counters)                               \
    {                                                                                              \
        return sum;                                                                                \
    }
MEASURE(d1_misses, counters->cache.d1)
MEASURE(mispredicts, counters->branch.mispredicts + counters->branch.indirect_mispredicts)
MEASURE(tlb_misses, counters->tlb.misses)
MEASURE(false_sharing, counters->sharing.false_sharing)
MEASURE(true_sharing, counters->sharing.true_sharing)
MEASURE(failed_forwards, counters->stalls.failed_forwards)
MEASURE(denormals, counters->stalls.denormals)

/* A short run misses everywhere at first, so a count also has to be at least LEAST_EVENTS. */
enum { LEAST_EVENTS = 100 };

/* A count stands out if it has one for every `rarest` instructions, which costs about a tenth of
 * their time. */
static const struct {
    const char *kind, *noun, *option;
    Measure *measure;
    uint64_t rarest;
} events[] = {
    {"false_sharing", "transfers by false sharing", "--table sharing", false_sharing, 2000},
    {"true_sharing", "transfers by true sharing", "--table sharing", true_sharing, 2000},
    {"d1_misses", "D1 misses", "--table strides", d1_misses, 200},
    {"tlb_misses", "TLB misses", "--table tlb_objects", tlb_misses, 1000},
    {"mispredicts", "mispredicted branches", "--table mispredicts", mispredicts, 500},
    {"failed_forwards", "failures of store forwarding", "--table stalls", failed_forwards, 500},
    {"denormals", "denormal operands", "--table stalls", denormals, 1000},
};

/* A library's lock reads fields beside the word that it updates. Padding cannot part those. */
static bool is_within_lock(const LineCost *line)
{
    const SharingCounters *sharing = &line->misses.sharing;
    return line->file == PROFILE_NONE && sharing->true_sharing > sharing->false_sharing / 10;
}

/* Returns the line with the most of an event, and sets `sum` to the count that can be avoided. */
static LineCost find_event_line(const Search *search, Measure *measure, uint64_t *sum)
{
    LineCost best = {0};
    uint64_t most = 0;
    *sum = 0;
    for (uint32_t i = 0; i < search->lines->len; i++) {
        const LineCost *line = &g_array_index(search->lines, LineCost, i);
        const uint64_t count = measure == false_sharing && is_within_lock(line)
                                   ? 0
                                   : measure(&line->cost, &line->misses);
        *sum += count;
        if (count > most)
            best = *line;
        most = MAX(most, count);
    }
    return best;
}

static void find_events(const Search *search)
{
    const Profile *profile = search->profile;
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        uint64_t all = 0;
        const LineCost line = find_event_line(search, events[i].measure, &all);
        if (all < MAX(LEAST_EVENTS, profile->totals.instructions / events[i].rarest))
            continue;
        g_autofree char *count = display_count(all);
        const bool lacks_objects = events[i].measure == d1_misses && !profile->has[PART_OBJECTS];
        Row *row =
            add(search, events[i].kind,
                SAY(search, "%s %s, %s of them here", count, events[i].noun,
                    share(search, events[i].measure(&line.cost, &line.misses), all)),
                place_of_line(search, &line), lacks_objects ? "--table misses" : events[i].option);
        link_cell(search, row, "place", line.function);
    }
}

static void find_layout_advice(const Search *search)
{
    g_autoptr(GArray) heats = layout_heat_gather(search->profile);
    g_autoptr(GArray) all = savings_rank(search->profile, heats);
    const uint64_t accesses = traffic_accesses(&search->profile->totals.traffic);
    for (uint32_t i = 0; i < all->len; i++) {
        const RankedAdvice *ranked = &g_array_index(all, RankedAdvice, i);
        const LayoutAdvice *advice = &ranked->advice;
        const uint64_t misses = search->profile->counters.cache.d1;
        const bool matters = ranked->has_misses
                                 ? ranked->saved_by_splitting >= MAX(misses / 20, LEAST_EVENTS)
                                 : advice->split.lines < advice->now.lines &&
                                       heat_accesses(&ranked->heat->total) >= accesses / 10;
        if (advice->obstacle || !matters)
            continue;
        const ProfileLayout *layout = ranked->heat->layout;
        const char *name = brief(search, layout->name);
        add(search, "layout",
            ranked->has_misses
                ? SAY(search, "Rearranging %s may save %s of D1 misses", name,
                      share(search, ranked->saved_by_splitting, misses))
                : SAY(search, "Rearranging %s saves %s of its cache lines", name,
                      share(search, advice->now.lines - advice->split.lines, advice->now.lines)),
            keep(search, labels_line(search->labels, layout->file, layout->line)),
            "--table layout");
        return;
    }
}

static void tables_findings(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "kind"},
        {.key = "finding", .title = "What stands out", .elision = ELIDE_END},
        {.key = "place", .title = "Where", .elision = ELIDE_START},
        {.key = "option", .title = "More with"},
    };
    TABLE_SET_COLUMNS(table, columns);
    const Profile *profile = labels->profile;
    g_autoptr(GArray) lines = gather_line_costs(profile);
    g_autoptr(GArray) pairs = call_pairs_find(profile);
    const Search search = {table, labels, profile, lines, pairs};
    const ProfileDifference *difference = &profile->constant_time.difference;
    if (difference->kind && difference->instruction != PROFILE_NONE) {
        const ProfileInstruction *row =
            &g_array_index(profile->instructions, ProfileInstruction, difference->instruction);
        add(&search, "constant_time", "The calls do not take constant time",
            keep(&search, labels_frame(labels, &(ProfileFrame){NULL, row->module, row->file,
                                                               row->line, row->offset})),
            "--table constant_time");
    }
    find_events(&search);
    if (profile->has[PART_FIELDS])
        find_layout_advice(&search);
    find_hot_code(&search);
    find_worst_call(&search);
    find_software_operations(&search);
    find_allocation(&search);
}

const TableKind finding_tables[] = {
    {"findings", "Findings", tables_findings, .on_screen = tables_always, .never_cut = true,
     .is_for_people = true},
    {0},
};
