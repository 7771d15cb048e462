/* Exact fractions of 128-bit integers. An overflow or a division by zero gives an invalid number,
 * and so does any operation on an invalid number. */
#pragma once

#include <stdbool.h>

typedef __int128 Wide;

/* A fraction is kept in lowest terms. Its denominator is positive, or 0 if the number is
 * invalid. */
typedef struct {
    Wide over, under;
} Rational;

static inline Rational rational(Wide whole)
{
    return (Rational){whole, 1};
}

static inline bool rational_is_valid(Rational number)
{
    return number.under != 0;
}

static inline bool rational_is_zero(Rational number)
{
    return number.over == 0 && number.under == 1;
}

static inline double rational_real(Rational number)
{
    return (double)number.over / (double)number.under;
}

Rational rational_add(Rational a, Rational b);
Rational rational_subtract(Rational a, Rational b);
Rational rational_multiply(Rational a, Rational b);
Rational rational_divide(Rational a, Rational b);

Wide wide_gcd(Wide a, Wide b);
/* Formats a number in decimal, with commas between the thousands if `grouped`. The caller frees the
 * text. */
char *wide_digits(Wide number, bool grouped);
