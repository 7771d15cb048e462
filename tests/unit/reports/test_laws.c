/* Laws of growth, from samples of known ones. */
#include "reports/sweep/fit.h"
#include "reports/sweep/sweep.h"
#include "tests/unit/reports/sample.h"

#include <math.h>

enum { SEEDS = 100, MOST_SAMPLES = 8 };

typedef struct {
    uint32_t degree, count;
    uint64_t coefficients[5];
    LawSample samples[MOST_SAMPLES];
} Polynomial;

/* A sum of binomial coefficients, which is whole though its own coefficients are fractions. */
static Int128 evaluate(const Polynomial *polynomial, uint64_t n)
{
    Int128 sum = 0, choices = 1;
    for (uint32_t k = 0; k <= polynomial->degree; k++) {
        sum += choices * polynomial->coefficients[k];
        choices = choices * (n - k) / (k + 1);
    }
    return sum;
}

static Polynomial draw_polynomial(GRand *random)
{
    Polynomial polynomial = {(uint32_t)g_rand_int_range(random, 0, 5)};
    polynomial.count = polynomial.degree + 3;
    for (uint32_t k = 0; k <= polynomial.degree; k++)
        polynomial.coefficients[k] = (uint64_t)g_rand_int_range(random, 1, 50);
    uint64_t n = 4;
    for (uint32_t i = 0; i < polynomial.count; i++) {
        n += (uint64_t)g_rand_int_range(random, 1, 40);
        polynomial.samples[i] = (LawSample){n, (uint64_t)evaluate(&polynomial, n)};
    }
    return polynomial;
}

static void polynomials_are_recovered_and_near_misses_are_not_exact(void **state)
{
    for (uint32_t seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Polynomial polynomial = draw_polynomial(random);
        const Law law = law_fit(polynomial.samples, polynomial.count);
        assert_int_equal(law.kind, LAW_EXACT);
        const Rational far = law_exact(&law, 10000019); /* past 2^63 from the third degree on */
        assert_true(far.denominator == 1 && far.numerator == evaluate(&polynomial, 10000019));

        polynomial.samples[g_rand_int_range(random, 0, (int32_t)polynomial.count)].count++;
        assert_int_not_equal(law_fit(polynomial.samples, polynomial.count).kind, LAW_EXACT);
    }
}

static void check_text(const LawSample *samples, uint32_t count, const char *expected)
{
    const Law law = law_fit(samples, count);
    g_autofree char *text = law_text(&law, "n", 1);
    assert_int_equal(law.kind, LAW_EXACT);
    assert_string_equal(text, expected);
}

static void few_samples_show_few_terms(void **state)
{
    check_text((LawSample[]){{8, 512}, {16, 4096}, {32, 32768}}, 3, "n^3");
    check_text((LawSample[]){{10, 45}, {20, 190}, {30, 435}, {41, 820}}, 4, "n^2/2 - n/2");
    check_text((LawSample[]){{8, 48}, {16, 128}, {32, 320}}, 3, "2 n log2 n");
    assert_int_equal(law_fit((LawSample[]){{8, 512}}, 1).kind, LAW_NONE);
}

static void an_approximate_law_is_checked_on_a_point_that_it_has_not_seen(void **state)
{
    LawSample samples[5];
    for (uint32_t i = 0; i < 5; i++) {
        const uint64_t n = 100 * (uint64_t)(i + 1) * (i + 1) + 7;
        samples[i] = (LawSample){n, (uint64_t)(1000 * pow((double)n, 1.58))};
    }
    samples[4].count *= 2;
    const Law law = law_fit(samples, 5);
    assert_int_equal(law.kind, LAW_APPROXIMATE);
    assert_true(fabs(law.terms[0].power - 1.58) < 1e-9);
    assert_true(fabs(law.error + 0.5) < 1e-3);
}

#define FIT(...)                                                                                   \
    law_fit((const LawSample[]){__VA_ARGS__},                                                      \
            sizeof((LawSample[]){__VA_ARGS__}) / sizeof(LawSample))

static void coincidences_are_not_exact(void **state)
{
    assert_int_equal(FIT({8, 512}).kind, LAW_NONE);
    assert_int_equal(FIT({0, 0}, {50, 5000}).kind, LAW_NONE); /* 100 n, or 2 n^2, or ... */
    assert_int_equal(FIT({10, 17}, {20, 45}).kind, LAW_NONE); /* any two lie on a line */
    /* 2^n, which (n^3 + 5 n + 6)/6 gives too. */
    assert_int_equal(FIT({0, 1}, {1, 2}, {2, 4}, {3, 8}).kind, LAW_APPROXIMATE);
    /* A constant with noise that happens to be (n^2 - 64)/192. */
    assert_int_equal(FIT({8, 9000}, {16, 9001}, {32, 9005}).kind, LAW_APPROXIMATE);
}

static void three_samples_of_nested_loops_extrapolate(void **state)
{
    /* 7 n^3 + 11 n^2 + 9 n + 13 */
    const Law law = FIT({8, 4373}, {16, 31645}, {32, 240941});
    assert_int_equal(law.kind, LAW_APPROXIMATE);
    assert_true(fabs(law_real(&law, 1e6) / 7e18 - 1) < 0.05);
}

static void predictions_are_exact_only_while_they_can_be(void **state)
{
    Measure cube = {.scale = 1, .law = FIT({8, 512}, {16, 4096}, {32, 32768})};
    const Prediction large = sweep_predict(&cube, 1000000001);
    g_autofree char *digits = sweep_digits(&cube, large.count, false);
    assert_int_equal(large.kind, LAW_EXACT);
    assert_string_equal(digits, "1000000003000000003000000001");
    const Prediction vast = sweep_predict(&cube, UINT64_C(1) << 50);
    assert_true(vast.kind == LAW_APPROXIMATE && vast.value == ldexp(1, 150));
    cube.is_discontinuous = true;
    assert_int_equal(sweep_predict(&cube, 64).kind, LAW_APPROXIMATE);

    const Measure fft = {.scale = 1, .law = FIT({8, 48}, {16, 128}, {32, 320})};
    assert_int_equal(sweep_predict(&fft, 1024).kind, LAW_EXACT);
    assert_int_equal(sweep_predict(&fft, 1000).kind, LAW_APPROXIMATE);
    const Measure falling = {.scale = 1, .law = FIT({0, 100}, {1, 99}, {5, 95})};
    assert_int_equal(sweep_predict(&falling, 101).kind, LAW_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(polynomials_are_recovered_and_near_misses_are_not_exact),
        cmocka_unit_test(few_samples_show_few_terms),
        cmocka_unit_test(an_approximate_law_is_checked_on_a_point_that_it_has_not_seen),
        cmocka_unit_test(coincidences_are_not_exact),
        cmocka_unit_test(three_samples_of_nested_loops_extrapolate),
        cmocka_unit_test(predictions_are_exact_only_while_they_can_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
