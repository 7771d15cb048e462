/* Replaces a few bytes of a local program's code. target_read() still shows the original. */
#pragma once

#include "driver/gdb/target.h"

/* No thread may be running the code that is patched. Returns false if a breakpoint or a patch is in
 * the way. */
bool target_patch(Target *target, uint64_t address, const uint8_t *bytes, size_t size);
bool target_has_patch(const Target *target, uint64_t address);
/* Returns the Patches, which a forked child needs in order to take them out. */
GArray *target_list_patches(const Target *target);
/* Forgets the patches in memory that has been unmapped. */
void target_forget_patches(Target *target, uint64_t start, uint64_t end);
/* Puts the original bytes back, which is safe even while threads run them. Returns false if the
 * range has no patches. */
bool target_remove_patches(Target *target, uint64_t start, uint64_t end);
