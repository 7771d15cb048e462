/* Searches a whole file for things that decoding all of it would take too long to find. A search
 * may find what is not there, and misses nothing. */
#pragma once

#include "driver/symbols/binary.h"

/* Whether its code may ask what the base of gs is. */
bool scan_may_read_gs(const Binary *binary);

/* The set of addresses less than `reach` bytes past the start of a function that some pointer or
 * relocation in the file holds. The caller frees it. */
GHashTable *scan_pointers_past_entries(Binary *binary, uint64_t reach);
