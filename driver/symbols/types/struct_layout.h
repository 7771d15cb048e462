/* Works out what DWARF leaves unsaid about the layout of a struct or union. */
#pragma once

#include "driver/symbols/types/type_entries.h"
#include "driver/symbols/types/types.h"

/* A member that is being read, with its DWARF entry. */
typedef struct {
    Member member; /* The member's type is NULL if it is unknown. */
    Dwarf_Die die;
} MemberEntry;

/* Sorts the MemberEntry array by offset. In a struct, also trims members until none overlap. */
void struct_layout_order(GArray *entries, TypeKind kind);
/* Lowers each member's natural alignment to what its offset shows of packing, and raises the type's
 * alignment to suit. `members` parallels `entries`. */
void struct_layout_align(Member *members, GArray *entries, Type *type);
/* Returns the alignment of the owner's type, which is `type`, under the typedef that it uses. */
uint32_t type_alignment_for(Binary *binary, Dwarf_Die *owner, const Type *type);
