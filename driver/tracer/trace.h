/* Runs a program from start to end with an engine, and sends what it does to a sink. */
#pragma once

#include "driver/program/event.h"
#include "driver/tracer/options.h"

/* On failure the program is killed, unless it was attached to. `result` and the sink still hold
 * what was seen. */
bool trace_run(const TraceOptions *options, Code *code, const EventSink *sink, TraceResult *result,
               GError **error);
void trace_result_clear(TraceResult *result);
