/* The source line of an instruction, from DWARF's line tables. */
#pragma once

#include "driver/symbols/binary.h"

/* Fills in the file and the line, and sets `function` to NULL. Returns false if the instruction has
 * no line. Opens DWARF. */
bool binary_line_at(Binary *binary, uint64_t address, SourceFrame *frame);
