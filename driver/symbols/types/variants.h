/* Turns a Rust enum into a union of its tag and of all its variants' fields. */
#pragma once

#include "driver/symbols/types/struct_layout.h"

/* Takes a MemberEntry for the tag, which is artificial, and for each variant. Replaces them with
 * members such as "(tag)" and "Rect.h". An access does not show which variant it is for, so fields
 * in the same bytes become one, as in "Circle.r|Rect.w". */
void variants_flatten(Binary *binary, GArray *entries);
