#include "driver/analysis/ranges/evaluation.h"

#include <math.h>
#include <string.h>

#include "driver/analysis/ranges/integer_results.h"
#include "driver/decode/bits.h"

typedef struct {
    Lane *lanes;
    const Executions *executions;
    Column *inputs, *factors; /* Each has LANE_INPUTS columns. */
    Column *results;          /* This has one for each lane. */
} Evaluation;

static inline __attribute__((always_inline)) void
load(const Executions *executions, const LaneInput *input, uint32_t size, int64_t *to)
{
    const size_t count = executions->count;
    const size_t offset = executions->first_word * sizeof(uint64_t) + input->offset;
    const uint64_t sign = (uint64_t)input->is_signed << (8 * size - 1), mask = input->mask;
    const uint64_t *const *values = executions->values;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, (const uint8_t *)values[i] + offset, size);
        to[i] = (int64_t)(((bits ^ sign) - sign) & mask);
    }
}

static void load_pairs(const Executions *executions, const LaneInput *input, int64_t *to)
{
    for (size_t i = 0; i < executions->count; i++) {
        const uint8_t *bytes = (const uint8_t *)(executions->values[i] + executions->first_word);
        memcpy(mempcpy(&to[i], bytes + input->offset, 4), bytes + input->high_offset, 4);
    }
}

static void fetch(const Evaluation *evaluation, const LaneInput *input, int64_t *to)
{
    const Executions *executions = evaluation->executions;
    const size_t count = executions->count;
    if (input->kind == INPUT_CONSTANT) {
        for (size_t i = 0; i < count; i++)
            to[i] = (int64_t)input->mask;
    } else if (input->kind == INPUT_RESULT) {
        const int64_t *from = evaluation->results[input->lane].integers;
        const uint64_t low = bits_low(8U * input->size), mask = input->mask;
        const uint64_t sign = input->is_signed ? low ^ low >> 1 : 0, shift = 8U * input->offset;
        for (size_t i = 0; i < count; i++)
            to[i] = (int64_t)(((((uint64_t)from[i] >> shift & low) ^ sign) - sign) & mask);
    } else if (input->kind == INPUT_PAIR) {
        load_pairs(executions, input, to);
    } else if (input->size == 1) {
        load(executions, input, 1, to);
    } else if (input->size == 2) {
        load(executions, input, 2, to);
    } else if (input->size == 4) {
        load(executions, input, 4, to);
    } else {
        load(executions, input, 8, to);
    }
}

static void record_long_products(Lane *lane, const int64_t *a, const int64_t *b, size_t count)
{
    const bool is_unsigned = lane->step.is_unsigned;
    double products[MAX_EXECUTIONS];
    for (size_t i = 0; i < count; i++)
        products[i] = is_unsigned ? (double)((unsigned __int128)(uint64_t)a[i] * (uint64_t)b[i])
                                  : (double)((__int128)a[i] * b[i]);
    observe_reals(&lane->result, products, count);
}

/* C computes with 8 and 16 bits in the width of an int, so those results are not cut. */
static void record_integers(Lane *lane, const Column *inputs, size_t count, int64_t *to)
{
    const MicroOperation *step = &lane->step;
    const bool is_modular = step_is_modular(step);
    for (uint32_t k = 0; k < lane->input_count; k++)
        observe_integers(&lane->operands[k], inputs[k].integers,
                         lane->inputs[k].kind == INPUT_CONSTANT ? 1 : count,
                         is_modular ? step->from[k].size : 0);
    if (!lane->has_result || step_has_long_product(step))
        return;
    if (step->to.size == 4 && step->variant != VARIANT_HIGH)
        for (size_t i = 0; i < count; i++)
            to[i] = (int32_t)to[i];
    observe_integers(&lane->result, to, count, is_modular ? step->to.size : 0);
}

static void evaluate_integers(Lane *lane, const Column *inputs, size_t count, int64_t *to)
{
    const MicroOperation *step = &lane->step;
    const int64_t *a = inputs[0].integers, *b = inputs[1].integers;
    if (lane->has_result && step_has_long_product(step))
        record_long_products(lane, a, b, count);
    else if (lane->has_result)
        lane->has_result = compute_integers(step, a, b, count, to);
    if (lane->is_recorded)
        record_integers(lane, inputs, count, to);
    /* The next lane gets the product that the processor has, even if it was recorded as signed. */
    if (lane->is_read && step->operation == OPERATION_MUL && step->is_unsigned &&
        step->from[0].size == 4)
        for (size_t i = 0; i < count; i++)
            to[i] = (int64_t)((uint64_t)(uint32_t)a[i] * (uint32_t)b[i]);
}

static void fetch_reals(const Evaluation *evaluation, const Lane *lane, Column *inputs)
{
    for (uint32_t k = 0; k < lane->input_count; k++) {
        fetch(evaluation, &lane->inputs[k], inputs[k].integers);
        reals_decode(lane->step.type, &inputs[k], evaluation->executions->count);
    }
}

/* Returns the input of a fused sum that is its product, or LANE_INPUTS. */
static uint32_t find_product(const Evaluation *evaluation, const Lane *lane)
{
    uint32_t side = lane->step.variant == VARIANT_FUSED ? 0 : LANE_INPUTS;
    for (; side < lane->input_count; side++) {
        const LaneInput *input = &lane->inputs[side];
        if (input->kind == INPUT_RESULT &&
            evaluation->lanes[input->lane].step.operation == OPERATION_MUL)
            return side;
    }
    return LANE_INPUTS;
}

/* The sum must not see the product rounded: where the two cancel, the rounding is all it gives. */
static void compute_fused(const Evaluation *evaluation, const Lane *lane, const Column *inputs,
                          uint32_t side, double *to)
{
    const size_t count = evaluation->executions->count;
    const bool subtracts = lane->step.operation == OPERATION_SUB;
    const double product_sign = subtracts && side == 1 ? -1 : 1;
    const double addend_sign = subtracts && side == 0 ? -1 : 1;
    Column *factors = evaluation->factors;
    fetch_reals(evaluation, &evaluation->lanes[lane->inputs[side].lane], factors);
    const double *a = factors[0].reals, *b = factors[1].reals, *c = inputs[!side].reals;
    if (lane->step.type == TYPE_F64)
        for (size_t i = 0; i < count; i++)
            to[i] = fma(product_sign * a[i], b[i], addend_sign * c[i]);
    else
        for (size_t i = 0; i < count; i++)
            to[i] = product_sign * a[i] * b[i] + addend_sign * c[i];
}

static void evaluate_reals(const Evaluation *evaluation, Lane *lane, Column *to)
{
    const size_t count = evaluation->executions->count;
    Column *inputs = evaluation->inputs;
    fetch_reals(evaluation, lane, inputs);
    for (uint32_t k = 0; k < lane->input_count; k++)
        observe_reals(&lane->operands[k], inputs[k].reals, count);
    if (!lane->has_result)
        return;
    const uint32_t side = find_product(evaluation, lane);
    if (side < LANE_INPUTS)
        compute_fused(evaluation, lane, inputs, side, to->reals);
    else
        lane->has_result =
            compute_reals(&lane->step, inputs[0].reals, inputs[1].reals, count, to->reals);
    if (!lane->has_result)
        return;
    reals_round(lane->step.type, to, count);
    observe_reals(&lane->result, to->reals, count);
    if (lane->is_read)
        reals_encode(lane->step.type, to, count);
}

static bool has_inputs(const Lane *lanes, const Lane *lane)
{
    bool are_known = lane->has_inputs;
    for (uint32_t k = 0; k < lane->input_count; k++)
        are_known &= lane->inputs[k].kind != INPUT_RESULT || lanes[lane->inputs[k].lane].has_result;
    return are_known;
}

void evaluate_lanes(GArray *lanes, const Executions *executions, GArray *columns)
{
    enum { UNREAD = 2 * LANE_INPUTS, RESULTS };
    if (columns->len < RESULTS + lanes->len)
        g_array_set_size(columns, RESULTS + lanes->len);
    Column *all = (Column *)(void *)columns->data;
    const Evaluation evaluation = {(Lane *)(void *)lanes->data, executions, all, all + LANE_INPUTS,
                                   all + RESULTS};
    for (uint32_t i = 0; i < lanes->len; i++) {
        Lane *lane = &evaluation.lanes[i];
        if (!(lane->is_recorded || lane->is_read) ||
            (lane->mask_bit != UNMASKED && !(executions->extent >> lane->mask_bit & 1)))
            continue;
        lane->count += executions->count;
        /* Results that nothing reads share one column, which so stays in the cache. */
        Column *to = &all[lane->is_read ? RESULTS + i : UNREAD];
        if (!has_inputs(evaluation.lanes, lane)) {
            lane->has_inputs = lane->has_result = false;
        } else if (step_is_real(&lane->step)) {
            evaluate_reals(&evaluation, lane, to);
        } else {
            for (uint32_t k = 0; k < lane->input_count; k++)
                fetch(&evaluation, &lane->inputs[k], evaluation.inputs[k].integers);
            evaluate_integers(lane, evaluation.inputs, executions->count, to->integers);
        }
    }
}
