/* DWARF's entries: their attributes, the scopes around them, and walks over all of them. */
#pragma once

#include <dwarf.h>

#include "driver/symbols/binary.h"
#include "driver/symbols/dwarf/scopes.h"

/* These read the entry's own attributes, and leave `value` alone if there is no such constant. */
bool entry_number(Dwarf_Die *die, unsigned name, uint64_t *value);
bool entry_flag(Dwarf_Die *die, unsigned name);

/* The entry's type, or that of what it is an instance or the definition of. False for void.
 * `type` may be `die`. */
bool entry_type(Binary *binary, Dwarf_Die *die, Dwarf_Die *type);
/* Likewise for another attribute that refers to a type. */
bool entry_type_at(Binary *binary, Dwarf_Die *die, unsigned name, Dwarf_Die *type);
/* The file and line that declare it. */
SourceFrame entry_source(Binary *binary, Dwarf_Die *die);
/* A DW_LANG_ constant, or -1, as in the units that dwz makes. */
int entry_language(Dwarf_Die *die);

static inline bool tag_has_members(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* The namespace, class or function in which the source declares it; false at the top level. */
bool entry_scope(Binary *binary, Dwarf_Die *die, Dwarf_Die *scope);
/* With its namespaces and classes. A type without a name has that of its typedef. Else NULL. */
const char *entry_qualified_name(Binary *binary, Dwarf_Die *die);

/* Visits what can be a type or a variable, in every unit. */
typedef void EntryVisitor(Dwarf_Die *die, Dwarf_Die *parent, void *context);
void entries_visit_all(Binary *binary, EntryVisitor *visit, void *context);
