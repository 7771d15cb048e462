/* Puts the trails of an origin's frames together, and chooses the block's name. */
#pragma once

#include "driver/typeinfer/steps.h"

/* `grounds` has one for each frame, or NULL where the code cannot be read. */
AllocationName *allocation_name_new(const AllocationFrames *frames, Ground *const *grounds,
                                    bool is_stored);
void allocation_name_free(AllocationName *receipt);
