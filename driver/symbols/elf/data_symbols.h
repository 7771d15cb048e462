/* The global and static variables that the symbol tables name. */
#pragma once

#include "driver/symbols/binary.h"

typedef struct {
    uint64_t address, size;
    const char *symbol;
} Variable;

/* Returns the variable that covers `address`, or NULL. `low` and `high` receive the bounds of the
 * variable, or else of the gap between two. Thread-local variables are never found. */
const Variable *binary_variable_at(Binary *binary, uint64_t address, uint64_t *low, uint64_t *high);
/* Does the same for thread-local variables, whose addresses are offsets in the ThreadSegment. */
const Variable *binary_thread_variable_at(Binary *binary, uint64_t offset, uint64_t *low,
                                          uint64_t *high);
/* Returns NULL if no variable has that symbol. */
const Variable *binary_variable_by_symbol(Binary *binary, const char *symbol);
/* Returns the demangled name. */
const char *binary_variable_name(Binary *binary, const Variable *variable);
