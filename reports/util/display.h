/* Formats text and numbers for people. Widths are in terminal cells, and the caller frees every
 * string that is returned. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* An elision says which part of a text that is too long is replaced by "...". */
typedef enum {
    ELIDE_NEVER,
    ELIDE_END,   /* This suits prose and source text. */
    ELIDE_START, /* This suits paths, whose end matters most. */
    /* A symbol loses its template arguments and parameters first, and then its scopes. */
    ELIDE_NAME,
} Elision;

/* Returns valid UTF-8 in which control characters are escaped, as \n, \x1b or \u202e. The functions
 * that measure, elide and wrap text need it cleaned in this way. */
char *display_clean(const char *text);

/* Escapes like display_clean(), but keeps exactly the characters that `keep` accepts. */
char *display_spell_out(const char *text, bool (*keep)(gunichar));

uint32_t display_width(const char *text);

/* Shortens the text to `width`, which must be at least 4, by putting "..." in place of as little as
 * possible. */
char *display_elide(const char *text, uint32_t width, Elision elision);

/* Appends the text's lines, broken at spaces to `width` (0 for no limit), to `lines`. */
void display_wrap(const char *text, uint32_t width, GPtrArray *lines);

/* These add thousands separators, as in "1,234,567", "-3,200", "1 block" and "1,024 blocks". */
char *display_count(uint64_t count);
char *display_signed(int64_t number);
char *display_quantity(uint64_t count, const char *noun);

/* Formats a fraction as "12.3%". Only 0 gives "0.0%" and only 1 gives "100.0%"; values near them
 * give "<0.1%" and ">99.9%". */
char *display_share(double fraction);

/* Formats a number with `decimals` places, or with more if three significant digits need them. It
 * uses a decimal point in every locale, and never an exponent. */
char *display_decimal(double value, int decimals);
