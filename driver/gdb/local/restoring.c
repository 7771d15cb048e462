#include "driver/gdb/local/restoring.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "driver/gdb/linux/attachable.h"
#include "driver/gdb/linux/host.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/injection.h"
#include "driver/gdb/local/state.h"
#include "driver/gdb/target_private.h"
#include "driver/util/address_tree.h"
#include "driver/util/host_facts.h"

#define TRAP_BIT (UINT64_C(1) << (SIGTRAP - 1))

static bool may_call(const Target *target, uint64_t number, uint64_t first, uint64_t second)
{
    return target_may_call(target, number, (const uint64_t[6]){first, second});
}

static bool has_trap_action(GPid task)
{
    return procfs_catches_signal(task, SIGTRAP) || procfs_ignores_signal(task, SIGTRAP);
}

/* A filter that stepcount has too, such as a container's, is trusted as it is in any other run. */
static bool has_own_filter(GPid task)
{
    return procfs_status_number(task, "Seccomp") != procfs_status_number(getpid(), "Seccomp") ||
           procfs_status_number(task, "Seccomp_filters") !=
               procfs_status_number(getpid(), "Seccomp_filters");
}

bool restoring_remember(Target *target)
{
    LocalState *local = target->local;
    const GPid pid = target_pid(target);
    g_autoptr(GArray) tasks = procfs_tasks(pid);
    for (uint32_t i = 0; i < tasks->len; i++) {
        const GPid task = g_array_index(tasks, GPid, i);
        if (has_own_filter(task) && procfs_state(task) != 'X')
            target_add_unknown_filter(target);
    }
    for (uint32_t i = 0; i < tasks->len; i++) {
        Tracee tracee;
        const GPid task = g_array_index(tasks, GPid, i);
        const bool is_seized = tracee_seize(task, &tracee);
        if (!is_seized && task == pid) {
            attachable_explain_refusal(pid, errno, &target->error);
            return false;
        }
        if (!is_seized)
            continue;
        g_array_append_vals(local->first_masks, &(FirstMask){task, tracee_mask(&tracee)}, 1);
        if (task == pid && has_trap_action(pid) && may_call(target, SYS_rt_sigaction, SIGTRAP, 0))
            tracee_get_action(&tracee, SIGTRAP, &local->first_trap_action);
        tracee_release(&tracee);
    }
    return true;
}

SignalAction target_first_trap_action(const Target *target)
{
    return target->local->first_trap_action;
}

void target_note_blocked_trap(Target *target, uint32_t thread)
{
    const FirstMask known = {target_task(target, thread), TRAP_BIT, .is_certain = true};
    g_array_prepend_val(target->local->first_masks, known);
}

void target_note_own_page(Target *target, uint64_t address)
{
    target->local->own_page = address;
}

/* A mask is taken to have lost SIGTRAP to a trap if it is otherwise the one that the thread had at
 * first. A newer thread has inherited its mask from one of those. */
static bool has_lost_trap(const GArray *first_masks, GPid task, uint64_t mask)
{
    bool is_inherited = false;
    for (uint32_t i = 0; i < first_masks->len; i++) {
        const FirstMask *first = &g_array_index(first_masks, FirstMask, i);
        if (first->task == task)
            return first->is_certain || first->mask == (mask | TRAP_BIT);
        is_inherited |= !first->is_certain && first->mask == (mask | TRAP_BIT);
    }
    return is_inherited;
}

static void restore_masks(const Target *target, const GArray *tasks)
{
    const GArray *first_masks = target->local->first_masks;
    bool was_blocked = false;
    for (uint32_t i = 0; i < first_masks->len; i++)
        was_blocked |= g_array_index(first_masks, FirstMask, i).mask & TRAP_BIT;
    for (uint32_t i = 0; was_blocked && i < tasks->len; i++) {
        Tracee tracee;
        if (!tracee_seize(g_array_index(tasks, GPid, i), &tracee))
            continue;
        const uint64_t mask = tracee_mask(&tracee);
        if (!(mask & TRAP_BIT) && has_lost_trap(first_masks, tracee.task, mask))
            tracee_set_mask(&tracee, mask | TRAP_BIT);
        tracee_release(&tracee);
    }
}

static void unmap(const Target *target, Tracee *tracee, uint64_t start, uint64_t end)
{
    if (may_call(target, SYS_munmap, start, end - start))
        tracee_unmap(tracee, start, end);
}

/* The mappings are listed only now, as a program that has been executed meanwhile has none. */
static void unmap_own_memory(const Target *target, Tracee *tracee)
{
    const uint64_t page = target->local->own_page;
    if (page && procfs_has_own_memory(tracee->task))
        unmap(target, tracee, page, page + MACHINE_PAGE);
    g_autoptr(GArray) mappings = procfs_mappings(tracee->task);
    for (uint32_t i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        if (procfs_is_own_memory(mapping))
            unmap(target, tracee, mapping->start, mapping->end);
    }
}

void restoring_finish(const Target *target, GPid pid, uint64_t program,
                      const SignalAction *trap_action, bool unmaps)
{
    g_autoptr(GArray) tasks = procfs_tasks(pid);
    restore_masks(target, tasks);
    for (uint32_t i = 0; i < tasks->len; i++) {
        Tracee tracee;
        const GPid task = g_array_index(tasks, GPid, i);
        const bool lacks_action = trap_action->handler && !has_trap_action(task) &&
                                  may_call(target, SYS_rt_sigaction, SIGTRAP, 0);
        if (!(lacks_action || (unmaps && procfs_has_own_memory(task))) ||
            !tracee_seize(task, &tracee))
            continue;
        if (lacks_action && procfs_program_id(task) == program)
            tracee_set_action(&tracee, SIGTRAP, *trap_action);
        if (unmaps)
            unmap_own_memory(target, &tracee);
        tracee_release(&tracee);
        return;
    }
}

/* Writes the original bytes wherever the memory has a patch's. Returns false if a write fails. */
static bool undo_patches(GTree *patches, int memory)
{
    bool ok = true;
    for (GTreeNode *node = g_tree_node_first(patches); node; node = g_tree_node_next(node)) {
        const Patch *patch = g_tree_node_value(node);
        uint8_t bytes[TARGET_PATCH_MAX];
        if (pread(memory, bytes, patch->size, (off_t)patch->address) == patch->size &&
            memcmp(bytes, patch->bytes, patch->size) == 0)
            ok &=
                pwrite(memory, patch->original, patch->size, (off_t)patch->address) == patch->size;
    }
    return ok;
}

void target_restore_child(Target *target, uint32_t thread, GPid child,
                          const SignalAction *trap_action)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", child);
    const int memory = open(path, O_RDWR | O_CLOEXEC);
    const bool is_unpatched = memory >= 0 && undo_patches(target->local->patches, memory) &&
                              undo_patches(target->local->old_patches, memory);
    if (memory >= 0) {
        injection_clear_scratch(target, memory);
        close(memory);
    }
    const uint64_t program = procfs_program_id(child);
    target_resume_again(target, thread);
    restoring_finish(target, child, program, trap_action, is_unpatched);
}

/* The breakpoints go first, since each one that is reached now kills the process. A patch is more
 * than one byte, so no thread may run while it is undone. */
void restoring_rescue(Target *target)
{
    const int memory = target->local->memory;
    const uint8_t size = host.breakpoint.size;
    for (GTreeNode *node = g_tree_node_first(target->breakpoints); node;
         node = g_tree_node_next(node)) {
        const Breakpoint *breakpoint = g_tree_node_value(node);
        if (breakpoint_is_in_memory(breakpoint) &&
            pwrite(memory, breakpoint->original, size, (off_t)address_tree_key(node)) != size)
            continue;
    }
    g_autoptr(GArray) tasks = procfs_tasks(target_pid(target));
    g_autoptr(GArray) tracees = g_array_new(FALSE, FALSE, sizeof(Tracee));
    for (uint32_t i = 0; i < tasks->len; i++) {
        Tracee tracee;
        if (tracee_seize(g_array_index(tasks, GPid, i), &tracee))
            g_array_append_val(tracees, tracee);
    }
    undo_patches(target->local->patches, memory);
    bool uses_scratch = false;
    for (uint32_t i = 0; i < tracees->len; i++)
        uses_scratch |=
            host_frame(&g_array_index(tracees, Tracee, i).registers).pc - target->local->scratch <
            TARGET_SCRATCH_SIZE;
    if (!uses_scratch)
        injection_clear_scratch(target, memory);
    for (uint32_t i = 0; i < tracees->len; i++)
        tracee_release(&g_array_index(tracees, Tracee, i));
    restore_masks(target, tasks);
}
