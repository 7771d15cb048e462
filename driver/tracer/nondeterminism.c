#include "driver/tracer/nondeterminism.h"

#include <sys/random.h>

#include "driver/gdb/registers.h"
#include "driver/program/image/image.h"
#include "driver/tracer/engine.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/options.h"
#include "driver/tracer/scopes/link_stack.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"

static const char *const clock_symbols[] = {
    "__vdso_clock_gettime",  "__vdso_gettimeofday", "__vdso_time",  "__kernel_clock_gettime",
    "__kernel_gettimeofday", "clock_gettime",       "gettimeofday", "time",
};
static const char *const random_symbols[] = {"getrandom", "getentropy", "arc4random",
                                             "arc4random_buf", "arc4random_uniform"};

/* No run of an attached process can be repeated anyway. */
static bool is_unseen(const Trace *trace, Variation variation)
{
    return !trace->options->launch.pid && !trace->first_reads[variation].has_happened &&
           (variation != VARIATION_RANDOM || !trace->options->launch.has_seed);
}

void variation_hook_module(Trace *trace, const Module *module, bool has_clocks)
{
    for (size_t i = 0; has_clocks && i < G_N_ELEMENTS(clock_symbols); i++) {
        Hook *hook = hooks_at_symbol(trace, module, clock_symbols[i]);
        if (hook)
            hooks_watch(trace, hook, &hook->reads_clock, is_unseen(trace, VARIATION_CLOCK));
    }
    for (size_t i = 0;
         !module->is_vdso && module != trace->linker && i < G_N_ELEMENTS(random_symbols); i++) {
        Hook *hook = hooks_at_symbol(trace, module, random_symbols[i]);
        if (hook)
            hooks_watch(trace, hook, &hook->reads_random, is_unseen(trace, VARIATION_RANDOM));
    }
}

void variation_set_filter(Trace *trace)
{
    trace->filter->sees_clock = is_unseen(trace, VARIATION_CLOCK);
    trace->filter->sees_random =
        is_unseen(trace, VARIATION_RANDOM) || trace->options->launch.has_seed;
    trace->filter->sees_random_device = is_unseen(trace, VARIATION_DEVICE);
}

static void unhook(void *address, void *value, void *data)
{
    Trace *trace = data;
    Hook *hook = value;
    const bool had_stop = hook_needs_stop(hook);
    if (!is_unseen(trace, VARIATION_CLOCK))
        hooks_watch(trace, hook, &hook->reads_clock, false);
    if (!is_unseen(trace, VARIATION_RANDOM))
        hooks_watch(trace, hook, &hook->reads_random, false);
    if (had_stop && !hook_needs_stop(hook) && trace->engine->forget)
        trace->engine->forget(trace->engine, hook->address, hook->address + 1, false);
}

void variation_note(Trace *trace, Variation variation)
{
    if (!is_unseen(trace, variation))
        return;
    trace->first_reads[variation] = (FirstRead){true, trace_is_in_region(trace), trace->regions};
    variation_set_filter(trace);
    g_hash_table_foreach(trace->hooks, unhook, trace);
}

/* glibc's malloc asks for one random word, to notice a heap block that is freed twice. That changes
 * no count. */
static bool is_mallocs_key(Trace *trace, const Thread *thread)
{
    const uint8_t *arguments = trace->convention->arguments;
    const Registers *registers = target_registers(
        trace->target, thread->id,
        REGISTER_BIT(arguments[1]) | REGISTER_BIT(arguments[2]) | link_stack_needs(trace));
    if (!registers || registers->general[arguments[1]] != trace->convention->pointer_size ||
        registers->general[arguments[2]] != GRND_NONBLOCK)
        return false;
    uint64_t caller = 0;
    if (trace->convention->link == REGISTER_NONE)
        image_read_word(trace->image, registers->general[trace->convention->sp], &caller);
    else
        caller = registers->general[trace->convention->link];
    return image_module_at(trace->image, caller) ==
           image_module_at(trace->image, target_pc(trace->target, thread->id));
}

void variation_handle_hook(Trace *trace, const Thread *thread, const Hook *hook)
{
    if (hook->reads_clock)
        variation_note(trace, VARIATION_CLOCK);
    if (hook->reads_random && !is_mallocs_key(trace, thread))
        variation_note(trace, VARIATION_RANDOM);
}

void variation_finish(const Trace *trace)
{
    for (uint32_t i = 0; i < VARIATION_COUNT; i++) {
        const FirstRead *read = &trace->first_reads[i];
        trace->result->varies[i] =
            read->has_happened && (read->was_in_region || trace->regions > read->regions);
    }
}
