/* How a count grows with a size n: a sum of terms c n^p (log2 n)^q. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "reports/sweep/rational.h"

enum { LAW_MAX_DEGREE = 6, LAW_MAX_TERMS = LAW_MAX_DEGREE + 1 };

typedef struct {
    uint64_t n, count; /* both below 2^63 */
} Sample;

typedef struct {
    double power; /* whole in an exact law */
    uint32_t logs;
    double coefficient;
    Rational fraction; /* the coefficient of an exact law */
} Term;

typedef enum { LAW_NONE, LAW_EXACT, LAW_APPROXIMATE } LawKind;

typedef struct {
    LawKind kind;
    uint32_t term_count;
    Term terms[LAW_MAX_TERMS]; /* the fastest growing last */
    uint32_t confirmations;    /* if exact: the samples beyond those that it took to find it */
    double error; /* if approximate: by what fraction it overshoots the sample that was held out */
} Law;

/* These leave out the coefficient. The fraction is invalid if it overflows, or takes the logarithm
 * of what is no power of two. */
double term_real(const Term *term, double n);
Rational term_exact(const Term *term, uint64_t n);

double law_real(const Law *law, double n);
Rational law_exact(const Law *law, uint64_t n); /* invalid too unless the law is exact */

/* "n^2/2 - n/2", "2 n log2 n", "1.25 n^1.58", or NULL for no law. Where the counts are in parts of
 * a unit, `parts` says how many make one, and the text is in units. The caller frees it. */
char *law_text(const Law *law, const char *variable, uint32_t parts);

const char *law_kind_name(LawKind kind); /* "none", "exact", "approximate" */

static inline bool is_power_of_two(uint64_t n)
{
    return n && !(n & (n - 1));
}
