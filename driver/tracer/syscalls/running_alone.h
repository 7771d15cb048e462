/* Lets one thread run while all others stand still. Their stops are deferred until that ends. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Keeps all other threads from running more than the steps that they have begun. A `thread` of NULL
 * ends that. */
void running_alone_set(Trace *trace, const Thread *thread);
