/* The global and static variables that DWARF describes. */
#pragma once

#include "driver/symbols/variables/declaration.h"

/* Returns the variable that covers `address`, or NULL. `offset` receives the address's offset in
 * the variable, even if the compiler has split the variable into pieces. */
const Declaration *binary_declaration_at(Binary *binary, uint64_t address, uint64_t *offset);
