#include "driver/gdb/local/detaching.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/attaching.h"
#include "driver/gdb/local/injection.h"
#include "driver/gdb/local/restoring.h"
#include "driver/gdb/local/state.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/resume.h"
#include "driver/gdb/target_private.h"
#include "driver/util/host_facts.h"

static bool has_signal(const TargetThread *thread)
{
    return thread->signal || thread->takes_trap;
}

static bool is_in_scratch(Target *target, uint32_t id)
{
    return target_pc(target, id) - target->local->scratch < TARGET_SCRATCH_SIZE;
}

/* A thread may be in the code of target_call_on_resume(), which is blocking SIGTRAP again. Returns
 * false if one still needs that code. */
static bool leave_scratch(Target *target, const GList *ids)
{
    const uint64_t start = target->local->scratch;
    bool is_free = true;
    for (const GList *item = ids; target->local->calls_on_resume && item; item = item->next) {
        const uint32_t id = GPOINTER_TO_UINT(item->data);
        if (is_in_scratch(target, id) && !has_signal(target_thread(target, id))) {
            target_note_blocked_trap(target, id);
            while (is_in_scratch(target, id) && target_step_now(target, id))
                continue;
        }
        is_free &= !is_in_scratch(target, id) &&
                   !target_stack_mentions(target, id, start + TARGET_SCRATCH_SIZE / 2,
                                          start + TARGET_SCRATCH_SIZE);
    }
    return is_free;
}

static gboolean is_in_own_memory(void *id, void *thread, void *mappings)
{
    const Mapping *mapping =
        procfs_mapping_at(mappings, ((const TargetThread *)thread)->registers.general[TARGET_PC]);
    return mapping && procfs_is_own_memory(mapping);
}

static void unmap(Target *target, uint32_t id, uint64_t start, uint64_t end)
{
    target_system_call(target, id, SYS_munmap, (const uint64_t[6]){start, end - start},
                       &(int64_t){0});
}

/* This is done before the threads go on, so that no child of theirs can inherit the memory. If each
 * of them has a signal to take, it is left to restoring_finish(). */
static void unmap_own_memory(Target *target, const GList *ids, const GArray *mappings)
{
    uint32_t id = 0;
    for (const GList *item = ids; !id && item; item = item->next) {
        const TargetThread *thread = target_thread(target, GPOINTER_TO_UINT(item->data));
        id = thread && !has_signal(thread) ? GPOINTER_TO_UINT(item->data) : 0;
    }
    SetupState state;
    if (!id || !procfs_has_own_memory(target_task(target, id)) ||
        !target_begin_setup(target, id, &state))
        return;
    if (target->local->own_page)
        unmap(target, id, target->local->own_page, target->local->own_page + MACHINE_PAGE);
    for (uint32_t i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        if (procfs_is_own_memory(mapping))
            unmap(target, id, mapping->start, mapping->end);
    }
    target_end_setup(target, id, &state);
}

/* GDB would drop a SIGTRAP of the program's own that is still to be delivered. */
static void pass_own_trap(void *id, void *thread, void *target)
{
    if (((const TargetThread *)thread)->takes_trap)
        syscall(SYS_tgkill, target_pid(target), target_task(target, GPOINTER_TO_UINT(id)), SIGTRAP);
}

bool target_restore(Target *target, const SignalAction *trap_action, bool unmaps)
{
    const GPid pid = target_pid(target);
    g_autoptr(GList) ids = g_hash_table_get_keys(target->threads);
    const GPid task = ids ? target_task(target, GPOINTER_TO_UINT(ids->data)) : pid;
    const uint64_t program = procfs_program_id(task);
    g_autoptr(GArray) mappings = procfs_mappings(task);
    const bool clears_scratch = leave_scratch(target, ids);
    unmaps &= !g_hash_table_find(target->threads, is_in_own_memory, mappings);
    if (unmaps)
        unmap_own_memory(target, ids, mappings);
    if (clears_scratch)
        injection_clear_scratch(target, target->local->memory);
    g_hash_table_foreach(target->threads, pass_own_trap, target);
    target->is_detached = target_command(target, 0, "-target-detach");
    if (target->is_detached)
        restoring_finish(target, pid, program, trap_action, unmaps);
    return !procfs_has_own_memory(task);
}
