/* Reads and writes the program's memory. */
#pragma once

#include "driver/gdb/target.h"

/* Returns the number of bytes read, which is less than `size` where the memory ends. Breakpoints
 * and patches are hidden. */
size_t target_read(Target *target, uint64_t address, void *buffer, size_t size);
/* Reads from the program itself, even where GDB would trust its file. This is slow. */
size_t target_read_afresh(Target *target, uint64_t address, void *buffer, size_t size);
/* Writes read-only memory too. A failure fails the target, unless the program is dying. */
bool target_write(Target *target, uint64_t address, const void *buffer, size_t size);
/* Returns an entry of the auxiliary vector, or 0. `thread` is any live one, or 0 for the first. */
uint64_t target_auxv(Target *target, uint32_t thread, uint64_t type);

/* The rest is for the backends. */

size_t target_read_through_gdb(Target *target, uint64_t address, void *buffer, size_t size);
/* Returns GDB's command for writing the bytes, which the caller frees. */
char *target_format_write(uint64_t address, const uint8_t *bytes, size_t size);
