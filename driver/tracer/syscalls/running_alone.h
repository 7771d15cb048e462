/* Lets one thread run while all others stand still. Their stops are put off until then. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Keeps all other threads from running more than the steps that they have begun; NULL ends that. */
void running_alone_set(Trace *trace, const Thread *thread);
