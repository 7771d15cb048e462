/* The bytes and constants that a file's image holds before the program runs. */
#pragma once

#include "driver/symbols/binary.h"

/* What the file holds from `address` to the end of its segment, or NULL. */
const uint8_t *binary_bytes_at(const Binary *binary, uint64_t address, size_t *size);

/* The pointer-sized number that the file holds there, or 0. */
uint64_t binary_word_at(const Binary *binary, uint64_t address);
/* The same, if the program cannot change it. */
bool binary_constant_word(const Binary *binary, uint64_t address, uint64_t *word);
/* What RISC-V's gp holds, or 0. */
uint64_t binary_global_pointer(const Binary *binary);
