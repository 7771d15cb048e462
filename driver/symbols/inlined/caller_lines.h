/* Finds source lines around the call of an inlined copy that surely are not the copy's. */
#pragma once

#include "driver/symbols/inlined/inlined_copy.h"

typedef struct {
    const char *file;
    uint32_t first, last; /* There are no lines if `first` is greater than `last`. */
} LineRange;

/* Returns the lines from the caller's name to the end of its file. If the copy may have code among
 * those, the lines end at the call, and still hold the heading of any `for` or `while` loop around
 * it. Returns no lines if even that fails, as when the copy is, or calls, a lambda of the caller's.
 */
LineRange inlined_caller_lines(Binary *binary, const InlinedCopy *copy);
