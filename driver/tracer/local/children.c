#include "driver/tracer/local/children.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "driver/gdb/launch.h"
#include "driver/gdb/linux/host.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/holding.h"
#include "driver/gdb/local/patches.h"
#include "driver/gdb/local/restoring.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/target.h"
#include "driver/program/image/image.h"
#include "driver/symbols/functions/functions.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/syscalls/clones.h"
#include "driver/tracer/syscalls/limits.h"
#include "driver/tracer/thread.h"

enum { SPAWN_TIMEOUT_US = 5 * G_USEC_PER_SEC, SEARCHED_BYTES = 64 };

static const char *const executing_symbols[] = {"execve", "execveat"};

/* The children of these functions share the program's memory, and so its hooks. */
static const char *const spawning_symbols[] = {"vfork", "posix_spawn", "posix_spawnp",
                                               "pidfd_spawn", "pidfd_spawnp"};

void children_hook_module(Trace *trace, const Module *module)
{
    for (size_t i = 0; i < G_N_ELEMENTS(spawning_symbols); i++) {
        Hook *hook = hooks_at_symbol(trace, module, spawning_symbols[i]);
        if (hook)
            hooks_watch(trace, hook, &hook->spawns, true);
    }
}

/* Returns 0 if there is no such function. */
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

bool children_expect(Trace *trace, const Thread *thread)
{
    Spawning *spawning = &trace->spawning;
    const GPid task = target_task(trace->target, thread->id);
    if (spawning->task && spawning->task != task) {
        g_array_append_val(spawning->waiting, thread->stop);
        return false;
    }
    target_expect_vfork(trace->target);
    if (!trace->options->follow)
        return true;
    spawning->task = task;
    spawning->deadline = g_get_monotonic_time() + SPAWN_TIMEOUT_US;
    for (size_t i = 0; i < G_N_ELEMENTS(executing_symbols); i++) {
        const uint64_t address = find_function(trace, executing_symbols[i]);
        if (target_patch(trace->target, address, host.endless_loop.bytes, host.endless_loop.size))
            spawning->loops[i] = address;
    }
    return true;
}

static void remove_loops(Trace *trace)
{
    Spawning *spawning = &trace->spawning;
    spawning->deadline = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(spawning->loops); i++) {
        const uint64_t address = spawning->loops[i];
        spawning->loops[i] = 0;
        if (address)
            target_remove_patches(trace->target, address, address + 1);
    }
}

bool children_poll(Trace *trace)
{
    Spawning *spawning = &trace->spawning;
    if (!spawning->task)
        return clones_poll(trace);
    const int64_t call = procfs_system_call(spawning->task);
    if (g_get_monotonic_time() < spawning->deadline || call == host.vfork_call ||
        call == SYS_clone || call == SYS_clone3)
        return spawning->waiting->len > 0;
    remove_loops(trace);
    spawning->task = 0;
    for (uint32_t i = 0; i < spawning->waiting->len; i++)
        target_repeat_stop(trace->target, &g_array_index(spawning->waiting, Stop, i));
    g_array_set_size(spawning->waiting, 0);
    return false;
}

static bool follows(const Trace *trace)
{
    return trace->options->follow && !trace->counting_ended;
}

void children_take_fork(Trace *trace, const Thread *thread, GPid pid)
{
    Child child = {pid, false, target_pc(trace->target, thread->id) - host.system_call.size};
    const bool is_wanted = follows(trace) && !clones_is_making_vm_child(thread);
    if (!clones_is_making_vm_child(thread))
        limits_restore(trace, pid);
    if (is_wanted) {
        child.patches = target_list_patches(trace->target);
        kill(pid, SIGSTOP);
    }
    if (trace->options->launch.pid && !clones_is_making_vm_child(thread))
        target_restore_child(trace->target, thread->id, pid, &trace->trap_action);
    else
        target_resume_again(trace->target, thread->id);
    if (is_wanted)
        trace->options->follow(trace->options->follow_context, &child);
}

void children_take_detached(void *data, Child child)
{
    Trace *trace = data;
    const uint64_t loop = trace->spawning.loops[0];
    uint8_t code[SEARCHED_BYTES];
    const size_t size = loop ? target_read(trace->target, loop, code, sizeof code) : 0;
    const uint8_t *found = memmem(code, size, host.system_call.bytes, host.system_call.size);
    if (child.shares_memory)
        limits_restore(trace, child.pid);
    if (!follows(trace)) {
        trace->result->has_children |= !trace->counting_ended;
    } else if (child.shares_memory && found) {
        kill(child.pid, SIGSTOP);
        child.system_call = loop + (uint64_t)(found - code);
        remove_loops(trace);
        trace->options->follow(trace->options->follow_context, &child);
    } else if (child.shares_memory) {
        trace_cut_short(trace,
                        "a child that was not made by the C library's vfork or posix_spawn could "
                        "not be followed");
    }
}
