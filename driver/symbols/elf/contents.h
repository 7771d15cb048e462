/* The bytes and constants that a file's image holds before the program runs. */
#pragma once

#include "driver/symbols/binary.h"

/* Returns the file's bytes from `address` to the end of their segment, or NULL. */
const uint8_t *binary_bytes_at(const Binary *binary, uint64_t address, size_t *size);

/* Returns the pointer-sized number at `address`, or 0 if the file holds nothing there. */
uint64_t binary_word_at(const Binary *binary, uint64_t address);
/* Reads such a word only if it is in a read-only section. */
bool binary_constant_word(const Binary *binary, uint64_t address, uint64_t *word);
/* Tells whether the file's functions take floating-point arguments in registers of their own. */
bool binary_has_hard_floats(const Binary *binary);
/* Returns the value of RISC-V's gp register, or 0 if the file defines none. */
uint64_t binary_global_pointer(const Binary *binary);
