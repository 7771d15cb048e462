#include "reports/models/narrowing.h"

#include "reports/profile/schema/order.h"

#include <math.h>
#include <stdlib.h>

/* Returns 0 unless the operation is an integer sum or product. */
static uint32_t full_width(const char *op, const char *type)
{
    static const char *const scaled[] = {"add", "sub", "mul", NULL};
    static const char *const types[] = {"i8", "i16", "i32", "i64", NULL};
    return g_strv_contains(scaled, op) && g_strv_contains(types, type)
               ? (uint32_t)strtoul(type + 1, NULL, 10)
               : 0;
}

/* An adder also has to hold its result. What was not recorded needs the full width. */
static NumberList needed_bits(const char *op, const ProfileValueRange *range, uint32_t full)
{
    const bool is_known = range && range->bits.count == 2;
    const uint32_t *bits = is_known ? range->bits.items : (const uint32_t[]){full, full};
    const uint32_t wider = CLAMP(MAX(bits[0], bits[1]), 1, full);
    if (g_str_equal(op, "mul"))
        return (NumberList){2, {wider, CLAMP(MIN(bits[0], bits[1]), 1, full)}};
    const uint32_t result = is_known ? interval_bits(&range->result) : 0;
    return (NumberList){1, {MIN(MAX(wider, result ? result : wider + 1), full)}};
}

static void add_operations(GArray *units, const ProfileOperation *operations,
                           const ProfileValueRange *range)
{
    const uint32_t full = full_width(operations->op, operations->type);
    if (full == 0)
        return;
    NarrowUnit *unit = (NarrowUnit *)(void *)units->data;
    uint32_t index = 0;
    while (index < units->len && !(g_str_equal(unit[index].op, operations->op) &&
                                   g_str_equal(unit[index].type, operations->type)))
        index++;
    if (index == units->len)
        g_array_append_vals(units, &(NarrowUnit){operations->op, operations->type}, 1);
    unit = &g_array_index(units, NarrowUnit, index);
    const NumberList bits = needed_bits(operations->op, range, full);
    unit->count += operations->count;
    unit->bits.count = bits.count;
    for (uint32_t i = 0; i < bits.count; i++)
        unit->bits.items[i] = MAX(unit->bits.items[i], bits.items[i]);
}

/* The data path has the source's type, which may not be the instruction's. So the operations get
 * the widths of all their instruction's ranges of that kind. */
static void add_data_operations(GArray *units, const ProfileOperation *operations,
                                const GPtrArray *ranges)
{
    ProfileOperation left = *operations;
    bool has_range = false;
    for (uint32_t i = 0; ranges && i < ranges->len; i++) {
        const ProfileValueRange *range = ranges->pdata[i];
        if (!g_str_equal(range->op, left.op))
            continue;
        add_operations(units, &left, range);
        left.count = 0;
        has_range = true;
    }
    if (!has_range)
        add_operations(units, operations, NULL);
}

static void add_data_path(GArray *units, const Profile *profile)
{
    const GArray *rows = profile->ranges.rows;
    g_autoptr(GHashTable) by_instruction =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (uint32_t i = 0; i < rows->len; i++) {
        ProfileValueRange *range = &g_array_index(rows, ProfileValueRange, i);
        void *key = GUINT_TO_POINTER(range->instruction);
        if (!g_hash_table_contains(by_instruction, key))
            g_hash_table_insert(by_instruction, key, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_instruction, key), range);
    }
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const GArray *data =
            g_array_index(profile->instructions, ProfileInstruction, i).data_operations;
        for (uint32_t k = 0; data && k < data->len; k++)
            add_data_operations(units, &g_array_index(data, ProfileOperation, k),
                                g_hash_table_lookup(by_instruction, GUINT_TO_POINTER(i)));
    }
}

static void price(NarrowUnit *unit, const Model *model)
{
    const ModelEntry *entry = model_entry(model, unit->op, unit->type);
    double share = 1;
    for (uint32_t i = 0; i < unit->bits.count; i++)
        share *= (double)unit->bits.items[i] / full_width(unit->op, unit->type);
    for (FigureKind kind = 0; kind < FIGURE_KINDS; kind++) {
        Figure figure = entry->figures[kind];
        if (!figure.basis || kind == FIGURE_CYCLES || kind == FIGURE_INTERVAL)
            continue;
        figure.value *= kind == FIGURE_ENERGY ? (double)unit->count : 1;
        unit->full[kind] = figure;
        /* An FPGA's resources come in whole numbers. */
        figure.value = kind > FIGURE_AREA ? ceil(figure.value * share) : figure.value * share;
        unit->narrow[kind] = (Figure){figure.value, MAX(figure.basis, BASIS_DERIVED)};
    }
}

static double saved_energy(const NarrowUnit *unit)
{
    return unit->full[FIGURE_ENERGY].value - unit->narrow[FIGURE_ENERGY].value;
}

static int most_saved_first(gconstpointer a, gconstpointer b)
{
    return ORDER(saved_energy(b), saved_energy(a));
}

Narrowing *narrowing_new(const Profile *profile, const Model *model)
{
    if (!profile->has[PART_RANGES] || model_is_cpu(model))
        return NULL;
    Narrowing *narrowing = g_new(Narrowing, 1);
    GArray *units = g_array_new(false, true, sizeof(NarrowUnit));
    *narrowing = (Narrowing){units, profile->has[PART_DATA_PATH]};
    if (narrowing->is_data_path)
        add_data_path(units, profile);
    for (uint32_t i = 0; !narrowing->is_data_path && i < profile->ranges.rows->len; i++) {
        const ProfileValueRange *range = &g_array_index(profile->ranges.rows, ProfileValueRange, i);
        add_operations(units, &(ProfileOperation){range->op, range->type, range->count}, range);
    }
    for (uint32_t i = 0; i < units->len; i++) {
        NarrowUnit *unit = &g_array_index(units, NarrowUnit, i);
        price(unit, model);
        narrowing->saved_pj.value += saved_energy(unit);
        narrowing->saved_pj.basis =
            MAX(narrowing->saved_pj.basis, unit->narrow[FIGURE_ENERGY].basis);
    }
    g_array_sort(units, most_saved_first);
    return narrowing;
}

void narrowing_free(Narrowing *narrowing)
{
    g_array_unref(narrowing->units);
    g_free(narrowing);
}
