/* A local program's memory. It is read through /proc, at a hundredth of the cost of asking GDB. */
#pragma once

#include "driver/gdb/target.h"
#include "mi/session.h"

/* Opens the memory of a new program, and forgets the old program's patches and breakpoints. */
void local_memory_open(Target *target);
size_t local_memory_read(Target *target, uint64_t address, void *buffer, size_t size);
bool local_memory_write(Target *target, uint64_t address, const void *buffer, size_t size);
/* Writes through GDB. Under a breakpoint, that changes the original bytes that GDB keeps for it. */
bool local_memory_write_through_gdb(Target *target, uint64_t address, const uint8_t *bytes,
                                    size_t size);
/* Runs a command that concerns `address`. It fails quietly if the program is dying. */
MiRecord *local_memory_command(Target *target, uint64_t address, const char *command);
/* Returns whether the memory can be read and equals `bytes`, or with `equal` false, whether it can
 * be read and differs. Breakpoints and patches are not hidden. */
bool local_memory_is(const Target *target, uint64_t address, const uint8_t *bytes, size_t size,
                     bool equal);
