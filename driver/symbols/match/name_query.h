/* The name in a pattern, prepared for comparing with many symbols. */
#pragma once

#include "driver/symbols/names/signature.h"

typedef struct {
    char *text;       /* This is the name as it was typed. */
    char *normalized; /* This is the result of signature_normalize(). */
    char *glob;       /* This pattern for fnmatch() is NULL if the name has no wildcard. */
    /* This is the glob, or else the name, after respell_signature(). It is NULL if that changes
     * nothing. */
    char *respelled;
    /* Every mangled symbol that matches contains this word, which may be empty. */
    char *required_word;
    char *lower_case; /* Fortran ignores case, so it is matched against this glob or name. */
    bool has_parameters;
    /* The query leaves out these parts: ABI tags, anonymous namespaces or both. */
    Omissions omissions;
} NameQuery;

/* A match that is not full counts only if there is no better one. */
typedef enum {
    MATCH_NONE,
    /* get(int) matches get(int) const in this way, and Rust's T::f matches <T as Trait>::f. */
    MATCH_UNQUALIFIED,
    MATCH_FULL,
} NameMatch;

void name_query_init(NameQuery *query, const char *text);
void name_query_clear(NameQuery *query);
NameMatch name_query_match(const NameQuery *query, const char *symbol);
/* Tells whether the query matches if the symbol is that of a Fortran procedure outside any module:
 * relax matches relax_. The symbol does not show its language, so the caller must check that. */
bool name_query_match_fortran(const NameQuery *query, const char *symbol);
