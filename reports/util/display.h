/* Text and numbers as people read them. Widths are in terminal cells, and the caller frees every
 * string that is returned. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    ELIDE_NEVER,
    ELIDE_END,   /* prose and source text */
    ELIDE_START, /* paths, which end in what matters */
    ELIDE_NAME,  /* symbols: template arguments and parameters go first, then scopes */
} Elision;

/* Valid UTF-8 in which control characters are spelt out, as \n, \x1b or \u202e. The functions
 * below take such text. */
char *display_clean(const char *text);

/* The same for any choice of characters to keep. */
char *display_spell_out(const char *text, bool (*keep)(gunichar));

uint32_t display_width(const char *text);

/* The text, with "..." in place of as little as brings it down to `width`, which is at least 4. */
char *display_elide(const char *text, uint32_t width, Elision elision);

/* Appends the text's lines, broken at spaces to `width` (0 for no limit), to `lines`. */
void display_wrap(const char *text, uint32_t width, GPtrArray *lines);

char *display_count(uint64_t count);                      /* "1,234,567" */
char *display_signed(int64_t number);                     /* "-3,200" */
char *display_quantity(uint64_t count, const char *noun); /* "1 block", "1,024 blocks" */

/* "12.3%". Only none is "0.0%" and only all is "100.0%": near them come "<0.1%" and ">99.9%". */
char *display_share(double fraction);

/* With a point whatever the locale, and never an exponent: `decimals` places, or more if it takes
 * more to show three digits. */
char *display_decimal(double value, int decimals);
