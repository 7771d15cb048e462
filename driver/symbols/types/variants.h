/* Turns a Rust enum into a union of its tag and of all its variants' fields, and tells its variant
 * from its tag. */
#pragma once

#include "driver/symbols/types/struct_layout.h"

/* Takes a MemberEntry for the tag, which is artificial, and for each variant. Replaces them with
 * members such as "(tag)" and "Rect.h". Fields in the same bytes become one member with
 * alternatives, as in "Circle.r|Rect.w". Returns whether there is any such member. */
bool variants_flatten(Binary *binary, GArray *entries);

typedef struct {
    const Type *type; /* This is the enum, or NULL. */
    const Member *member;
} EnumTag;

/* Returns the tag that begins `offset` bytes into an array of `type`, if its enum lists variants.
 */
EnumTag variants_find_tag(const Type *type, uint64_t offset);
/* Returns whether variants_find_tag() finds a tag at any offset. */
bool variants_are_within(const Type *type);
/* Returns the struct of the only variant whose tag can begin with the `size` bytes of `value`,
 * which are little-endian. Returns NULL if there are several or none. */
const Type *variants_match(const EnumTag *tag, uint64_t value, uint32_t size);
