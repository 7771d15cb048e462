/* Finds the functions that allocate and free in a binary, from tables of the known allocators. */
#pragma once

#include "driver/program/choice/allocator_signature.h"
#include "driver/symbols/binary.h"

/* Calls `found` for each allocator that a binary defines. Where several symbols are one function,
 * the one that should name it comes first. */
void allocators_find(Binary *binary, AllocatorVisitor *found, void *context);
