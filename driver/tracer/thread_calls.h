/* Tells a sink that asks for it which threads create and join which others. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

void thread_calls_hook_module(Trace *trace, const Module *module);
/* Returns false if the thread is gone. */
bool thread_calls_handle_hook(Trace *trace, const Thread *thread, const Hook *hook);
