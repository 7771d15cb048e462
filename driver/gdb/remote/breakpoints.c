#include "driver/gdb/remote/breakpoints.h"

#include <inttypes.h>
#include <string.h>

#include "driver/gdb/remote/state.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"

typedef struct {
    uint64_t number; /* GDB's number for the breakpoint. */
    bool is_enabled, is_wanted;
} RemoteBreakpoint;

static void switch_planted(Target *target, bool enable)
{
    g_autoptr(GString) numbers = g_string_new(NULL);
    GHashTableIter all;
    g_hash_table_iter_init(&all, target->remote->planted);
    for (RemoteBreakpoint *planted; g_hash_table_iter_next(&all, NULL, (void **)&planted);) {
        if (planted->is_wanted != enable || planted->is_enabled == enable)
            continue;
        g_string_append_printf(numbers, " %" PRIu64, planted->number);
        planted->is_enabled = enable;
    }
    if (numbers->len > 0)
        target_command(target, 0, "-break-%s%s", enable ? "enable" : "disable", numbers->str);
}

static RemoteBreakpoint *planted_at(Target *target, uint64_t address)
{
    RemoteBreakpoint *planted =
        g_hash_table_lookup(target->remote->planted, GSIZE_TO_POINTER(address));
    if (planted)
        return planted;
    planted = g_new0(RemoteBreakpoint, 1);
    g_hash_table_insert(target->remote->planted, GSIZE_TO_POINTER(address), planted);
    g_autoptr(MiRecord) result = target_query(target, 0, "-break-insert -d *%#" PRIx64, address);
    if (result)
        mi_number(mi_member(&result->results, "bkpt"), "number", &planted->number);
    return planted;
}

static void unwant(void *address, void *planted, void *unused)
{
    ((RemoteBreakpoint *)planted)->is_wanted = false;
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
