/* The addresses within a file that its global offset table (GOT) will hold at run time. */
#pragma once

#include "driver/symbols/binary.h"

/* Tells whether `address` is a GOT slot that will point into this same file, at `target`. */
bool binary_got_entry(Binary *binary, uint64_t address, uint64_t *target);
