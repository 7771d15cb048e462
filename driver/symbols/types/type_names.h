/* Spells the name of a type from its DWARF entry. */
#pragma once

#include "driver/symbols/types/type_entries.h"

typedef enum {
    SPELL_AS_DECLARED,
    SPELL_BARE, /* Typedefs are resolved and qualifiers are dropped. */
} TypeSpelling;

/* A NULL entry is spelt "void". */
const char *type_spell(Binary *binary, Dwarf_Die *die, TypeSpelling spelling);
/* Returns the bare name of the type that results from indexing `skipped` dimensions of an array. */
const char *type_spell_row(Binary *binary, Dwarf_Die *array, guint skipped);
