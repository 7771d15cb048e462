/* The entries of the procedure linkage tables, to which most linkers give no symbols. */
#pragma once

#include "driver/symbols/binary_private.h"

/* A Function for each, by address. `symbols` is the Binary's table of code symbols, which names the
 * entries that lead to an ifunc of the same file. The caller frees the array. */
GArray *stubs_read(Binary *binary, GArray *symbols);
