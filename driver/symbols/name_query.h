/* The name in a pattern, prepared for comparing with many symbols. */
#pragma once

#include "driver/symbols/signature.h"

typedef struct {
    char *text;       /* as typed */
    char *normalized; /* see signature_normalize */
    char *glob;       /* for fnmatch; NULL if the name has no wildcard */
    char *respelled;  /* the glob or else the name after respell_signature; NULL if the same */
    char *clue;       /* a word that the mangled symbol of any match holds; may be empty */
    bool has_parameters;
    Omissions omissions; /* what it leaves out, of ABI tags and anonymous namespaces */
} NameQuery;

typedef enum {
    MATCH_NONE,
    MATCH_UNQUALIFIED, /* get(int) for get(int) const: a match only if there is no better one */
    MATCH_FULL,
} NameMatch;

void name_query_init(NameQuery *query, const char *text);
void name_query_clear(NameQuery *query);
NameMatch name_query_match(const NameQuery *query, const char *symbol);
