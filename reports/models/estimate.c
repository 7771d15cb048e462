/* Decides what a profile's counts stand for in a model's hardware, and prices that. A CPU pays for
 * all that its instructions do; an accelerator for its operations and the bytes that it moves. */
#include "reports/models/estimate.h"

#include "reports/models/arm_pricing.h"
#include "reports/models/data_path_pricing.h"
#include "reports/models/helper_substitution.h"
#include "reports/models/memory_levels.h"
#include "reports/profile/schema/order.h"
#include "reports/profile/software_operations.h"
#include "reports/util/display.h"

static void add_row(Estimate *estimate, EstimateRow row)
{
    if (row.count == 0)
        return;
    if (!row.unit)
        row.unit =
            model_entry(estimate->model, row.op, row.group == ESTIMATE_MEMORY ? NULL : row.type);
    row.energy_pj = (double)row.count * row.unit->figures[FIGURE_ENERGY].value;
    row.cycles = (double)row.count * row.unit->figures[FIGURE_CYCLES].value;
    g_array_append_val(estimate->rows, row);
}

static void add_rows(Estimate *estimate, const GArray *rows)
{
    for (uint32_t i = 0; i < rows->len; i++)
        add_row(estimate, g_array_index(rows, EstimateRow, i));
}

static void add_operation(Estimate *estimate, const ProfileOperation *row)
{
    add_row(estimate, (EstimateRow){ESTIMATE_OPERATION, row->op, row->type, row->count});
}

static void add_step(Estimate *estimate, const char *name, uint64_t count)
{
    add_row(estimate, (EstimateRow){ESTIMATE_STEP, name, NULL, count});
}

static void leave_out(Estimate *estimate, EstimateOmission omission)
{
    if (omission.count)
        g_array_append_val(estimate->left_out, omission);
}

/* Subtracts from `operation` its count in `parts`, and lists that count as left out for this
 * role. */
static void leave_out_role(Estimate *estimate, ProfileOperation *operation, const GArray *parts,
                           const char *role)
{
    for (uint32_t i = 0; i < parts->len; i++) {
        const ProfileOperation *part = &g_array_index(parts, ProfileOperation, i);
        if (!g_str_equal(part->op, operation->op) || !g_str_equal(part->type, operation->type))
            continue;
        const uint64_t count = MIN(part->count, operation->count);
        leave_out(estimate, (EstimateOmission){part->op, part->type, role, count});
        operation->count -= count;
    }
}

static void add_operations(Estimate *estimate)
{
    const Profile *profile = estimate->profile;
    const bool is_cpu = model_is_cpu(estimate->model);
    for (uint32_t i = 0; i < profile->operations->len; i++) {
        ProfileOperation row = g_array_index(profile->operations, ProfileOperation, i);
        if (!is_cpu && profile->has[PART_DATAFLOW]) {
            leave_out_role(estimate, &row, profile->dataflow.address, "address");
            leave_out_role(estimate, &row, profile->dataflow.control, "control");
        }
        if (!estimate->data_path)
            add_operation(estimate, &row);
    }
    if (estimate->data_path) {
        g_autoptr(GArray) rows = data_path_operations(estimate->data_path, estimate->model);
        for (uint32_t i = 0; i < rows->len; i++)
            add_operation(estimate, &g_array_index(rows, ProfileOperation, i));
    }
    if (!is_cpu && !profile->has[PART_DATAFLOW])
        ADD_SENTENCE(
            estimate->assumptions,
            "Address arithmetic and loop control are priced too; record with --dataflow to "
            "price only the data path.");
}

/* An access wider than the CPU's word counts as several. */
static uint64_t count_words(uint64_t accesses, uint64_t bytes, uint32_t word)
{
    return word ? MAX(accesses, bytes / word + (bytes % word != 0)) : accesses;
}

static void add_words(Traffic *words, const Traffic *traffic, uint32_t word)
{
    words->loads += count_words(traffic->loads, traffic->bytes_read, word);
    words->stores += count_words(traffic->stores, traffic->bytes_written, word);
}

/* Tells whether an instruction only moves data between registers, so that no other row prices
 * it. */
static bool is_bare_move(const ProfileInstruction *row)
{
    static const char *const classes[] = {"move", "shuffle", "stack", NULL};
    return row->class && g_strv_contains(classes, row->class) &&
           !traffic_accesses(&row->cost.traffic) && !(row->operations && row->operations->len);
}

static void add_steps(Estimate *estimate)
{
    static const char *const unknown[] = {"system", "atomic", "unclassified", "undecoded", NULL};
    static const char *const control[] = {"jump", "call", "return", "nop", NULL};
    const Profile *profile = estimate->profile;
    const bool is_cpu = model_is_cpu(estimate->model);
    for (uint32_t i = 0; i < profile->classes->len; i++) {
        const ProfileCount *class = &g_array_index(profile->classes, ProfileCount, i);
        const bool is_control = g_strv_contains(control, class->name);
        if (g_strv_contains(unknown, class->name) || (is_control && is_cpu))
            add_step(estimate, class->name, class->count);
        else if (is_control)
            leave_out(estimate, (EstimateOmission){class->name, NULL, "control", class->count});
    }

    const uint32_t word = model_word_bytes(estimate->model);
    Traffic words = {0};
    uint64_t moves = 0;
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row =
            &g_array_index(profile->instructions, ProfileInstruction, i);
        add_words(&words, &row->cost.traffic, word);
        moves += is_bare_move(row) ? row->cost.instructions : 0;
    }
    if (!is_cpu) {
        leave_out(estimate,
                  (EstimateOmission){"branch", NULL, "control", profile->totals.branches});
        leave_out(estimate, (EstimateOmission){"move", NULL, "wiring", moves});
        return;
    }
    if (profile->instructions->len == 0 && profile->totals.instructions) {
        add_words(&words, &profile->totals.traffic, word);
        ADD_SENTENCE(estimate->warnings,
                     "The profile lists no instructions, so moves are not priced.");
    }
    add_step(estimate, "load", words.loads);
    add_step(estimate, "store", words.stores);
    add_step(estimate, "move", moves);
    add_step(estimate, "branch", profile->totals.branches);
    add_step(estimate, "taken", profile->totals.branches_taken);
}

static bool is_native(const Estimate *estimate)
{
    return model_is_cpu(estimate->model) && model_runs(estimate->model, estimate->profile->arch);
}

static void add_instructions(Estimate *estimate)
{
    const Profile *profile = estimate->profile;
    if (!is_native(estimate) || !g_str_equal(profile->arch, "arm") || !profile->instructions->len) {
        add_operations(estimate);
        add_steps(estimate);
        return;
    }
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(EstimateRow));
    arm_itemize(estimate->profile, rows, estimate->left_out, estimate->warnings);
    add_rows(estimate, rows);
}

static void add_memory(Estimate *estimate)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(EstimateRow));
    memory_levels_itemize(estimate, rows);
    add_rows(estimate, rows);
}

EstimateUnit estimate_unit_for(const Model *model, const char *op, const char *type)
{
    if (g_str_equal(op, "sub") && model_entry(model, "add", type)->line)
        op = "add";
    EstimateUnit unit = {op, type, 0, model_entry(model, op, type), 1};
    const Figure *figures = unit.entry->figures;
    if (figures[FIGURE_INTERVAL].basis)
        unit.interval = figures[FIGURE_INTERVAL].value;
    else if (g_str_equal(op, "div") || g_str_equal(op, "sqrt"))
        unit.interval = figures[FIGURE_CYCLES].basis ? MAX(figures[FIGURE_CYCLES].value, 1) : 0;
    return unit;
}

static void add_to_unit(Estimate *estimate, const char *op, const EstimateRow *row)
{
    EstimateUnit wanted = estimate_unit_for(estimate->model, op, row->type);
    wanted.count = (double)row->count;
    for (uint32_t i = 0; i < estimate->units->len; i++) {
        EstimateUnit *unit = &g_array_index(estimate->units, EstimateUnit, i);
        if (g_str_equal(unit->op, wanted.op) && g_str_equal(unit->type, wanted.type)) {
            unit->count += wanted.count;
            return;
        }
    }
    g_array_append_val(estimate->units, wanted);
}

static void find_units(Estimate *estimate)
{
    for (uint32_t i = 0; i < estimate->rows->len; i++) {
        const EstimateRow *row = &g_array_index(estimate->rows, EstimateRow, i);
        if (row->group != ESTIMATE_OPERATION)
            continue;
        if (row->unit->is_split) {
            add_to_unit(estimate, "mul", row);
            add_to_unit(estimate, "add", row);
            ADD_SENTENCE(estimate->assumptions, "An fma %s takes a multiplier and an adder.",
                         row->type);
        } else {
            add_to_unit(estimate, row->op, row);
        }
    }
}

static void sum_resource(Estimate *estimate, FigureKind kind)
{
    EstimateSum *sum = &estimate->sums[kind];
    g_autoptr(GString) missing = g_string_new(NULL);
    for (uint32_t i = 0; i < estimate->units->len; i++) {
        const EstimateUnit *unit = &g_array_index(estimate->units, EstimateUnit, i);
        estimate_sum_add(sum, 1, unit->entry->figures[kind]);
        if (!unit->entry->figures[kind].basis)
            g_string_append_printf(missing, ", %s %s", unit->op, unit->type);
    }
    for (uint32_t i = 0; i < estimate->rows->len; i++) {
        const EstimateRow *row = &g_array_index(estimate->rows, EstimateRow, i);
        if (row->group != ESTIMATE_MEMORY || g_str_equal(row->op, "dram"))
            continue;
        const Figure each = estimate->storage_source ? row->unit->figures[kind] : (Figure){0};
        estimate_sum_add(sum, (double)row->capacity, each);
        if (!each.basis)
            g_string_append_printf(missing, ", %s memory%s", row->op,
                                   estimate->storage_source ? "" : " (its size was not recorded)");
    }
    if (missing->len)
        ADD_SENTENCE(estimate->warnings, "Missing from the %s of %s:%s.", model_figure_key(kind),
                     model_name(estimate->model), missing->str + 1);
}

static void sum_rows(Estimate *estimate)
{
    for (uint32_t i = 0; i < estimate->rows->len; i++) {
        const EstimateRow *row = &g_array_index(estimate->rows, EstimateRow, i);
        for (FigureKind kind = FIGURE_ENERGY; kind <= FIGURE_CYCLES; kind++)
            estimate_sum_add(&estimate->sums[kind], (double)row->count, row->unit->figures[kind]);
        estimate->unpriced +=
            !estimate_has(row, FIGURE_ENERGY) || !estimate_has(row, FIGURE_CYCLES);
    }
    estimate->energy_pj = estimate->sums[FIGURE_ENERGY].value;
    estimate->cycles = estimate->sums[FIGURE_CYCLES].value;
    for (FigureKind kind = FIGURE_AREA; kind < FIGURE_KINDS; kind++)
        if (!model_is_cpu(estimate->model) && model_has_figure(estimate->model, kind))
            sum_resource(estimate, kind);
}

static void warn_of_missing(Estimate *estimate, FigureKind kind, const char *what)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (uint32_t i = 0; i < estimate->rows->len; i++) {
        const EstimateRow *row = &g_array_index(estimate->rows, EstimateRow, i);
        if (estimate_has(row, kind))
            continue;
        g_autofree char *name = estimate_row_name(row);
        g_autofree char *count = display_count(row->count);
        g_string_append_printf(list, "%s%s (%s)", list->len ? ", " : "", name, count);
    }
    if (list->len)
        ADD_SENTENCE(estimate->warnings, "Not priced by %s, and missing from the %s: %s.",
                     model_name(estimate->model), what, list->str);
}

static void compare_isas(Estimate *estimate)
{
    const char *isa = model_isa(estimate->model), *arch = estimate->profile->arch;
    if (!isa)
        ADD_SENTENCE(estimate->assumptions,
                     "The design is assumed to do the same operations as the code compiled for %s.",
                     arch);
    else if (!model_runs(estimate->model, arch))
        ADD_SENTENCE(
            estimate->warnings,
            "The counts come from %s code, but %s has another ISA, %s: code compiled for it "
            "would run other instructions.",
            arch, model_name(estimate->model), isa);
}

/* Decides how software operations are priced. A CPU of the traced ISA would run the same helpers,
 * while any other hardware pays for the operations themselves. */
static void settle_software(Estimate *estimate)
{
    const Profile *profile = estimate->profile;
    const uint64_t instructions = software_helper_instructions(profile);
    if (!instructions)
        return;
    g_autofree char *quantity = display_quantity(instructions, "instruction");
    if (is_native(estimate)) {
        ADD_SENTENCE(estimate->assumptions,
                     "Operations done in software are priced as the %s that did them.", quantity);
        return;
    }
    estimate->substitute = software_substitute(profile);
    if (!estimate->substitute && !estimate->data_path) {
        ADD_SENTENCE(
            estimate->warnings,
            "The compiler's helpers and the C library's mathematical functions are priced as their "
            "own %s, and not as the operations that they stand for, since the recorded calls do "
            "not account for those.",
            quantity);
        return;
    }
    if (estimate->substitute)
        estimate->profile = estimate->substitute;
    ADD_SENTENCE(
        estimate->assumptions,
        "Operations done in software are priced as such, in place of the %s that did them.",
        quantity);
    const uint64_t shared = software_shared_instructions(profile);
    g_autofree char *shared_quantity = display_quantity(shared, "instruction");
    if (shared && !estimate->data_path)
        ADD_SENTENCE(
            estimate->warnings,
            "The estimate also prices %s that operations done in software ran in functions that "
            "other code calls too.",
            shared_quantity);
}

static int most_energy_first(gconstpointer left, gconstpointer right)
{
    const EstimateRow *a = left, *b = right;
    if (a->energy_pj != b->energy_pj)
        return ORDER(b->energy_pj, a->energy_pj);
    return ORDER(b->cycles, a->cycles);
}

Estimate *estimate_new(const Profile *profile, const Model *model)
{
    Estimate *estimate = g_new(Estimate, 1);
    *estimate = (Estimate){
        .profile = profile,
        .data_path = !model_is_cpu(model) && profile->has[PART_DATA_PATH] ? profile : NULL,
        .model = model,
        .rows = g_array_new(false, false, sizeof(EstimateRow)),
        .left_out = g_array_new(false, false, sizeof(EstimateOmission)),
        .units = g_array_new(false, false, sizeof(EstimateUnit)),
        .memories = g_array_new(false, false, sizeof(EstimateMemory)),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .assumptions = g_ptr_array_new_with_free_func(g_free),
    };
    compare_isas(estimate);
    settle_software(estimate);
    memory_levels_find_storage(estimate);
    add_instructions(estimate);
    add_memory(estimate);
    g_array_sort(estimate->rows, most_energy_first);
    if (!model_is_cpu(model))
        find_units(estimate);
    sum_rows(estimate);
    warn_of_missing(estimate, FIGURE_ENERGY, "energy");
    warn_of_missing(estimate, FIGURE_CYCLES, "cycles");
    return estimate;
}

void estimate_free(Estimate *estimate)
{
    if (!estimate)
        return;
    profile_free(estimate->substitute);
    g_array_unref(estimate->rows);
    g_array_unref(estimate->left_out);
    g_array_unref(estimate->units);
    g_array_unref(estimate->memories);
    g_ptr_array_unref(estimate->warnings);
    g_ptr_array_unref(estimate->assumptions);
    g_free(estimate);
}

char *estimate_row_name(const EstimateRow *row)
{
    return g_strjoin(" ", row->op, row->group == ESTIMATE_MEMORY ? "bytes" : row->type, NULL);
}

char *estimate_row_title(const EstimateRow *row)
{
    return row->group == ESTIMATE_MEMORY ? g_strconcat(row->op, " traffic (bytes)", NULL)
                                         : estimate_row_name(row);
}

bool estimate_is_access(const EstimateRow *row)
{
    return row->group == ESTIMATE_MEMORY || g_str_equal(row->op, "load") ||
           g_str_equal(row->op, "store") || g_str_equal(row->op, "word");
}

bool estimate_path_is_timed_by(const Profile *profile, const Model *model)
{
    return profile->has[PART_TIMED_PATH] &&
           g_strcmp0(profile->timed_path.latencies, model_latency_digest(model)) == 0;
}
