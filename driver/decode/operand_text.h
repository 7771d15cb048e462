/* Evens out how versions of Capstone print the operands of Arm and AArch64. */
#pragma once

#include <stddef.h>

/* Copies `operands` with a # before a last one that is a bare number. Capstone 6 prints a target's
 * address so, where earlier versions print it like any other constant. */
void operand_text_copy(char *to, size_t size, const char *operands);
