/* The program's memory, and the breakpoints in it. Memory is read through /proc, which costs a
 * hundredth of a command to GDB. */
#include "driver/gdb/remote/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "driver/gdb/procfs.h"

enum { STEP_IN_FLIGHT_US = G_USEC_PER_SEC, DEBUG_REGISTERS = 4 };

static uint64_t address_of(GTreeNode *node)
{
    return GPOINTER_TO_SIZE(g_tree_node_key(node));
}

static GTreeNode *first_between(GTree *tree, uint64_t start, uint64_t end)
{
    GTreeNode *node = g_tree_lower_bound(tree, GSIZE_TO_POINTER(start));
    return node && address_of(node) < end ? node : NULL;
}

static bool is_in_memory(const Breakpoint *breakpoint)
{
    return breakpoint && breakpoint->number && !breakpoint->is_hardware;
}

static void hide_breakpoints(const Target *target, uint64_t address, uint8_t *bytes, size_t size)
{
    uint64_t at = address - MIN(address, host.breakpoint.size - 1U);
    for (GTreeNode *node; (node = first_between(target->breakpoints, at, address + size)); at++) {
        const Breakpoint *breakpoint = g_tree_node_value(node);
        at = address_of(node);
        for (uint32_t i = 0; is_in_memory(breakpoint) && i < host.breakpoint.size; i++)
            if (at + i - address < size)
                bytes[at + i - address] = breakpoint->original[i];
    }
}

static void hide_patches(const Target *target, uint64_t address, uint8_t *bytes, size_t size)
{
    uint64_t at = address - MIN(address, TARGET_PATCH_MAX);
    for (GTreeNode *node; (node = first_between(target->patches, at, address + size)); at++) {
        const Patch *patch = g_tree_node_value(node);
        at = address_of(node);
        for (uint32_t i = 0; i < patch->size; i++)
            if (at + i - address < size)
                bytes[at + i - address] = patch->original[i];
    }
}

/* Linux can be set to let only the tracer pass over a page's protection. */
static bool is_execute_only(const Target *target, uint64_t address)
{
    g_autoptr(GArray) mappings = procfs_mappings(target_pid(target));
    const Mapping *mapping = procfs_mapping_at(mappings, address);
    return mapping && mapping->executable && !mapping->readable;
}

size_t target_read(Target *target, uint64_t address, void *buffer, size_t size)
{
    if (target->remote)
        return remote_read(target, address, buffer, size);
    const ssize_t count = pread(target->memory, buffer, size, (off_t)address);
    if (count < 0 && is_execute_only(target, address))
        return remote_read(target, address, buffer, size);
    if (count <= 0)
        return 0;
    hide_breakpoints(target, address, buffer, (size_t)count);
    hide_patches(target, address, buffer, (size_t)count);
    return (size_t)count;
}

/* Fails quietly if GDB refuses because the program is dying, as its memory then shows. */
static MiRecord *memory_command(Target *target, uint64_t address, const char *command)
{
    const bool was_sound = !target->error;
    MiRecord *result = target_query(target, 0, "%s", command);
    uint8_t byte = 0;
    if (!result && was_sound && !target->remote && target_read(target, address, &byte, 1) == 0)
        g_clear_error(&target->error);
    return result;
}

static bool write_through_gdb(Target *target, uint64_t address, const uint8_t *bytes, size_t size)
{
    g_autoptr(GString) command = g_string_new(NULL);
    g_string_printf(command, "-data-write-memory-bytes %#" PRIx64 " ", address);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(command, "%02x", bytes[i]);
    return target_succeeded(memory_command(target, address, command->str));
}

/* With proc_mem.force_override=ptrace, only GDB can write to code. */
bool target_write(Target *target, uint64_t address, const void *buffer, size_t size)
{
    return (!target->remote &&
            pwrite(target->memory, buffer, size, (off_t)address) == (ssize_t)size) ||
           write_through_gdb(target, address, buffer, size);
}

static int open_memory(Target *target, GPid pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    const int memory = open(path, O_RDWR | O_CLOEXEC);
    if (memory < 0)
        target_fail(target, "cannot open the program's memory, %s: %s", path, g_strerror(errno));
    return memory;
}

void target_reset_memory(Target *target, uint32_t thread)
{
    target_clear_breakpoints(target, 0, UINT64_MAX);
    g_tree_remove_all(target->patches);
    g_tree_remove_all(target->old_patches);
    /* GDB 18 would go on stepping over breakpoints in a buffer at the old program's entry point. */
    target_command(target, 0, "-file-symbol-file");
    target->scratch = 0;
    if (target->memory >= 0)
        close(target->memory);
    target->memory = open_memory(target, target_pid(target));
}

bool target_has_breakpoint(const Target *target, uint64_t address)
{
    return g_tree_lookup(target->breakpoints, GSIZE_TO_POINTER(address)) != NULL;
}

bool target_has_trap_byte(const Target *target, uint64_t address)
{
    return is_in_memory(g_tree_lookup(target->breakpoints, GSIZE_TO_POINTER(address)));
}

/* A thread that was just told to step from `address` could run into a new breakpoint there without
 * having moved, which would look like one turn of a loop. */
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

/* It stays lifted if there is no memory there. */
static void insert(Target *target, uint64_t address, Breakpoint *breakpoint)
{
    let_steps_leave(target, address);
    if (target_read(target, address, breakpoint->original, host.breakpoint.size) == 0)
        return;
    g_autofree char *command = g_strdup_printf("-break-insert %s*%#" PRIx64,
                                               breakpoint->is_hardware ? "-h " : "", address);
    g_autoptr(MiRecord) result = memory_command(target, address, command);
    if (result)
        mi_number(mi_member(&result->results, "bkpt"), "number", &breakpoint->number);
}

static void lift(Target *target, uint64_t address, Breakpoint *breakpoint)
{
    g_autofree char *command = g_strdup_printf("-break-delete %" PRIu64, breakpoint->number);
    if (breakpoint->number)
        mi_record_free(memory_command(target, address, command));
    breakpoint->number = 0;
}

void target_add_breakpoint(Target *target, uint64_t address)
{
    Breakpoint *known = g_tree_lookup(target->breakpoints, GSIZE_TO_POINTER(address));
    if (known) {
        known->users++;
        return;
    }
    Breakpoint breakpoint = {.users = 1};
    if (!target->remote)
        insert(target, address, &breakpoint);
    memcpy(breakpoint.first_original, breakpoint.original, sizeof breakpoint.original);
    if (target->remote || breakpoint.number)
        g_tree_insert(target->breakpoints, GSIZE_TO_POINTER(address),
                      g_memdup2(&breakpoint, sizeof breakpoint));
}

void target_clear_breakpoints(Target *target, uint64_t start, uint64_t end)
{
    for (GTreeNode *node; (node = first_between(target->breakpoints, start, end));) {
        lift(target, address_of(node), g_tree_node_value(node));
        g_tree_remove(target->breakpoints, g_tree_node_key(node));
    }
}

void target_remove_breakpoint(Target *target, uint64_t address)
{
    Breakpoint *known = g_tree_lookup(target->breakpoints, GSIZE_TO_POINTER(address));
    if (known && --known->users == 0)
        target_clear_breakpoints(target, address, address + 1);
}

static gboolean count_hardware(void *address, void *breakpoint, void *count)
{
    *(uint32_t *)count += ((const Breakpoint *)breakpoint)->is_hardware;
    return FALSE;
}

bool target_harden_breakpoint(Target *target, uint64_t address)
{
    Breakpoint *breakpoint = g_tree_lookup(target->breakpoints, GSIZE_TO_POINTER(address));
    uint32_t count = 0;
    g_tree_foreach(target->breakpoints, count_hardware, &count);
    if (!breakpoint || breakpoint->is_hardware || count == DEBUG_REGISTERS || target->remote)
        return breakpoint && breakpoint->is_hardware;
    Breakpoint old = *breakpoint;
    Breakpoint hardware = {.users = old.users, .is_hardware = true};
    insert(target, address, &hardware);
    lift(target, address, &old);
    breakpoint->number = hardware.number;
    breakpoint->is_hardware = true;
    return true;
}

void target_lift_breakpoints(Target *target, uint64_t start, uint64_t end)
{
    for (GTreeNode *node; (node = first_between(target->breakpoints, start, end)); start++) {
        start = address_of(node);
        if (is_in_memory(g_tree_node_value(node)))
            lift(target, start, g_tree_node_value(node));
    }
}

/* Whether the memory, with nothing hidden, can be read and holds, or does not hold, these bytes. */
static bool memory_is(const Target *target, uint64_t address, const uint8_t *bytes, size_t size,
                      bool equal)
{
    uint8_t found[TARGET_PATCH_MAX];
    return pread(target->memory, found, size, (off_t)address) == (ssize_t)size &&
           (memcmp(found, bytes, size) == 0) == equal;
}

static bool is_overwritten(const Target *target, uint64_t address, const Breakpoint *breakpoint)
{
    return is_in_memory(breakpoint) &&
           memory_is(target, address, host.breakpoint.bytes, host.breakpoint.size, false);
}

void target_renew_breakpoints(Target *target, uint64_t start, uint64_t end)
{
    const uint8_t size = host.breakpoint.size;
    for (GTreeNode *node; (node = first_between(target->breakpoints, start, end)); start++) {
        start = address_of(node);
        Breakpoint *breakpoint = g_tree_node_value(node);
        uint8_t bytes[HOST_CODE_MAX];
        if (is_overwritten(target, start, breakpoint) &&
            pread(target->memory, bytes, size, (off_t)start) == size) {
            lift(target, start, breakpoint); /* which brings the old bytes back */
            target_write(target, start, bytes, size);
        }
        if (is_in_memory(breakpoint))
            continue;
        const Patch *patch = g_tree_lookup(target->old_patches, GSIZE_TO_POINTER(start));
        if (patch && memory_is(target, start, patch->bytes, patch->size, true))
            target_write(target, start, patch->original, patch->size);
        else if (memory_is(target, start, host.breakpoint.bytes, size, true))
            target_write(target, start, breakpoint->first_original, size);
        if (!breakpoint->number)
            insert(target, start, breakpoint);
    }
}

uint64_t target_find_overwritten(Target *target, uint64_t start, uint64_t end)
{
    GTreeNode *node;
    for (uint64_t at = start; (node = first_between(target->patches, at, end)); at++) {
        const Patch *patch = g_tree_node_value(node);
        at = patch->address;
        if (memory_is(target, at, patch->bytes, patch->size, false))
            return at;
    }
    /* GDB takes its breakpoints out for a vfork. */
    const bool may_be_out = g_get_monotonic_time() - target->vfork_at < STEP_IN_FLIGHT_US &&
                            g_hash_table_size(target->threads) > 1;
    for (uint64_t at = start; !may_be_out && (node = first_between(target->breakpoints, at, end));
         at++) {
        at = address_of(node);
        if (is_overwritten(target, at, g_tree_node_value(node)))
            return at;
    }
    return 0;
}

bool target_patch(Target *target, uint64_t address, const uint8_t *bytes, size_t size)
{
    Patch patch = {address, (uint8_t)size};
    memcpy(patch.bytes, bytes, size);
    if (first_between(target->breakpoints, address, address + size) ||
        first_between(target->patches, address - size + 1, address + size) ||
        target_read(target, address, patch.original, size) != size ||
        !target_write(target, address, bytes, size))
        return false;
    g_tree_insert(target->patches, GSIZE_TO_POINTER(address), g_memdup2(&patch, sizeof patch));
    return true;
}

GArray *target_list_patches(const Target *target)
{
    GArray *patches = g_array_new(FALSE, FALSE, sizeof(Patch));
    for (GTreeNode *node = g_tree_node_first(target->patches); node; node = g_tree_node_next(node))
        g_array_append_vals(patches, g_tree_node_value(node), 1);
    return patches;
}

void target_forget_patches(Target *target, uint64_t start, uint64_t end)
{
    for (GTreeNode *node; (node = first_between(target->patches, start, end));)
        g_tree_remove(target->patches, g_tree_node_key(node));
}

/* A breakpoint holds threads off while the bytes change; GDB writes those under it. */
bool target_remove_patches(Target *target, uint64_t start, uint64_t end)
{
    const bool has_any = first_between(target->patches, start, end);
    for (GTreeNode *node; (node = first_between(target->patches, start, end));) {
        const uint64_t address = address_of(node);
        const Patch *patch = g_tree_node_value(node);
        target_add_breakpoint(target, address);
        const uint8_t covered = host.breakpoint.size;
        target_write(target, address + covered, patch->original + covered, patch->size - covered);
        write_through_gdb(target, address, patch->original, covered);
        g_tree_insert(target->old_patches, GSIZE_TO_POINTER(address),
                      g_memdup2(patch, sizeof *patch));
        target_remove_breakpoint(target, address);
        target_forget_patches(target, address, address + 1);
    }
    return has_any;
}
