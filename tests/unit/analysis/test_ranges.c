/* What the end-to-end tests of --ranges cannot reach on most processors, and the extremes against a
 * naive model. */
#include "driver/analysis/ranges/evaluation.h"
#include "driver/decode/bits.h"
#include "driver/program/operand_values.h"
#include "tests/unit/analysis/fake_engine.h"

#include <math.h>

enum { ROUNDS = 300 };

/* Evaluates one execution in which both inputs are `elements`, and returns the lanes. */
static GArray *evaluate_one(const char *arch, const uint8_t *bytes, size_t size, uint64_t extent,
                            const void *elements)
{
    g_autoptr(Code) code = code_new(decoder_new(arch, NULL), true);
    Decoder *decoder = code_decoder(code);
    code_capture(code, CAPTURE_ALL);
    Site *site = code_add_site(code);
    decoder_decode(decoder, bytes, size, 0, &site->instruction);
    code_plan_captures(code, site);
    uint64_t words[CAPTURE_MAX_WORDS];
    for (uint32_t i = 0; i < site->captures->part_count; i++) {
        const CapturedPart *part = &site->captures->parts[i];
        memcpy(words + part->word, elements, part->slice.size);
    }
    g_autoptr(GArray) steps = decoder_lift(decoder, &site->instruction, NULL);
    GArray *lanes = lanes_find(site, steps, decoder);
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(Column));
    evaluate_lanes(lanes, &(Executions){(const uint64_t *[]){words}, 1, 0, extent}, columns);
    return lanes;
}

static void masked_lanes_are_left_out(void **state)
{
    /* vpmulld zmm0{k1}, zmm17, zmm2 */
    static const uint8_t bytes[] = {0x62, 0xf2, 0x75, 0x41, 0x40, 0xc2};
    const int32_t elements[16] = {[0] = 1000, [2] = -5, [15] = 6};
    g_autoptr(GArray) lanes =
        evaluate_one("x86-64", bytes, sizeof bytes, 1 << 2 | 1 << 15, elements);
    assert_int_equal(lanes->len, 16);
    for (uint32_t i = 0; i < lanes->len; i++) {
        const Lane *lane = &g_array_index(lanes, Lane, i);
        assert_int_equal(lane->count, i == 2 || i == 15);
        if (lane->count)
            assert_int_equal(lane->result.whole.max, elements[i] * elements[i]);
    }
}

static void half_precision_rounds_overflows_and_underflows(void **state)
{
    static const uint8_t bytes[] = {0x20, 0x1c, 0x42, 0x2e}; /* fmul v0.4h, v1.4h, v2.4h */
    const uint16_t elements[] = {0xc200 /* -3 */, 0x3c01 /* 1 + 2^-10 */, 0x5c00 /* 2^8 */,
                                 0x0c00 /* 2^-12 */};
    g_autoptr(GArray) lanes = evaluate_one("aarch64", bytes, sizeof bytes, 0, elements);
    const Lane *lane = &g_array_index(lanes, Lane, 0);
    assert_true(lane[0].operands[0].min == -3 && lane[0].result.min == 9);
    assert_true(lane[1].result.min == 1 + 0x1p-9);
    assert_true(lane[2].result.has_infinity);
    assert_true(lane[3].result.min == 0x1p-24);
}

static void an_accumulator_may_be_in_two_registers(void **state)
{
    static const uint8_t bytes[] = {0x92, 0x03, 0xe1, 0xe0}; /* smlal r0, r1, r2, r3 */
    g_autoptr(GArray) lanes = evaluate_one("arm", bytes, sizeof bytes, 0, &(uint64_t){3});
    assert_int_equal(g_array_index(lanes, Lane, 1).result.whole.max,
                     (INT64_C(3) << 32) + 3 + 3 * 3);
}

static void a_count_wraps_only_where_the_processor_does_that(void **state)
{
    static const uint8_t x86[] = {0xd3, 0xe0};             /* shl eax, cl */
    static const uint8_t arm[] = {0x11, 0x02, 0xa0, 0xe1}; /* lsl r0, r1, r2 */
    g_autoptr(GArray) wrapped = evaluate_one("x86-64", x86, sizeof x86, 0, &(uint64_t){34});
    assert_int_equal(g_array_index(wrapped, Lane, 0).operands[1].whole.max, 34 % 32);
    assert_int_equal(g_array_index(wrapped, Lane, 0).result.whole.max, 34 << 2);
    g_autoptr(GArray) lost = evaluate_one("arm", arm, sizeof arm, 0, &(uint64_t){34});
    assert_false(g_array_index(lost, Lane, 0).has_result);
}

/* The values cluster around a centre, so that many batches add nothing. */
static int64_t random_integer(GRand *random, uint64_t centre, uint32_t spread)
{
    const uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    return (int64_t)(centre + (uint64_t)bits_signed(bits, spread));
}

static void integers_have_their_extremes_at_each_width(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        const uint64_t centre = (uint64_t)random_integer(random, 0, 1 + round % 64);
        const uint32_t spread = (uint32_t)g_rand_int_range(random, 1, round % 2 ? 12 : 65);
        Observed observed = observed_make(false);
        int64_t values[20 * MAX_EXECUTIONS];
        size_t total = 0;
        for (size_t count = 0; total + MAX_EXECUTIONS <= G_N_ELEMENTS(values); total += count) {
            count = (size_t)g_rand_int_range(random, 1, MAX_EXECUTIONS + 1);
            for (size_t i = 0; i < count; i++)
                values[total + i] = random_integer(random, centre, spread);
            observe_integers(&observed, values + total, count, 8);
        }
        for (uint32_t size = 1; size <= 8; size *= 2) {
            int64_t min = INT64_MAX, max = INT64_MIN;
            for (size_t i = 0; i < total; i++) {
                min = MIN(min, bits_signed((uint64_t)values[i], 8 * size));
                max = MAX(max, bits_signed((uint64_t)values[i], 8 * size));
            }
            const ProfileInterval interval = observed_integers(&observed, size % 8);
            assert_int_equal(interval.min.integer, min);
            assert_int_equal(interval.max.integer, max);
        }
    }
}

static void one_odd_real_among_many_is_noticed(void **state)
{
    const double usual[] = {0, 1, -8, 0.5, 4, 2, 2, 2, 2};
    const double odd[] = {0x1p-9, -0x1p7, NAN, -INFINITY};
    for (size_t at = 0; at < G_N_ELEMENTS(usual); at++) {
        Observed observed = observed_make(true);
        observe_reals(&observed, usual, G_N_ELEMENTS(usual));
        for (size_t k = 0; k < G_N_ELEMENTS(odd); k++) {
            double values[G_N_ELEMENTS(usual)];
            memcpy(values, usual, sizeof values);
            values[at] = odd[k];
            observe_reals(&observed, values, G_N_ELEMENTS(values));
        }
        const ProfileInterval interval = observed_reals(&observed);
        assert_int_equal(interval.min_exponent.integer, -9);
        assert_int_equal(interval.max_exponent.integer, 7);
        assert_true(interval.max.real == 4 && interval.has_nan && interval.has_infinity);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masked_lanes_are_left_out),
        cmocka_unit_test(half_precision_rounds_overflows_and_underflows),
        cmocka_unit_test(an_accumulator_may_be_in_two_registers),
        cmocka_unit_test(a_count_wraps_only_where_the_processor_does_that),
        cmocka_unit_test(integers_have_their_extremes_at_each_width),
        cmocka_unit_test(one_odd_real_among_many_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
