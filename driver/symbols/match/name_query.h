/* The name in a pattern, prepared for comparing with many symbols. */
#pragma once

#include "driver/symbols/names/signature.h"

typedef struct {
    char *text;          /* as typed */
    char *normalized;    /* see signature_normalize */
    char *glob;          /* for fnmatch; NULL if the name has no wildcard */
    char *respelled;     /* the glob or else the name after respell_signature; NULL if the same */
    char *required_word; /* a word that the mangled symbol of any match holds; may be empty */
    char *lower_case;    /* the glob or else the name, for Fortran, which ignores case */
    bool has_parameters;
    Omissions omissions; /* what it leaves out, of ABI tags and anonymous namespaces */
} NameQuery;

/* A match that is not full counts only if there is no better one. */
typedef enum {
    MATCH_NONE,
    MATCH_UNQUALIFIED, /* get(int) for get(int) const, or Rust's T::f for <T as Trait>::f */
    MATCH_FULL,
} NameMatch;

void name_query_init(NameQuery *query, const char *text);
void name_query_clear(NameQuery *query);
NameMatch name_query_match(const NameQuery *query, const char *symbol);
/* Whether it would name the symbol if that is a Fortran procedure outside any module, which the
 * symbol does not show: relax for relax_. */
bool name_query_match_fortran(const NameQuery *query, const char *symbol);
