#include "driver/tracer/syscalls/limits.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "driver/gdb/linux/host.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/injection.h"
#include "driver/gdb/local/optional_stops.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/target.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/syscall_filter.h"
#include "driver/tracer/thread.h"
#include "driver/util/host_facts.h"

static uint64_t total_size(const GArray *mappings, bool ours)
{
    uint64_t size = 0;
    for (uint32_t i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        size += procfs_is_own_memory(mapping) == ours ? mapping->end - mapping->start : 0;
    }
    return size;
}

/* Forks are caught from now on, since a child has to be stopped until it has its own limit back. */
static void set_excess(Trace *trace, uint64_t size)
{
    if (size)
        target_watch_forks(trace->target);
    trace->limit_excess = size;
}

void limits_restore(const Trace *trace, GPid pid)
{
    struct rlimit ours, limit;
    if (!trace->limit_excess || prlimit(target_pid(trace->target), RLIMIT_AS, NULL, &ours) != 0 ||
        prlimit(pid, RLIMIT_AS, NULL, &limit) != 0 || memcmp(&ours, &limit, sizeof limit) != 0)
        return;
    limit.rlim_cur -= limit.rlim_cur < INT64_MAX ? trace->limit_excess : 0;
    limit.rlim_max -= limit.rlim_max < INT64_MAX ? trace->limit_excess : 0;
    prlimit(pid, RLIMIT_AS, &limit, NULL);
}

void limits_start_program(Trace *trace)
{
    const GPid pid = target_pid(trace->target);
    struct rlimit limit;
    if (trace->limit_excess || prlimit(pid, RLIMIT_AS, NULL, &limit) != 0 ||
        limit.rlim_cur == RLIM_INFINITY)
        return;
    g_autoptr(GArray) mappings = procfs_mappings(pid);
    const uint64_t size = total_size(mappings, true);
    limit.rlim_cur += size;
    limit.rlim_max += limit.rlim_max == RLIM_INFINITY ? 0 : size;
    if (prlimit(pid, RLIMIT_AS, &limit, NULL) == 0)
        set_excess(trace, size);
    else
        trace_note(trace,
                   "the fast engine takes %" PRIu64 " MB of the program's limit on address space, "
                   "which only root can raise; --engine step takes none",
                   size >> 20);
}

/* Finds the indices of the arguments that point to the new limit and to the old one; 0 means
 * none. */
static void find_limits(Trace *trace, const SystemCall *call, uint32_t *new, uint32_t *old)
{
    const GPid pid = (GPid)call->arguments[0];
    const bool is_own = pid == 0 || pid == procfs_own_id(target_pid(trace->target));
    *new = call->number == SYS_setrlimit ? 1 : call->number == SYS_prlimit64 &&is_own ? 2 : 0;
    *old = call->number == SYS_getrlimit ? 1 : call->number == SYS_prlimit64 && is_own ? 3 : 0;
}

static bool shift_limit(Trace *trace, uint64_t from, uint64_t to, uint64_t by)
{
    struct rlimit limit;
    if (target_read(trace->target, from, &limit, sizeof limit) != sizeof limit)
        return false;
    limit.rlim_cur += limit.rlim_cur < INT64_MAX ? by : 0;
    limit.rlim_max += limit.rlim_max < INT64_MAX ? by : 0;
    return target_write(trace->target, to, &limit, sizeof limit);
}

/* A hard limit cannot be raised afterwards, so the call itself is given a higher one. */
bool limits_before(Trace *trace, Thread *thread)
{
    const SystemCall *call = &thread->call.made;
    const GPid task = target_task(trace->target, thread->id);
    uint32_t new = 0, old = 0;
    find_limits(trace, call, &new, &old);
    struct rlimit now;
    if (!new || !call->arguments[new] || prlimit(task, RLIMIT_AS, NULL, &now) != 0)
        return true;
    if (now.rlim_cur == RLIM_INFINITY) {
        g_autoptr(GArray) mappings = procfs_mappings(task);
        set_excess(trace, total_size(mappings, true));
    }
    const uint8_t sp = trace->convention->sp;
    const Registers *registers = target_registers(trace->target, thread->id, REGISTER_BIT(sp));
    if (!registers)
        return false;
    const uint64_t copy = registers->general[sp] - RED_ZONE_SIZE - sizeof now;
    return !shift_limit(trace, call->arguments[new], copy, trace->limit_excess) ||
           target_set_register(trace->target, thread->id, host.call_arguments[new], copy);
}

/* Does what mlockall would have done if the program had only its own mappings. */
static bool lock_own_mappings(Trace *trace, const Thread *thread, uint64_t flags)
{
    Target *target = trace->target;
    const GPid task = target_task(target, thread->id);
    g_autoptr(GArray) mappings = procfs_mappings(task);
    struct rlimit limit;
    if (prlimit(task, RLIMIT_MEMLOCK, NULL, &limit) != 0 ||
        total_size(mappings, false) > limit.rlim_cur)
        return true;
    int64_t result = 0;
    /* MCL_FUTURE is set first, since that call unlocks what is mapped. */
    if (flags & MCL_FUTURE &&
        !target_system_call(target, thread->id, SYS_mlockall,
                            (const uint64_t[6]){flags & ~(uint64_t)MCL_CURRENT}, &result))
        return false;
    for (uint32_t i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        const uint64_t arguments[6] = {mapping->start, mapping->end - mapping->start,
                                       flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0};
        if (!procfs_is_own_memory(mapping) &&
            !target_system_call(target, thread->id, SYS_mlock2, arguments, &result))
            return false;
    }
    return target_set_register(target, thread->id, trace->convention->result, 0);
}

bool limits_after(Trace *trace, Thread *thread, int64_t result)
{
    const SystemCall *call = &thread->call.made;
    if (call->number == SYS_mlockall)
        return result != -ENOMEM || lock_own_mappings(trace, thread, call->arguments[0]);
    uint32_t new = 0, old = 0;
    find_limits(trace, call, &new, &old);
    if (result == 0 && old && call->arguments[old])
        shift_limit(trace, call->arguments[old], call->arguments[old], -trace->limit_excess);
    return true;
}
