#include "driver/gdb/startup.h"

#include <string.h>

#include "driver/gdb/backend.h"
#include "driver/gdb/launch.h"
#include "driver/gdb/linux/process.h"
#include "driver/gdb/machines.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"
#include "driver/util/address_tree.h"
#include "driver/util/host_facts.h"

static const char *const gdb_arguments[] = {"--readnever", "-iex", "set auto-load off", NULL};

static const char *const gdb_settings[] = {
    "-gdb-set mi-async on",
    "-gdb-set confirm off",
    "-gdb-set print repeats unlimited", /* Vector registers are read as arrays. */
    "-gdb-set breakpoint always-inserted on",
};

static void free_thread(void *data)
{
    TargetThread *thread = data;
    g_clear_error(&thread->refusal);
    g_free(thread);
}

Target *target_start(const Backend *backend, const char *gdb, const Launch *launch,
                     const Decoder *decoder, GError **error)
{
    g_autoptr(Target) target = g_new(Target, 1);
    *target = (Target){
        .backend = backend,
        .launch = launch,
        .machine = machine_named(decoder_arch(decoder)),
        .convention = decoder_convention(decoder),
        .stops = g_array_new(FALSE, FALSE, sizeof(Stop)),
        .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
        .breakpoints = address_tree_new(),
    };
    g_autoptr(GError) cause = NULL;
    /* At SIGTERM, GDB takes its breakpoints out and detaches. */
    if (!backend->read_registers)
        target->session =
            mi_session_start(gdb, gdb_arguments, launch->pid ? SIGTERM : SIGKILL, &cause);
    if (cause && strcmp(target->machine->arch, HOST_ARCH) != 0)
        target_fail(target, "%s; a program for %s takes gdb-multiarch (apt install gdb-multiarch)",
                    cause->message, target->machine->arch);
    else if (cause)
        target_fail_with(target, cause);
    for (size_t i = 0; i < G_N_ELEMENTS(gdb_settings); i++)
        target_command(target, 0, "%s", gdb_settings[i]);
    backend->connect(target, gdb);
    if (target->error) {
        g_propagate_error(error, g_steal_pointer(&target->error));
        return NULL;
    }
    return g_steal_pointer(&target);
}

void target_detach(Target *target)
{
    target->is_detached = target_command(target, 0, "-target-detach");
}

/* The program is ended first, since it would run into its breakpoints if GDB let it go. GDB is
 * ended before the program is reaped, since it may hold on to dead threads. */
static void shut_down(Target *target, bool kill)
{
    if (target->session || target->emulator)
        target->backend->disconnect(target, kill);
    g_clear_pointer(&target->session, mi_session_free);
}

int target_finish(Target *target, bool kill, int *signal_number)
{
    shut_down(target, kill);
    return target->backend->finish(target, kill, signal_number);
}

void target_free(Target *target)
{
    shut_down(target, false);
    target->backend->free(target);
    process_free(target->process);
    g_tree_unref(target->breakpoints);
    g_hash_table_unref(target->threads);
    g_array_unref(target->stops);
    g_clear_error(&target->error);
    g_clear_error(&target->failure);
    g_free(target);
}
