/* The cycles are round figures for current x86-64 cores, which docs/diff.md lists. They are good
 * enough to rank causes, but not to predict a time. */
#include "reports/diff/causes.h"

#include "reports/diff/latency_weights.h"
#include "reports/diff/location_rows.h"
#include "reports/diff/miss_kinds.h"
#include "reports/profile/schema/order.h"

#include <math.h>

#define INSTRUCTION_CYCLES 0.25
/* A cause must change by these fractions of its own cycles, of the faster side's, and of the
 * biggest change. */
#define LEAST_OF_OWN 0.05
#define LEAST_OF_ALL 0.02
#define LEAST_OF_BIGGEST 0.05
/* One that goes against the sum only explains why that is not larger, so it must be a good part. */
#define LEAST_AGAINST 0.2

/* A miss in D1 costs `near`, and one in LL costs `far` more. */
static const struct {
    double near, far;
} miss_costs[MISS_KINDS] = {
    [MISS_PREFETCHED] = {1, 8}, [MISS_OVERLAPPED] = {4, 40}, [MISS_DEPENDENT] = {15, 200}};

/* `counter` is the key of a part's counter that counts the cause, or NULL. */
static const struct {
    const char *name, *counter;
    double cycles;
} kinds[CAUSE_COUNT] = {
    [CAUSE_INSTRUCTIONS] = {"instructions", NULL, INSTRUCTION_CYCLES},
    [CAUSE_CHAIN] = {"dependence chain", NULL, 1},
    [CAUSE_DIVISIONS] = {"divisions", NULL, 5},
    [CAUSE_MISPREDICTS] = {"mispredictions", "branch_mispredicts", 15},
    [CAUSE_INDIRECT_MISPREDICTS] = {"indirect mispredictions", "indirect_mispredicts", 15},
    [CAUSE_MISSES] = {"cache misses"},
    [CAUSE_FETCH_MISSES] = {"I1 misses", "i1_misses", 10},
    [CAUSE_TLB_MISSES] = {"TLB misses", "tlb_misses", 25},
    [CAUSE_FALSE_SHARING] = {"false sharing", "false_sharing", 50},
    [CAUSE_TRUE_SHARING] = {"true sharing", "true_sharing", 50},
    [CAUSE_LOCKED] = {"locked instructions", NULL, 15},
    [CAUSE_FORWARDING] = {"store forwarding", "failed_forwards", 12},
    [CAUSE_DENORMALS] = {"denormals", "denormals", 30},
};

typedef struct {
    Diff *diff;
    const DiffGaps *gaps;
    Cause *cause;
    int side;
    double *cycles; /* Each of the side's instructions has the cycles that the cause costs it. */
} Weighing;

static const Profile *profile_of(const Weighing *weighing)
{
    return weighing->diff->sides[weighing->side].profile;
}

static void add_events(const Weighing *weighing, uint32_t row, uint64_t count)
{
    weighing->cause->counts[weighing->side] += count;
    weighing->cycles[row] += (double)count * kinds[weighing->cause->id].cycles;
}

static void weigh_field(const Weighing *weighing, PartId part, const SchemaField *field)
{
    const Profile *profile = profile_of(weighing);
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const void *counters = profile_part_counters(&diff_instruction(profile, i)->counters, part);
        add_events(weighing, i, G_STRUCT_MEMBER(const uint64_t, counters, field->offset));
    }
}

static void weigh_counter(const Weighing *weighing, const char *key)
{
    for (PartId id = PART_CORE + 1; id < PART_COUNT; id++) {
        const Schema *schema = &profile_part(id)->counters;
        for (size_t k = 0; !weighing->gaps->of[id] && k < schema->field_count; k++)
            if (g_str_equal(schema->fields[k].key, key))
                weigh_field(weighing, id, &schema->fields[k]);
    }
}

/* Loads and stores that only order accesses, and the weaker fences, cost little. */
static bool is_locked(const ProfileInstruction *row)
{
    static const char *const prefixes[] = {"mfence", "dmb",   "dsb",  "fence", "strex", "stlex",
                                           "stxr",   "stlxr", "stxp", "stlxp", "sc."};
    if (!instruction_is_of(row, "atomic"))
        return false;
    for (size_t i = 0; row->opcode && i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(row->opcode, prefixes[i]))
            return true;
    return row->cost.traffic.loads > 0 && row->cost.traffic.stores > 0;
}

uint64_t diff_cycles_on_path(const Diff *diff, const ProfileInstruction *row, bool is_timed)
{
    return is_timed ? row->path_cycles : row->on_path * diff_instruction_latency(diff, row);
}

static void weigh_chain(const Weighing *weighing)
{
    const Profile *profile = profile_of(weighing);
    const bool is_timed = !weighing->gaps->of[PART_TIMED_PATH];
    for (uint32_t i = 0; i < profile->instructions->len; i++)
        add_events(weighing, i,
                   diff_cycles_on_path(weighing->diff, diff_instruction(profile, i), is_timed));
}

/* If all data fits in LL, only first touches miss there. Of two functions of one run, the one that
 * is called first has those. */
static bool has_only_first_touches(const Diff *diff)
{
    const DiffSide *old = &diff->sides[OLD];
    const ProfileWorkingSet *set = &old->profile->objects.working_set;
    return diff->scope != SCOPE_PROFILE && g_str_equal(old->name, diff->sides[NEW].name) &&
           set->line_size && set->lines <= old->profile->cache.ll.size / set->line_size;
}

static void weigh_misses(const Weighing *weighing)
{
    const Profile *profile = profile_of(weighing);
    SortedMisses *sorted = miss_kinds_sort(profile, !weighing->gaps->of[PART_DATAFLOW]);
    MissKinds *sum = &weighing->cause->misses[weighing->side];
    const bool counts_ll = weighing->cause->counts_ll = !has_only_first_touches(weighing->diff);
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const DataMisses *of = sorted[i].of;
        for (MissKind kind = 0; kind < MISS_KINDS; kind++) {
            weighing->cycles[i] += miss_costs[kind].near * (double)of[kind].d1 +
                                   (counts_ll ? miss_costs[kind].far * (double)of[kind].ll : 0);
            weighing->cause->counts[weighing->side] += of[kind].d1;
        }
        sum->irregular += of[MISS_OVERLAPPED].d1 + of[MISS_DEPENDENT].d1;
        sum->dependent += of[MISS_DEPENDENT].d1;
    }
    g_free(sorted);
}

static bool divides(const ProfileInstruction *row)
{
    for (uint32_t i = 0; row->operations && i < row->operations->len; i++) {
        const char *op = g_array_index(row->operations, ProfileOperation, i).op;
        if (g_str_equal(op, "div") || g_str_equal(op, "sqrt"))
            return true;
    }
    return false;
}

static void weigh(const Weighing *weighing)
{
    const CauseId id = weighing->cause->id;
    const Profile *profile = profile_of(weighing);
    if (kinds[id].counter)
        weigh_counter(weighing, kinds[id].counter);
    else if (id == CAUSE_CHAIN && !weighing->gaps->of[PART_DATAFLOW])
        weigh_chain(weighing);
    else if (id == CAUSE_MISSES && !weighing->gaps->of[PART_CACHE])
        weigh_misses(weighing);
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row = diff_instruction(profile, i);
        if (id == CAUSE_INSTRUCTIONS)
            add_events(weighing, i, row->cost.instructions);
        else if ((id == CAUSE_LOCKED && is_locked(row)) || (id == CAUSE_DIVISIONS && divides(row)))
            add_events(weighing, i, row->cost.instructions - row->skipped);
        weighing->cause->cycles[weighing->side] += weighing->cycles[i];
    }
}

static Cause find_cause(Diff *diff, const DiffGaps *gaps, CauseId id)
{
    Cause cause = {id, kinds[id].name};
    double *cycles[SIDES];
    for (int s = OLD; s < SIDES; s++) {
        cycles[s] = g_new0(double, diff->sides[s].profile->instructions->len + 1);
        weigh(&(Weighing){diff, gaps, &cause, s, cycles[s]});
    }
    if (cause_change(&cause) != 0)
        cause.line = diff_find_dearest_line(diff, cycles, cause_change(&cause) > 0 ? NEW : OLD);
    g_free(cycles[OLD]);
    g_free(cycles[NEW]);
    return cause;
}

static int rank(const void *left, const void *right, void *sum)
{
    const double way = *(const double *)sum < 0 ? -1 : 1;
    const double a = way * cause_change(left), b = way * cause_change(right);
    return (a > 0) != (b > 0) ? ORDER(b, a) : ORDER(fabs(b), fabs(a));
}

static const ProfileInstruction *heaviest_on_path(const Diff *diff, const Profile *profile)
{
    const ProfileInstruction *best = NULL;
    uint64_t most = 0;
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const uint64_t cycles = diff_cycles_on_path(diff, diff_instruction(profile, i), false);
        best = cycles > most ? diff_instruction(profile, i) : best;
        most = MAX(most, cycles);
    }
    return best;
}

/* The path with the most instructions may be a loop's counter, and hide a slower chain that is no
 * longer. So the faster side is taken to have the slower side's chain too, as far as it has an
 * instruction of that opcode which waits for its own results. */
static void add_hidden_chain(const Diff *diff, Cause *chain)
{
    const int slower = cause_change(chain) > 0 ? NEW : OLD;
    const ProfileInstruction *heaviest = heaviest_on_path(diff, diff->sides[slower].profile);
    const Profile *faster = diff->sides[!slower].profile;
    uint64_t length = 0;
    for (uint32_t i = 0; i < faster->instructions->len; i++)
        length += diff_instruction(faster, i)->on_path;
    for (uint32_t i = 0; heaviest && i < faster->instructions->len; i++) {
        const ProfileInstruction *row = diff_instruction(faster, i);
        if (!row->recurrent || g_strcmp0(row->opcode, heaviest->opcode) != 0)
            continue;
        const double cycles = (double)MIN(row->cost.instructions, length) *
                              (double)diff_instruction_latency(diff, row);
        chain->cycles[!slower] = CLAMP(cycles, chain->cycles[!slower], chain->cycles[slower]);
    }
}

/* Code takes as long as the issuing of its instructions, its critical path or the divider's work,
 * whichever is longest. The one that limits the slower side gets the whole change. */
static void choose_limit(Cause all[CAUSE_COUNT])
{
    const Cause *limits[SIDES] = {all, all};
    double cycles[SIDES];
    for (int s = OLD; s < SIDES; s++) {
        for (const Cause *cause = all; cause <= &all[CAUSE_LAST_LIMIT]; cause++)
            limits[s] = cause->cycles[s] > limits[s]->cycles[s] ? cause : limits[s];
        cycles[s] = limits[s]->cycles[s];
    }
    const Cause *limit = limits[cycles[NEW] > cycles[OLD] ? NEW : OLD];
    for (Cause *cause = all; cause <= &all[CAUSE_LAST_LIMIT]; cause++)
        for (int s = OLD; s < SIDES; s++)
            cause->cycles[s] = cause == limit ? cycles[s] : 0;
}

GArray *diff_find_causes(Diff *diff, const DiffGaps *gaps)
{
    Cause all[CAUSE_COUNT];
    for (CauseId id = 0; id < CAUSE_COUNT; id++)
        all[id] = find_cause(diff, gaps, id);
    if (!gaps->of[PART_DATAFLOW] && gaps->of[PART_TIMED_PATH])
        add_hidden_chain(diff, &all[CAUSE_CHAIN]);
    choose_limit(all);
    double totals[SIDES] = {0}, biggest = 0;
    for (CauseId id = 0; id < CAUSE_COUNT; id++) {
        totals[OLD] += all[id].cycles[OLD];
        totals[NEW] += all[id].cycles[NEW];
        biggest = MAX(biggest, fabs(cause_change(&all[id])));
    }
    double sum = totals[NEW] - totals[OLD];
    GArray *causes = g_array_new(false, false, sizeof(Cause));
    for (const Cause *cause = all; cause < all + CAUSE_COUNT; cause++) {
        const double change = cause_change(cause);
        const double least = MAX(LEAST_OF_ALL * MIN(totals[OLD], totals[NEW]),
                                 (change * sum < 0 ? LEAST_AGAINST : LEAST_OF_BIGGEST) * biggest);
        if (fabs(change) > MAX(least, LEAST_OF_OWN * cause->cycles[OLD]))
            g_array_append_vals(causes, cause, 1);
    }
    g_array_sort_with_data(causes, rank, &sum);
    return causes;
}
