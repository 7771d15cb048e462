/* Finds the modules of a remote target, by the dynamic linker's own list, and makes sure that the
 * files here hold the code that runs there. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Implements Platform.find_modules. */
void remote_find_modules(Trace *trace, const Thread *thread, GPtrArray *loaded,
                         GPtrArray *unloaded);
/* Implements ImageSource.verify, with the Trace as `context`. It fails the target if the function
 * at `address` differs between the file and the user's server. */
bool remote_verify(void *context, uint64_t address);
