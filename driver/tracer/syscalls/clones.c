#include "driver/tracer/syscalls/clones.h"

#include "driver/gdb/host/host.h"

/* The words of clone3's argument, and of the thread's call.data. */
enum { WORD_FLAGS = 0, WORD_EXIT_SIGNAL = 4, DATA_FLAGS = 0, DATA_AS_GIVEN };

static bool makes_sharer(uint64_t flags)
{
    return (flags & (CLONE_VM | CLONE_VFORK | CSIGNAL)) == (CLONE_VM | SIGCHLD);
}

static bool set_flags(Trace *trace, const Thread *thread, uint64_t flags)
{
    const SystemCall *call = &thread->call.made;
    return call->number == SYS_clone3
               ? target_write(trace->target, call->arguments[0], &flags, sizeof flags)
               : target_set_register(trace->target, thread->id, host.call_arguments[0], flags);
}

/* A child that GDB does not hear of would die at the first breakpoint, unless they are all out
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
    if (clone_makes_twin(flags)) {
        trace->has_twins = true;
        if (trace->engine->adapt)
            trace->engine->adapt(trace->engine, thread, CHANGE_TWINS);
    }
    if (makes_sharer(flags))
        children_expect_sharer(trace);
    if (!clone_hides_copy(flags))
        return set_flags(trace, thread, given & ~(uint64_t)CLONE_UNTRACED);
    trace_run_alone(trace, thread);
    target_lift_breakpoints(trace->target, 0, UINT64_MAX);
    return set_flags(trace, thread, given | CLONE_UNTRACED);
}

void clones_after(Trace *trace, const Thread *thread, int64_t result)
{
    const uint64_t flags = thread->call.data[DATA_FLAGS];
    if (clone_is_unusual(flags) && thread->call.made.number == SYS_clone3)
        set_flags(trace, thread, thread->call.data[DATA_AS_GIVEN]);
    if (clone_hides_copy(flags)) {
        if (trace->sharers->len == 0)
            target_renew_breakpoints(trace->target, 0, UINT64_MAX);
        trace_run_alone(trace, NULL);
        trace->result->has_children |= result > 0;
    }
    if (result > 0 && makes_sharer(flags))
        g_array_append_vals(trace->sharers, &(GPid){(GPid)result}, 1);
    const bool is_process = !(flags & CLONE_THREAD);
    if (result > 0 && trace->options->follow &&
        (clone_hides_copy(flags) || (is_process && clone_makes_twin(flags))))
        trace_cut_short(trace, "a child that clone made in the same memory, or unlike a fork, "
                               "could not be followed");
}

bool clones_is_making_sharer(const Thread *thread)
{
    const uint64_t number = thread->call.made.number;
    return thread->call.is_pending && (number == SYS_clone || number == SYS_clone3) &&
           makes_sharer(thread->call.data[DATA_FLAGS]);
}
