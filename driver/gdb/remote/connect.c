#include "driver/gdb/remote/connect.h"

#include <signal.h>
#include <string.h>

#include "driver/gdb/launch.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/remote/breakpoints.h"
#include "driver/gdb/remote/connection.h"
#include "driver/gdb/remote/emulator.h"
#include "driver/gdb/remote/state.h"
#include "driver/gdb/stops.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"

enum { CONNECT_SECONDS = 8, HALT_US = 3 * G_USEC_PER_SEC };

static const char *const settings[] = {
    "-gdb-set auto-solib-add off",
    "-gdb-set trust-readonly-sections on", /* Otherwise each step reads the code around it again. */
    /* A server's memory map tends to list only the flash. */
    "-gdb-set mem inaccessible-by-default off",
    "-gdb-set tcp connect-timeout 3",
    "-interpreter-exec console \"handle all SIGINT stop pass\"",
};

/* Runs a command. Returns NULL, or the reason why GDB refused it, which the caller frees. */
static char *attempt(Target *target, const char *command)
{
    g_autoptr(GError) cause = NULL;
    if (!target->error)
        mi_record_free(mi_session_command(target->session, command, &cause));
    if (cause && cause->code != MI_ERROR_COMMAND)
        target_fail_with(target, cause);
    if (!cause || target->error)
        return NULL;
    g_strdelimit(g_strstrip(cause->message), "\n", ' ');
    return g_strndup(cause->message,
                     strlen(cause->message) - g_str_has_suffix(cause->message, "."));
}

static char *attempt_words(Target *target, const char *first, const char *rest)
{
    g_autofree char *words = g_strconcat(first, rest, NULL);
    g_autofree char *quoted = mi_quote(words);
    g_autofree char *command = g_strconcat("-interpreter-exec console ", quoted, NULL);
    return attempt(target, command);
}

/* GDB splits the argument of `file` as a shell would, except that a backslash always escapes. */
static char *quote_file_name(const char *path)
{
    GString *quoted = g_string_new(path);
    g_string_replace(quoted, "\\", "\\\\", 0);
    g_string_replace(quoted, "\"", "\\\"", 0);
    return g_string_free(g_string_append_c(g_string_prepend_c(quoted, '"'), '"'), FALSE);
}

static void describe_program(Target *target, const char *gdb)
{
    const Launch *launch = target->launch;
    g_autofree char *unknown =
        attempt_words(target, "set architecture ", target->machine->gdb_name);
    if (unknown)
        target_fail(target,
                    "'%s' cannot debug %s programs; install gdb-multiarch (apt install "
                    "gdb-multiarch), and leave out --gdb",
                    gdb, target->machine->arch);
    target_command(target, 0, "-gdb-set architecture auto");
    /* For Linux on RISC-V, GDB would step by planting breakpoints, which QEMU is slow to do. */
    if (launch->emulator && g_str_has_prefix(target->machine->arch, "riscv"))
        target_command(target, 0, "-gdb-set osabi none");
    /* GDB would expand a tilde at the start, and drop a space at either end. */
    g_autofree char *root = g_canonicalize_filename(launch->sysroot, NULL);
    g_autofree char *sysroot = g_build_filename(root, "/", NULL);
    g_free(attempt_words(target, "set sysroot ", sysroot));
    g_autofree char *absolute = g_canonicalize_filename(launch->path, NULL);
    g_autofree char *quoted = quote_file_name(absolute);
    g_autofree char *refusal = attempt_words(target, "file ", quoted);
    if (refusal)
        target_fail(target, "GDB cannot read %s: %s", launch->path, refusal);
}

/* Returns the server's processor if GDB has warned that it is not the program's, and otherwise
 * NULL. */
static char *find_other_processor(Target *target)
{
    static const char words[] = "not compatible with reported target architecture ";
    char *found = NULL;
    for (MiRecord *record; (record = mi_session_next(target->session, 0, -1, NULL));) {
        const char *warning = record->kind == MI_LOG ? strstr(record->text, words) : NULL;
        if (warning && !found)
            found = g_strchomp(g_strdup(warning + strlen(words)));
        target_note_record(target, record);
        mi_record_free(record);
    }
    return found;
}

/* This sets a timeout, since GDB would keep trying a silent server for half a minute. */
static char *attempt_connection(Target *target, const char *endpoint)
{
    if (target->error)
        return NULL;
    mi_session_set_patience(target->session, target->launch->endpoint ? CONNECT_SECONDS : 0);
    char *refusal = attempt_words(target, "target remote ", endpoint);
    mi_session_set_patience(target->session, 0);
    if (target->error && strstr(target->error->message, "does not answer")) {
        g_clear_error(&target->error);
        refusal = g_strdup("it does not answer");
    }
    return refusal;
}

static void select_target(Target *target, const char *endpoint)
{
    const RemoteState *remote = target->remote;
    g_autofree char *refusal = attempt_connection(target, endpoint);
    g_autofree char *other = target->error ? NULL : find_other_processor(target);
    if (other || (refusal && (strstr(refusal, "target has xlen") || strstr(refusal, "'g' packet"))))
        target_fail(target, "%s is built for %s, which is not what %s runs (%s)",
                    target->launch->path, target->machine->arch, remote->name,
                    other ? other : refusal);
    else if (refusal)
        target_fail(target,
                    "cannot connect to %s (%s); is a GDB server listening there, with no other "
                    "GDB connected?",
                    remote->name, refusal);
    else if (target->stops->len == 0 || target->remote->is_running)
        target_fail(target, "%s has no program that is stopped", remote->name);
}

/* Parses lines such as "9 AT_ENTRY Entry point of program 0x401040". Firmware has none. */
static void read_auxv(Target *target)
{
    g_free(attempt_words(target, "info auxv", ""));
    for (MiRecord *record; (record = mi_session_next(target->session, 0, -1, NULL));) {
        const char *value = record->kind == MI_CONSOLE ? strstr(record->text, " 0x") : NULL;
        if (value && g_ascii_isdigit(*record->text))
            g_hash_table_insert(target->remote->auxv,
                                GSIZE_TO_POINTER(g_ascii_strtoull(record->text, NULL, 10)),
                                GSIZE_TO_POINTER(g_ascii_strtoull(value, NULL, 16)));
        target_note_record(target, record);
        mi_record_free(record);
    }
}

static void run_users_commands(Target *target)
{
    char *const *commands = target->launch->commands;
    for (char *const *command = commands; command && *command; command++) {
        g_autofree char *refusal = attempt_words(target, *command, "");
        if (refusal)
            target_fail(target, "GDB refused --remote-command '%s': %s", *command, refusal);
    }
    /* GDB does not notice if a monitor command has reset the target. */
    if (commands)
        g_free(attempt_words(target, "maintenance flush register-cache", ""));
}

/* Replaces the stops so far with one STOP_EXEC, wherever the program stands now. */
static void announce_program(Target *target)
{
    uint32_t current = 0;
    for (uint32_t i = target->stops->len; i-- > 0;) {
        const Stop *stop = &g_array_index(target->stops, Stop, i);
        if (stop->kind == STOP_THREAD_START)
            continue;
        current = current ? current : stop->thread;
        g_array_remove_index(target->stops, i);
    }
    TargetThread *thread = target_thread(target, current);
    if (!thread) {
        target_fail(target, "%s has no program that is stopped", target->remote->name);
        return;
    }
    thread->known = 0;
    thread->takes_trap = false;
    if (target_learn_registers(target, NULL) &&
        target_registers(target, current, REGISTER_BIT(TARGET_PC)))
        target_repeat_stop(target, &(Stop){STOP_EXEC, current});
    thread->stop_pc = target_pc(target, current);
}

RemoteState *remote_state_new(const Target *target)
{
    const Launch *launch = target->launch;
    RemoteState *remote = g_new(RemoteState, 1);
    *remote = (RemoteState){launch->endpoint ? launch->endpoint
                            : launch->board  ? launch->board
                                             : target->machine->emulator,
                            g_hash_table_new_full(NULL, NULL, NULL, g_free),
                            g_hash_table_new(NULL, NULL)};
    return remote;
}

void remote_connect(Target *target, const char *gdb)
{
    const Launch *launch = target->launch;
    RemoteState *remote = target->remote = remote_state_new(target);
    target->note_resume = remote_note_resume;
    target->is_bare = true; /* A target counts as firmware until an auxiliary vector is found. */
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        target_command(target, 0, "%s", settings[i]);
    /* Our own emulator gets longer: if it is silent, that is only because the machine is busy. */
    target_command(target, 0, "-gdb-set remotetimeout %d", launch->endpoint ? 2 : 30);
    /* Unlike QEMU, gdbserver also reports these signals, which do nothing but restart a system
     * call. */
    if (launch->endpoint)
        g_free(attempt_words(target, "handle SIGCHLD SIGWINCH SIGURG SIGCONT ", "nostop noprint"));
    describe_program(target, gdb);
    char *socket = launch->emulator && !target->error ? remote_start_emulator(target) : NULL;
    select_target(target, socket ? socket : launch->endpoint);
    remote_remove_socket(socket);
    run_users_commands(target);
    if (!target->error)
        read_auxv(target);
    target->is_bare = g_hash_table_size(remote->auxv) == 0;
    if (!target->error && launch->endpoint && !target_is_bare(target))
        g_free(attempt_words(target, "catch exec", ""));
    if (!target->error)
        announce_program(target);
}

static void halt(Target *target)
{
    const int64_t deadline = g_get_monotonic_time() + HALT_US;
    if (target->remote->is_running)
        target_command(target, 0, "-exec-interrupt");
    while (target->remote->is_running && !target->error && g_get_monotonic_time() < deadline)
        target_pump(target, 50, -1);
}

void remote_leave(Target *target, bool kill)
{
    if (target->exited || target->remote->unheard_from || g_hash_table_size(target->threads) == 0)
        return;
    GError *failure = g_steal_pointer(&target->error);
    halt(target);
    target_command(target, 0, "-interpreter-exec console \"handle SIGINT nopass\"");
    remote_plant(target, NULL, 0);
    /* Some probes leave a core halted when GDB detaches. None halts it when GDB goes away. */
    if (!target->remote->has_moved || (kill && target_is_bare(target)))
        target_command(target, 0, "-target-disconnect");
    else if (target_is_bare(target))
        target_command(target, 0, "-exec-continue");
    else
        target_command(target, 0, kill ? "-interpreter-exec console kill" : "-target-detach");
    /* GDB says that the target runs before it has told the server so. */
    target_command(target, 0, "-gdb-show confirm");
    g_clear_error(&target->error);
    target->error = failure;
}
