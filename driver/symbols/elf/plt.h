/* Names the entries of the procedure linkage tables (PLT), to which most linkers give no
 * symbols. */
#pragma once

#include "driver/symbols/binary.h"

/* Returns a Function for each entry, sorted by address. `symbols` holds the file's code symbols,
 * which name the entries that lead to its own ifuncs. The caller frees the array. */
GArray *plt_read_stubs(Binary *binary, GArray *symbols);
