#pragma once

#include "driver/symbols/binary.h"

/* What the file holds from `address` to the end of its segment, or NULL. */
const uint8_t *binary_bytes_at(const Binary *binary, uint64_t address, size_t *size);
/* The first address from `address` on that is not marked as data among the code, as literal pools
 * and jump tables are. UINT64_MAX if no code follows. */
uint64_t binary_skip_data(Binary *binary, uint64_t address);

/* The pointer-sized number that the file holds there, or 0. */
uint64_t binary_word_at(const Binary *binary, uint64_t address);
/* The same, if the program cannot change it. */
bool binary_constant_word(const Binary *binary, uint64_t address, uint64_t *word);
/* Whether `address` is a slot of the GOT that will point to `target`, in this same file. */
bool binary_got_entry(Binary *binary, uint64_t address, uint64_t *target);
/* What RISC-V's gp holds, or 0. */
uint64_t binary_global_pointer(const Binary *binary);
