/* Reads a model's text. Every line is "KEY: VALUE": the version first, then settings and entries.
 *
 *     add, sub i32:  energy_pj 0.1 published  cycles 1 assumed
 */
#include "reports/models/parse.h"

#include "reports/models/model_internal.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "reports/util/display.h"

#define VERSION_KEY "stepcount-model"
/* Within these limits, no product with a 64-bit count overflows, and cycles fit in 32 bits. */
#define LEAST_FIGURE 1e-9
#define MOST_FIGURE 1e9

enum { VERSION = 1, MOST_WORD_BYTES = 4096, LONGEST_QUOTE = 40 };

typedef enum {
    SET_VERSION,
    SET_NAME,
    SET_DESCRIPTION,
    SET_KIND,
    SET_ISA,
    SET_WORD_BYTES
} ModelProperty;
static const char *const settings[] = {VERSION_KEY, "name",       "description", "kind",
                                       "isa",       "word_bytes", NULL};

typedef struct {
    Model *model;
    const char *origin;
    uint32_t line, setting_lines[G_N_ELEMENTS(settings)];
    bool has_entries;
    GError **error;
} Parser;

G_GNUC_PRINTF(2, 3) static bool refuse(Parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(parser->error, MODEL_ERROR, 0, "%s:%u: %s", parser->origin, parser->line, cause);
    return false;
}

static char *quote(const char *word)
{
    g_autofree char *clean = display_clean(word);
    return display_elide(clean, LONGEST_QUOTE, ELIDE_END);
}

static char *join(const char *const *words)
{
    return g_strjoinv(", ", (char **)words);
}

/* Splits the text into lower-case words, and drops the empty ones. */
static GStrv split_words(const char *text, const char *separators)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    GStrv words = g_strsplit_set(lower, separators, -1);
    char **kept = words;
    for (char **word = words; *word; word++) {
        if (**word)
            *kept++ = *word;
        else
            g_free(*word);
    }
    *kept = NULL;
    return words;
}

static bool parse_property(Parser *parser, ModelProperty setting, const char *value)
{
    Model *model = parser->model;
    g_autofree char *lower = g_ascii_strdown(value, -1);
    g_autofree char *shown = quote(value);
    guint64 number = 0;
    if (parser->setting_lines[setting])
        return refuse(parser, "duplicate '%s', which line %u has already; remove one",
                      settings[setting], parser->setting_lines[setting]);
    parser->setting_lines[setting] = parser->line;
    if (!*value)
        return refuse(parser, "'%s' has no value", settings[setting]);
    switch (setting) {
    case SET_VERSION:
        if (!g_ascii_string_to_unsigned(value, 10, 1, UINT64_MAX, &number, NULL))
            return refuse(parser, "the version is '%s', not a whole number such as 1", shown);
        return number <= VERSION ||
               refuse(parser, "a model of version %s needs a newer stepcount", shown);
    case SET_NAME:
        model_rename(model, lower);
        break;
    case SET_DESCRIPTION:
        model->description = g_strdup(value);
        break;
    case SET_ISA:
        model->isa = g_steal_pointer(&lower);
        break;
    case SET_KIND:
        model->is_cpu = g_str_equal(lower, "cpu");
        return model->is_cpu || g_str_equal(lower, "accelerator") ||
               refuse(parser, "the kind is 'accelerator' or 'cpu', not '%s'", shown);
    case SET_WORD_BYTES:
        if (!g_ascii_string_to_unsigned(value, 10, 1, MOST_WORD_BYTES, &number, NULL))
            return refuse(parser, "word_bytes takes a whole number from 1 to %d, not '%s'",
                          MOST_WORD_BYTES, shown);
        model->word_bytes = (uint32_t)number;
        break;
    }
    return true;
}

static bool parse_number(Parser *parser, const char *key, const char *word, double *value)
{
    if (!word)
        return refuse(parser, "%s has no number", key);
    g_autofree char *shown = quote(word);
    char *end = NULL;
    *value = g_ascii_strtod(word, &end);
    const bool overflows = errno == ERANGE;
    /* strtod also reads "nan", "inf" and hexadecimal. */
    if (*end || word[strspn(word, "0123456789.e+-")])
        return refuse(parser, "%s takes a number such as 1250.5, with no comma or unit, not '%s'",
                      key, shown);
    if (signbit(*value))
        return refuse(parser, "%s cannot be negative, and is %s", key, shown);
    if (overflows || *value > MOST_FIGURE || (*value > 0 && *value < LEAST_FIGURE))
        return refuse(parser, "%s is %s, out of range: give 0, or from 1e-9 to 1e9", key, shown);
    return true;
}

static bool parse_figures(Parser *parser, const char *text, ModelEntry *entry)
{
    g_auto(GStrv) words = split_words(text, " ");
    if (!*words)
        return refuse(parser, "the entry has no figures; add some, such as 'energy_pj 0.5'");
    for (char **word = words; *word;) {
        const int kind = model_find_word(model_figure_keys, *word);
        if (kind < 0) {
            g_autofree char *shown = quote(*word);
            g_autofree char *keys = join(model_figure_keys);
            return refuse(parser,
                          "unknown key '%s'; choose from %s, each with a number and then "
                          "published, derived or assumed",
                          shown, keys);
        }
        Figure *figure = &entry->figures[kind];
        if (figure->basis)
            return refuse(parser, "duplicate %s in one entry; remove one", *word);
        if (!parse_number(parser, word[0], word[1], &figure->value))
            return false;
        const int basis = model_find_word(model_bases, word[2]);
        figure->basis = basis < 0 ? BASIS_ASSUMED : (FigureBasis)(BASIS_PUBLISHED + basis);
        word += basis < 0 ? 2 : 3;
    }
    return true;
}

/* Tells whether any estimate reads this figure of the subject. The parser refuses other figures as
 * mistakes. */
static bool takes_figure(int subject, FigureKind kind)
{
    if (g_str_equal(model_subjects[subject], "port"))
        return kind >= FIGURE_AREA;
    if (g_str_equal(model_subjects[subject], "sram"))
        return kind == FIGURE_ENERGY;
    if (subject < MODEL_OPERATIONS || kind == FIGURE_ENERGY)
        return true;
    if (subject >= MODEL_FIRST_LEVEL)
        return kind != FIGURE_INTERVAL;
    return kind == FIGURE_CYCLES && !g_str_equal(model_subjects[subject], "cycle");
}

static bool check_figures(Parser *parser, int subject, const ModelEntry *entry)
{
    for (FigureKind kind = 0; kind < FIGURE_KINDS; kind++) {
        const Figure *figure = &entry->figures[kind];
        const char *key = model_figure_key(kind);
        if (!figure->basis)
            continue;
        if (!takes_figure(subject, kind))
            return refuse(parser, "'%s' takes no %s", model_subjects[subject], key);
        if (kind == FIGURE_INTERVAL && figure->value < 1)
            return refuse(parser, "an interval is at least 1 cycle");
        if ((kind == FIGURE_CYCLES || kind == FIGURE_INTERVAL) && subject < MODEL_FIRST_LEVEL &&
            figure->value != floor(figure->value))
            return refuse(parser, "%s of '%s' must be a whole number", key,
                          model_subjects[subject]);
    }
    return true;
}

/* `type` may be NULL. */
static bool put_entry(Parser *parser, int subject, const char *type, const ModelEntry *entry)
{
    const char *name = model_subjects[subject];
    if (subject < MODEL_OPERATIONS && !type)
        return refuse(parser, "'%s' needs a type, as in '%s f32:'", name, name);
    if (subject >= MODEL_OPERATIONS && type)
        return refuse(parser, "'%s' takes no type", name);
    ModelEntry *place =
        &parser->model->entries[subject][type ? model_find_word(model_types, type) : 0];
    if (place->line)
        return refuse(parser, "duplicate entry for '%s%s%s', which line %u has already; remove one",
                      name, type ? " " : "", type ? type : "", place->line);
    *place = *entry;
    parser->has_entries = true;
    return check_figures(parser, subject, entry);
}

static bool refuse_key(Parser *parser, const char *word)
{
    g_autofree char *shown = quote(word);
    g_autofree char *subjects = join(model_subjects);
    g_autofree char *types = join(model_types);
    g_autofree char *others = join(settings + 1);
    return refuse(parser, "unknown key '%s'; entries are for %s; types are %s; settings are %s",
                  shown, subjects, types, others);
}

/* Reads an entry such as "sram 8192: energy_pj 1.25". */
static bool parse_sram(Parser *parser, char **keys, const char *figures)
{
    Model *model = parser->model;
    guint64 bytes = 0;
    ModelEntry entry = {0};
    if (g_strv_length(keys) != 2 ||
        !g_ascii_string_to_unsigned(keys[1], 10, 1, UINT64_MAX, &bytes, NULL))
        return refuse(parser, "'sram' takes one size in bytes, as in 'sram 8192: energy_pj 1.25'");
    if (!parse_figures(parser, figures, &entry) ||
        !check_figures(parser, model_find_word(model_subjects, "sram"), &entry))
        return false;
    for (uint32_t i = 0; i < model->sram_count; i++)
        if (model->srams[i].bytes == bytes)
            return refuse(parser,
                          "duplicate entry for 'sram %s', which line %u has already; remove one",
                          keys[1], model->srams[i].line);
    if (model->sram_count == MODEL_MOST_SRAMS)
        return refuse(parser, "a model has at most %d sizes of 'sram'", MODEL_MOST_SRAMS);
    model->srams[model->sram_count++] =
        (ModelSram){bytes, entry.figures[FIGURE_ENERGY], parser->line};
    parser->has_entries = true;
    return true;
}

/* Gives the figures to every combination of a subject and a type among `keys`. */
static bool parse_entry(Parser *parser, char **keys, const char *figures)
{
    if (g_strv_contains((const char *const *)keys, "sram"))
        return parse_sram(parser, keys, figures);
    g_autoptr(GPtrArray) subjects = g_ptr_array_new();
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    for (char **key = keys; *key; key++) {
        const bool is_type = model_find_word(model_types, *key) >= 0;
        if (!is_type && model_find_word(model_subjects, *key) < 0)
            return refuse_key(parser, *key);
        g_ptr_array_add(is_type ? types : subjects, *key);
    }
    if (subjects->len == 0)
        return refuse(parser, "the entry does not say what it is for, as 'add f32:' does");
    if (types->len == 0)
        g_ptr_array_add(types, NULL);
    ModelEntry entry = {.line = parser->line};
    if (!parse_figures(parser, figures, &entry))
        return false;
    for (uint32_t i = 0; i < subjects->len; i++)
        for (uint32_t k = 0; k < types->len; k++)
            if (!put_entry(parser, model_find_word(model_subjects, subjects->pdata[i]),
                           types->pdata[k], &entry))
                return false;
    return true;
}

static bool parse_line(Parser *parser, char *line)
{
    line[strcspn(line, "#")] = '\0';
    if (!*g_strstrip(g_strdelimit(line, "\t", ' ')))
        return true;
    g_auto(GStrv) halves = g_strsplit(line, ":", 2);
    g_auto(GStrv) keys = split_words(halves[0], " ,");
    const int setting = keys[0] && !keys[1] ? model_find_word(settings, keys[0]) : -1;
    if (!parser->setting_lines[SET_VERSION] && setting != SET_VERSION)
        return refuse(parser, "not a model, which starts with '" VERSION_KEY
                              ": 1'; 'stepcount models asic-45nm' prints one to start from");
    if (!halves[1]) {
        g_autofree char *shown = quote(line);
        return refuse(parser, "no colon in '%s'; an entry reads 'add f32: energy_pj 0.9'", shown);
    }
    return setting < 0 ? parse_entry(parser, keys, halves[1])
                       : parse_property(parser, (ModelProperty)setting, g_strstrip(halves[1]));
}

/* Converts the text to UTF-8 with plain spaces and line ends. Invalid bytes are replaced and not
 * refused, since they are harmless in a comment. */
static GString *decode(const char *text, size_t size)
{
    const bool is_wide =
        size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0);
    g_autofree char *narrow =
        is_wide ? g_convert(text, (gssize)size, "UTF-8", "UTF-16", NULL, &size, NULL) : NULL;
    g_autofree char *valid = is_wide && !narrow
                                 ? g_strdup("")
                                 : g_utf8_make_valid(is_wide ? narrow : text, (gssize)size);
    GString *out = g_string_new(valid);
    g_string_replace(out, "\ufeff", "", 0);
    g_string_replace(out, "\u00a0", " ", 0);
    g_string_replace(out, "\r\n", "\n", 0);
    g_strdelimit(out->str, "\r", '\n');
    return out;
}

Model *model_parse(const char *text, size_t size, const char *origin, GError **error)
{
    if (size > MODEL_MOST_BYTES) {
        g_set_error(error, MODEL_ERROR, 0, "%s is too large for a model, which has at most 1 MiB",
                    origin);
        return NULL;
    }
    g_autoptr(Model) model = g_new0(Model, 1);
    g_autofree char *file_name = g_path_get_basename(origin);
    model_rename(model, file_name);
    g_autoptr(GString) decoded = decode(text, size);
    g_auto(GStrv) lines = g_strsplit(decoded->str, "\n", -1);
    Parser parser = {model, origin, .error = error};
    while (lines[parser.line])
        if (!parse_line(&parser, lines[parser.line++]))
            return NULL;
    if (!parser.has_entries) {
        g_set_error(error, MODEL_ERROR, 0,
                    "the model %s has no entries; 'stepcount models asic-45nm' prints one to "
                    "start from",
                    origin);
        return NULL;
    }
    model_complete(model);
    return g_steal_pointer(&model);
}
