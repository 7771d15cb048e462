#include "driver/tracer/scopes/windows.h"

#include "driver/gdb/breakpoints.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/holding.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/resume.h"
#include "driver/gdb/target.h"
#include "driver/program/image/blocks.h"
#include "driver/program/image/image.h"
#include "driver/symbols/functions/functions.h"
#include "driver/tracer/engine.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/scopes/midway.h"
#include "driver/tracer/scopes/scope.h"
#include "driver/tracer/state.h"

enum { VDSO_TRIES = 200 };

static bool loops_to_entry(Image *image, uint64_t entry, uint64_t size)
{
    const BasicBlock *block;
    for (uint64_t at = entry; at - entry < size && (block = image_block(image, at));) {
        const Site *last = block_last(block);
        const Flow flow = last->instruction.flow;
        if ((flow == FLOW_JUMP || flow == FLOW_BRANCH) && !last->instruction.indirect &&
            site_target(last) == entry)
            return true;
        at = site_next(last);
    }
    return false;
}

void windows_hook(Trace *trace, const Module *module, const Function *function, Role role)
{
    const uint64_t address = module->bias + function->address;
    if (function->kind == FUNCTION_COLD || function->kind == FUNCTION_OUTLINED)
        return;
    if (function->kind == FUNCTION_PART)
        target_fail(trace->target,
                    "the compiler has split %s off, so some entries of that function would be "
                    "missed or seen twice; rebuild with __attribute__((noinline)) on it",
                    function->symbol);
    if (loops_to_entry(trace->image, address, function->size))
        target_fail(trace->target,
                    "a loop in %s begins at its first instruction, and its turns cannot be told "
                    "from entries; give --from and --to another function",
                    function->symbol);
    Hook *hook = hooks_at(trace, address);
    hooks_watch(trace, hook, role == ROLE_OPENS ? &hook->opens_window : &hook->closes_window, true);
    if (trace->engine->forget)
        trace->engine->forget(trace->engine, address, address + 1, false);
}

static bool has_region(const Thread *thread)
{
    return thread->scopes->len > 0 && thread_scope_at(thread, 0)->kind == SCOPE_REGION;
}

static bool match_window(Trace *trace, Thread *thread)
{
    if (has_region(thread) == trace->windows.is_open)
        return true;
    if (has_region(thread)) {
        scope_end_midway(trace, thread);
        return true;
    }
    /* The thread was followed only so that the tracer would see a system call. */
    const Scope *top = thread_top_scope(thread);
    if (top && thread->scopes->len == 1 && top->kind == SCOPE_UNCOUNTED && !top->is_binding)
        scope_leave_all(trace, thread);
    return (thread->stop.kind != STOP_PAUSE || midway_abort_section(trace, thread)) &&
           midway_begin_region(trace, thread);
}

static bool is_at_boundary(const Trace *trace, Thread *thread)
{
    const uint64_t pc = target_pc(trace->target, thread->id);
    const Scope *deciding = thread_deciding_scope(thread);
    /* A signal's handler will bring the thread back to the entry that it has passed. */
    if (pc != thread->passed_boundary && (!deciding || deciding->kind != SCOPE_HANDLER))
        thread->passed_boundary = 0;
    const Hook *hook = hooks_find(trace, pc);
    return hook && pc != thread->passed_boundary &&
           (trace->windows.is_open ? hook->closes_window : hook->opens_window);
}

/* The vDSO's clocks retry for ever when they are stepped, so a thread in there runs on a little. */
static bool runs_out_of_vdso(Trace *trace, const Thread *thread)
{
    if (thread->scopes->len > 0 || thread->stop.signal || trace->windows.vdso_tries == VDSO_TRIES ||
        !image_module_at(trace->image, target_pc(trace->target, thread->id))->is_vdso ||
        target_has_breakpoint(trace->target, target_pc(trace->target, thread->id)))
        return false;
    trace->windows.vdso_tries++;
    target_continue(trace->target, thread->id);
    return true;
}

bool windows_at_pc(Trace *trace, Thread *thread)
{
    Windows *windows = &trace->windows;
    if (!windows->are_used || trace->counting_ended)
        return true;
    if (!match_window(trace, thread))
        return false;
    const bool may_wait = trace->alone != thread;
    if (is_at_boundary(trace, thread) && !windows->at_boundary && may_wait)
        windows->at_boundary = thread->id;
    if (!windows->at_boundary || !may_wait)
        return true;
    thread->waits_for_window = !runs_out_of_vdso(trace, thread);
    return false;
}

/* A thread that is being stepped stops by itself, unless it sleeps in a system call. */
static bool pause_all(Trace *trace)
{
    bool are_waiting = true;
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, trace->threads);
    for (void *value; g_hash_table_iter_next(&threads, NULL, &value);) {
        const Thread *thread = value;
        if (thread->waits_for_window || thread->is_child)
            continue;
        are_waiting = false;
        if (!target_was_stepped(trace->target, thread->id) ||
            procfs_state(target_task(trace->target, thread->id)) == 'S')
            target_pause(trace->target, thread->id);
    }
    return are_waiting && !target_has_stops(trace->target);
}

static void end_region(void *id, void *thread, void *trace)
{
    if (has_region(thread))
        scope_end_midway(trace, thread);
}

/* Where one function is both boundaries, each window opens as the last one closes. */
static void pass_boundary(Trace *trace, Thread *thread)
{
    Windows *windows = &trace->windows;
    thread->passed_boundary = target_pc(trace->target, thread->id);
    const Hook *hook = hooks_find(trace, thread->passed_boundary);
    if (windows->is_open) {
        trace_emit(trace, &(Event){.kind = EVENT_WINDOW_CLOSE, .thread = thread->id});
        g_hash_table_foreach(trace->threads, end_region, trace);
    }
    windows->is_open = hook && hook->opens_window;
    if (windows->is_open)
        trace_emit(trace, &(Event){.kind = EVENT_WINDOW_OPEN, .thread = thread->id});
}

/* A signal must not be handled twice, so its stop is repeated as a pause that still has it. */
static void resume_thread(void *id, void *value, void *data)
{
    Thread *thread = value;
    const Trace *trace = data;
    if (thread->waits_for_window)
        target_repeat_stop(trace->target,
                           &(Stop){thread->stop.kind == STOP_REACHED ? STOP_REACHED : STOP_PAUSE,
                                   thread->id, thread->stop.signal});
    thread->waits_for_window = false;
}

bool windows_poll(Trace *trace)
{
    Windows *windows = &trace->windows;
    if (!windows->at_boundary)
        return false;
    Thread *thread = g_hash_table_lookup(trace->threads, GUINT_TO_POINTER(windows->at_boundary));
    if (thread && !trace->counting_ended) {
        if (trace->alone || !pause_all(trace))
            return true;
        pass_boundary(trace, thread);
    }
    windows->at_boundary = windows->vdso_tries = 0;
    g_hash_table_foreach(trace->threads, resume_thread, trace);
    return false;
}

void windows_end_program(Trace *trace)
{
    if (trace->windows.is_open)
        trace_emit(trace, &(Event){.kind = EVENT_WINDOW_CLOSE, .thread = 1});
    trace->windows = (Windows){trace->windows.are_used};
}
