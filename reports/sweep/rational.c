#include "reports/sweep/rational.h"

#include <glib.h>

static const Rational invalid = {0, 0};

/* The lowest integer cannot be negated, so it counts as an overflow. */
static const Int128 lowest = (Int128)((unsigned __int128)1 << 127);

Int128 int128_gcd(Int128 a, Int128 b)
{
    while (b != 0) {
        const Int128 rest = a % b;
        a = b;
        b = rest;
    }
    return ABS(a);
}

char *int128_digits(Int128 number, bool grouped)
{
    GString *text = g_string_new(NULL);
    int count = 0;
    for (Int128 rest = number; rest != 0 || count == 0; rest /= 10, count++) {
        if (grouped && count && count % 3 == 0)
            g_string_prepend_c(text, ',');
        g_string_prepend_c(text, (char)('0' + ABS(rest % 10)));
    }
    return g_string_free(number < 0 ? g_string_prepend_c(text, '-') : text, false);
}

Rational rational_add(Rational a, Rational b)
{
    if (!rational_is_valid(a) || !rational_is_valid(b))
        return invalid;
    const Int128 shared = int128_gcd(a.denominator, b.denominator);
    Int128 left, right, numerator, denominator;
    if (__builtin_mul_overflow(a.numerator, b.denominator / shared, &left) ||
        __builtin_mul_overflow(b.numerator, a.denominator / shared, &right) ||
        __builtin_add_overflow(left, right, &numerator) || numerator == lowest ||
        __builtin_mul_overflow(a.denominator, b.denominator / shared, &denominator))
        return invalid;
    const Int128 common = int128_gcd(numerator, denominator);
    return (Rational){numerator / common, denominator / common};
}

Rational rational_subtract(Rational a, Rational b)
{
    return rational_add(a, (Rational){-b.numerator, b.denominator});
}

Rational rational_multiply(Rational a, Rational b)
{
    if (!rational_is_valid(a) || !rational_is_valid(b))
        return invalid;
    const Int128 first = int128_gcd(a.numerator, b.denominator),
                 second = int128_gcd(b.numerator, a.denominator);
    Int128 numerator, denominator;
    if (__builtin_mul_overflow(a.numerator / first, b.numerator / second, &numerator) ||
        numerator == lowest ||
        __builtin_mul_overflow(a.denominator / second, b.denominator / first, &denominator))
        return invalid;
    return (Rational){numerator, denominator};
}

Rational rational_divide(Rational a, Rational b)
{
    if (!rational_is_valid(b))
        return invalid;
    return rational_multiply(
        a, (Rational){b.numerator < 0 ? -b.denominator : b.denominator, ABS(b.numerator)});
}
