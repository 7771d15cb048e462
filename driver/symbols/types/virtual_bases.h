/* Places the virtual bases of a class. DWARF gives only code that looks their offsets up in a live
 * object, so they are worked out by the rules of the Itanium C++ ABI. */
#pragma once

#include "driver/symbols/types/struct_layout.h"

/* Adds a direct base, which may be NULL, and its own virtual bases to an array of VirtualBase.
 * Bases must be added in the order of their declaration. */
void virtual_bases_inherit(GArray *bases, const Type *base, bool is_virtual);

/* Adds the virtual bases to the ordered MemberEntry array of a class of `size` bytes. If their
 * offsets are not certain, one member with no type stands for them all. `die` is the class's. */
void virtual_bases_place(GArray *bases, GArray *entries, Dwarf_Die *die, uint64_t size,
                         uint32_t pointer_size);

/* Returns the bytes that a class can take as a base, which are those before its virtual bases. */
uint64_t virtual_bases_start(const Type *type);
