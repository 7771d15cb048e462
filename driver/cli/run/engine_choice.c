#include "driver/cli/run/engine_choice.h"

#include "driver/cpu/cpu.h"
#include "driver/engine/fast/fast.h"
#include "driver/engine/interpreter/interpreter.h"
#include "driver/engine/step/remote.h"
#include "driver/engine/step/step.h"
#include "driver/tracer/local/local_platform.h"
#include "driver/tracer/remote/remote_platform.h"

static const struct {
    const char *name;
    Engine *(*new_native)(Trace *trace);
} engines[ENGINE_COUNT] = {
    [ENGINE_AUTO] = {"auto", fast_engine_or_step_new},
    [ENGINE_FAST] = {"fast", fast_engine_new},
    [ENGINE_STEP] = {"step", step_engine_new},
};

const char *engine_choice_name(EngineChoice choice)
{
    return engines[choice].name;
}

bool engine_can_interpret(const Launch *launch, const char *arch)
{
    return !launch->endpoint && cpu_find_isa(arch, &(Isa){0});
}

void engine_choose(EngineChoice choice, const char *arch, TraceOptions *options)
{
    const Launch *launch = &options->launch;
    if (!launch->emulator && !launch->endpoint) {
        options->platform = &local_platform;
        options->new_engine = engines[choice].new_native;
    } else if (choice != ENGINE_STEP && engine_can_interpret(launch, arch)) {
        options->platform = &interpreted_platform;
        options->new_engine = interpreter_new;
    } else {
        options->platform = &remote_platform;
        options->new_engine = remote_engine_new;
    }
}
