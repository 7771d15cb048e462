#include "driver/analysis/ranges/range_rows.h"

#include "driver/analysis/ranges/lanes.h"

static bool is_always_zero(const Observed *observed)
{
    return observed->whole.min == 0 && observed->whole.max == 0;
}

static bool is_term(const Lane *lane)
{
    return lane->step.operation == OPERATION_MUL && lane->step.is_lane && lane->is_read &&
           lane->has_inputs && !step_is_real(&lane->step);
}

/* Where a compiler has a sum of two products do for one, it fills every other with junk times 0. */
static bool is_padding(const LiftedSite *lifted, const Lane *lane)
{
    bool has_values[2] = {false};
    uint32_t side = 0, own_side = 0;
    for (uint32_t i = 0; i < lifted->lanes->len; i++) {
        const Lane *term = &g_array_index(lifted->lanes, Lane, i);
        if (!is_term(term))
            continue;
        own_side = term == lane ? side : own_side;
        has_values[side] |=
            !is_always_zero(&term->operands[0]) && !is_always_zero(&term->operands[1]);
        side = !side;
    }
    return !has_values[own_side] && has_values[!own_side];
}

static bool adds_padding(const LiftedSite *lifted, const Lane *lane)
{
    for (uint32_t k = 0; k < lane->input_count; k++) {
        const Lane *term = &g_array_index(lifted->lanes, Lane, lane->inputs[k].lane);
        if (lane->inputs[k].kind == INPUT_RESULT && is_term(term) && is_padding(lifted, term))
            return true;
    }
    return false;
}

/* If no lane of its kind is used, the ways that the program took do not tell which are junk. */
static bool is_junk(const LiftedSite *lifted, const Lane *lane)
{
    if ((is_term(lane) && is_padding(lifted, lane)) || adds_padding(lifted, lane))
        return true;
    for (uint32_t i = 0; !lifted->used_bytes[lane->position] && i < lifted->lanes->len; i++) {
        const Lane *other = &g_array_index(lifted->lanes, Lane, i);
        if (other->step.operation == lane->step.operation && other->count > 0 &&
            lifted->used_bytes[other->position])
            return true;
    }
    return false;
}

/* Returns the bytes of the source's type, where the instruction works on more. */
static uint32_t source_size(const LiftedSite *lifted, const Lane *lane)
{
    const uint32_t used = lifted->used_bytes[lane->position];
    if (used == 0 || !step_is_modular(&lane->step))
        return UINT32_MAX;
    return used == 1 ? 1 : 1U << g_bit_storage(used - 1);
}

static ProfileInterval interval_of(const Observed *observed, bool is_real, uint32_t size,
                                   uint32_t source)
{
    return is_real ? observed_reals(observed)
                   : observed_integers(observed, source < size ? source : 0);
}

static ProfileValueRange range_of(const LiftedSite *lifted, const Lane *lane)
{
    const MicroOperation *step = &lane->step;
    const uint32_t source = source_size(lifted, lane);
    ProfileValueRange range = {operation_kind_name(step->operation), operand_type_name(step->type),
                               .count = lane->count,
                               .inputs = g_array_new(FALSE, TRUE, sizeof(ProfileInterval))};
    for (uint32_t k = 0; lane->has_inputs && k < lane->input_count; k++) {
        const bool is_count = k == 1 && step->operation == OPERATION_SHIFT;
        const ProfileInterval input = interval_of(&lane->operands[k], step_is_real(step),
                                                  is_count ? 0 : step->from[k].size, source);
        g_array_append_val(range.inputs, input);
    }
    if (lane->has_result)
        range.result = interval_of(&lane->result, step_is_real(step) || step_has_long_product(step),
                                   step->to.size, source);
    profile_range_find_bits(&range);
    return range;
}

/* Takes ownership of the range. Rows of its instruction can only be among those from `first` on. */
static void add_range(GArray *rows, uint32_t first, ProfileValueRange *range)
{
    for (uint32_t i = first; i < rows->len; i++) {
        ProfileValueRange *row = &g_array_index(rows, ProfileValueRange, i);
        if (profile_range_order(row, range) == 0) {
            row->count += range->count;
            profile_range_widen(row, range);
            g_array_unref(range->inputs);
            return;
        }
    }
    g_array_append_vals(rows, range, 1);
}

static int compare_sites(gconstpointer left, gconstpointer right)
{
    return builder_compare_sites((*(LiftedSite *const *)left)->site,
                                 (*(LiftedSite *const *)right)->site);
}

void range_rows_write(ProfileBuilder *builder, const GPtrArray *sites)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (uint32_t id = 0; id < sites->len; id++)
        if (sites->pdata[id] && ((const LiftedSite *)sites->pdata[id])->lanes)
            g_ptr_array_add(sorted, sites->pdata[id]);
    g_ptr_array_sort(sorted, compare_sites);

    GArray *rows = builder_profile(builder)->ranges.rows;
    uint32_t first = 0, previous = PROFILE_NONE;
    for (uint32_t s = 0; s < sorted->len; s++) {
        const LiftedSite *lifted = sorted->pdata[s];
        const uint32_t index = builder_instruction(builder, lifted->site);
        const ProfileInstruction *instruction = builder_row(builder, lifted->site);
        /* An instruction that was loaded twice has two sites. */
        first = index == previous ? first : rows->len;
        previous = index;
        for (uint32_t i = 0; i < lifted->lanes->len; i++) {
            const Lane *lane = &g_array_index(lifted->lanes, Lane, i);
            if (!lane->is_recorded || lane->count == 0 || is_junk(lifted, lane))
                continue;
            ProfileValueRange range = range_of(lifted, lane);
            range.instruction = index;
            range.file = instruction->file;
            range.line = instruction->line;
            add_range(rows, first, &range);
        }
    }
    g_array_sort(rows, profile_range_order);
}
