#include "driver/gdb/local/breakpoints.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "driver/gdb/launch.h"
#include "driver/gdb/linux/host.h"
#include "driver/gdb/local/memory.h"
#include "driver/gdb/local/optional_stops.h"
#include "driver/gdb/local/state.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/stops.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"
#include "driver/util/address_tree.h"

enum { STEP_IN_FLIGHT_US = G_USEC_PER_SEC, DEBUG_REGISTERS = 4 };

bool target_has_trap_byte(const Target *target, uint64_t address)
{
    return breakpoint_is_in_memory(g_tree_lookup(target->breakpoints, GSIZE_TO_POINTER(address)));
}

/* Waits for the threads that were just told to step from `address`. One of them could hit a new
 * breakpoint there without having moved, which would look like one turn of a loop. */
static void let_steps_leave(Target *target, uint64_t address)
{
    g_autoptr(GList) ids = g_hash_table_get_keys(target->threads);
    for (const GList *id = ids; id; id = id->next) {
        const TargetThread *thread = target_thread(target, GPOINTER_TO_UINT(id->data));
        if (thread && thread->running && thread->steps &&
            thread->registers.general[TARGET_PC] == address)
            target_await(target, GPOINTER_TO_UINT(id->data), STEP_IN_FLIGHT_US);
    }
}

/* The breakpoint stays lifted if there is no memory at its address. */
static void insert(Target *target, uint64_t address, Breakpoint *breakpoint)
{
    let_steps_leave(target, address);
    if (target_read(target, address, breakpoint->original, host.breakpoint.size) == 0)
        return;
    g_autofree char *command = g_strdup_printf("-break-insert %s*%#" PRIx64,
                                               breakpoint->is_hardware ? "-h " : "", address);
    g_autoptr(MiRecord) result = local_memory_command(target, address, command);
    if (result)
        mi_number(mi_member(&result->results, "bkpt"), "number", &breakpoint->number);
}

bool local_breakpoint_insert(Target *target, uint64_t address, Breakpoint *breakpoint)
{
    insert(target, address, breakpoint);
    memcpy(breakpoint->first_original, breakpoint->original, sizeof breakpoint->original);
    return breakpoint->number != 0;
}

void local_breakpoint_delete(Target *target, uint64_t address, Breakpoint *breakpoint)
{
    g_autofree char *command = g_strdup_printf("-break-delete %" PRIu64, breakpoint->number);
    if (breakpoint_is_in_memory(breakpoint) && g_hash_table_size(target->threads) > 1) {
        target_watch_forks(target);
        g_tree_insert(target->local->old_breakpoints, GSIZE_TO_POINTER(address),
                      g_memdup2(breakpoint, sizeof *breakpoint));
    }
    if (breakpoint->number)
        mi_record_free(local_memory_command(target, address, command));
    breakpoint->number = 0;
}

void local_breakpoints_clear_child(const Target *target, GPid child)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", child);
    const int memory = open(path, O_RDWR | O_CLOEXEC);
    if (memory < 0)
        return;
    const uint8_t size = host.breakpoint.size;
    for (GTreeNode *node = g_tree_node_first(target->local->old_breakpoints); node;
         node = g_tree_node_next(node)) {
        const uint64_t address = address_tree_key(node);
        const Breakpoint *breakpoint = g_tree_node_value(node);
        uint8_t bytes[HOST_CODE_MAX];
        /* A trap that the parent has too, without a breakpoint, is the program's own. */
        const bool is_left = pread(memory, bytes, size, (off_t)address) == size &&
                             memcmp(bytes, host.breakpoint.bytes, size) == 0 &&
                             local_memory_is(target, address, bytes, size, false);
        if (is_left && pwrite(memory, breakpoint->original, size, (off_t)address) != size)
            break;
    }
    close(memory);
}

static gboolean count_hardware(void *address, void *breakpoint, void *count)
{
    *(uint32_t *)count += ((const Breakpoint *)breakpoint)->is_hardware;
    return FALSE;
}

bool target_use_debug_register(Target *target, uint64_t address)
{
    Breakpoint *breakpoint = g_tree_lookup(target->breakpoints, GSIZE_TO_POINTER(address));
    uint32_t count = 0;
    g_tree_foreach(target->breakpoints, count_hardware, &count);
    if (!breakpoint || breakpoint->is_hardware || count == DEBUG_REGISTERS)
        return breakpoint && breakpoint->is_hardware;
    Breakpoint old = *breakpoint;
    Breakpoint hardware = {.users = old.users, .is_hardware = true};
    insert(target, address, &hardware);
    local_breakpoint_delete(target, address, &old);
    breakpoint->number = hardware.number;
    breakpoint->is_hardware = true;
    return true;
}

void target_lift_breakpoints(Target *target, uint64_t start, uint64_t end)
{
    for (GTreeNode *node; (node = address_tree_first(target->breakpoints, start, end)); start++) {
        start = address_tree_key(node);
        if (breakpoint_is_in_memory(g_tree_node_value(node)))
            local_breakpoint_delete(target, start, g_tree_node_value(node));
    }
}

static bool is_overwritten(const Target *target, uint64_t address, const Breakpoint *breakpoint)
{
    return breakpoint_is_in_memory(breakpoint) &&
           local_memory_is(target, address, host.breakpoint.bytes, host.breakpoint.size, false);
}

void target_renew_breakpoints(Target *target, uint64_t start, uint64_t end)
{
    const uint8_t size = host.breakpoint.size;
    for (GTreeNode *node; (node = address_tree_first(target->breakpoints, start, end)); start++) {
        start = address_tree_key(node);
        Breakpoint *breakpoint = g_tree_node_value(node);
        uint8_t bytes[HOST_CODE_MAX];
        if (is_overwritten(target, start, breakpoint) &&
            pread(target->local->memory, bytes, size, (off_t)start) == size) {
            local_breakpoint_delete(target, start, breakpoint);
            /* Deleting the breakpoint has put the old bytes back over the program's new ones. */
            target_write(target, start, bytes, size);
        }
        if (breakpoint_is_in_memory(breakpoint))
            continue;
        const Patch *patch = g_tree_lookup(target->local->old_patches, GSIZE_TO_POINTER(start));
        if (patch && local_memory_is(target, start, patch->bytes, patch->size, true))
            target_write(target, start, patch->original, patch->size);
        else if (local_memory_is(target, start, host.breakpoint.bytes, size, true))
            target_write(target, start, breakpoint->first_original, size);
        if (!breakpoint->number)
            insert(target, start, breakpoint);
    }
}

uint64_t target_find_overwritten(Target *target, uint64_t start, uint64_t end)
{
    GTreeNode *node;
    for (uint64_t at = start; (node = address_tree_first(target->local->patches, at, end)); at++) {
        const Patch *patch = g_tree_node_value(node);
        at = patch->address;
        if (local_memory_is(target, at, patch->bytes, patch->size, false))
            return at;
    }
    /* GDB takes its breakpoints out during a vfork, which must not be mistaken for overwriting. */
    const bool may_be_out = g_get_monotonic_time() - target->local->vfork_at < STEP_IN_FLIGHT_US &&
                            g_hash_table_size(target->threads) > 1;
    for (uint64_t at = start;
         !may_be_out && (node = address_tree_first(target->breakpoints, at, end)); at++) {
        at = address_tree_key(node);
        if (is_overwritten(target, at, g_tree_node_value(node)))
            return at;
    }
    return 0;
}
