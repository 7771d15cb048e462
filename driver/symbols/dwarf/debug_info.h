/* A Binary's DWARF: its compilation units, by address, and the paths of their source files. */
#pragma once

#include "driver/symbols/binary.h"
#include "driver/symbols/files/split_units.h"

/* A compilation unit. Its tables are NULL until they are first needed. */
typedef struct {
    Dwarf_Die die;           /* With -gsplit-dwarf, this is the skeleton's entry. */
    Dwarf_Die root;          /* debug_info_unit_root() sets this. */
    GPtrArray *paths;        /* The index is the unit's number for a file. */
    GArray *lines;           /* lines.c builds this. */
    GArray *subprograms;     /* scopes.c builds this. */
    GHashTable *out_of_line; /* inlined/copy_search.c builds this. */
    GArray *parents;         /* entries.c builds this and the next. */
    GHashTable *typedef_names;
} DwarfUnit;

typedef struct {
    Dwarf *dwarf;  /* This is NULL if the Binary has no DWARF. */
    ElfFile *copy; /* If libdw cannot read the file itself, `dwarf` reads this copy. */
    ElfFile *supplement_file;
    Dwarf *supplement; /* This holds what dwz moved to the supplementary file. */
    SplitUnits *split_units;
    /* This maps a signature to its Dwarf_CU in a split file. It is built on first use. */
    GHashTable *type_units;
    GPtrArray *unread; /* These are the paths of the files that could not be read. */
    ByteCursor line_programs;
    GPtrArray *code_units; /* These DwarfUnits have code. They are in the order of the file. */
    GArray *unit_spans;
    GHashTable *units;     /* This maps a Dwarf_CU to its DwarfUnit. */
    GHashTable *skeletons; /* This maps a split unit's Dwarf_CU to its skeleton's DwarfUnit. */
    GHashTable *die_names; /* scopes_symbol() caches its names here. */

    GPtrArray *allocations; /* This memory is freed with the Binary. */
} DebugInfo;

/* Opens the DWARF on first use. The result is never NULL, even if there is no DWARF. */
DebugInfo *debug_info_of(Binary *binary);
bool binary_has_debug_info(Binary *binary);
/* Returns a sentence that names the debug files, such as a .dwo file, that were sought in vain so
 * far, or NULL if there are none. It does not open DWARF. The caller frees the sentence. */
char *binary_explain_unread_debug_info(const Binary *binary);

/* Returns a copy of the data that lives as long as the Binary. */
void *debug_info_keep(Binary *binary, const void *data, size_t size);

/* Returns the unit that has code at `address`, or NULL. */
DwarfUnit *debug_info_unit_at(Binary *binary, uint64_t address);
/* Returns the unit of a libdw handle, or NULL if it is damaged. */
DwarfUnit *debug_info_unit_of(Binary *binary, Dwarf_CU *handle);
/* Returns the root of the unit's entries, which with -gsplit-dwarf is in another file. */
Dwarf_Die debug_info_unit_root(Binary *binary, DwarfUnit *unit);
/* Works like dwarf_formref_die(), but also finds a type that is in another split file. */
bool debug_info_follow(Binary *binary, Dwarf_Attribute *reference, Dwarf_Die *target);

/* These return NULL for a file that is not known. */
const char *debug_info_unit_source(Binary *binary, DwarfUnit *unit);
const char *debug_info_numbered_file(Binary *binary, DwarfUnit *unit, uint64_t number);
/* `attribute` is a DW_AT_decl_file or DW_AT_call_file, or NULL. */
const char *debug_info_attribute_file(Binary *binary, Dwarf_Attribute *attribute);

/* Iterates over an entry's address ranges, except those of code that the linker discarded. An
 * iterator starts as all zeros. */
typedef struct {
    Span span;
    ptrdiff_t offset;
    Dwarf_Addr base;
} RangeIterator;
bool debug_info_next_range(const Binary *binary, Dwarf_Die *die, RangeIterator *range);
