/* A law says how a count grows with a size n. It is a sum of terms of the form c n^p (log2 n)^q. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "reports/sweep/rational.h"

enum { LAW_MAX_DEGREE = 6, LAW_MAX_TERMS = LAW_MAX_DEGREE + 1 };

typedef struct {
    uint64_t n, count; /* Both are below 2^63. */
} LawSample;

typedef struct {
    double power; /* The power is a whole number in an exact law. */
    uint32_t logs;
    double coefficient;
    Rational fraction; /* An exact law also has its coefficient as this fraction. */
} LawTerm;

typedef enum { LAW_NONE, LAW_EXACT, LAW_APPROXIMATE } LawKind;

typedef struct {
    LawKind kind;
    uint32_t term_count;
    LawTerm terms[LAW_MAX_TERMS]; /* The fastest-growing term is last. */
    /* An exact law matched this many samples beyond those that fixed its coefficients. */
    uint32_t confirmations;
    /* An approximate law is too high by this fraction at the largest sample, which was left out of
     * the fit. */
    double error;
} Law;

/* These evaluate a term without its coefficient. The exact result is invalid if it overflows, or if
 * the term has a logarithm and n is not a power of two. */
double term_real(const LawTerm *term, double n);
Rational term_exact(const LawTerm *term, uint64_t n);

double law_real(const Law *law, double n);
Rational law_exact(const Law *law, uint64_t n); /* The result is invalid unless the law is exact. */

/* Returns the law as text, such as "n^2/2 - n/2", "2 n log2 n" or "1.25 n^1.58", or NULL for
 * LAW_NONE. The coefficients are divided by `scale`, the number of counts in one unit. The caller
 * frees the text. */
char *law_text(const Law *law, const char *variable, uint32_t scale);

const char *law_kind_name(LawKind kind); /* The name is "none", "exact" or "approximate". */

static inline bool is_power_of_two(uint64_t n)
{
    return n && !(n & (n - 1));
}
