/* Tells Thumb code from A32 code, and data from instructions, in Arm and RISC-V files. */
#pragma once

#include "driver/symbols/binary.h"

/* Without a full symbol table, the nearest exported function below `address` decides. */
bool binary_is_thumb(Binary *binary, uint64_t address);
/* Returns the first address from `address` on that is not data among the code, such as a literal
 * pool or a jump table. Returns UINT64_MAX if no code follows. */
uint64_t binary_skip_data(Binary *binary, uint64_t address);
