/* Takes the place of the rest of this folder on a host that is not x86-64. */
#include "driver/engine/fast/fast.h"
#include "driver/engine/step/step.h"
#include "driver/gdb/target.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"

Engine *fast_engine_new(Trace *trace)
{
    target_fail(trace->target,
                "--engine fast and --verify need the fast engine, which only runs on x86-64; leave "
                "them out, and the program is stepped");
    return step_engine_new(trace);
}

Engine *fast_engine_or_step_new(Trace *trace)
{
    return step_engine_new(trace);
}
