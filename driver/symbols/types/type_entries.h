/* Reads single facts from the DWARF entries of types. A NULL entry stands for void. */
#pragma once

#include "driver/symbols/dwarf/entries.h"

/* No object is larger than this, and sums of such sizes in bits do not overflow. */
#define TYPE_SIZE_LIMIT (UINT64_C(1) << 48)
#define LENGTH_UNKNOWN UINT64_MAX
enum { ALIGNMENT_LIMIT = 1 << 28, SCALAR_ALIGNMENT_LIMIT = 16 };

/* A type's entry, with its typedefs and qualifiers taken off. */
typedef struct {
    Dwarf_Die die;
    /* The entry that names the type is usually `die`. Type units merge untagged structs whose
     * members are alike, so such a struct may be named by a typedef in another unit. */
    Dwarf_Die naming_entry;
    uint32_t alignment; /* A typedef asks for this alignment, unless it is 0. */
    bool is_atomic;
} BareType;

/* Returns false for void. */
bool type_strip(Binary *binary, Dwarf_Die *die, BareType *bare);
/* Returns the entry's DW_AT_alignment, or 0. */
uint32_t type_stated_alignment(Dwarf_Die *die);
/* Returns the size of a pointer in the entry's unit. */
uint8_t type_address_size(Dwarf_Die *die);
/* Returns the length (uint64_t) of each dimension, outermost first. The caller frees the array. */
GArray *type_dimensions(Dwarf_Die *array);

/* Returns the largest power of two, up to `most`, that divides `number`. */
static inline uint32_t alignment_within(uint64_t number, uint32_t most)
{
    const uint64_t bits = number | most;
    return (uint32_t)(bits & -bits);
}
