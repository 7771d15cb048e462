/* A Binary's DWARF: its compilation units, by address, and the paths of their source files. */
#pragma once

#include "driver/symbols/binary.h"
#include "driver/symbols/files/split_units.h"

/* Its tables are NULL until they are first needed. */
typedef struct {
    Dwarf_Die die;             /* with -gsplit-dwarf, the skeleton */
    Dwarf_Die root;            /* see debug_info_unit_root */
    GPtrArray *paths;          /* by the number that the unit gives to a file */
    GArray *lines;             /* see lines.c */
    GArray *subprograms;       /* see scopes.c */
    GHashTable *out_of_line;   /* see scopes.c */
    GArray *parents;           /* see entries.c */
    GHashTable *typedef_names; /* see entries.c */
} DwarfUnit;

typedef struct {
    Dwarf *dwarf;  /* NULL if there is none */
    ElfFile *copy; /* what `dwarf` reads, if it cannot read the file itself; else NULL */
    ElfFile *supplement_file;
    Dwarf *supplement; /* what dwz moved out */
    SplitUnits *split_units;
    GHashTable
        *type_units;   /* a signature → the Dwarf_CU in a split file; NULL until it is needed */
    GPtrArray *unread; /* the paths of the files that could not be read */
    ByteCursor line_programs;
    GPtrArray *code_units; /* Unit: those that have code, in the order of the file */
    GArray *unit_spans;
    GHashTable *units;     /* Dwarf_CU → Unit */
    GHashTable *skeletons; /* the Dwarf_CU of a split unit → the Unit of its skeleton */
    GHashTable *die_names; /* see scopes.c */

    GPtrArray *allocations; /* blocks to free with the rest */
} DebugInfo;

/* Opens the DWARF on first use. Never NULL. */
DebugInfo *debug_info_of(Binary *binary);
bool binary_has_debug_info(Binary *binary);
/* Returns a sentence that names the debug files, such as a .dwo file, that were sought in vain so
 * far, or NULL if there are none. It does not open DWARF. The caller frees the sentence. */
char *binary_explain_unread_debug_info(const Binary *binary);

/* A copy that lives as long as the Binary. */
void *debug_info_keep(Binary *binary, const void *data, size_t size);

/* The unit that has code at `address`, or NULL. */
DwarfUnit *debug_info_unit_at(Binary *binary, uint64_t address);
/* Any unit, by its handle; NULL if it is damaged. */
DwarfUnit *debug_info_unit_of(Binary *binary, Dwarf_CU *handle);
/* The root of the unit's entries, which with -gsplit-dwarf is in another file. */
Dwarf_Die debug_info_unit_root(Binary *binary, DwarfUnit *unit);
/* dwarf_formref_die, which also finds a type that is in another split file. */
bool debug_info_follow(Binary *binary, Dwarf_Attribute *reference, Dwarf_Die *target);

/* These return NULL for a file that is not known. */
const char *debug_info_unit_source(Binary *binary, DwarfUnit *unit);
const char *debug_info_numbered_file(Binary *binary, DwarfUnit *unit, uint64_t number);
/* `attribute` is a DW_AT_decl_file or DW_AT_call_file, or NULL. */
const char *debug_info_attribute_file(Binary *binary, Dwarf_Attribute *attribute);

/* Visits the ranges of an entry, except those of code that the linker discarded. */
typedef struct {
    Span span;
    ptrdiff_t offset;
    Dwarf_Addr base;
} RangeIterator; /* start from all zeros */
bool debug_info_next_range(const Binary *binary, Dwarf_Die *die, RangeIterator *range);
