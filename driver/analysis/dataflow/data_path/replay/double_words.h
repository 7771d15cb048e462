/* A 32-bit processor computes on a 64-bit integer a word at a time. These functions recognise the
 * instructions of such a sum, product or shift, and put the source's one operation in their place.
 */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/machine.h"

/* Remembers the operation that gave a node, in case it turns out to be a part of a wider one. */
void double_words_note(Machine *machine, const MicroOperation *step, uint32_t node);

/* Returns true, having written the step's result, if the step completes a wider operation. */
bool double_words_complete(Machine *machine, const MicroOperation *step);

/* Tells whether the bytes are the upper word of a value that a 32-bit processor holds in two. */
bool double_words_is_upper(const Machine *machine, const Tag *tags, uint32_t count);
