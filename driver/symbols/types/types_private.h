/* What the files that read types share. A NULL entry stands for void. */
#pragma once

#include "driver/symbols/types/entries.h"
#include "driver/symbols/types/types.h"

/* No object is larger, and sums of such sizes in bits do not overflow. */
#define TYPE_SIZE_LIMIT (UINT64_C(1) << 48)

/* A type's entry, with its typedefs and qualifiers taken off. */
typedef struct {
    Dwarf_Die die;
    /* The entry that has its name: `die`, or for a struct without a tag a typedef in another unit.
     * Type units merge such structs when their members are alike. */
    Dwarf_Die namer;
    uint32_t alignment; /* what a typedef asks for, or 0 */
    bool is_atomic;
} BareType;

/* types.c */

/* False for void. */
bool type_strip(Binary *binary, Dwarf_Die *die, BareType *bare);
/* NULL for void, a function, a struct that is defined nowhere, or damage. */
const Type *type_from_entry(Binary *binary, Dwarf_Die *die);
/* The type of a variable, member, function or pointer; likewise. */
const Type *type_of(Binary *binary, Dwarf_Die *owner);
/* A scalar that stands in for the owner's type, where type_of has none. */
const Type *type_opaque(Binary *binary, Dwarf_Die *owner, uint64_t size);
/* The alignment that the owner's type, which is `type`, has under the typedef that it uses. */
uint32_t type_alignment_for(Binary *binary, Dwarf_Die *owner, const Type *type);
/* DW_AT_alignment, or 0. */
uint32_t type_stated_alignment(Dwarf_Die *die);
/* The length of each dimension (uint64_t), outermost first. The caller frees the array. */
GArray *type_dimensions(Dwarf_Die *array);
#define LENGTH_UNKNOWN UINT64_MAX

/* The largest power of two, up to `most`, that divides `number`. */
static inline uint32_t alignment_within(uint64_t number, uint32_t most)
{
    const uint64_t bits = number | most;
    return (uint32_t)(bits & -bits);
}

/* members.c */

/* Fills in the members, alignment and flexibility of a struct or union that has its size. */
void members_read(Binary *binary, Dwarf_Die *die, Type *type);
/* Text that is equal for two definitions if their sizes, and their members' names and places, are.
 * It is far cheaper than their Types. The caller frees it. */
char *members_fingerprint(Binary *binary, Dwarf_Die *die);

/* type_names.c */

typedef enum { SPELL_AS_DECLARED, SPELL_BARE } Spelling;
const char *type_spell(Binary *binary, Dwarf_Die *die, Spelling spelling);
/* The bare name of what is left of an array when `skipped` dimensions are indexed. */
const char *type_spell_row(Binary *binary, Dwarf_Die *array, guint skipped);

/* type_index.c */

/* The type that a declaration stands for, if all the definitions of that name agree. */
const Type *type_index_resolve(Binary *binary, Dwarf_Die *declaration);
/* An unqualified name → the entries (GArray of Dwarf_Die) that define a type of that name. */
GHashTable *type_index_of(Binary *binary);
/* The one type that these entries (Dwarf_Die) define, or NULL; then `differ` tells why. */
const Type *type_index_agreed(Binary *binary, GArray *entries, bool *differ);
