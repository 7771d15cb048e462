#include "driver/gdb/local/patches.h"

#include <string.h>

#include "driver/gdb/breakpoints.h"
#include "driver/gdb/launch.h"
#include "driver/gdb/linux/host.h"
#include "driver/gdb/local/memory.h"
#include "driver/gdb/local/state.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"
#include "driver/util/address_tree.h"

bool target_patch(Target *target, uint64_t address, const uint8_t *bytes, size_t size)
{
    Patch patch = {address, (uint8_t)size};
    memcpy(patch.bytes, bytes, size);
    if (address_tree_first(target->breakpoints, address, address + size) ||
        address_tree_first(target->local->patches, address - size + 1, address + size) ||
        target_read(target, address, patch.original, size) != size ||
        !target_write(target, address, bytes, size))
        return false;
    g_tree_insert(target->local->patches, GSIZE_TO_POINTER(address),
                  g_memdup2(&patch, sizeof patch));
    return true;
}

bool target_has_patch(const Target *target, uint64_t address)
{
    return g_tree_lookup(target->local->patches, GSIZE_TO_POINTER(address)) != NULL;
}

GArray *target_list_patches(const Target *target)
{
    GArray *patches = g_array_new(FALSE, FALSE, sizeof(Patch));
    for (GTreeNode *node = g_tree_node_first(target->local->patches); node;
         node = g_tree_node_next(node))
        g_array_append_vals(patches, g_tree_node_value(node), 1);
    return patches;
}

void target_forget_patches(Target *target, uint64_t start, uint64_t end)
{
    for (GTreeNode *node; (node = address_tree_first(target->local->patches, start, end));)
        g_tree_remove(target->local->patches, g_tree_node_key(node));
}

/* A temporary breakpoint keeps threads out while the bytes change. GDB writes those that lie under
 * it. */
bool target_remove_patches(Target *target, uint64_t start, uint64_t end)
{
    const bool has_any = address_tree_first(target->local->patches, start, end);
    for (GTreeNode *node; (node = address_tree_first(target->local->patches, start, end));) {
        const uint64_t address = address_tree_key(node);
        const Patch *patch = g_tree_node_value(node);
        target_add_breakpoint(target, address);
        const uint8_t covered = host.breakpoint.size;
        target_write(target, address + covered, patch->original + covered, patch->size - covered);
        local_memory_write_through_gdb(target, address, patch->original, covered);
        g_tree_insert(target->local->old_patches, GSIZE_TO_POINTER(address),
                      g_memdup2(patch, sizeof *patch));
        target_remove_breakpoint(target, address);
        target_forget_patches(target, address, address + 1);
    }
    return has_any;
}
