/* Makes names safe to print and fit to read. They come from other people's binaries and sources,
 * so they may hold anything, and a C++ name may run to thousands of characters. */
#include "reports/util/display.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define ELLIPSIS "..."
enum { ELLIPSIS_WIDTH = sizeof ELLIPSIS - 1, DEEPEST_BRACKETS_KEPT = 3 };

/* Unicode's format characters count as unprintable, because some of them reverse the text that
 * follows. */
static bool is_printable(gunichar c)
{
    GUnicodeType type = g_unichar_type(c);
    return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
           type != G_UNICODE_LINE_SEPARATOR && type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *display_spell_out(const char *text, bool (*keep)(gunichar))
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (keep(c))
            g_string_append_unichar(out, c);
        else if (c == '\n' || c == '\t')
            g_string_append(out, c == '\n' ? "\\n" : "\\t");
        else if (c < 0x80)
            g_string_append_printf(out, "\\x%02x", c);
        else
            g_string_append_printf(out, c <= 0xffff ? "\\u%04x" : "\\U%08x", c);
    }
    return g_string_free(out, false);
}

char *display_clean(const char *text)
{
    return display_spell_out(text, is_printable);
}

static uint32_t character_width(const char *at)
{
    gunichar c = g_utf8_get_char(at);
    if (g_unichar_iszerowidth(c))
        return 0;
    return g_unichar_iswide(c) ? 2 : 1;
}

uint32_t display_width(const char *text)
{
    uint32_t width = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        width += character_width(at);
    return width;
}

/* Returns the end of the longest prefix that fits in `width`. */
static const char *head_end(const char *text, uint32_t width)
{
    for (; *text && character_width(text) <= width; text = g_utf8_next_char(text))
        width -= character_width(text);
    return text;
}

/* Returns the start of the longest suffix that fits in `width` and does not begin with a combining
 * mark. */
static const char *tail_start(const char *text, uint32_t width)
{
    uint32_t rest = display_width(text);
    for (; *text && (rest > width || character_width(text) == 0); text = g_utf8_next_char(text))
        rest -= character_width(text);
    return text;
}

static char *cut(const char *text, uint32_t head, uint32_t tail)
{
    return g_strdup_printf("%.*s" ELLIPSIS "%s", (int)(head_end(text, head) - text), text,
                           tail_start(text, tail));
}

/* Returns the length of the token at `at`. "operator<<", "->" and their like are single tokens, so
 * that their characters are not taken for brackets. */
static size_t token_length(const char *at)
{
    static const char *const words[] = {
        "operator<=>", "operator<<", "operator>>", "operator->",
        "operator<",   "operator>",  "operator()", "->",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_str_has_prefix(at, words[i]))
            return strlen(words[i]);
    return 1;
}

/* Replaces text that is nested in more than `kept` pairs of brackets with "...", where that is
 * shorter. */
static char *collapse_brackets(const char *name, uint32_t kept)
{
    /* A leading tag, as in "(no type) buffer", is not a list of parameters, and is kept. */
    const size_t first = strcspn(name, ")");
    const size_t tag = *name == '(' && g_str_has_prefix(name + first, ") ") ? first + 1 : 0;
    GString *out = g_string_new_len(name, (gssize)tag);
    uint32_t depth = 0;
    size_t inside = 0;
    for (const char *at = name + tag; *at; at += token_length(at)) {
        if ((*at == '>' || *at == ')') && depth > 0 && depth-- == kept + 1 &&
            out->len - inside > ELLIPSIS_WIDTH)
            g_string_append(g_string_truncate(out, inside), ELLIPSIS);
        g_string_append_len(out, at, (gssize)token_length(at));
        if ((*at == '<' || *at == '(') && ++depth == kept + 1)
            inside = out->len;
    }
    return g_string_free(out, false);
}

static char *elide_name(const char *name, uint32_t width)
{
    g_autofree char *shorter = NULL;
    for (uint32_t kept = DEEPEST_BRACKETS_KEPT + 1; kept-- > 0;) {
        g_free(shorter);
        shorter = collapse_brackets(name, kept);
        if (display_width(shorter) <= width)
            return g_steal_pointer(&shorter);
    }
    char *parameters = g_strrstr(shorter, "(" ELLIPSIS ")");
    if (parameters && parameters > shorter && !strstr(parameters, "::"))
        *parameters = '\0';
    if (display_width(shorter) <= width)
        return g_steal_pointer(&shorter);
    uint32_t room = width - ELLIPSIS_WIDTH;
    const char *last_scope = g_strrstr(shorter, "::");
    if (!last_scope)
        return cut(shorter, room / 2, room - room / 2);
    /* A C++ function's own name comes last, so the end is kept. It starts at a whole word if the
     * class's name then still shows. */
    const char *tail = tail_start(shorter, room);
    const char *word = tail - 1 + strcspn(tail - 1, ": ");
    word += strspn(word, ": ");
    return g_strconcat(ELLIPSIS, word < last_scope ? word : tail, NULL);
}

char *display_elide(const char *text, uint32_t width, Elision elision)
{
    if (elision == ELIDE_NEVER || display_width(text) <= width)
        return g_strdup(text);
    if (elision == ELIDE_NAME)
        return elide_name(text, width);
    uint32_t room = width - ELLIPSIS_WIDTH;
    return elision == ELIDE_END ? cut(text, room, 0) : cut(text, 0, room);
}

void display_wrap(const char *text, uint32_t width, GPtrArray *lines)
{
    for (const char *end; width && *(end = head_end(text, width));) {
        while (end > text && *end != ' ')
            end--;
        /* A word that is too long stays whole: it may be an option or a path to copy. */
        if (end == text && !(end = strchr(text + 1, ' ')))
            break;
        g_ptr_array_add(lines, g_strndup(text, end - text));
        text = end + 1;
    }
    g_ptr_array_add(lines, g_strdup(text));
}

char *display_count(uint64_t count)
{
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%" PRIu64, count);
    for (gssize at = (gssize)out->len - 3; at > 0; at -= 3)
        g_string_insert_c(out, at, ',');
    return g_string_free(out, false);
}

char *display_signed(int64_t number)
{
    g_autofree char *digits = display_count(number < 0 ? -(uint64_t)number : (uint64_t)number);
    return g_strconcat(number < 0 ? "-" : "", digits, NULL);
}

char *display_quantity(uint64_t count, const char *noun)
{
    g_autofree char *number = display_count(count);
    return g_strconcat(number, " ", noun, count == 1 ? "" : "s", NULL);
}

static char *fixed_point(double value, int decimals)
{
    char format[16], digits[64];
    g_snprintf(format, sizeof format, "%%.%df", decimals);
    return g_strdup(g_ascii_formatd(digits, sizeof digits, format, value));
}

char *display_share(double fraction)
{
    if (fraction > 0 && fraction < 0.001)
        return g_strdup("<0.1%");
    if (fraction > 0.999 && fraction < 1)
        return g_strdup(">99.9%");
    g_autofree char *percent = fixed_point(100 * fraction, 1);
    return g_strconcat(percent, "%", NULL);
}

char *display_decimal(double value, int decimals)
{
    int needed = value > 0 ? 2 - (int)floor(log10(value)) : 0;
    return fixed_point(value, MAX(decimals, needed));
}
