/* The functions that the user named, and where they were found. */
#pragma once

#include "driver/program/choice/allocators.h"
#include "driver/program/code.h"
#include "driver/symbols/match/pattern.h"

typedef struct {
    Pattern *pattern;
    Role role;            /* ROLE_CHOSEN, ROLE_SKIPPED or ROLE_ALLOCATOR */
    Allocator allocator;  /* with the last */
    GPtrArray *functions; /* Function: all that it has matched */
    GPtrArray *copies;    /* InlinedCopy: likewise, if they have instructions */
    GHashTable *found;    /* those copies, which a module that is loaded again must not repeat */
    GPtrArray *hosts;     /* the names of the functions that hold them */
    GHashTable *stubs;    /* the symbols of the stubs that lead to `functions` */
    GHashTable *aliases;  /* the names of other functions that have the same code */
    GHashTable *maybe_folded; /* and of those that may have been folded into it */
    bool in_user_code;        /* of the current executable */
} Choice;

/* Fails on a malformed name. For a function of the program's own pool, `text` is NAME=SIZE or
 * NAME=argN, and `option` is how the user gave it. */
Choice *choice_new(const char *name, Role role, GError **error);
Choice *choice_new_pool(const char *option, const char *text, AllocatorKind kind, GError **error);
void choice_free(Choice *choice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Choice, choice_free)

/* The functions that it names in a newly loaded module, and their inlined copies. A name found in
 * the user's own code is not chosen in the system's libraries too, whose private names are nobody's
 * business; nor are those searched for copies. The caller frees the array. */
GPtrArray *choice_match(Choice *choice, Module *module);
GPtrArray *choice_match_inlined(Choice *choice, Module *module);
/* Remembers that calls of `other` run the code of `chosen`, which it has matched in that module. */
void choice_add_aliases(Choice *choice, const Module *module, const Function *chosen,
                        const Function *other);
/* Whether it has matched anything that it can be applied to. */
bool choice_is_found(const Choice *choice);
/* False for a clone to which the compiler may have given other arguments. */
bool choice_keeps_arguments(const Function *function);

/* These return sentences, which the caller frees. `modules` are all that the program has loaded. */

/* Why it matches nothing, and what to do. */
char *choice_explain_missing(const Choice *choice, const GPtrArray *modules, const char *program);
/* That it never ran. */
char *choice_explain_unused(const Choice *choice);
/* What became of its inlined copies, and of a pool's clones; NULL if it has none. */
char *choice_explain_copies(const Choice *choice);
/* Which other functions cannot be told from it; NULL if none. */
char *choice_explain_sharing(const Choice *choice);
