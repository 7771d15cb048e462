/* Combines the forward slices of an allocation's frames, and chooses a name for its blocks. */
#pragma once

#include "driver/typeinfer/module_context.h"
#include "driver/typeinfer/results.h"

/* `contexts` has an element for each frame, which is NULL where the code cannot be read. */
AllocationName *allocation_name_new(const AllocationFrames *frames, ModuleContext *const *contexts,
                                    Handover handover);
void allocation_name_free(AllocationName *allocation);
