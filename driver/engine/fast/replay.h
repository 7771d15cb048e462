/* The runtime logs a record when a thread enters or leaves a scope. This module makes the same
 * change to the tracer's scopes for that thread, which emits the events. */
#pragma once

#include "driver/engine/fast/runtime/shared.h"
#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

void replay_record(Trace *trace, Thread *thread, const RuntimeRecord *record);
