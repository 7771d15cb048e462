/* Finds the modules of a remote target, by the dynamic linker's own list, and makes sure that the
 * files here hold the code that runs there. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Implements Platform.find_modules. */
void remote_find_modules(Trace *trace, const Thread *thread, GPtrArray *loaded,
                         GPtrArray *unloaded);
/* Fails the target if the user's server has other code in that function than the file has.
 * `context` is the Trace. */
bool remote_verify(void *context, uint64_t address);
