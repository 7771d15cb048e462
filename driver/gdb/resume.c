/* Resumes threads and reads their stops, hiding the cases in which GDB would not do as asked. */
#include "driver/gdb/target_private.h"

#include <inttypes.h>
#include <string.h>
#include <sys/syscall.h>

#include "driver/gdb/procfs.h"
#include "driver/gdb/remote/remote.h"

enum { ONE_STEP_US = 60 * G_USEC_PER_SEC };

static void send_resume(Target *target, uint32_t id, TargetThread *thread)
{
    thread->running = true;
    thread->known = 0;
    if (target->remote)
        remote_note_resume(target, thread->steps > 0);
    if (thread->steps)
        target_command(target, id, "-exec-step-instruction --thread %u %u", id, thread->steps);
    else
        target_command(target, id, "-exec-continue --thread %u", id);
}

/* The index of a stop of the thread that target_wait() has not reported, or -1. */
static int find_stop(const Target *target, uint32_t thread)
{
    for (int i = (int)target->stops->len; i-- > 0;) {
        const Stop *stop = &g_array_index(target->stops, Stop, i);
        if (stop->thread == thread && stop->kind != STOP_THREAD_START)
            return i;
    }
    return -1;
}

static uint32_t resume(Target *target, uint32_t id, uint32_t steps)
{
    TargetThread *thread = target_thread(target, id);
    /* One that had to stop while it ran an errand of ours is resumed after that stop. */
    if (!thread || find_stop(target, id) >= 0)
        return steps;
    const uint64_t pc = target_pc(target, id);
    const bool on_breakpoint = target_has_breakpoint(target, pc) && !(target->remote && steps);
    thread->will_rehit = on_breakpoint && pc != thread->stop_pc;
    thread->steps = steps;
    if (on_breakpoint && !target->remote && host_copy_would_be_wrong(target, pc)) {
        /* Only for this step: with it off, GDB interrupts the other threads' system calls. */
        target_command(target, 0, "-gdb-set displaced-stepping off");
        thread->in_place = true;
        target->threads_in_place++;
        thread->steps = 1;
    }
    if (thread->takes_trap) {
        /* GDB only queues a signal that it is set to pass, and must not pass its own traps. */
        target_command(target, 0, "-interpreter-exec console \"handle SIGTRAP pass\"");
        target_command(target, id, "-interpreter-exec --thread %u console \"queue-signal SIGTRAP\"",
                       id);
    }
    send_resume(target, id, thread);
    if (thread->takes_trap)
        target_command(target, 0, "-interpreter-exec console \"handle SIGTRAP nopass\"");
    thread->takes_trap = false;
    return thread->steps;
}

void target_continue(Target *target, uint32_t thread)
{
    if (target->remote)
        remote_plant_all(target);
    resume(target, thread, 0);
}

void target_continue_to(Target *target, uint32_t thread, const uint64_t *addresses, size_t count)
{
    if (target->remote)
        remote_plant(target, addresses, count);
    resume(target, thread, 0);
}

uint32_t target_step(Target *target, uint32_t thread, uint32_t count)
{
    if (target->remote)
        remote_plant(target, NULL, 0);
    return resume(target, thread, target->checks_steps ? 1 : count);
}

void target_check_steps(Target *target, bool on)
{
    target->checks_steps = on;
}

void target_put_off_signals(Target *target, bool on)
{
    for (uint32_t i = 0; target->put_off && i < target->put_off->len; i++)
        kill(target_pid(target), g_array_index(target->put_off, int, i));
    g_clear_pointer(&target->put_off, g_array_unref);
    if (on)
        target->put_off = g_array_new(FALSE, FALSE, sizeof(int));
}

static bool pass_over_signal(Target *target, const Stop *stop)
{
    if (target->remote)
        return false;
    if (target_drop_ignored(target, stop->thread, stop->signal))
        return true;
    /* One that is put off already may be a fault of the instruction itself. */
    for (uint32_t i = 0; target->put_off && i < target->put_off->len; i++)
        if (g_array_index(target->put_off, int, i) == stop->signal &&
            target_signal_code(target, stop->thread) > 0)
            return false;
    if (target->put_off) {
        g_array_append_val(target->put_off, stop->signal);
        target_drop_signal(target, stop->thread);
    }
    return target->put_off != NULL;
}

bool target_step_now(Target *target, uint32_t thread)
{
    while (find_stop(target, thread) < 0) {
        target_step(target, thread, 1);
        target_await(target, thread, ONE_STEP_US);
        const int index = find_stop(target, thread);
        if (index < 0)
            return false;
        const Stop stop = g_array_index(target->stops, Stop, index);
        if (stop.kind != STOP_REACHED &&
            (stop.kind != STOP_SIGNAL || !pass_over_signal(target, &stop)))
            return false;
        g_array_remove_index(target->stops, (guint)index);
        if (stop.kind == STOP_REACHED)
            return true;
    }
    return false;
}

bool target_drop_ignored(Target *target, uint32_t thread, int signal_number)
{
    const bool is_ignored = procfs_ignores_signal(target_task(target, thread), signal_number);
    if (is_ignored)
        target_drop_signal(target, thread);
    return is_ignored;
}

bool target_was_stepped(Target *target, uint32_t thread)
{
    const TargetThread *subject = target_thread(target, thread);
    return subject && subject->steps;
}

void target_carry_on(Target *target, uint32_t thread)
{
    TargetThread *subject = target_thread(target, thread);
    if (subject)
        send_resume(target, thread, subject);
}

static int signal_field(Target *target, uint32_t thread, const char *name)
{
    g_autoptr(MiRecord) result = target_query(
        target, thread, "-data-evaluate-expression --thread %u $_siginfo.%s", thread, name);
    const char *text = result ? mi_text(&result->results, "value") : NULL;
    return text ? (int)g_ascii_strtoll(text, NULL, 10) : 0;
}

int target_signal_code(Target *target, uint32_t thread)
{
    return signal_field(target, thread, "si_code");
}

GPid target_signal_sender(Target *target, uint32_t thread)
{
    return signal_field(target, thread, "_sifields._kill.si_pid");
}

void target_save_signal(Target *target, uint32_t thread)
{
    target_command(target, thread, "-data-evaluate-expression --thread %u $signal%u=$_siginfo,0",
                   thread, thread);
}

void target_restore_signal(Target *target, uint32_t thread)
{
    target_command(target, thread, "-data-evaluate-expression --thread %u $_siginfo=$signal%u,0",
                   thread, thread);
}

void target_move_signal(Target *target, uint32_t thread, uint64_t from, uint64_t to)
{
    static const char field[] = "$_siginfo._sifields._sigfault.si_addr";
    target_command(target, thread,
                   "-data-evaluate-expression --thread %u %s==%#" PRIx64 "&&(%s=%#" PRIx64 ")",
                   thread, field, from, field, to);
}

void target_drop_signal(Target *target, uint32_t thread)
{
    TargetThread *subject = target_thread(target, thread);
    if (subject && subject->takes_trap)
        subject->takes_trap = false;
    else
        target_command(target, thread, "-interpreter-exec --thread %u console \"queue-signal 0\"",
                       thread);
}

void target_raise_trap(Target *target, uint32_t thread)
{
    TargetThread *subject = target_thread(target, thread);
    if (!subject)
        return;
    subject->takes_trap = true;
    const Stop stop = {.kind = STOP_SIGNAL, .thread = thread, .signal = SIGTRAP};
    g_array_prepend_val(target->stops, stop);
}

/* GDB's name for a signal, without the SIG. */
static char *name_signal(int number)
{
    if (number == SIGIO)
        return g_strdup("IO");
    return sigabbrev_np(number) ? g_strdup(sigabbrev_np(number)) : g_strdup_printf("%d", number);
}

int target_signal_named(const char *name)
{
    for (int number = 1; name && g_str_has_prefix(name, "SIG") && number < NSIG; number++) {
        g_autofree char *candidate = name_signal(number);
        if (strcmp(name + 3, candidate) == 0)
            return number;
    }
    return SIGSTKFLT; /* the only one that GDB has no name for */
}

void target_stop_on_signal(Target *target, int signal_number, bool stop)
{
    g_autofree char *name = name_signal(signal_number);
    if (signal_number != SIGSTKFLT)
        target_command(target, 0, "-interpreter-exec console \"handle SIG%s %s\"", name,
                       stop ? "stop" : "nostop noprint");
}

void target_hold_signal(Target *target, uint32_t thread, int signal_number, bool hold)
{
    g_autofree char *name = name_signal(signal_number);
    target_command(target, 0, "-interpreter-exec console \"handle SIG%s %s\"", name,
                   hold ? "nostop noprint nopass" : "stop pass");
    if (!hold)
        target_command(target, thread,
                       "-interpreter-exec --thread %u console \"queue-signal SIG%s\"", thread,
                       name);
}

/* `results` describes the thread, and has its id under `id_key`. */
static void note_stop(Target *target, const MiValue *results, const char *id_key,
                      const char *reason)
{
    uint64_t id = 0;
    uint64_t pc = 0;
    mi_number(results, id_key, &id);
    TargetThread *thread = target_thread(target, (uint32_t)id);
    if (!thread || !mi_number(mi_member(results, "frame"), "addr", &pc))
        return; /* the end of the program, which has a record of its own */

    Stop stop = {.kind = STOP_REACHED, .thread = (uint32_t)id};
    const bool is_interrupt = g_strcmp0(mi_text(results, "signal-name"), "0") == 0;
    if (g_strcmp0(reason, "signal-received") == 0) {
        stop.kind = STOP_SIGNAL;
        stop.signal = target_signal_named(mi_text(results, "signal-name"));
        thread->takes_trap = stop.signal == SIGTRAP;
    } else if (g_strcmp0(reason, "exec") == 0) {
        stop.kind = STOP_EXEC;
        thread->task = 0;
        target->is_executing = false;
    } else if (g_strcmp0(reason, "fork") == 0) {
        uint64_t pid = 0;
        mi_number(results, "newpid", &pid);
        stop = (Stop){STOP_FORK, stop.thread, .child.pid = (GPid)pid};
    } else if (reason && g_str_has_prefix(reason, "syscall-")) {
        uint64_t number = 0;
        mi_number(results, "syscall-number", &number);
        stop.kind = number == SYS_getrandom ? STOP_RANDOM : STOP_LINKING;
        stop.is_return = strcmp(reason, "syscall-return") == 0;
    } else if (target->checks_steps && thread->steps &&
               target_signal_code(target, stop.thread) <= SI_USER) {
        stop = (Stop){STOP_SIGNAL, stop.thread, SIGTRAP};
        thread->takes_trap = true;
    }

    const bool unmoved = thread->will_rehit && stop.kind == STOP_REACHED &&
                         pc == thread->registers.general[TARGET_PC];
    thread->will_rehit = false;
    thread->stop_pc = thread->registers.general[TARGET_PC] = pc;
    const bool wakes = target->is_waking && (stop.signal == SIGSTOP || stop.signal == SIGCONT);
    if (wakes) {
        target->is_waking = stop.signal != SIGCONT;
        target_drop_signal(target, stop.thread);
    }
    if (unmoved || wakes) {
        send_resume(target, stop.thread, thread);
        return;
    }
    thread->running = false;
    thread->known = REGISTER_BIT(TARGET_PC);
    /* Only one SIGTRAP can be pending, and GDB knows a breakpoint's by its si_code. */
    if (stop.signal == SIGTRAP && !thread->steps && !target->remote && host.trap_completes &&
        target_has_trap_byte(target, pc - host.breakpoint.size) &&
        target_set_register(target, stop.thread, TARGET_PC, pc - host.breakpoint.size)) {
        stop = (Stop){STOP_REACHED, stop.thread, .took_trap = true};
        thread->takes_trap = false;
    }
    if (thread->in_place && --target->threads_in_place == 0)
        target_command(target, 0, "-gdb-set displaced-stepping auto");
    thread->in_place = false;
    /* GDB would step over a breakpoint that a thread was just about to reach. */
    const bool has_reached = !thread->steps && !target->remote && target_has_breakpoint(target, pc);
    if (is_interrupt && has_reached) {
        if (target_undo_interruption(target, stop.thread))
            target_repeat_stop(target, &(Stop){STOP_REACHED, stop.thread});
    } else if (is_interrupt) {
        thread->is_held = target_undo_interruption(target, stop.thread);
        target_resume_held(target); /* if the interrupt came late */
    } else {
        g_array_append_val(target->stops, stop);
    }
}

void target_note_stop(Target *target, const MiRecord *record)
{
    note_stop(target, &record->results, "thread-id", mi_text(&record->results, "reason"));
}

void target_note_exec(Target *target)
{
    g_autoptr(MiRecord) result = target_query(target, 0, "-thread-info");
    const MiValue *list = result ? mi_member(&result->results, "threads") : NULL;
    if (list && list->first)
        note_stop(target, list->first, "id", "exec");
}
