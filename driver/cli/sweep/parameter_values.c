#include "driver/cli/sweep/parameter_values.h"

#include <string.h>

enum { MAX_VALUES = 1000 };

static bool add_value(const char *option, GPtrArray *values, char *value, GError **error)
{
    g_ptr_array_add(values, value);
    if (values->len > MAX_VALUES)
        g_set_error(
            error, CLI_ERROR, 0,
            "%s takes at most %d values; give a range a step, as in 8..4096+64 or 8..4096*2",
            option, MAX_VALUES);
    return values->len <= MAX_VALUES;
}

static bool matched_number(const GMatchInfo *match, int group, uint64_t *number)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return !digits || !*digits ||
           g_ascii_string_to_unsigned(digits, 10, 0, INT64_MAX, number, NULL);
}

static bool add_range(const char *option, GPtrArray *values, const char *text, GError **error)
{
    g_autoptr(GRegex) form =
        g_regex_new("^(\\d+)\\.\\.(\\d+)(?:[+*](\\d+))?$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    uint64_t first = 0, last = 0, step = 1;
    const bool multiplies = strchr(text, '*');
    if (!g_regex_match(form, text, 0, &match) || !matched_number(match, 1, &first) ||
        !matched_number(match, 2, &last) || !matched_number(match, 3, &step) || first > last ||
        (multiplies ? step < 2 || first == 0 : step == 0)) {
        g_set_error(error, CLI_ERROR, 0,
                    "%s: '%s' is not a rising range of whole numbers, such as 1..8, 8..64+8 or "
                    "8..1024*2",
                    option, text);
        return false;
    }
    for (Int128 n = first; n <= last; n = multiplies ? n * step : n + step)
        if (!add_value(option, values, int128_digits(n, false), error))
            return false;
    return true;
}

static bool add_list(const char *option, GPtrArray *values, const char *list, GError **error)
{
    g_auto(GStrv) items = g_strsplit(*list ? list : " ", ",", -1);
    for (char **item = items; *item; item++) {
        if (!*g_strstrip(*item)) {
            g_set_error(error, CLI_ERROR, 0, "%s has an empty value in '%s'", option, list);
            return false;
        }
        /* The user who writes 1,000 more likely means a thousand than the values 1 and 0. */
        if (item > items && g_regex_match_simple("^0\\d\\d$", *item, G_REGEX_RAW, 0) &&
            item[-1][0] != '0') {
            g_set_error(error, CLI_ERROR, 0,
                        "%s: commas separate the values in '%s'; write each number without commas",
                        option, list);
            return false;
        }
        const bool is_range = g_regex_match_simple("^-?\\d+\\.\\.", *item, G_REGEX_RAW, 0);
        if (!(is_range ? add_range(option, values, *item, error)
                       : add_value(option, values, g_strdup(*item), error)))
            return false;
    }
    return true;
}

static bool check_distinct(const Sweep *sweep, GError **error)
{
    for (uint32_t i = 0; i < sweep->points->len; i++) {
        for (uint32_t k = 0; k < i; k++) {
            const SweepPoint *a = sweep_point(sweep, i), *b = sweep_point(sweep, k);
            if (sweep->numeric ? a->n == b->n : g_str_equal(a->value, b->value)) {
                g_set_error(error, CLI_ERROR, 0, "--param has the value %s twice", a->value);
                return false;
            }
        }
    }
    return true;
}

static bool add_targets(Sweep *sweep, char *const *lists, GError **error)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    for (; lists && *lists; lists++)
        if (!add_list("--predict", values, *lists, error))
            return false;
    for (uint32_t i = 0; i < values->len; i++) {
        uint64_t n = 0;
        if (!cli_parse_count("--predict", values->pdata[i], 1, &n, error))
            return false;
        g_array_append_val(sweep->targets, n);
    }
    return true;
}

Sweep *sweep_values_parse(const char *parameter, char *const *predictions, GError **error)
{
    if (!g_regex_match_simple("^[A-Za-z_][A-Za-z_0-9]*=", parameter, G_REGEX_RAW, 0)) {
        g_set_error(error, CLI_ERROR, 0,
                    "--param takes a name and its values, such as n=8,16,32, not '%s'", parameter);
        return NULL;
    }
    g_auto(GStrv) halves = g_strsplit(parameter, "=", 2);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    if (!add_list("--param", values, halves[1], error))
        return NULL;
    g_ptr_array_add(values, NULL);
    g_autoptr(Sweep) sweep = sweep_new(halves[0], (char **)values->pdata);
    return check_distinct(sweep, error) && add_targets(sweep, predictions, error)
               ? g_steal_pointer(&sweep)
               : NULL;
}

static char *placeholder(const Sweep *sweep)
{
    return g_strconcat("{", sweep->parameter, "}", NULL);
}

bool sweep_values_mentioned(const Sweep *sweep, const char *word)
{
    g_autofree char *mark = placeholder(sweep);
    return word && strstr(word, mark);
}

GStrv sweep_values_fill(const Sweep *sweep, uint32_t point, char *const *words)
{
    g_autofree char *mark = placeholder(sweep);
    GStrv filled = g_strdupv((char **)words);
    for (char **word = filled; *word; word++) {
        g_auto(GStrv) pieces = g_strsplit(*word, mark, -1);
        g_free(*word);
        *word = g_strjoinv(sweep_point(sweep, point)->value, pieces);
    }
    return filled;
}
