/* Detaches from a program before LeakSanitizer checks it. The check stops the program's threads
 * with ptrace, which fails while GDB has them. */
#pragma once

#include "driver/tracer/hooks.h"
#include "driver/tracer/options.h"

void sanitizer_hook_module(Trace *trace, const Module *module);
void sanitizer_handle_hook(Trace *trace, const Hook *hook);
bool sanitizer_will_check(const Trace *trace);
