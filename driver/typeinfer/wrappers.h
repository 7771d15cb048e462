/* Recognises the wrappers of allocators, such as xmalloc. A wrapper gives the new heap block to
 * its caller, as its result or through a parameter, and does not know what the block will hold. It
 * may retry, keep accounts, or put a header of its own before the bytes that it returns. */
#pragma once

#include "driver/typeinfer/module_context.h"
#include "driver/typeinfer/results.h"

/* Judges the source functions at a call that returned a heap block. The caller frees the result
 * with g_free(). */
CallWrappers *wrappers_find(ModuleContext *context, uint64_t return_address, Handover handover);
/* Returns whether the function at such a call keeps the rest of the block for later calls. */
bool wrappers_is_pool(ModuleContext *context, uint64_t return_address, Handover handover);
/* Returns the largest struct whose pointer receives the result of a call, or NULL. */
const Type *wrappers_received_struct(ModuleContext *context, uint64_t return_address);
