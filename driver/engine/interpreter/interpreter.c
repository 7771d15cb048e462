#include "driver/engine/interpreter/interpreter.h"

#include "driver/engine/interpreter/firmware.h"
#include "driver/engine/interpreter/process.h"
#include "driver/tracer/state.h"

Engine *interpreter_new(Trace *trace)
{
    return (target_is_bare(trace->target) ? firmware_engine_new : process_engine_new)(trace);
}
