/* Tells whether x86-64 code needs the status flags that it starts with. It reads only mnemonics,
 * which is several times quicker than decoding code that may never run. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns true only if the code overwrites all the flags before it can read one or branch. */
bool x86_flags_are_dead(const uint8_t *bytes, size_t size);
