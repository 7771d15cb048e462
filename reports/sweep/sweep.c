#include "reports/sweep/sweep.h"

#include <inttypes.h>
#include <math.h>

#include "reports/profile/schema/order.h"
#include "reports/sweep/fit.h"
#include "reports/tables/tables.h"

/* An approximate law that misses the largest point by more than this fraction is of little use. */
#define POOR_ERROR 0.1

static void clear_point(gpointer data)
{
    SweepPoint *point = data;
    g_free(point->value);
    g_free(point->failure);
}

static void free_measure(gpointer data)
{
    Measure *measure = data;
    g_free(measure->key);
    g_free(measure->title);
    g_free(measure->counts);
    g_free(measure);
}

static int compare_points(gconstpointer left, gconstpointer right)
{
    const SweepPoint *a = left, *b = right;
    return ORDER(a->n, b->n);
}

Sweep *sweep_new(const char *parameter, char *const *values)
{
    Sweep *sweep = g_new(Sweep, 1);
    *sweep = (Sweep){.parameter = g_strdup(parameter),
                     .numeric = true,
                     .points = g_array_new(false, false, sizeof(SweepPoint)),
                     .measures = g_ptr_array_new_with_free_func(free_measure),
                     .targets = g_array_new(false, false, sizeof(uint64_t)),
                     .notes = g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(sweep->points, clear_point);
    for (; *values; values++) {
        SweepPoint point = {g_strdup(*values)};
        sweep->numeric &= g_ascii_string_to_unsigned(*values, 10, 0, INT64_MAX, &point.n, NULL);
        g_array_append_val(sweep->points, point);
    }
    if (sweep->numeric)
        g_array_sort(sweep->points, compare_points);
    return sweep;
}

void sweep_free(Sweep *sweep)
{
    g_free(sweep->parameter);
    g_free(sweep->subject);
    g_array_unref(sweep->points);
    g_ptr_array_unref(sweep->measures);
    g_array_unref(sweep->targets);
    g_ptr_array_unref(sweep->notes);
    g_free(sweep);
}

/* Returns the measure with this key, and creates it if need be. It is 0 at the points that never
 * set it. */
static Measure *find_measure(Sweep *sweep, MeasureGroup group, const char *key, const char *title)
{
    for (uint32_t i = 0; i < sweep->measures->len; i++)
        if (g_str_equal(((Measure *)sweep->measures->pdata[i])->key, key))
            return sweep->measures->pdata[i];
    Measure *measure = g_new(Measure, 1);
    *measure = (Measure){g_strdup(key),
                         g_strdup(title),
                         group,
                         1,
                         g_new0(uint64_t, sweep->points->len),
                         .is_discontinuous = group == GROUP_SIMULATED};
    g_ptr_array_add(sweep->measures, measure);
    return measure;
}

void sweep_note(Sweep *sweep, const char *note)
{
    if (!g_ptr_array_find_with_equal_func(sweep->notes, note, g_str_equal, NULL))
        g_ptr_array_add(sweep->notes, g_strdup(note));
}

static void take_notes(Sweep *sweep, uint32_t point, const Profile *profile)
{
    for (uint32_t i = 0; i < profile->notes->len; i++)
        sweep_note(sweep, profile->notes->pdata[i]);
    g_autoptr(Table) table = table_new("", "");
    tables_warn_of_unknown_instructions(table, profile);
    for (uint32_t i = 0; i < table->warnings->len; i++)
        sweep_note(sweep, table_printf(table, "%s=%s: %s", sweep->parameter,
                                       sweep_point(sweep, point)->value,
                                       (char *)table->warnings->pdata[i]));
    if (profile->uncounted_threads)
        sweep_note(sweep, "some threads ran uncounted");
}

/* Estimates are counted in thousandths, so that sums of decimal costs can have exact laws too. */
static void take_estimate(Sweep *sweep, uint32_t point, const Profile *profile)
{
    enum { SCALE = 1000 };
    static const struct {
        FigureKind kind;
        const char *title;
    } figures[] = {{FIGURE_ENERGY, "energy (pJ)"}, {FIGURE_CYCLES, "cycles"}};
    g_autoptr(Estimate) estimate = estimate_new(profile, sweep->model);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        const EstimateSum *sum = &estimate->sums[figures[i].kind];
        if (!sum->is_known)
            continue;
        Measure *measure = find_measure(sweep, GROUP_ESTIMATE, model_figure_key(figures[i].kind),
                                        figures[i].title);
        measure->scale = SCALE;
        measure->is_discontinuous = profile->has[PART_CACHE] || profile->has[PART_BRANCH] ||
                                    (figures[i].kind == FIGURE_ENERGY && estimate->data_path &&
                                     model_has_srams(sweep->model));
        measure->counts[point] = (uint64_t)MIN(round(sum->value * SCALE), 0x1p62);
        g_autofree char *note =
            sum->value * SCALE > 0x1p62
                ? g_strdup_printf("%s is too large to hold, and was cut", figures[i].title)
            : sum->is_partial ? g_strdup_printf("%s is too low: %s does not price all that ran",
                                                figures[i].title, model_name(sweep->model))
                              : NULL;
        if (note)
            sweep_note(sweep, note);
    }
    for (uint32_t i = 0; i < estimate->warnings->len; i++)
        sweep_note(sweep, estimate->warnings->pdata[i]);
}

void sweep_take(Sweep *sweep, uint32_t point, const Profile *profile)
{
    const Cost *totals = &profile->totals;
    const Counters *misses = &profile->counters;
    const struct {
        const char *key, *title;
        MeasureGroup group;
        bool recorded;
        uint64_t count;
    } rows[] = {
        {"instructions", "instructions", GROUP_TOTALS, true, totals->instructions},
        {"loads", "loads", GROUP_TOTALS, true, totals->traffic.loads},
        {"stores", "stores", GROUP_TOTALS, true, totals->traffic.stores},
        {"flops", "flops", GROUP_TOTALS, true, totals->flops},
        {"branches", "branches", GROUP_TOTALS, true, totals->branches},
        {"critical_path", "critical path", GROUP_TOTALS, profile->has[PART_DATAFLOW],
         profile->critical_path},
        {"i1_misses", "I1 misses", GROUP_SIMULATED, profile->has[PART_CACHE], misses->cache.i1},
        {"d1_misses", "D1 misses", GROUP_SIMULATED, profile->has[PART_CACHE], misses->cache.d1},
        {"ll_misses", "LL misses", GROUP_SIMULATED, profile->has[PART_CACHE], misses->cache.ll},
        {"branch_mispredicts", "mispredicts", GROUP_SIMULATED, profile->has[PART_BRANCH],
         misses->branch.mispredicts},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (rows[i].recorded)
            find_measure(sweep, rows[i].group, rows[i].key, rows[i].title)->counts[point] =
                rows[i].count;
    for (uint32_t i = 0; i < profile->operations->len; i++) {
        const ProfileOperation *row = &g_array_index(profile->operations, ProfileOperation, i);
        g_autofree char *key = g_strconcat(row->op, "_", row->type, NULL);
        g_autofree char *title = g_strconcat(row->op, " ", row->type, NULL);
        find_measure(sweep, GROUP_OPERATIONS, key, title)->counts[point] = row->count;
    }
    for (uint32_t i = 0; i < profile->software_operations->len; i++) {
        const ProfileSoftware *row =
            &g_array_index(profile->software_operations, ProfileSoftware, i);
        g_autofree char *key = g_strconcat("software_", row->op, "_", row->type, NULL);
        g_autofree char *title = g_strconcat(row->op, " ", row->type, " in software", NULL);
        find_measure(sweep, GROUP_OPERATIONS, key, title)->counts[point] += row->count;
    }
    if (sweep->model)
        take_estimate(sweep, point, profile);
    take_notes(sweep, point, profile);
}

void sweep_fail(Sweep *sweep, uint32_t point, const char *reason)
{
    sweep_point(sweep, point)->failure = g_strdup(reason);
}

uint32_t sweep_failures(const Sweep *sweep)
{
    uint32_t failures = 0;
    for (uint32_t i = 0; i < sweep->points->len; i++)
        failures += sweep_point(sweep, i)->failure != NULL;
    return failures;
}

/* The order must not depend on which point finished first. The sort is stable. */
static int compare_measures(gconstpointer left, gconstpointer right)
{
    const Measure *a = *(Measure *const *)left, *b = *(Measure *const *)right;
    if (a->group != b->group)
        return (int)a->group - (int)b->group;
    return a->group == GROUP_OPERATIONS ? g_strcmp0(a->key, b->key) : 0;
}

void sweep_fit(Sweep *sweep)
{
    g_ptr_array_sort(sweep->measures, compare_measures);
    g_autoptr(GArray) room = g_array_sized_new(false, false, sizeof(LawSample), sweep->points->len);
    LawSample *samples = (LawSample *)g_array_set_size(room, sweep->points->len)->data;
    for (uint32_t m = 0; sweep->numeric && m < sweep->measures->len; m++) {
        Measure *measure = sweep->measures->pdata[m];
        uint32_t count = 0;
        for (uint32_t i = 0; i < sweep->points->len; i++)
            if (!sweep_point(sweep, i)->failure)
                samples[count++] = (LawSample){sweep_point(sweep, i)->n, measure->counts[i]};
        measure->law = law_fit(samples, count);
    }
}

Prediction sweep_predict(const Measure *measure, uint64_t n)
{
    const Rational count = law_exact(&measure->law, n);
    const double value =
        (rational_is_valid(count) ? rational_real(count) : law_real(&measure->law, (double)n)) /
        measure->scale;
    if (measure->law.kind == LAW_NONE || !isfinite(value) || value < 0)
        return (Prediction){0};
    const bool exact = count.denominator == 1 && !measure->is_discontinuous;
    return (Prediction){exact ? LAW_EXACT : LAW_APPROXIMATE, count.numerator, value};
}

/* Warns if a prediction leaves a remainder that no point had, because unrolled and vectorised loops
 * handle a remainder with other code. */
static void add_remainder_caveats(const Sweep *sweep, GPtrArray *caveats)
{
    uint64_t factor = 0;
    for (uint32_t i = 0; i < sweep->points->len; i++)
        if (!sweep_point(sweep, i)->failure)
            factor = (uint64_t)int128_gcd(factor, sweep_point(sweep, i)->n);
    factor &= -factor;
    for (uint32_t i = 0; factor && i < sweep->targets->len; i++) {
        const uint64_t n = g_array_index(sweep->targets, uint64_t, i);
        if (n % factor == 0)
            continue;
        g_ptr_array_add(caveats,
                        g_strdup_printf("Every point is a multiple of %" PRIu64 " and %" PRIu64
                                        " is not, so a loop may have a remainder there that no "
                                        "law has seen.",
                                        factor, n));
        return;
    }
}

bool sweep_is_poor(const Measure *measure)
{
    return fabs(measure->law.error) > POOR_ERROR;
}

GPtrArray *sweep_caveats(const Sweep *sweep)
{
    GPtrArray *caveats = g_ptr_array_new_with_free_func(g_free);
    if (sweep->targets->len == 0)
        return caveats;
    g_autoptr(GString) poor = g_string_new(NULL);
    bool simulated = false;
    for (uint32_t m = 0; m < sweep->measures->len; m++) {
        const Measure *measure = sweep->measures->pdata[m];
        simulated |= measure->is_discontinuous;
        if (sweep_is_poor(measure))
            g_string_append_printf(poor, "%s%s", poor->len ? ", " : "", measure->title);
    }
    if (poor->len)
        g_ptr_array_add(caveats, g_strdup_printf("Do not rely on %s: the law missed its check by "
                                                 "over %.0f%%.",
                                                 poor->str, 100 * POOR_ERROR));
    if (simulated)
        g_ptr_array_add(caveats,
                        g_strdup("Misses and mispredicts, and what is estimated from them, "
                                 "jump when a cache or predictor is outgrown. No law "
                                 "holds across that, not even an exact one."));
    add_remainder_caveats(sweep, caveats);
    return caveats;
}

char *sweep_digits(const Measure *measure, Int128 count, bool grouped)
{
    g_autofree char *whole = int128_digits(count / measure->scale, grouped);
    /* Adding the scale gives a leading 1, which keeps the leading zeros of the decimals and is then
     * skipped. */
    g_autofree char *decimals = int128_digits(measure->scale + count % measure->scale, false);
    return g_strconcat(whole, decimals[1] ? "." : "", decimals + 1, NULL);
}
