/* Adds the rows that are matched by name alone: totals, operations, opcodes, memory areas and the
 * estimate. */
#include "reports/diff/count_rows.h"

typedef struct {
    const char *name, *title;
    size_t offset; /* The counter is the uint64_t at this offset in its struct. */
} Counter;

static const Counter costs[] = {
    {"instructions", "Instructions", offsetof(Cost, instructions)},
    {"loads", "Loads", offsetof(Cost, traffic.loads)},
    {"stores", "Stores", offsetof(Cost, traffic.stores)},
    {"bytes_read", "Bytes read", offsetof(Cost, traffic.bytes_read)},
    {"bytes_written", "Bytes written", offsetof(Cost, traffic.bytes_written)},
    {"branches", "Branches", offsetof(Cost, branches)},
    {"branches_taken", "Branches taken", offsetof(Cost, branches_taken)},
    {"flops", "FLOPs", offsetof(Cost, flops)},
};

static void add_total(Diff *diff, DiffRow row)
{
    g_array_append_val(diff->sections[DIFF_SUMMARY].rows, row);
}

static void add_counter(Diff *diff, Counter counter, const void *old, const void *new,
                        const char *missing)
{
    add_total(diff, (DiffRow){counter.name, .title = counter.title,
                              .counts = {G_STRUCT_MEMBER(const uint64_t, old, counter.offset),
                                         G_STRUCT_MEMBER(const uint64_t, new, counter.offset)},
                              .missing = missing});
}

/* A function's inclusive totals are exact even where its callees' instructions cannot be
 * separated. */
static void add_inclusive_totals(Diff *diff, const char *missing)
{
    const DiffSide *old = &diff->sides[OLD], *new = &diff->sides[NEW];
    for (size_t i = 0; i < G_N_ELEMENTS(costs); i++)
        add_counter(diff,
                    (Counter){diff_printf(diff, "inclusive_%s", costs[i].name),
                              diff_printf(diff, "%s, with callees", costs[i].title),
                              costs[i].offset},
                    &diff_function(old->profile, old->root)->inclusive,
                    &diff_function(new->profile, new->root)->inclusive, missing);
}

static void add_counters_of_part(Diff *diff, PartId id, const char *missing)
{
    const Schema *schema = &profile_part(id)->counters;
    for (size_t i = 0; i < schema->field_count; i++) {
        const SchemaField *field = &schema->fields[i];
        if (field->title)
            add_counter(diff, (Counter){field->key, field->title, field->offset},
                        profile_part_counters(&diff->sides[OLD].profile->counters, id),
                        profile_part_counters(&diff->sides[NEW].profile->counters, id), missing);
    }
}

#define IN_PROFILE(name, title, member) (Counter){name, title, offsetof(Profile, member)}, old, new

static void add_worst_call(Diff *diff, const char *missing)
{
    static const char *const names[PER_CALL_COUNT][2] = {
        {"worst_call_instructions", "Instructions, worst call"},
        {"worst_call_accesses", "Accesses, worst call"},
        {"worst_call_flops", "FLOPs, worst call"}};
    const ProfilePerCall *old = &diff->sides[OLD].profile->call_details.per_call;
    const ProfilePerCall *new = &diff->sides[NEW].profile->call_details.per_call;
    if (!missing && (old->calls == 0 || new->calls == 0))
        missing = "no call had ended";
    const bool lacks_calls = old->calls < diff->sides[OLD].profile->calls ||
                             new->calls < diff->sides[NEW].profile->calls;
    const char *doubt = lacks_calls ? "a call that had not ended may have been the worst" : NULL;
    /* With one call on each side, these would only repeat the totals. */
    const bool is_repeat = old->calls == 1 && new->calls == 1;
    for (PerCallId id = 0; id < PER_CALL_COUNT; id++)
        add_total(diff, (DiffRow){names[id][0], .title = names[id][1],
                                  .counts = {old->of[id].max, new->of[id].max}, .missing = missing,
                                  .doubt = doubt, .is_repeat = is_repeat});
}

void diff_add_totals(Diff *diff, const DiffGaps *gaps)
{
    const DiffSide *sides = diff->sides;
    const Profile *old = sides[OLD].profile, *new = sides[NEW].profile;
    const char *no_calls = sides[OLD].has_calls && sides[NEW].has_calls
                               ? NULL
                               : "a function's calls are not recorded with --counts-only";
    add_total(diff, (DiffRow){"calls", .title = "Calls",
                              .counts = {sides[OLD].calls, sides[NEW].calls}, .missing = no_calls});
    for (size_t i = 0; i < G_N_ELEMENTS(costs); i++)
        add_counter(diff, costs[i], &old->totals, &new->totals, NULL);
    if (diff->scope != SCOPE_PROFILE)
        add_inclusive_totals(diff, no_calls);
    add_counter(diff, IN_PROFILE("heap_blocks", "Heap blocks", heap.totals.blocks),
                gaps->of[PART_HEAP]);
    add_counter(diff, IN_PROFILE("heap_bytes", "Heap bytes", heap.totals.bytes),
                gaps->of[PART_HEAP]);
    add_counter(diff, IN_PROFILE("heap_peak_bytes", "Heap's peak, bytes", heap.peak_bytes),
                gaps->of[PART_HEAP]);
    add_counter(
        diff, IN_PROFILE("stack_peak_bytes", "Stack's peak, bytes", call_details.stack_peak_bytes),
        gaps->of[PART_EACH_CALL]);
    add_worst_call(diff, gaps->of[PART_EACH_CALL]);
    add_counter(diff, IN_PROFILE("touched_bytes", "Bytes touched", objects.working_set.bytes),
                gaps->of[PART_OBJECTS]);
    for (PartId id = PART_CORE + 1; id < PART_COUNT; id++)
        add_counters_of_part(diff, id, gaps->of[id]);
    add_total(diff, (DiffRow){"cpu_cycles", .missing = "cycles on a processor need --cpu"});
    add_counter(diff, IN_PROFILE("critical_path", "Critical path", critical_path),
                gaps->of[PART_DATAFLOW]);
    add_counter(diff,
                IN_PROFILE("critical_path_cycles", "Critical path in cycles", timed_path.cycles),
                gaps->of[PART_TIMED_PATH]);
}

static void count(Diff *diff, DiffSectionId id, int side, const char *name, const char *detail,
                  uint64_t times)
{
    if (times)
        diff_find_row(&diff->sections[id], name, detail)->counts[side] += times;
}

static void count_area(Diff *diff, int side, const ProfileArea *area, const DiffGaps *gaps)
{
    count(diff, DIFF_MEMORY, side, area->name, "loads", area->traffic.loads);
    count(diff, DIFF_MEMORY, side, area->name, "stores", area->traffic.stores);
    count(diff, DIFF_MEMORY, side, area->name, "bytes_read", area->traffic.bytes_read);
    count(diff, DIFF_MEMORY, side, area->name, "bytes_written", area->traffic.bytes_written);
    count(diff, DIFF_MEMORY, side, area->name, "d1_misses",
          gaps->of[PART_CACHE] ? 0 : area->misses.d1);
    count(diff, DIFF_MEMORY, side, area->name, "ll_misses",
          gaps->of[PART_CACHE] ? 0 : area->misses.ll);
}

void diff_add_counts(Diff *diff, const DiffGaps *gaps)
{
    diff->sections[DIFF_MEMORY].missing = gaps->of[PART_ADDRESSES];
    diff->sections[DIFF_PATH].missing = gaps->of[PART_DATAFLOW];
    const bool has_calls =
        diff->sides[OLD].profile->has[PART_CALLS] && diff->sides[NEW].profile->has[PART_CALLS];
    if (!has_calls)
        diff->sections[DIFF_SOFTWARE].missing = "calls are not recorded with --counts-only";
    for (int s = OLD; s < SIDES; s++) {
        const Profile *profile = diff->sides[s].profile;
        for (uint32_t i = 0; i < profile->operations->len; i++) {
            const ProfileOperation *row = &g_array_index(profile->operations, ProfileOperation, i);
            count(diff, DIFF_OPERATIONS, s, row->op, row->type, row->count);
        }
        for (uint32_t i = 0; has_calls && i < profile->software_operations->len; i++) {
            const ProfileSoftware *row =
                &g_array_index(profile->software_operations, ProfileSoftware, i);
            count(diff, DIFF_SOFTWARE, s, row->op, row->type, row->count);
        }
        for (uint32_t i = 0; i < profile->opcodes->len; i++) {
            const ProfileCount *row = &g_array_index(profile->opcodes, ProfileCount, i);
            count(diff, DIFF_OPCODES, s, row->name, NULL, row->count);
        }
        for (uint32_t i = 0; i < profile->addresses.areas->len; i++)
            count_area(diff, s, &g_array_index(profile->addresses.areas, ProfileArea, i), gaps);
        for (uint32_t i = 0; i < profile->instructions->len; i++) {
            const ProfileInstruction *row = diff_instruction(profile, i);
            count(diff, DIFF_PATH, s, row->opcode ? row->opcode : "(undecoded)", NULL,
                  gaps->of[PART_TIMED_PATH] ? row->on_path : row->on_timed_path);
        }
    }
}

static void add_figure(Diff *diff, Estimate *const estimates[SIDES], FigureKind kind,
                       DiffSectionId id, DiffRow total)
{
    DiffSection unpriced = {g_array_new(false, true, sizeof(DiffRow))};
    for (int s = OLD; s < SIDES; s++) {
        total.estimates[s] = estimates[s]->sums[kind].value;
        for (uint32_t i = 0; i < estimates[s]->rows->len; i++) {
            const EstimateRow *part = &g_array_index(estimates[s]->rows, EstimateRow, i);
            if (!estimate_has(part, kind)) {
                diff_find_row(&unpriced, diff_keep(diff, estimate_row_name(part)), NULL)
                    ->counts[s] = part->count;
                continue;
            }
            DiffRow *row = diff_find_row(&diff->sections[id], part->op, part->type);
            row->is_estimate = true;
            row->estimates[s] += kind == FIGURE_ENERGY ? part->energy_pj : part->cycles;
        }
    }
    for (uint32_t i = 0; i < unpriced.rows->len && !total.doubt; i++)
        if (diff_change(diff_row(&unpriced, i)) != 0)
            total.doubt = diff_printf(diff, "%s does not price %s, whose count changed",
                                      model_name(diff->model), diff_row(&unpriced, i)->name);
    g_array_unref(unpriced.rows);
    if (!model_has_figure(diff->model, kind))
        diff->sections[id].missing = total.missing =
            diff_printf(diff, "%s has no %s", model_name(diff->model), model_figure_key(kind));
    add_total(diff, total);
}

static void pass_on_warnings(Diff *diff, Estimate *const estimates[SIDES])
{
    for (int s = OLD; s < SIDES; s++) {
        for (uint32_t i = 0; i < estimates[s]->warnings->len; i++) {
            const char *text = estimates[s]->warnings->pdata[i];
            if (!g_ptr_array_find_with_equal_func(estimates[!s]->warnings, text, g_str_equal, NULL))
                DIFF_WARN(diff, "%s: %s", diff->sides[s].label, text);
            else if (s == OLD)
                DIFF_WARN(diff, "%s", text);
        }
    }
}

void diff_add_estimate(Diff *diff, const DiffGaps *gaps)
{
    DiffRow energy = {"energy_pj", .title = "Estimated energy, pJ", .is_estimate = true};
    DiffRow cycles = {"cycles", .title = "Estimated cycles", .is_estimate = true};
    if (!diff->model) {
        diff->sections[DIFF_ENERGY].missing = diff->sections[DIFF_CYCLES].missing = energy.missing =
            cycles.missing = "an estimate needs --model";
        add_total(diff, energy);
        add_total(diff, cycles);
        return;
    }
    /* Both sides are priced from only the analyses that both have. Otherwise an extra analysis
     * would look like a change in cost. */
    const bool has_roles = diff->sides[OLD].profile->has[PART_DATAFLOW] &&
                           diff->sides[NEW].profile->has[PART_DATAFLOW];
    /* The memories of a data path are those of a whole profile, and not of some of its functions.
     */
    bool has_data_paths = true;
    for (int s = OLD; s < SIDES; s++)
        has_data_paths &= diff->sides[s].profile->has[PART_DATA_PATH] && !diff->sides[s].is_part;
    Profile views[SIDES];
    Estimate *estimates[SIDES];
    for (int s = OLD; s < SIDES; s++) {
        views[s] = *diff->sides[s].profile;
        views[s].has[PART_DATAFLOW] = has_roles;
        views[s].has[PART_DATA_PATH] = has_data_paths;
        views[s].has[PART_CACHE] = !gaps->of[PART_CACHE];
        estimates[s] = estimate_new(&views[s], diff->model);
    }
    add_figure(diff, estimates, FIGURE_ENERGY, DIFF_ENERGY, energy);
    add_figure(diff, estimates, FIGURE_CYCLES, DIFF_CYCLES, cycles);
    pass_on_warnings(diff, estimates);
    estimate_free(estimates[OLD]);
    estimate_free(estimates[NEW]);
}
