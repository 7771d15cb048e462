/* A Choice is a name that the user gave, as with --func or --skip, and the code that it has
 * matched. */
#pragma once

#include "driver/program/choice/allocator_signature.h"
#include "driver/program/code.h"
#include "driver/symbols/match/pattern.h"

typedef struct {
    Pattern *pattern;
    Role role;            /* This is not ROLE_SWITCH or ROLE_HOST. */
    Allocator allocator;  /* This is only set with ROLE_ALLOCATOR. */
    GPtrArray *functions; /* Every Function that has matched. */
    GPtrArray *copies;    /* Every InlinedCopy that has matched and has instructions. */
    /* The set of `copies`, so that a module that is loaded again repeats none. */
    GHashTable *found;
    GPtrArray *hosts;    /* The names of the functions that hold those copies. */
    GHashTable *stubs;   /* The symbols of the stubs that lead to `functions`. */
    GHashTable *aliases; /* The names of other functions that have the same code. */
    /* The names of functions that the compiler may have folded into a match. */
    GHashTable *maybe_folded;
    bool in_user_code; /* The name has matched in the user's code since the last exec. */
} Choice;

/* These two fail on a malformed name. For a function of the program's own pool, `text` is NAME=SIZE
 * or NAME=argN, and `option` is the option that the user gave it with. */
Choice *choice_new(const char *name, Role role, GError **error);
Choice *choice_new_pool(const char *option, const char *text, AllocatorKind kind, GError **error);
void choice_free(Choice *choice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Choice, choice_free)

/* These two return the Functions, and the InlinedCopies, that the choice names in a newly loaded
 * module. The caller frees the array. A name that was found in the user's own code is not chosen in
 * the system's libraries too, where it is likely to be some private function. Those libraries are
 * never searched for inlined copies. */
GPtrArray *choice_match(Choice *choice, Module *module);
GPtrArray *choice_match_inlined(Choice *choice, Module *module);
/* Notes that calls of `other` run the code of `chosen`, which the choice has matched in that
 * module. */
void choice_add_aliases(Choice *choice, const Module *module, const Function *chosen,
                        const Function *other);
/* Returns whether the choice has matched anything that it can be applied to. */
bool choice_is_found(const Choice *choice);
/* Returns false for a clone to which the compiler may have given other arguments. */
bool choice_keeps_arguments(const Function *function);

/* These return sentences, which the caller frees. `modules` are all that the program has loaded. */

/* Says why the choice matches nothing, and what to do. */
char *choice_explain_missing(const Choice *choice, const GPtrArray *modules, const char *program);
/* Says that the chosen function never ran. */
char *choice_explain_unused(const Choice *choice);
/* Says what became of the inlined copies, and of a pool's clones. Returns NULL if there are
 * none. */
char *choice_explain_copies(const Choice *choice);
/* Says which other functions cannot be told from the chosen one. Returns NULL if there are none. */
char *choice_explain_sharing(const Choice *choice);
