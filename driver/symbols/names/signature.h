/* Parses and normalizes the name of a C++ function, as the demangler writes it or a user types
 * it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define ANONYMOUS_NAMESPACE "(anonymous namespace)"

/* Pointers to the parts of a name such as "int ns::sum<int>(int*) const". In a name without
 * parameters, `name` covers the whole text. */
typedef struct {
    const char *name;       /* ns::sum<int> */
    const char *parameters; /* (int*) */
    const char *qualifiers; /* const */
    const char *end;
} Signature;

Signature signature_parse(const char *demangled);

/* The parts of a name that a user may leave out. */
typedef enum {
    OMIT_ABI_TAGS = 1 << 0,
    OMIT_ANONYMOUS = 1 << 1,
    OMIT_CLASS_ARGUMENTS = 1 << 2, /* This omits the template arguments before the last ::. */
    OMIT_OWN_ARGUMENTS = 1 << 3,   /* This omits the template arguments after the last ::. */
    OMIT_ALL = (1 << 4) - 1,
} Omissions;

/* Sets `out` to the text from `start` to `end`, less the omissions. */
void signature_shorten(GString *out, const char *start, const char *end, Omissions omissions);

/* Respells `text` so that equal names are equal strings: spaces only between words, const after the
 * type that it qualifies, and () for (void). */
void signature_normalize(GString *text);

bool signature_is_word_character(char character);
/* Returns the length of the operator's name, such as "operator<<", that starts at `at` within
 * `text`, or 0 if none does. */
size_t signature_operator_length(const char *text, const char *at);

/* Drops the return type, the template arguments and the parameters. The caller frees the result. */
char *signature_bare_name(const char *name);
