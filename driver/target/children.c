/* Stops the program's children, and hands them to whoever follows them.
 *
 * GDB 13 hangs or dies if it is told to stop at a vfork, so such a child runs free. It is made to
 * wait in a loop at execve until it has been stopped. */
#include "driver/target/engine.h"

#include <string.h>

enum { PATIENCE_US = 5 * G_USEC_PER_SEC, SEARCHED_BYTES = 64 };

static const char *const executing_symbols[] = {"execve", "execveat"};
static const uint8_t endless_loop[] = {0xeb, 0xfe};
static const uint8_t system_call[] = {0x0f, 0x05};

/* Or 0. */
static uint64_t find_function(const Trace *trace, const char *symbol)
{
    const GPtrArray *modules = image_modules(trace->image);
    for (uint32_t i = modules->len; i-- > 0;) {
        const Module *module = modules->pdata[i];
        const Function *function = binary_function_by_symbol(module->binary, symbol);
        if (function && module != trace->linker)
            return module->bias + function->address;
    }
    return 0;
}

void children_expect(Trace *trace)
{
    target_hold_sleepers(trace->target);
    if (!trace->options->follow)
        return;
    trace->spawning.deadline = g_get_monotonic_time() + PATIENCE_US;
    for (size_t i = 0; trace->spawning.count == 0 && i < G_N_ELEMENTS(executing_symbols); i++) {
        const uint64_t address = find_function(trace, executing_symbols[i]);
        const bool holds = target_patch(trace->target, address, endless_loop, sizeof endless_loop);
        trace->spawning.loops[i] = holds ? address : 0;
    }
    trace->spawning.count++;
}

void children_tend(Trace *trace)
{
    if (trace->spawning.count > 0 && g_get_monotonic_time() < trace->spawning.deadline)
        return;
    trace->spawning.count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(trace->spawning.loops); i++) {
        const uint64_t address = trace->spawning.loops[i];
        if (address)
            target_remove_patches(trace->target, address, address + 1);
        trace->spawning.loops[i] = 0;
    }
}

static bool follows(const Trace *trace)
{
    return trace->options->follow && !trace->satisfied;
}

void children_take_fork(Trace *trace, const Thread *thread, GPid pid)
{
    const Child child = {pid, false, target_pc(trace->target, thread->id) - sizeof system_call};
    const bool is_wanted = follows(trace);
    if (is_wanted) {
        target_unpatch_child(trace->target, pid);
        kill(pid, SIGSTOP);
    }
    target_carry_on(trace->target, thread->id);
    if (is_wanted)
        trace->options->follow(trace->options->follow_context, &child);
}

void children_take_free(Trace *trace, Child child)
{
    const uint64_t loop = trace->spawning.count ? trace->spawning.loops[0] : 0;
    uint8_t code[SEARCHED_BYTES];
    const size_t size = loop ? target_read(trace->target, loop, code, sizeof code) : 0;
    const uint8_t *found = memmem(code, size, system_call, sizeof system_call);
    if (!follows(trace)) {
        trace->result->has_children |= !trace->satisfied;
    } else if (child.shares_memory && found) {
        kill(child.pid, SIGSTOP);
        child.system_call = loop + (uint64_t)(found - code);
        trace->spawning.count--;
        trace->options->follow(trace->options->follow_context, &child);
    } else if (child.shares_memory) {
        trace_note(trace, "a child that was not made by the C library's vfork or posix_spawn could "
                          "not be followed");
    }
}
