#include "driver/gdb/local/optional_stops.h"

#include <inttypes.h>
#include <sys/syscall.h>

#include "driver/gdb/launch.h"
#include "driver/gdb/linux/host.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/state.h"
#include "driver/gdb/signals.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"

void target_watch_linking(Target *target, bool watch)
{
    if (target->local->linking_catchpoint)
        target_command(target, 0, "-break-delete %" PRIu64, target->local->linking_catchpoint);
    target->local->linking_catchpoint = 0;
    if (!watch)
        return;
    /* The dynamic linker sets up thread-local storage once all libraries are known, and before it
     * runs the ifunc resolvers, which need it. */
    target_command(target, 0, "-interpreter-exec console \"catch syscall %d\"", host.linking_call);
    g_autoptr(MiRecord) result = target_query(target, 0, "-data-evaluate-expression $bpnum");
    if (result)
        mi_number(&result->results, "value", &target->local->linking_catchpoint);
}

void target_report_children(Target *target, void (*take)(void *context, Child child), void *context)
{
    target->local->take_child = take;
    target->local->take_child_context = context;
}

void target_watch_random(Target *target)
{
    target_command(target, 0, "-interpreter-exec console \"catch syscall %d\"", SYS_getrandom);
}

void target_watch_forks(Target *target)
{
    if (!target->local->watches_forks)
        target_command(target, 0, "-interpreter-exec console \"catch fork\"");
    target->local->watches_forks = true;
}

void target_check_steps(Target *target, bool on)
{
    target->local->checks_steps = on;
}

void target_defer_signals(Target *target, bool on)
{
    for (uint32_t i = 0; target->local->deferred && i < target->local->deferred->len; i++)
        kill(target_pid(target), g_array_index(target->local->deferred, int, i));
    g_clear_pointer(&target->local->deferred, g_array_unref);
    if (on)
        target->local->deferred = g_array_new(FALSE, FALSE, sizeof(int));
}

bool target_drop_ignored(Target *target, uint32_t thread, int signal_number)
{
    const bool is_ignored = procfs_ignores_signal(target_task(target, thread), signal_number);
    if (is_ignored)
        target_drop_signal(target, thread);
    return is_ignored;
}
