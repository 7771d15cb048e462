/* Where calls lead that the dynamic linker has yet to bind. */
#pragma once

#include "driver/symbols/binary.h"

/* The addresses (uint64_t) that the file's PLT entries jump to until their symbols are bound. From
 * there, the dynamic linker looks the symbol up and jumps to it. The caller frees the array. */
GArray *binary_lazy_entries(const Binary *binary);
