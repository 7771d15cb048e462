#include "reports/sweep/rational.h"

#include <glib.h>

static const Rational invalid = {0, 0};

/* The lowest integer cannot be negated, so it counts as an overflow. */
static const Wide lowest = (Wide)((unsigned __int128)1 << 127);

Wide wide_gcd(Wide a, Wide b)
{
    while (b != 0) {
        const Wide rest = a % b;
        a = b;
        b = rest;
    }
    return ABS(a);
}

char *wide_digits(Wide number, bool grouped)
{
    GString *text = g_string_new(NULL);
    int count = 0;
    for (Wide rest = number; rest != 0 || count == 0; rest /= 10, count++) {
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
    const Wide shared = wide_gcd(a.under, b.under);
    Wide left, right, over, under;
    if (__builtin_mul_overflow(a.over, b.under / shared, &left) ||
        __builtin_mul_overflow(b.over, a.under / shared, &right) ||
        __builtin_add_overflow(left, right, &over) || over == lowest ||
        __builtin_mul_overflow(a.under, b.under / shared, &under))
        return invalid;
    const Wide common = wide_gcd(over, under);
    return (Rational){over / common, under / common};
}

Rational rational_subtract(Rational a, Rational b)
{
    return rational_add(a, (Rational){-b.over, b.under});
}

Rational rational_multiply(Rational a, Rational b)
{
    if (!rational_is_valid(a) || !rational_is_valid(b))
        return invalid;
    const Wide first = wide_gcd(a.over, b.under), second = wide_gcd(b.over, a.under);
    Wide over, under;
    if (__builtin_mul_overflow(a.over / first, b.over / second, &over) || over == lowest ||
        __builtin_mul_overflow(a.under / second, b.under / first, &under))
        return invalid;
    return (Rational){over, under};
}

Rational rational_divide(Rational a, Rational b)
{
    if (!rational_is_valid(b))
        return invalid;
    return rational_multiply(a, (Rational){b.over < 0 ? -b.under : b.under, ABS(b.over)});
}
