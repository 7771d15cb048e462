/* Evens out how versions of Capstone print the operands of Arm and AArch64. */
#pragma once

#include <stddef.h>

/* Copies `operands`, and puts a # before the last one if it is a bare number. Capstone 6 prints a
 * target's address without the #, unlike earlier versions. */
void operand_text_copy(char *to, size_t size, const char *operands);
