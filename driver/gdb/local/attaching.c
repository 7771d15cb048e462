#include "driver/gdb/local/attaching.h"

#include <string.h>
#include <sys/syscall.h>

#include "driver/gdb/linux/attachable.h"
#include "driver/gdb/linux/host.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/holding.h"
#include "driver/gdb/local/injection.h"
#include "driver/gdb/local/memory.h"
#include "driver/gdb/local/optional_stops.h"
#include "driver/gdb/local/restoring.h"
#include "driver/gdb/local/state.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/resume.h"
#include "driver/gdb/signals.h"
#include "driver/gdb/stops.h"
#include "driver/gdb/target_private.h"
#include "driver/util/compare.h"
#include "driver/util/host_facts.h"

enum {
    ATTACH_US = 30 * G_USEC_PER_SEC,
    POLL_MS = 50,
    VDSO_TRIES = 200,
    SEARCHED_STACK = 8 << 20,
};

static gboolean is_running(void *id, void *thread, void *unused)
{
    return ((const TargetThread *)thread)->running;
}

/* GDB stops the threads that it finds, but not those that they make meanwhile. */
static void await_all(Target *target)
{
    const int64_t deadline = g_get_monotonic_time() + ATTACH_US;
    while (!target->error && !target->exited &&
           (target->threads_seen == 0 || g_hash_table_find(target->threads, is_running, NULL))) {
        if (target_pump(target, POLL_MS, -1))
            continue;
        target_hold_threads(target, true);
        target->local->holds--;
        if (g_get_monotonic_time() > deadline)
            target_fail(target, "a thread of process %d does not stop", target_pid(target));
    }
}

static gboolean is_held_in_vdso(void *id, void *value, void *mappings)
{
    const TargetThread *thread = value;
    const Mapping *mapping = procfs_mapping_at(mappings, thread->stop_pc);
    return thread->is_held && mapping && strcmp(mapping->path, "[vdso]") == 0;
}

/* The vDSO's clocks retry for ever when they are stepped, and in the middle of one there is no
 * telling where it returns to. So a thread in there runs on for a moment. */
static void leave_vdso(Target *target)
{
    g_autoptr(GArray) mappings = procfs_mappings(target_pid(target));
    for (uint32_t i = 0;
         i < VDSO_TRIES && g_hash_table_find(target->threads, is_held_in_vdso, mappings); i++) {
        GHashTableIter threads;
        g_hash_table_iter_init(&threads, target->threads);
        for (void *id, *thread; g_hash_table_iter_next(&threads, &id, &thread);) {
            if (!is_held_in_vdso(id, thread, mappings))
                continue;
            ((TargetThread *)thread)->is_held = false;
            target_continue(target, GPOINTER_TO_UINT(id));
        }
        target_hold_threads(target, true);
        target->local->holds--;
        await_all(target);
    }
}

static int rank_of(const Stop *stop)
{
    return stop->kind == STOP_THREAD_START ? 0 : stop->kind == STOP_ATTACH ? 1 : 2;
}

static int compare_stops(const void *a, const void *b)
{
    return COMPARE(rank_of(a), rank_of(b));
}

static void attach_gdb(Target *target)
{
    g_autofree char *command = g_strdup_printf("-target-attach %d", target_pid(target));
    g_autoptr(GError) cause = NULL;
    mi_record_free(mi_session_command(target->session, command, &cause));
    if (g_error_matches(cause, MI_ERROR, MI_ERROR_COMMAND) &&
        attachable_check(target_pid(target), &target->error))
        target_fail(target, "GDB cannot attach to process %d: %s", target_pid(target),
                    g_strdelimit(cause->message, "\n", ' '));
    else if (cause)
        target_fail_with(target, cause);
}

void attaching_connect(Target *target)
{
    LocalState *local = target->local;
    target->pid = target->launch->pid;
    local->executed = local->is_attaching = true;
    local->holds = 1;
    if (target->error || !restoring_remember(target))
        return;
    attach_gdb(target);
    /* A thread's first stop is noted at once, which takes the registers. */
    if (!target->error && target_learn_registers(target, host.own_register))
        local_memory_open(target);
    await_all(target);
    leave_vdso(target);
    if (!target_thread(target, 1))
        target_fail(target, "process %d ended as stepcount attached to it", target_pid(target));
    target_repeat_stop(target, &(Stop){STOP_ATTACH, 1});
    g_array_sort(target->stops, compare_stops); /* The sort is stable. */
    target->outlasts_failures = true;
}

/* Deals with a signal that has stopped the thread, so that it can run injected code. A handler is
 * entered at once. Any other signal is sent again later, as nothing looks at its sender. */
static bool get_past_signal(Target *target, uint32_t thread)
{
    for (uint32_t i = 0; i < target->stops->len; i++) {
        const Stop stop = g_array_index(target->stops, Stop, i);
        if (stop.thread != thread || stop.kind != STOP_SIGNAL)
            continue;
        g_array_remove_index(target->stops, i);
        if (procfs_catches_signal(target_task(target, thread), stop.signal)) {
            target_step_now(target, thread);
        } else {
            g_array_append_val(target->local->setup_signals, stop.signal);
            target_drop_signal(target, thread);
        }
        return true;
    }
    return false;
}

/* Exchanges the thread's signal mask with `mask`. SIGTRAP stays unblocked, since the step's own
 * would reset its action. `is_done` is false if a seccomp filter may forbid the call. */
static bool exchange_mask(Target *target, uint32_t thread, uint64_t *mask, bool *is_done)
{
    const uint8_t sp = target->convention->sp;
    const Registers *registers = target_registers(target, thread, REGISTER_BIT(sp));
    if (!registers)
        return false;
    const uint64_t room = registers->general[sp] - RED_ZONE_SIZE - sizeof *mask;
    const uint64_t wanted = *mask & ~(UINT64_C(1) << (SIGTRAP - 1));
    int64_t result = -1;
    if (!target_write(target, room, &wanted, sizeof wanted) ||
        !target_system_call(target, thread, SYS_rt_sigprocmask,
                            (const uint64_t[6]){SIG_SETMASK, room, room, sizeof *mask}, &result))
        return false;
    *is_done = result == 0 && target_read(target, room, mask, sizeof *mask) == sizeof *mask;
    return true;
}

bool target_begin_setup(Target *target, uint32_t thread, SetupState *state)
{
    *state = (SetupState){.mask = UINT64_MAX};
    while (!exchange_mask(target, thread, &state->mask, &state->has_mask))
        if (!get_past_signal(target, thread))
            return false;
    const Registers *registers =
        target_registers(target, thread, REGISTER_BIT(TARGET_HOST_REGISTER));
    if (!registers)
        return false;
    target_defer_signals(target, true);
    /* The kernel must not restart the thread's system call in the middle of an ifunc resolver. */
    state->system_call = registers->general[TARGET_HOST_REGISTER];
    return target_set_register(target, thread, TARGET_HOST_REGISTER, UINT64_MAX);
}

void target_end_setup(Target *target, uint32_t thread, const SetupState *state)
{
    if (state->has_mask)
        exchange_mask(target, thread, &(uint64_t){state->mask}, &(bool){false});
    target_set_register(target, thread, TARGET_HOST_REGISTER, state->system_call);
    target_defer_signals(target, false);
    GArray *signals = target->local->setup_signals;
    for (uint32_t i = 0; i < signals->len; i++)
        kill(target_pid(target), g_array_index(signals, int, i));
    g_array_set_size(signals, 0);
}

void target_end_attaching(Target *target)
{
    LocalState *local = target->local;
    local->is_attaching = false;
    local->holds--;
    for (uint32_t id = 1; id <= target->threads_seen; id++) {
        TargetThread *thread = target_thread(target, id);
        if (thread && !thread->running && !target_has_stop(target, id, STOP_SIGNAL))
            target_repeat_stop(target, &(Stop){STOP_ATTACH, id});
        if (thread)
            thread->is_held = false;
    }
}

bool target_stack_mentions(Target *target, uint32_t thread, uint64_t start, uint64_t end)
{
    const uint8_t sp = target->convention->sp;
    const Registers *registers = target_registers(target, thread, REGISTER_BIT(sp));
    Mapping stack;
    if (!registers ||
        !procfs_find_mapping(target_task(target, thread), registers->general[sp], &stack))
        return true;
    g_free(stack.path);
    const uint64_t low = registers->general[sp] & ~(sizeof(uint64_t) - 1);
    const size_t size = MIN(stack.end - low, SEARCHED_STACK);
    g_autofree uint64_t *words = g_malloc(size);
    for (size_t i = target_read(target, low, words, size) / sizeof *words; i-- > 0;)
        if (words[i] >= start && words[i] < end)
            return true;
    return false;
}

static bool stands_between(Target *target, uint32_t thread, uint64_t entry, uint64_t end)
{
    return target_pc(target, thread) > entry && target_pc(target, thread) < end;
}

bool target_vacate(Target *target, uint64_t entry, uint64_t steps_end, uint64_t end)
{
    for (uint32_t id = 1; target->local->is_attaching && id <= target->threads_seen; id++) {
        if (!target_thread(target, id))
            continue;
        for (uint64_t steps = steps_end - entry;
             steps > 0 && stands_between(target, id, entry, steps_end); steps--)
            target_step_now(target, id);
        if (stands_between(target, id, entry, end) ||
            target_stack_mentions(target, id, entry + 1, end))
            return false;
    }
    return true;
}
