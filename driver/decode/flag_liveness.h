/* Tells whether code needs the status flags that it starts with. */
#pragma once

#include "driver/decode/decoder.h"

/* Returns true only if the code overwrites all the flags before it can read one or branch. */
bool flags_are_dead(Decoder *decoder, const uint8_t *bytes, size_t size);
