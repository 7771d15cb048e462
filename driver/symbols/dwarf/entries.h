/* Reads the attributes of DWARF's entries, finds the scopes around them, and walks over them
 * all. */
#pragma once

#include <dwarf.h>

#include "driver/symbols/binary.h"
#include "driver/symbols/dwarf/scopes.h"

/* These read only the entry's own attributes. `value` is unchanged if there is no such constant. */
bool entry_number(Dwarf_Die *die, unsigned name, uint64_t *value);
bool entry_flag(Dwarf_Die *die, unsigned name);

/* Finds the entry's type, which may come from its abstract origin or its declaration. Returns false
 * for void. `type` may be `die`. */
bool entry_type(Binary *binary, Dwarf_Die *die, Dwarf_Die *type);
/* Works like entry_type() for another attribute that refers to a type. */
bool entry_type_at(Binary *binary, Dwarf_Die *die, unsigned name, Dwarf_Die *type);
/* Returns the file and line that declare the entry. */
SourceFrame entry_source(Binary *binary, Dwarf_Die *die);
/* Returns a DW_LANG_ constant, or -1 for a unit without a language, such as those that dwz
 * makes. */
int entry_language(Dwarf_Die *die);

static inline bool tag_has_members(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* Finds the namespace, class or function in which the source declares the entry. Returns false at
 * the top level. */
bool entry_scope(Binary *binary, Dwarf_Die *die, Dwarf_Die *scope);
/* Returns the entry's name with its namespaces and classes, or NULL. An unnamed type takes the name
 * of its typedef. */
const char *entry_qualified_name(Binary *binary, Dwarf_Die *die);

/* Visits every entry that can be a type or a variable, in every unit. */
typedef void EntryVisitor(Dwarf_Die *die, Dwarf_Die *parent, void *context);
void entries_visit_all(Binary *binary, EntryVisitor *visit, void *context);
