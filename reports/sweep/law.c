#include "reports/sweep/law.h"

#include <math.h>

double term_real(const LawTerm *term, double n)
{
    return pow(n, term->power) * pow(log2(n), term->logs);
}

Rational term_exact(const LawTerm *term, uint64_t n)
{
    if (term->logs && !is_power_of_two(n))
        return (Rational){0, 0};
    Rational value = rational(1);
    for (uint32_t i = 0; i < (uint32_t)term->power; i++)
        value = rational_multiply(value, rational(n));
    for (uint32_t i = 0; i < term->logs; i++)
        value = rational_multiply(value, rational(__builtin_ctzll(n)));
    return value;
}

double law_real(const Law *law, double n)
{
    double sum = 0;
    for (uint32_t i = 0; i < law->term_count; i++)
        sum += law->terms[i].coefficient * term_real(&law->terms[i], n);
    return sum;
}

Rational law_exact(const Law *law, uint64_t n)
{
    Rational sum = {0, law->kind == LAW_EXACT};
    for (uint32_t i = 0; i < law->term_count && rational_is_valid(sum); i++) {
        const LawTerm *term = &law->terms[i];
        sum = rational_add(sum, rational_multiply(term->fraction, term_exact(term, n)));
    }
    return sum;
}

static void append_real(GString *out, const char *format, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(out, g_ascii_formatd(text, sizeof text, format, value));
}

static void append_int128(GString *out, Int128 number)
{
    g_autofree char *digits = int128_digits(number, false);
    g_string_append(out, digits);
}

/* Appends a term without its sign. */
static void append_term(GString *out, const LawTerm *term, bool exact, const char *variable,
                        uint32_t scale)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const double size = fabs(term->coefficient) / scale;
    const bool is_fraction = exact && scale == 1;
    if (!is_fraction)
        append_real(text, exact ? "%.12g" : size >= 1e4 && size < 1e9 ? "%.0f" : "%.4g", size);
    else if (ABS(term->fraction.numerator) != 1 || (term->power == 0 && !term->logs))
        append_int128(text, ABS(term->fraction.numerator));
    if (term->power != 0)
        g_string_append_printf(text, " %s", variable);
    if (term->power != 0 && term->power != 1)
        append_real(g_string_append_c(text, '^'), "%.4g", term->power);
    if (term->logs == 1)
        g_string_append_printf(text, " log2 %s", variable);
    else if (term->logs)
        g_string_append_printf(text, " (log2 %s)^%u", variable, term->logs);

    /* "log2 n/2" would read as the logarithm of a half. */
    const bool divides = is_fraction && term->fraction.denominator != 1;
    g_string_append_printf(out, divides && term->logs ? "(%s)" : "%s",
                           text->str + (text->str[0] == ' '));
    if (divides)
        append_int128(g_string_append_c(out, '/'), term->fraction.denominator);
}

char *law_text(const Law *law, const char *variable, uint32_t scale)
{
    if (law->kind == LAW_NONE)
        return NULL;
    GString *text = g_string_new(law->term_count ? NULL : "0");
    for (uint32_t i = law->term_count; i-- > 0;) {
        const bool negative = law->terms[i].coefficient < 0;
        if (text->len)
            g_string_append(text, negative ? " - " : " + ");
        else if (negative)
            g_string_append_c(text, '-');
        append_term(text, &law->terms[i], law->kind == LAW_EXACT, variable, scale);
    }
    return g_string_free(text, false);
}

const char *law_kind_name(LawKind kind)
{
    static const char *const names[] = {
        [LAW_NONE] = "none", [LAW_EXACT] = "exact", [LAW_APPROXIMATE] = "approximate"};
    return names[kind];
}
