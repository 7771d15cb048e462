/* A Binary's DWARF: its compilation units, by address, and the paths of their source files. */
#pragma once

#include "driver/symbols/binary_private.h"
#include "driver/symbols/dwarf/split_units.h"

/* Its tables are NULL until they are first needed. */
typedef struct {
    Dwarf_Die die;             /* with -gsplit-dwarf, the skeleton */
    Dwarf_Die root;            /* see debug_info_unit_root */
    GPtrArray *paths;          /* by the number that the unit gives to a file */
    GArray *lines;             /* see lines.c */
    GArray *subprograms;       /* see scopes.c */
    GHashTable *own_code;      /* see scopes.c */
    GArray *parents;           /* see entries.c */
    GHashTable *typedef_names; /* see entries.c */
} Unit;

struct DebugInfo {
    Dwarf *dwarf;  /* NULL if there is none */
    ElfFile *copy; /* what `dwarf` reads, if it cannot read the file itself; else NULL */
    ElfFile *shared_file;
    Dwarf *shared; /* what dwz moved out */
    SplitUnits *split_units;
    GHashTable
        *type_units;   /* a signature → the Dwarf_CU in a split file; NULL until it is needed */
    GPtrArray *unread; /* the paths of the files that could not be read */
    Cursor line_programs;
    GPtrArray *code_units; /* Unit: those that have code, in the order of the file */
    GArray *unit_spans;
    GHashTable *units;         /* Dwarf_CU → Unit */
    GHashTable *skeletons;     /* the Dwarf_CU of a split unit → the Unit of its skeleton */
    GHashTable *die_names;     /* see scopes.c */
    GHashTable *copies;        /* see inlined.c; NULL until it is first needed */
    GHashTable *bare, *placed; /* see sharing.c; likewise */

    GPtrArray *kept;          /* blocks to free with the rest */
    GHashTable *types;        /* an entry's address → Type, or NULL if it gives none */
    int type_depth;           /* how many Types are being made */
    GHashTable *definitions;  /* a qualified name → Type or NULL; see type_index.c */
    GHashTable *declarations; /* an entry's address → Declaration; see globals.c */
    GHashTable *type_index;   /* NULL until it is first needed, as are the next two */
    GHashTable *locals;       /* an entry's address → Locals */
    GArray *globals;
};

/* Opens the DWARF on first use. Never NULL. */
DebugInfo *debug_info_of(Binary *binary);
void debug_info_free(DebugInfo *info);
/* A copy that lives as long as the Binary. */
void *debug_info_keep(Binary *binary, const void *data, size_t size);

/* The unit that has code at `address`, or NULL. */
Unit *debug_info_unit_at(Binary *binary, uint64_t address);
/* Any unit, by its handle; NULL if it is damaged. */
Unit *debug_info_unit_of(Binary *binary, Dwarf_CU *handle);
/* The root of the unit's entries, which with -gsplit-dwarf is in another file. */
Dwarf_Die debug_info_unit_root(Binary *binary, Unit *unit);
/* dwarf_formref_die, which also finds a type that is in another split file. */
bool debug_info_follow(Binary *binary, Dwarf_Attribute *reference, Dwarf_Die *target);

/* These return NULL for a file that is not known. */
const char *debug_info_unit_source(Binary *binary, Unit *unit);
const char *debug_info_numbered_file(Binary *binary, Unit *unit, uint64_t number);
/* `attribute` is a DW_AT_decl_file or DW_AT_call_file, or NULL. */
const char *debug_info_attribute_file(Binary *binary, Dwarf_Attribute *attribute);

/* Visits the ranges of an entry, except those of code that the linker discarded. */
typedef struct {
    Span span;
    ptrdiff_t offset;
    Dwarf_Addr base;
} RangeIterator; /* start from all zeros */
bool debug_info_next_range(const Binary *binary, Dwarf_Die *die, RangeIterator *range);
