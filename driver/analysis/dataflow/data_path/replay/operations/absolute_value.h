/* Recognises the ways in which compilers take an integer's absolute value without an instruction
 * for it. Each function returns whether it has, and then writes the `size` tags of the result. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/machine.h"

/* The step is the last of `(x + sign) ^ sign` or of `(x ^ sign) - sign`. */
bool absolute_by_sign(Machine *machine, const Tag *value, const Tag *sign, uint32_t size,
                      Tag *result);

/* The step is a select between x and -x, by the sign of either. */
bool absolute_by_choice(Machine *machine, const Tag *const choices[2], uint32_t size, uint32_t test,
                        Tag *result);
