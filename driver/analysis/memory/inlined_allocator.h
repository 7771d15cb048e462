/* Notices when counted code holds a Rust allocator that has been inlined whole. There is then no
 * function to hook, so its heap blocks are missing, and the user should be told. */
#pragma once

#include "driver/record/profile_builder.h"

typedef struct InlinedAllocator InlinedAllocator;

InlinedAllocator *inlined_allocator_new(void);
void inlined_allocator_free(InlinedAllocator *finder);

/* The caller passes each basic block that has been counted. */
void inlined_allocator_see(InlinedAllocator *finder, const BasicBlock *block);
/* Adds a note to the profile if there was such an allocator. */
void inlined_allocator_write(const InlinedAllocator *finder, Profile *profile);
