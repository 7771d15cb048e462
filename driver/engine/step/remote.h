/* The step engine for a target behind a GDB server. A server stops all threads at once, and tells
 * little about the system beneath it. So one thread is followed at a time, signal handlers run
 * freely, and anything else that gets in the way marks the counts incomplete. */
#pragma once

#include "driver/tracer/options.h"

Engine *remote_engine_new(Trace *trace);
