/* Finds the law that comes closest, by least squares on the relative error. The largest sample has
 * no part in the choice of the form or in its coefficients, so that it is a fair check of both. */
#include "reports/sweep/fit_approximate.h"

#include "reports/sweep/law.h"

#include <math.h>

/* Each of these leading terms is tried alone, with a constant, and with the next lower power. */
static const LawTerm leading_terms[] = {{0, 0}, {0, 1}, {1, 0}, {1, 1},
                                        {2, 0}, {2, 1}, {3, 0}, {4, 0}};

/* A form with as many unknowns as samples always fits exactly, so it is given this error
 * instead. */
#define UNTESTED_ERROR 0.01
#define SMALL_OVERHEAD 0.25
/* Errors are raised to this floor. Otherwise a second term could be chosen for its rounding alone,
 * as in "11 n + 0". */
#define ROUNDING_ERROR 1e-9
/* A form with two unknowns wins only if its error is smaller by this factor. */
#define SECOND_UNKNOWN_PRICE 2.0

static double scale_of(const LawSample *sample)
{
    return (double)MAX(sample->count, 1);
}

static double relative_error(const Law *law, const LawSample *sample)
{
    return (law_real(law, (double)sample->n) - (double)sample->count) / scale_of(sample);
}

/* Solves the normal equations for a law of one or two terms. */
static bool fit_terms(Law *law, const LawSample *samples, uint32_t count)
{
    double aa = 0, ab = 0, bb = 0, ay = 0, by = 0;
    for (uint32_t i = 0; i < count; i++) {
        const double n = (double)samples[i].n, scale = scale_of(&samples[i]);
        const double a = term_real(&law->terms[0], n) / scale;
        const double b = term_real(&law->terms[law->term_count - 1], n) / scale;
        const double y = (double)samples[i].count / scale;
        aa += a * a;
        ab += a * b;
        bb += b * b;
        ay += a * y;
        by += b * y;
    }
    if (law->term_count == 1) {
        law->terms[0].coefficient = ay / aa;
        return aa > 0;
    }
    const double determinant = aa * bb - ab * ab;
    law->terms[0].coefficient = (ay * bb - by * ab) / determinant;
    law->terms[1].coefficient = (by * aa - ay * ab) / determinant;
    return determinant > 0 && law->terms[1].coefficient > 0;
}

/* Fits c n^p for any p, by linear regression on the logarithms. */
static bool fit_power(Law *law, const LawSample *samples, uint32_t count)
{
    double mean = 0, xx = 0, xy = 0;
    for (uint32_t i = 0; i < count; i++)
        mean += log((double)samples[i].n) / count;
    for (uint32_t i = 0; i < count; i++) {
        const double x = log((double)samples[i].n) - mean;
        xx += x * x;
        xy += x * log(scale_of(&samples[i]));
    }
    /* The power is rounded to the digits that are shown before the coefficient is fitted, since a
     * small change in it changes the law greatly. */
    law->terms[0].power = round(100 * xy / xx) / 100;
    return fit_terms(law, samples, count);
}

typedef struct {
    const LawSample *samples;
    uint32_t count;
    Law best;
    double score;
} BestFit;

/* Any form of two terms fits two samples. Such a form is still likelier than a fractional power if
 * its lower term is only a small overhead, as that of an outer loop is. */
static double untested_error(const Law *law, const LawSample *largest)
{
    if (law->term_count == 1)
        return UNTESTED_ERROR;
    const LawTerm *lower = &law->terms[0];
    const double share =
        lower->coefficient * term_real(lower, (double)largest->n) / scale_of(largest);
    const bool is_next = law->terms[1].power + law->terms[1].logs == lower->power + 1;
    return is_next && share > 0 ? UNTESTED_ERROR * share / SMALL_OVERHEAD : INFINITY;
}

static void consider(BestFit *fit, const Law *law, uint32_t unknowns)
{
    double squares = 0;
    for (uint32_t i = 0; i < fit->count; i++)
        squares += pow(relative_error(law, &fit->samples[i]), 2);
    const uint32_t spare = fit->count - unknowns;
    const double error =
        spare ? sqrt(squares / spare) : untested_error(law, &fit->samples[fit->count - 1]);
    const double score = MAX(error, ROUNDING_ERROR) * (unknowns > 1 ? SECOND_UNKNOWN_PRICE : 1);
    if (score < fit->score) {
        fit->best = *law;
        fit->score = score;
    }
}

static void consider_terms(BestFit *fit, Law law)
{
    if (fit_terms(&law, fit->samples, fit->count))
        consider(fit, &law, law.term_count);
}

Law law_fit_approximate(const LawSample *samples, uint32_t count)
{
    if (count && samples[0].n == 0) /* Zero has no logarithm. */
        return law_fit_approximate(samples + 1, count - 1);
    if (count < 3)
        return (Law){0};
    BestFit fit = {samples, count - 1, .score = INFINITY};
    for (uint32_t i = 0; i < G_N_ELEMENTS(leading_terms); i++) {
        const LawTerm leading = leading_terms[i],
                      lower = {leading.logs ? leading.power : leading.power - 1};
        consider_terms(&fit, (Law){LAW_APPROXIMATE, 1, {leading}});
        if (i > 0)
            consider_terms(&fit, (Law){LAW_APPROXIMATE, 2, {{0}, leading}});
        if (lower.power > 0)
            consider_terms(&fit, (Law){LAW_APPROXIMATE, 2, {lower, leading}});
    }
    Law power = {LAW_APPROXIMATE, 1};
    if (fit_power(&power, samples, fit.count))
        consider(&fit, &power, 2);
    fit.best.error = relative_error(&fit.best, &samples[count - 1]);
    return isfinite(fit.best.error) ? fit.best : (Law){0};
}
