#include "driver/tracer/local/attached.h"

#include <string.h>

#include "driver/gdb/linux/host.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/attaching.h"
#include "driver/gdb/local/detaching.h"
#include "driver/gdb/local/holding.h"
#include "driver/gdb/local/restoring.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/target.h"
#include "driver/tracer/engine.h"
#include "driver/tracer/loading.h"
#include "driver/tracer/local/floods.h"
#include "driver/tracer/local/modules.h"
#include "driver/tracer/local/stacks.h"
#include "driver/tracer/scopes/midway.h"
#include "driver/tracer/state.h"
#include "driver/tracer/syscalls/limits.h"
#include "driver/tracer/syscalls/running_alone.h"
#include "driver/tracer/syscalls/syscalls.h"
#include "driver/tracer/syscalls/traps.h"
#include "driver/util/compare.h"

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(((const Thread *)a)->id, ((const Thread *)b)->id);
}

static GList *list_threads(const Trace *trace)
{
    return g_list_sort(g_hash_table_get_values(trace->threads), compare_ids);
}

/* The first thread may be on a coroutine's stack now. If the process was forked by a later thread,
 * it has that thread's stack. */
static void find_first_stack(Trace *trace, Thread *thread)
{
    enum { STAT_START_STACK = 28 };
    const GPid pid = target_pid(trace->target);
    const uint8_t sp = trace->convention->sp;
    const Registers *registers = target_registers(
        trace->target, thread->id, REGISTER_BIT(sp) | REGISTER_BIT(host.thread_pointer));
    if (!registers)
        return;
    g_autoptr(GArray) mappings = procfs_mappings(pid);
    const Mapping *current = procfs_mapping_at(mappings, registers->general[sp]);
    if (current != procfs_mapping_at(mappings, registers->general[host.thread_pointer]))
        stacks_find(trace, thread, pid, procfs_stat_field(pid, STAT_START_STACK), 0);
}

static void adopt_thread(Trace *trace, Thread *thread)
{
    if (midway_abort_section(trace, thread) && trace->whole_program && !trace->windows.are_used &&
        host_is_in_call(trace->target, thread->id, &thread->is_in_old_call))
        midway_begin_region(trace, thread);
}

static void note_unknowns(Trace *trace)
{
    const GPid pid = target_pid(trace->target);
    if (trace->whole_program && !trace->windows.are_used)
        trace_note(trace,
                   "attached to process %d: the callers of the functions that were running then "
                   "are unknown",
                   pid);
    else
        trace_note(trace, "attached to process %d: calls that were under way then are not counted",
                   pid);
    if (trace->options->heap)
        trace_note(trace, "heap blocks from before attaching are unknown: accesses to them count "
                          "as 'other', and the heap's figures leave them out");
}

void attached_start(Trace *trace, Thread *thread)
{
    Target *target = trace->target;
    const SignalAction trap_action = target_first_trap_action(target);
    syscalls_start_program(trace);
    local_find_scratch(trace, thread);
    SetupState state;
    if (target_begin_setup(target, thread->id, &state)) {
        traps_adopt(trace, thread, trap_action);
        loading_start_program(trace, thread, false);
        limits_start_program(trace);
        target_end_setup(target, thread->id, &state);
        find_first_stack(trace, thread);
        g_autoptr(GList) threads = list_threads(trace);
        for (const GList *item = threads; item; item = item->next)
            adopt_thread(trace, item->data);
    }
    trace->is_set_up = true;
    target_end_attaching(target);
}

/* Returns false if the thread may still need the engine's memory. */
static bool withdraw(Trace *trace, Thread *thread)
{
    if (thread->blocks_trap)
        target_note_blocked_trap(trace->target, thread->id);
    return trace->engine->withdraw(trace->engine, thread);
}

void attached_try_to_leave(Trace *trace)
{
    Target *target = trace->target;
    floods_poll(trace, true);
    target_hold_threads(target, true);
    if (!target_is_still(target))
        return;
    /* The other threads' stops have been put off until this one is done. */
    if (trace->alone) {
        withdraw(trace, g_hash_table_lookup(trace->threads, GUINT_TO_POINTER(trace->alone->id)));
        running_alone_set(trace, NULL);
        return;
    }
    bool unmaps = trace->vm_children->len == 0;
    g_autoptr(GList) threads = list_threads(trace);
    for (const GList *item = threads; item; item = item->next)
        unmaps &= withdraw(trace, item->data);
    if (!target_is_still(target))
        return;
    trace_release(trace);
    limits_restore(trace, target_pid(target));
    trace->limit_excess = 0;
    if (!target_restore(target, &trace->trap_action, unmaps))
        trace_note(trace,
                   "the process keeps stepcount's memory, which could not be unmapped safely");
    trace->is_detached = target_is_detached(target);
}

void attached_finish(Trace *trace)
{
    note_unknowns(trace);
    if (trace->is_detached || target_has_exited(trace->target))
        return;
    if (trace->engine->release)
        trace->engine->release(trace->engine);
    limits_restore(trace, target_pid(trace->target));
    trace_note(trace,
               "stepcount could not detach in good order, so the process may keep its memory");
}
