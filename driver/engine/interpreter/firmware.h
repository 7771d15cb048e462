/* The interpreter's engine for firmware. QEMU runs the board up to a hook, and the interpreter
 * takes over from there until a while after the last one. Meanwhile it lets the board run now and
 * then, so that time passes and interrupts come. */
#pragma once

#include "driver/tracer/options.h"

Engine *firmware_engine_new(Trace *trace);
