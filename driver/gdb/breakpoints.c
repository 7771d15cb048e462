#include "driver/gdb/breakpoints.h"

#include "driver/gdb/backend.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"
#include "driver/util/address_tree.h"

bool target_has_breakpoint(const Target *target, uint64_t address)
{
    return g_tree_lookup(target->breakpoints, GSIZE_TO_POINTER(address)) != NULL;
}

void target_add_breakpoint(Target *target, uint64_t address)
{
    Breakpoint *known = g_tree_lookup(target->breakpoints, GSIZE_TO_POINTER(address));
    Breakpoint breakpoint = {.users = 1};
    if (known)
        known->users++;
    else if (target->backend->insert_breakpoint(target, address, &breakpoint))
        g_tree_insert(target->breakpoints, GSIZE_TO_POINTER(address),
                      g_memdup2(&breakpoint, sizeof breakpoint));
}

void target_clear_breakpoints(Target *target, uint64_t start, uint64_t end)
{
    for (GTreeNode *node; (node = address_tree_first(target->breakpoints, start, end));) {
        target->backend->delete_breakpoint(target, address_tree_key(node), g_tree_node_value(node));
        g_tree_remove(target->breakpoints, g_tree_node_key(node));
    }
}

void target_remove_breakpoint(Target *target, uint64_t address)
{
    Breakpoint *known = g_tree_lookup(target->breakpoints, GSIZE_TO_POINTER(address));
    if (known && --known->users == 0)
        target_clear_breakpoints(target, address, address + 1);
}
