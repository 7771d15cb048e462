/* Finds a law that gives every sample exactly. A form of k terms is fixed by k samples, and the
 * others must confirm it. Forms with fewer terms come first, so three samples can show n^3.
 *
 * The more forms are tried, the likelier one matches by chance: (n^3 + 5 n + 6)/6 gives 1, 2, 4, 8.
 * So a match must also give whole counts beyond the samples, have no rival with as few terms, and,
 * if only one sample confirms it, have had little chance of doing so by luck. */
#include "reports/sweep/fit_exact.h"

#include "reports/sweep/law.h"

enum {
    MAX_PICKED = 4, /* With more terms than this, only full polynomials are tried. */
    /* Two spare rows are needed, because the samples at n = 0 and n = 1 may say nothing about some
     * terms. */
    MAX_ROWS = LAW_MAX_TERMS + 2,
    ODDS = 16,
};

/* These are the possible terms, slowest-growing first. A form is a subset of them, held as a bit
 * mask. */
static const LawTerm basis[] = {{0, 0}, {0, 1}, {1, 0}, {1, 1}, {1, 2}, {2, 0},
                                {2, 1}, {3, 0}, {3, 1}, {4, 0}, {5, 0}, {LAW_MAX_DEGREE, 0}};

typedef struct {
    const LawSample *samples;
    uint32_t count;
    bool powers_of_two;
    uint64_t step;   /* This is the greatest common divisor of the gaps between the values of n. */
    uint64_t spread; /* This is the largest count minus the smallest. */
} Evidence;

static Evidence summarise_samples(const LawSample *samples, uint32_t count)
{
    Evidence evidence = {samples, count, .powers_of_two = true};
    uint64_t least = UINT64_MAX, most = 0;
    for (uint32_t i = 0; i < count; i++) {
        evidence.powers_of_two &= is_power_of_two(samples[i].n);
        evidence.step = (uint64_t)int128_gcd(evidence.step, samples[i].n - samples[0].n);
        least = MIN(least, samples[i].count);
        most = MAX(most, samples[i].count);
    }
    evidence.spread = most - least;
    return evidence;
}

/* Returns false if the form is not one to try. */
static bool make_form(uint32_t bits, const Evidence *evidence, Law *law, bool *is_full)
{
    *law = (Law){.kind = LAW_EXACT};
    *is_full = true;
    for (uint32_t i = 0; i < G_N_ELEMENTS(basis); i++) {
        if (!(bits >> i & 1))
            continue;
        if (basis[i].logs && !evidence->powers_of_two)
            return false;
        *is_full &= !basis[i].logs && basis[i].power == law->term_count;
        law->terms[law->term_count++] = basis[i];
    }
    return *is_full || law->term_count <= MAX_PICKED;
}

/* Finds the coefficients by Gauss-Jordan elimination. An overflow leaves a coefficient invalid. */
static bool solve(Law *law, const Evidence *evidence)
{
    const uint32_t size = law->term_count;
    Rational rows[LAW_MAX_TERMS][LAW_MAX_TERMS + 1];
    uint32_t pivots[LAW_MAX_TERMS], found = 0;
    for (uint32_t i = 0; i < MIN(evidence->count, MAX_ROWS) && found < size; i++) {
        Rational *row = rows[found];
        for (uint32_t k = 0; k < size; k++)
            row[k] = term_exact(&law->terms[k], evidence->samples[i].n);
        row[size] = rational(evidence->samples[i].count);
        for (uint32_t above = 0; above < found; above++) {
            const Rational factor = row[pivots[above]];
            for (uint32_t k = 0; k <= size; k++)
                row[k] = rational_subtract(row[k], rational_multiply(factor, rows[above][k]));
        }
        uint32_t pivot = 0;
        while (pivot < size && rational_is_zero(row[pivot]))
            pivot++;
        if (pivot == size)
            continue;
        const Rational divisor = row[pivot];
        for (uint32_t k = 0; k <= size; k++)
            row[k] = rational_divide(row[k], divisor);
        for (uint32_t above = 0; above < found; above++) {
            const Rational factor = rows[above][pivot];
            for (uint32_t k = 0; k <= size; k++)
                rows[above][k] =
                    rational_subtract(rows[above][k], rational_multiply(factor, row[k]));
        }
        pivots[found++] = pivot;
    }
    for (uint32_t i = 0; i < found; i++)
        law->terms[pivots[i]].fraction = rows[i][size];
    return found == size;
}

/* A sample at which every term is 0 would confirm any coefficients, and so is not counted. */
static bool confirm(Law *law, const Evidence *evidence)
{
    uint32_t telling = 0;
    for (uint32_t i = 0; i < evidence->count; i++) {
        const LawSample *sample = &evidence->samples[i];
        const Rational value = law_exact(law, sample->n);
        if (value.denominator != 1 || value.numerator != sample->count)
            return false;
        bool tells = false;
        for (uint32_t k = 0; k < law->term_count; k++)
            tells |= !rational_is_zero(term_exact(&law->terms[k], sample->n));
        telling += tells;
    }
    law->confirmations = telling - law->term_count;
    return law->confirmations > 0;
}

/* Tells whether the law also gives whole counts at the sizes that would come next. For example,
 * n^3/4 passes if the samples are all even. */
static bool stays_whole(const Law *law, const Evidence *evidence)
{
    uint64_t n = evidence->samples[evidence->count - 1].n;
    for (uint32_t i = 0; i < LAW_MAX_TERMS && n <= INT64_MAX; i++) {
        n += evidence->powers_of_two ? n : evidence->step;
        if (law_exact(law, n).denominator > 1)
            return false;
    }
    return true;
}

static void drop_zero_terms(Law *law)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < law->term_count; i++) {
        law->terms[i].coefficient = rational_real(law->terms[i].fraction);
        if (!rational_is_zero(law->terms[i].fraction))
            law->terms[kept++] = law->terms[i];
    }
    law->term_count = kept;
}

/* Tells whether a match is unlikely to be luck, given that its form was number `rank` among those
 * tried. A wrong form hits a sample about once in `spread` tries. */
static bool is_credible(const Law *law, uint32_t size, uint32_t rank, const Evidence *evidence)
{
    return law->term_count == size && law->terms[size - 1].coefficient > 0 &&
           (law->confirmations > 1 || evidence->spread >= ODDS * rank);
}

Law law_fit_exact(const LawSample *samples, uint32_t count)
{
    const Evidence evidence = summarise_samples(samples, count);
    for (uint32_t size = 1; size < count && size <= LAW_MAX_TERMS; size++) {
        Law match = {0};
        uint32_t rank = 0, matches = 0;
        for (uint32_t bits = 1; bits < 1U << G_N_ELEMENTS(basis); bits++) {
            Law law;
            bool is_full;
            if (__builtin_popcount(bits) != (int)size ||
                !make_form(bits, &evidence, &law, &is_full))
                continue;
            rank++;
            if (!solve(&law, &evidence) || !confirm(&law, &evidence) ||
                !stays_whole(&law, &evidence))
                continue;
            drop_zero_terms(&law);
            if (is_full || is_credible(&law, size, rank, &evidence)) {
                match = law;
                matches++;
            }
        }
        if (matches)
            return matches == 1 ? match : (Law){0};
    }
    return (Law){0};
}
