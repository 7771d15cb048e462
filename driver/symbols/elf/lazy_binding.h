/* Finds where a call leads while the dynamic linker has yet to bind its symbol. */
#pragma once

#include "driver/symbols/binary.h"

/* Returns the addresses (uint64_t) to which the file's PLT entries jump until their symbols are
 * bound. The code there has the dynamic linker look the symbol up. The caller frees the array. */
GArray *binary_lazy_entries(const Binary *binary);
