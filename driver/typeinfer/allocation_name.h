/* Puts the trails of an origin's frames together, and chooses the block's name. */
#pragma once

#include "driver/typeinfer/module_context.h"
#include "driver/typeinfer/results.h"

/* `grounds` has one for each frame, or NULL where the code cannot be read. */
AllocationName *allocation_name_new(const AllocationFrames *frames, ModuleContext *const *contexts,
                                    bool is_stored);
void allocation_name_free(AllocationName *allocation);
