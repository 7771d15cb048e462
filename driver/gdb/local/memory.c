#include "driver/gdb/local/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "driver/gdb/launch.h"
#include "driver/gdb/linux/host.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/state.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"
#include "driver/util/address_tree.h"

void local_memory_open(Target *target)
{
    g_tree_remove_all(target->local->patches);
    g_tree_remove_all(target->local->old_patches);
    g_tree_remove_all(target->local->old_breakpoints);
    g_tree_remove_all(target->local->used_scratch);
    target->local->own_page = 0;
    if (target->local->memory >= 0)
        close(target->local->memory);
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", target_pid(target));
    target->local->memory = open(path, O_RDWR | O_CLOEXEC);
    if (target->local->memory < 0)
        target_fail(target, "cannot open the program's memory, %s: %s", path, g_strerror(errno));
}

static void hide_breakpoints(const Target *target, uint64_t address, uint8_t *bytes, size_t size)
{
    uint64_t at = address - MIN(address, host.breakpoint.size - 1U);
    for (GTreeNode *node; (node = address_tree_first(target->breakpoints, at, address + size));
         at++) {
        const Breakpoint *breakpoint = g_tree_node_value(node);
        at = address_tree_key(node);
        for (uint32_t i = 0; breakpoint_is_in_memory(breakpoint) && i < host.breakpoint.size; i++)
            if (at + i - address < size)
                bytes[at + i - address] = breakpoint->original[i];
    }
}

static void hide_patches(const Target *target, uint64_t address, uint8_t *bytes, size_t size)
{
    uint64_t at = address - MIN(address, TARGET_PATCH_MAX);
    for (GTreeNode *node; (node = address_tree_first(target->local->patches, at, address + size));
         at++) {
        const Patch *patch = g_tree_node_value(node);
        at = address_tree_key(node);
        for (uint32_t i = 0; i < patch->size; i++)
            if (at + i - address < size)
                bytes[at + i - address] = patch->original[i];
    }
}

/* Linux can be set so that only the tracer, which is GDB, may read a page against its
 * protection. */
static bool is_execute_only(const Target *target, uint64_t address)
{
    g_autoptr(GArray) mappings = procfs_mappings(target_pid(target));
    const Mapping *mapping = procfs_mapping_at(mappings, address);
    return mapping && mapping->executable && !mapping->readable;
}

size_t local_memory_read(Target *target, uint64_t address, void *buffer, size_t size)
{
    const ssize_t count = pread(target->local->memory, buffer, size, (off_t)address);
    if (count < 0 && is_execute_only(target, address))
        return target_read_through_gdb(target, address, buffer, size);
    if (count <= 0)
        return 0;
    hide_breakpoints(target, address, buffer, (size_t)count);
    hide_patches(target, address, buffer, (size_t)count);
    return (size_t)count;
}

MiRecord *local_memory_command(Target *target, uint64_t address, const char *command)
{
    const bool had_no_error = !target->error;
    MiRecord *result = target_query(target, 0, "%s", command);
    uint8_t byte = 0;
    if (!result && had_no_error && target_read(target, address, &byte, 1) == 0)
        g_clear_error(&target->error);
    return result;
}

bool local_memory_write_through_gdb(Target *target, uint64_t address, const uint8_t *bytes,
                                    size_t size)
{
    g_autofree char *command = target_format_write(address, bytes, size);
    return target_succeeded(local_memory_command(target, address, command));
}

/* With proc_mem.force_override=ptrace, only GDB can write to code. */
bool local_memory_write(Target *target, uint64_t address, const void *buffer, size_t size)
{
    return pwrite(target->local->memory, buffer, size, (off_t)address) == (ssize_t)size ||
           local_memory_write_through_gdb(target, address, buffer, size);
}

bool local_memory_is(const Target *target, uint64_t address, const uint8_t *bytes, size_t size,
                     bool equal)
{
    uint8_t found[TARGET_PATCH_MAX];
    return pread(target->local->memory, found, size, (off_t)address) == (ssize_t)size &&
           (memcmp(found, bytes, size) == 0) == equal;
}
