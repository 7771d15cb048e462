/* The entries of the procedure linkage tables, to which most linkers give no symbols. */
#pragma once

#include "driver/symbols/binary.h"

/* A Function for each, by address. `symbols` is the Binary's table of code symbols, which names the
 * entries that lead to an ifunc of the same file. The caller frees the array. */
GArray *plt_read_stubs(Binary *binary, GArray *symbols);
