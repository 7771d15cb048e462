/* The fast engine for emulated programs. It interprets their instructions itself, and leaves the
 * rest to QEMU; see driver/qemu/emulator.h. The trace's backend must be interpreted_backend. */
#pragma once

#include "driver/tracer/options.h"

Engine *interpreter_new(Trace *trace);
