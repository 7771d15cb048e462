/* Recognises the wrappers of allocators, such as xmalloc. A wrapper returns the new heap block to
 * its caller, and does not know what the block will hold. It may retry, keep accounts, or put a
 * header of its own before the bytes that it returns. */
#pragma once

#include "driver/typeinfer/module_context.h"
#include "driver/typeinfer/results.h"

/* Judges the source functions at a call that returned a heap block. `is_stored` is as for
 * slice_after_call(). The caller frees the result with g_free(). */
CallWrappers *wrappers_find(ModuleContext *context, uint64_t return_address, bool is_stored);
/* Returns the largest struct whose pointer receives the result of a call, or NULL. */
const Type *wrappers_received_struct(ModuleContext *context, uint64_t return_address);
