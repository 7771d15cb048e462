#include "driver/tracer/syscalls/clones.h"

#include <linux/kcmp.h>
#include <unistd.h>

#include "driver/gdb/breakpoints.h"
#include "driver/gdb/linux/host.h"
#include "driver/gdb/local/breakpoints.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/target.h"
#include "driver/tracer/engine.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/syscall_filter.h"
#include "driver/tracer/syscalls/running_alone.h"
#include "driver/tracer/thread.h"

/* These index the words of clone3's argument, and of the thread's call.data. */
enum { WORD_FLAGS = 0, WORD_EXIT_SIGNAL = 4, DATA_FLAGS = 0, DATA_AS_GIVEN };

static bool makes_vm_child(uint64_t flags)
{
    return (flags & (CLONE_VM | CLONE_VFORK | CSIGNAL)) == (CLONE_VM | SIGCHLD);
}

static void keep_hook(void *address, void *value, void *data)
{
    const Hook *hook = value;
    Trace *trace = data;
    if (trace->whole_program || !target_has_breakpoint(trace->target, hook->address))
        return;
    if (hook->enters && !target_use_debug_register(trace->target, hook->address))
        trace_cut_short(trace, "a child process ran in the program's own memory, and calls that "
                               "the program made in that time were missed");
    if (hook->allocator)
        trace_note(trace, "a child process ran in the program's own memory; blocks that were made "
                          "outside the region in that time count as 'other'");
}

/* GDB takes a child with CLONE_VM and SIGCHLD for that of a fork, and so removes the breakpoints
 * from what is also the parent's memory. They cannot come back while the child might run into them,
 * so the hooks that begin regions move to debug registers. */
static void expect_vm_child(Trace *trace)
{
    g_hash_table_foreach(trace->hooks, keep_hook, trace);
}

static bool set_flags(Trace *trace, const Thread *thread, uint64_t flags)
{
    const SystemCall *call = &thread->call.made;
    return call->number == SYS_clone3
               ? target_write(trace->target, call->arguments[0], &flags, sizeof flags)
               : target_set_register(trace->target, thread->id, host.call_arguments[0], flags);
}

/* A child that GDB does not hear of would die at the first breakpoint, so they are all taken out
 * while its memory is copied. */
bool clones_before(Trace *trace, Thread *thread)
{
    const SystemCall *call = &thread->call.made;
    uint64_t words[WORD_EXIT_SIGNAL + 1] = {call->arguments[0], [WORD_EXIT_SIGNAL] =
                                                                    call->arguments[0]};
    if (call->number == SYS_clone3 &&
        target_read(trace->target, call->arguments[0], words, sizeof words) != sizeof words) {
        thread->call.is_pending = false; /* The call is going to fail. */
        return true;
    }
    const uint64_t given = thread->call.data[DATA_AS_GIVEN] = words[WORD_FLAGS];
    const uint64_t flags = thread->call.data[DATA_FLAGS] =
        (given & ~(uint64_t)CSIGNAL) | (words[WORD_EXIT_SIGNAL] & CSIGNAL);
    if (!clone_is_unusual(flags))
        return true;
    if (clone_shares_tls(flags)) {
        trace->has_shared_tls = true;
        if (trace->engine->adapt)
            trace->engine->adapt(trace->engine, thread, CHANGE_SHARED_TLS);
    }
    if (makes_vm_child(flags))
        expect_vm_child(trace);
    if (!clone_hides_copy(flags))
        return set_flags(trace, thread, given & ~(uint64_t)CLONE_UNTRACED);
    running_alone_set(trace, thread);
    target_lift_breakpoints(trace->target, 0, UINT64_MAX);
    return set_flags(trace, thread, given | CLONE_UNTRACED);
}

void clones_after(Trace *trace, const Thread *thread, int64_t result)
{
    const uint64_t flags = thread->call.data[DATA_FLAGS];
    if (clone_is_unusual(flags) && thread->call.made.number == SYS_clone3)
        set_flags(trace, thread, thread->call.data[DATA_AS_GIVEN]);
    if (clone_hides_copy(flags)) {
        if (trace->vm_children->len == 0)
            target_renew_breakpoints(trace->target, 0, UINT64_MAX);
        running_alone_set(trace, NULL);
        trace->result->has_children |= result > 0;
    }
    if (result > 0 && makes_vm_child(flags))
        g_array_append_vals(trace->vm_children, &(GPid){(GPid)result}, 1);
    const bool is_process = !(flags & CLONE_THREAD);
    if (result > 0 && trace->options->follow &&
        (clone_hides_copy(flags) || (is_process && clone_shares_tls(flags))))
        trace_cut_short(trace, "a child that clone made in the same memory, or unlike a fork, "
                               "could not be followed");
}

bool clones_is_making_vm_child(const Thread *thread)
{
    const uint64_t number = thread->call.made.number;
    return thread->call.is_pending && (number == SYS_clone || number == SYS_clone3) &&
           makes_vm_child(thread->call.data[DATA_FLAGS]);
}

static gboolean is_making_vm_child(void *id, void *thread, void *unused)
{
    return clones_is_making_vm_child(thread);
}

bool clones_poll(Trace *trace)
{
    GArray *vm_children = trace->vm_children;
    if (vm_children->len == 0 || g_hash_table_find(trace->threads, is_making_vm_child, NULL))
        return vm_children->len > 0;
    for (uint32_t i = vm_children->len; i-- > 0;)
        if (syscall(SYS_kcmp, target_pid(trace->target), g_array_index(vm_children, GPid, i),
                    KCMP_VM, 0, 0) != 0)
            g_array_remove_index_fast(vm_children, i);
    if (vm_children->len == 0)
        target_renew_breakpoints(trace->target, 0, UINT64_MAX);
    return vm_children->len > 0;
}
