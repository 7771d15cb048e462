/* The cycles are round figures for current x86-64 cores, which docs/diff.md lists. They are good
 * enough to rank causes, but not to predict a time. */
#include "reports/diff/causes.h"

#include "reports/diff/latency_weights.h"
#include "reports/profile/schema/order.h"

#include <math.h>
#include <stdlib.h>

#define INSTRUCTION_CYCLES 0.25
/* A cause must change by these fractions of its own cycles, of the faster side's, and of the
 * biggest change. */
#define LEAST_OF_OWN 0.05
#define LEAST_OF_ALL 0.02
#define LEAST_OF_BIGGEST 0.05
/* One that goes against the sum only explains why that is not larger, so it must be a good part. */
#define LEAST_AGAINST 0.2

/* Prefetchers follow shorter strides than this. */
enum { PREFETCHED_STRIDE = 2048 };

/* A miss in D1 costs `near`, and one in LL costs `far` more. */
typedef struct {
    double near, far;
} MissCost;

static const MissCost prefetched_cost = {1, 8}, overlapped_cost = {4, 40},
                      dependent_cost = {15, 200};

/* `counter` is the key of a part's counter that counts the cause, or NULL. */
static const struct {
    const char *name, *counter;
    double cycles;
} kinds[CAUSE_COUNT] = {
    [CAUSE_INSTRUCTIONS] = {"instructions", NULL, INSTRUCTION_CYCLES},
    [CAUSE_CHAIN] = {"dependence chain", NULL, 1},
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

static double price(MissCost cost, DataMisses misses)
{
    return cost.near * (double)misses.d1 + cost.far * (double)misses.ll;
}

/* Returns each instruction's misses that came at a stride which a prefetcher follows. A sequence's
 * first miss is not among them. The caller frees the array. */
static DataMisses *find_prefetched(const Profile *profile)
{
    DataMisses *prefetched = g_new0(DataMisses, profile->instructions->len + 1);
    for (uint32_t i = 0; i < profile->objects.strides->len; i++) {
        const ProfileStride *stride = &g_array_index(profile->objects.strides, ProfileStride, i);
        if (stride->regular && stride->instruction != PROFILE_NONE && stride->stride != 0 &&
            llabs(stride->stride) < PREFETCHED_STRIDE)
            data_misses_add(&prefetched[stride->instruction], &stride->misses);
    }
    return prefetched;
}

/* Misses overlap with each other, unless each load needs the one before for its address. */
static void weigh_misses(const Weighing *weighing)
{
    const Profile *profile = profile_of(weighing);
    DataMisses *prefetched = find_prefetched(profile);
    MissKinds *sum = &weighing->cause->misses[weighing->side];
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row = diff_instruction(profile, i);
        const CacheCounters *own = &row->counters.cache;
        const DataMisses all = {own->d1, own->ll - own->ll_fetches};
        const DataMisses hidden = {MIN(prefetched[i].d1, all.d1), MIN(prefetched[i].ll, all.ll)};
        const DataMisses rest = {all.d1 - hidden.d1, all.ll - hidden.ll};
        const bool is_dependent = !weighing->gaps->of[PART_DATAFLOW] && row->chases_pointers;
        weighing->cycles[i] = price(prefetched_cost, hidden) +
                              price(is_dependent ? dependent_cost : overlapped_cost, rest);
        weighing->cause->counts[weighing->side] += all.d1;
        sum->irregular += rest.d1;
        sum->dependent += is_dependent ? rest.d1 : 0;
    }
    g_free(prefetched);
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
        if (id == CAUSE_INSTRUCTIONS || (id == CAUSE_LOCKED && is_locked(row)))
            add_events(weighing, i,
                       row->cost.instructions - (id == CAUSE_LOCKED ? row->skipped : 0));
        weighing->cause->cycles[weighing->side] += weighing->cycles[i];
    }
}

/* The cycles of one source line on both sides, and an instruction of it on each that has any. */
typedef struct {
    double cycles[SIDES];
    const ProfileInstruction *rows[SIDES];
} LineCost;

/* A line is known by its text, so that it may have moved. */
static char *name_line(const Labels *labels, const ProfileInstruction *row, bool by_text)
{
    char *name = by_text ? labels_source(labels, row->file, row->line) : NULL;
    name = name ? name : labels_line(labels, row->file, row->line);
    return name ? name : g_strdup(labels_function(labels, row->function));
}

static const char *find_line(Diff *diff, double *const cycles[SIDES], int dearer)
{
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (int s = OLD; s < SIDES; s++) {
        const DiffSide *side = &diff->sides[s];
        for (uint32_t i = 0; i < side->profile->instructions->len; i++) {
            const ProfileInstruction *row = diff_instruction(side->profile, i);
            g_autofree char *name = cycles[s][i] > 0 ? name_line(side->labels, row, true) : NULL;
            if (!name)
                continue;
            LineCost *line = g_hash_table_lookup(lines, name);
            if (!line) {
                g_ptr_array_add(order, line = g_new0(LineCost, 1));
                g_hash_table_insert(lines, g_steal_pointer(&name), line);
            }
            line->cycles[s] += cycles[s][i];
            line->rows[s] = line->rows[s] ? line->rows[s] : row;
        }
    }
    const ProfileInstruction *best = NULL;
    double most = 0;
    for (uint32_t i = 0; i < order->len; i++) {
        const LineCost *line = order->pdata[i];
        const double growth = line->cycles[dearer] - line->cycles[!dearer];
        best = growth > most ? line->rows[dearer] : best;
        most = MAX(most, growth);
    }
    return best ? diff_keep(diff, name_line(diff->sides[dearer].labels, best, false)) : NULL;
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
        cause.line = find_line(diff, cycles, cause_change(&cause) > 0 ? NEW : OLD);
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

/* Code takes as long as its critical path or as the issuing of its instructions, whichever is
 * longer. The one that limits the slower side gets the whole change. */
static void choose_limit(Cause *instructions, Cause *chain)
{
    double cycles[SIDES];
    for (int s = OLD; s < SIDES; s++)
        cycles[s] = MAX(instructions->cycles[s], chain->cycles[s]);
    const int slower = cycles[NEW] > cycles[OLD] ? NEW : OLD;
    const bool is_chain = chain->cycles[slower] > instructions->cycles[slower];
    for (int s = OLD; s < SIDES; s++) {
        instructions->cycles[s] = is_chain ? 0 : cycles[s];
        chain->cycles[s] = is_chain ? cycles[s] : 0;
    }
}

GArray *diff_find_causes(Diff *diff, const DiffGaps *gaps)
{
    Cause all[CAUSE_COUNT];
    for (CauseId id = 0; id < CAUSE_COUNT; id++)
        all[id] = find_cause(diff, gaps, id);
    choose_limit(&all[CAUSE_INSTRUCTIONS], &all[CAUSE_CHAIN]);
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
