/* Reads the members of a struct, class, union or Rust enum from its DWARF entry. */
#pragma once

#include <elfutils/libdw.h>

#include "driver/symbols/types/types.h"

typedef struct {
    Binary *binary;
    /* This gives a member's type, or NULL. It may read that type's members in turn. */
    const Type *(*type_of)(Binary *binary, Dwarf_Die *owner);
} MemberReader;

/* Fills in the members, alignment and flexibility of a struct or union whose size is set. */
void members_read(const MemberReader *reader, Dwarf_Die *die, Type *type);
/* Recognises Rust's enums, whose fields depend on their value. */
bool members_have_variants(Dwarf_Die *die);
/* Two definitions have the same fingerprint if their sizes and their members' names and offsets
 * agree. It is far cheaper to make than their Types. The caller frees it. */
char *members_fingerprint(const MemberReader *reader, Dwarf_Die *die);

/* Returns a scalar that stands in for the owner's type where type_of() gives none. */
const Type *type_opaque(Binary *binary, Dwarf_Die *owner, uint64_t size);
