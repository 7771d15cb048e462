#include "driver/gdb/remote/connection.h"

#include <stdlib.h>

#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/remote/state.h"
#include "driver/gdb/signals.h"
#include "driver/gdb/stops.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"

enum {
    STEPS_US = 8 * G_USEC_PER_SEC,
    /* The record of an exit comes at once after the program is gone, or never. */
    EXIT_RECORD_US = G_USEC_PER_SEC / 2,
};

static void forget_registers(void *id, void *thread, void *unused)
{
    ((TargetThread *)thread)->known = 0;
}

void remote_note_resume(Target *target, bool steps)
{
    RemoteState *remote = target->remote;
    g_hash_table_foreach(target->threads, forget_registers, NULL);
    remote->is_running = remote->has_moved = true;
    /* Our own emulator may be slow, but it only hangs if two threads stop at once. */
    const bool may_hang = target->launch->endpoint || target_has_threads(target);
    remote->answer_by = steps && may_hang ? g_get_monotonic_time() + STEPS_US : 0;
}

static void end(Target *target)
{
    target->exited = true;
    target_repeat_stop(target, &(Stop){.kind = STOP_EXIT});
}

bool remote_note_record(Target *target, const MiRecord *record)
{
    RemoteState *remote = target->remote;
    if (target->launch->emulator && target_has_threads(target))
        mi_session_set_patience(target->session, STEPS_US / G_USEC_PER_SEC);
    if (mi_record_is(record, MI_NOTIFY, "thread-group-exited")) {
        remote->unheard_from = g_get_monotonic_time();
        return true;
    }
    if (!mi_record_is(record, MI_EXEC, "stopped"))
        return false;
    remote->is_running = false;
    remote->answer_by = 0;
    const char *reason = mi_text(&record->results, "reason");
    if (!reason || !g_str_has_prefix(reason, "exited"))
        return false;
    const char *code = mi_text(&record->results, "exit-code");
    const char *signal_name = mi_text(&record->results, "signal-name");
    remote->signal = signal_name ? target_signal_named(signal_name) : 0;
    remote->status = code ? (int)g_ascii_strtoll(code, NULL, 8) : 0;
    end(target);
    return true;
}

static bool is_still_emulating(Target *target)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", target_pid(target));
    g_autofree char *running = realpath(link, NULL);
    g_autofree char *emulator = realpath(target->launch->emulator, NULL);
    return running && g_strcmp0(running, emulator) == 0;
}

void remote_check(Target *target)
{
    RemoteState *remote = target->remote;
    const int64_t now = g_get_monotonic_time();
    if (target->exited)
        return;
    /* If the connection has failed, GDB refuses the command before it reports that failure. */
    if (target->error && target->is_refused) {
        GError *refusal = g_steal_pointer(&target->error);
        while (!target->error && target_pump(target, 0, -1))
            continue;
        if (!remote->unheard_from && !target->error)
            target->error = g_steal_pointer(&refusal);
        g_clear_error(&refusal);
    }
    if (remote->answer_by && now > remote->answer_by && !remote->unheard_from) {
        remote->unheard_from = now;
        target_fail(target, "%s has stopped answering: a step has not ended in %d seconds%s",
                    remote->name, STEPS_US / G_USEC_PER_SEC,
                    target->launch->emulator ? "; run the program with one thread" : "");
    }
    if (target->exited || !remote->unheard_from || now - remote->unheard_from < EXIT_RECORD_US)
        return;
    if (target->launch->endpoint) {
        target_fail(target, "the connection to %s was lost", remote->name);
    } else if (target_has_threads(target) && is_still_emulating(target)) {
        target_fail(target,
                    "the connection to %s was lost, as happens when two threads stop at once; run "
                    "the program with one thread",
                    remote->name);
    } else {
        /* The emulator was killed, or an exec has put an end to the emulation. */
        remote->was_lost = true;
        if (!procfs_is_alive(target_pid(target)))
            end(target);
    }
}
