/* What passes between GDB and a server while the target runs: breakpoints, its end, and silence. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "driver/gdb/procfs.h"
#include "driver/gdb/remote/remote.h"

enum {
    STEPS_US = 8 * G_USEC_PER_SEC,
    EXIT_RECORD_US = G_USEC_PER_SEC / 2, /* comes at once after the program is gone, or never */
};

typedef struct {
    uint64_t number; /* GDB's */
    bool is_enabled, is_wanted;
} Planted;

static void switch_planted(Target *target, bool enable)
{
    g_autoptr(GString) numbers = g_string_new(NULL);
    GHashTableIter all;
    g_hash_table_iter_init(&all, target->remote->planted);
    for (Planted *planted; g_hash_table_iter_next(&all, NULL, (void **)&planted);) {
        if (planted->is_wanted != enable || planted->is_enabled == enable)
            continue;
        g_string_append_printf(numbers, " %" PRIu64, planted->number);
        planted->is_enabled = enable;
    }
    if (numbers->len > 0)
        target_command(target, 0, "-break-%s%s", enable ? "enable" : "disable", numbers->str);
}

static Planted *planted_at(Target *target, uint64_t address)
{
    Planted *planted = g_hash_table_lookup(target->remote->planted, GSIZE_TO_POINTER(address));
    if (planted)
        return planted;
    planted = g_new0(Planted, 1);
    g_hash_table_insert(target->remote->planted, GSIZE_TO_POINTER(address), planted);
    g_autoptr(MiRecord) result = target_query(target, 0, "-break-insert -d *%#" PRIx64, address);
    if (result)
        mi_number(mi_member(&result->results, "bkpt"), "number", &planted->number);
    return planted;
}

static void unwant(void *address, void *planted, void *unused)
{
    ((Planted *)planted)->is_wanted = false;
}

void remote_plant(Target *target, const uint64_t *addresses, size_t count)
{
    g_hash_table_foreach(target->remote->planted, unwant, NULL);
    for (size_t i = 0; i < count; i++)
        planted_at(target, addresses[i])->is_wanted = true;
    switch_planted(target, false);
    if (target->error)
        return;
    switch_planted(target, true);
    if (target->error && target->is_refused && !target->remote->unheard_from) {
        g_autoptr(GError) refusal = g_steal_pointer(&target->error);
        if (!strstr(refusal->message, "hardware"))
            target_fail(target,
                        "%s cannot set a breakpoint; if the code is in flash, say where that is, "
                        "as in --remote-command 'mem 0 0x80000 ro'",
                        target->remote->name);
        else
            target_fail(target,
                        "%s cannot set the %zu breakpoints that this takes: one for each chosen "
                        "function and each allocator. Choose fewer functions, or add --no-heap",
                        target->remote->name, count);
    }
}

static gboolean list_address(void *address, void *breakpoint, void *list)
{
    g_array_append_vals(list, &(uint64_t){GPOINTER_TO_SIZE(address)}, 1);
    return FALSE;
}

void remote_plant_all(Target *target)
{
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_tree_foreach(target->breakpoints, list_address, addresses);
    remote_plant(target, (const uint64_t *)(void *)addresses->data, addresses->len);
}

static void forget_registers(void *id, void *thread, void *unused)
{
    ((TargetThread *)thread)->known = 0;
}

void remote_note_resume(Target *target, bool steps)
{
    Remote *remote = target->remote;
    g_hash_table_foreach(target->threads, forget_registers, NULL);
    remote->is_running = remote->has_moved = true;
    /* Our own emulator is only ever slow, unless two threads stop at once. */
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
    Remote *remote = target->remote;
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
    Remote *remote = target->remote;
    const int64_t now = g_get_monotonic_time();
    if (target->exited)
        return;
    /* A command that failed with the connection is answered before GDB says so. */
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
        /* It was killed, or an exec has put an end to the emulation. */
        remote->was_lost = true;
        if (!procfs_is_alive(target_pid(target)))
            end(target);
    }
}

bool target_is_remote(const Target *target)
{
    return target->remote != NULL;
}

bool target_is_bare(const Target *target)
{
    return target->remote && g_hash_table_size(target->remote->auxv) == 0;
}

bool target_has_threads(const Target *target)
{
    return target->remote && target->threads_seen > 1;
}

bool target_was_lost(const Target *target)
{
    return target->remote && target->remote->was_lost;
}
