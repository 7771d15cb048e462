/* Exact fractions of 128-bit integers. An overflow or a division by zero gives an invalid number,
 * and so does any operation on an invalid number. */
#pragma once

#include <stdbool.h>

typedef __int128 Int128;

/* A fraction is kept in lowest terms. Its denominator is positive, or 0 if the number is
 * invalid. */
typedef struct {
    Int128 numerator, denominator;
} Rational;

static inline Rational rational(Int128 whole)
{
    return (Rational){whole, 1};
}

static inline bool rational_is_valid(Rational number)
{
    return number.denominator != 0;
}

static inline bool rational_is_zero(Rational number)
{
    return number.numerator == 0 && number.denominator == 1;
}

static inline double rational_real(Rational number)
{
    return (double)number.numerator / (double)number.denominator;
}

Rational rational_add(Rational a, Rational b);
Rational rational_subtract(Rational a, Rational b);
Rational rational_multiply(Rational a, Rational b);
Rational rational_divide(Rational a, Rational b);

Int128 int128_gcd(Int128 a, Int128 b);
/* Formats a number in decimal, with commas between the thousands if `grouped`. The caller frees the
 * text. */
char *int128_digits(Int128 number, bool grouped);
