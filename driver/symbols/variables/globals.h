/* The global and static variables that DWARF describes. */
#pragma once

#include "driver/symbols/variables/declaration.h"

/* The global or static variable that covers `address`, or NULL. `offset` gets the address's place
 * in it, which holds for a variable that the compiler has split into pieces too. */
const Declaration *binary_declaration_at(Binary *binary, uint64_t address, uint64_t *offset);
