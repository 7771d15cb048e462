/* The functions that the user named, and where they were found. */
#pragma once

#include "driver/events/code.h"
#include "driver/symbols/pattern.h"

typedef struct {
    Pattern *pattern;
    Role role;            /* ROLE_CHOSEN or ROLE_SKIPPED */
    GPtrArray *functions; /* Function: all that it has matched */
    bool in_user_code;    /* of the current executable */
} Choice;

/* Fails on a malformed name. */
Choice *choice_new(const char *name, Role role, GError **error);
void choice_free(Choice *choice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Choice, choice_free)

/* The functions that it names in a newly loaded module. A name found in the user's own code is not
 * chosen in the system's libraries too, whose private names are nobody's business. The caller frees
 * the array. */
GPtrArray *choice_match(Choice *choice, Module *module);

/* These return sentences, which the caller frees. `modules` are all that the program has loaded. */

/* Why it matches nothing, and what to do. */
char *choice_explain_missing(const Choice *choice, const GPtrArray *modules, const char *program);
/* That it never ran, and where it went if it was inlined. */
char *choice_explain_unused(const Choice *choice, const GPtrArray *modules);
/* That its inlined copies were left out; NULL if it has none. */
char *choice_explain_inlined(const Choice *choice, const GPtrArray *modules);
