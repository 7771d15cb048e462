/* Steps a target behind a GDB server. That stops all threads at once and tells little of the system
 * beneath, so one thread is followed at a time, and signal handlers run freely. Whatever else
 * gets in the way marks the counts incomplete. */
#pragma once

#include "driver/tracer/options.h"

Engine *remote_engine_new(Trace *trace);
