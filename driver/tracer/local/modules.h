/* Finds modules in the kernel's list of mappings, which needs no help from the dynamic linker and
 * so works for static programs too. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Implements Platform.find_modules. */
void local_find_modules(Trace *trace, const Thread *thread, GPtrArray *loaded, GPtrArray *unloaded);
/* Sets the scratch memory, for code that is injected before the modules are loaded. */
void local_find_scratch(Trace *trace, const Thread *thread);
