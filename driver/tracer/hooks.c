#include "driver/tracer/hooks.h"

#include "driver/gdb/breakpoints.h"
#include "driver/program/image/image.h"
#include "driver/symbols/functions/functions.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"

const Hook *hooks_find(const Trace *trace, uint64_t address)
{
    return g_hash_table_lookup(trace->hooks, GSIZE_TO_POINTER(address));
}

Hook *hooks_at(Trace *trace, uint64_t address)
{
    Hook *hook = g_hash_table_lookup(trace->hooks, GSIZE_TO_POINTER(address));
    if (!hook) {
        hook = g_new(Hook, 1);
        *hook = (Hook){.address = address};
        g_hash_table_insert(trace->hooks, GSIZE_TO_POINTER(address), hook);
        image_add_boundary(trace->image, address);
    }
    return hook;
}

Hook *hooks_at_symbol(Trace *trace, const Module *module, const char *symbol)
{
    const Function *function = binary_function_by_symbol(module->binary, symbol);
    return function && function->kind != FUNCTION_RESOLVER
               ? hooks_at(trace, module->bias + function->address)
               : NULL;
}

void hooks_watch(Trace *trace, const Hook *hook, bool *flag, bool on)
{
    if (on && !*flag)
        target_add_breakpoint(trace->target, hook->address);
    if (!on && *flag)
        target_remove_breakpoint(trace->target, hook->address);
    *flag = on;
}

void hooks_expect_thread(Trace *trace, uint64_t pc)
{
    if (trace->whole_program) {
        Hook *hook = hooks_at(trace, pc);
        hooks_watch(trace, hook, &hook->starts_thread, true);
    }
}

bool module_is_c_library(const Module *module)
{
    return module->binary && binary_function_by_symbol(module->binary, "__libc_start_main");
}
