#include "driver/tracer/thread_calls.h"

#include "driver/gdb/registers.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/state.h"

/* thrd_create() needs no hook, as it calls pthread_create(). */
static const char *const joining_symbols[] = {"pthread_join", "thrd_join"};

void thread_calls_hook_module(Trace *trace, const Module *module)
{
    /* A sanitizer's functions of the same names call the C library's. */
    if (!trace->sink->needs_thread_calls || !module_is_c_library(module))
        return;
    Hook *hook = hooks_at_symbol(trace, module, "pthread_create");
    if (hook)
        hooks_watch(trace, hook, &hook->creates_thread, true);
    for (size_t i = 0; i < G_N_ELEMENTS(joining_symbols); i++) {
        hook = hooks_at_symbol(trace, module, joining_symbols[i]);
        if (hook)
            hooks_watch(trace, hook, &hook->joins_thread, true);
    }
}

bool thread_calls_handle_hook(Trace *trace, const Thread *thread, const Hook *hook)
{
    if (hook->creates_thread)
        trace_emit(trace, &(Event){.kind = EVENT_THREAD_CREATING, .thread = thread->id});
    if (!hook->joins_thread)
        return true;
    const uint8_t first = trace->convention->arguments[0];
    const Registers *registers = target_registers(trace->target, thread->id, REGISTER_BIT(first));
    if (registers)
        trace_emit(trace, &(Event){EVENT_THREAD_JOINING, thread->id,
                                   .address = registers->general[first]});
    return registers != NULL;
}
