#include "driver/tracer/syscalls/rewriting.h"

#include <limits.h>
#include <sys/uio.h>
#include <unistd.h>

#include "driver/gdb/breakpoints.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/breakpoints.h"
#include "driver/gdb/local/patches.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/target.h"
#include "driver/program/image/image.h"
#include "driver/tracer/engine.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/syscall_filter.h"
#include "driver/tracer/thread.h"
#include "driver/util/host_facts.h"

typedef struct {
    Trace *trace;
    uint64_t start, end;
    bool is_replaced;  /* The call itself replaces the code. */
    bool is_writable;  /* The program can change it afterwards, with no further call. */
    bool stays_usable; /* It can still be read and run. */
} CodeChange;

static bool is_write(uint64_t number)
{
    return number == SYS_write || number == SYS_writev || number == SYS_pwrite64 ||
           number == SYS_pwritev || number == SYS_pwritev2;
}

bool rewriting_concerns(const SystemCall *call)
{
    const uint64_t number = call->number;
    return is_write(number) || number == SYS_mprotect || number == SYS_pkey_mprotect ||
           number == SYS_mmap || number == SYS_munmap || number == SYS_mremap ||
           number == SYS_madvise;
}

static uint64_t written_size(Trace *trace, const SystemCall *call)
{
    if (call->number == SYS_write || call->number == SYS_pwrite64)
        return call->arguments[2];
    uint64_t size = 0;
    struct iovec part;
    for (uint64_t i = 0; i < MIN(call->arguments[2], IOV_MAX); i++)
        if (target_read(trace->target, call->arguments[1] + i * sizeof part, &part, sizeof part))
            size += part.iov_len;
    return size;
}

static CodeChange describe_write(Trace *trace, const Thread *thread, const SystemCall *call)
{
    uint64_t start = 0;
    if (!procfs_is_memory_file(target_task(trace->target, thread->id), (int)call->arguments[0],
                               &start))
        return (CodeChange){trace};
    if (call->number != SYS_write && call->number != SYS_writev && call->arguments[3] != UINT64_MAX)
        start = call->arguments[3];
    return (CodeChange){trace, start, start + written_size(trace, call), true,
                        .stays_usable = true};
}

static CodeChange describe(Trace *trace, const Thread *thread, const SystemCall *call)
{
    const uint64_t *arguments = call->arguments;
    if (is_write(call->number))
        return describe_write(trace, thread, call);
    CodeChange change = {trace, arguments[0], arguments[0] + arguments[1], .is_replaced = true};
    if (call->number == SYS_mprotect || call->number == SYS_pkey_mprotect) {
        change.is_replaced = false;
        change.is_writable = arguments[2] & PROT_WRITE;
        change.stays_usable = arguments[2] & PROT_READ && arguments[2] & PROT_EXEC;
    } else if (call->number == SYS_mmap) {
        change.is_replaced = arguments[3] & MAP_FIXED;
        change.is_writable =
            change.is_replaced && (arguments[2] & PROT_WRITE || arguments[3] & MAP_SHARED);
        change.stays_usable = !change.is_replaced;
    } else if (call->number == SYS_mremap && arguments[3] & MREMAP_FIXED &&
               filter_has_code(trace->filter, arguments[4], arguments[2], true)) {
        change = (CodeChange){trace, arguments[4], arguments[4] + arguments[2], true, true};
    }
    return change;
}

/* A hooked function's first bytes may be among those that change, so a patch becomes a breakpoint,
 * which takes only one. If the change will not be seen, a hook that begins regions moves to a debug
 * register, and takes none. */
static void make_hook_safe(void *address, void *value, void *data)
{
    const CodeChange *change = data;
    const Hook *hook = value;
    Target *target = change->trace->target;
    /* image_unfix() includes the page before. */
    if (hook->address < change->start - MACHINE_PAGE || hook->address >= change->end)
        return;
    if (target_remove_patches(target, hook->address, hook->address + 1))
        target_add_breakpoint(target, hook->address);
    if (hook->enters && change->is_writable && hook->address >= change->start)
        target_use_debug_register(target, hook->address);
}

static void report_missed(Trace *trace, uint64_t address)
{
    g_autofree char *place = image_describe(trace->image, address);
    trace_cut_short(trace,
                    "the program changed the code of %s in a way that stepcount could not "
                    "follow",
                    place);
}

static void check_hooks(Trace *trace, uint64_t start, uint64_t end)
{
    const bool can_tell = trace->vm_children->len == 0;
    const uint64_t address = can_tell ? target_find_overwritten(trace->target, start, end) : 0;
    if (address)
        report_missed(trace, address);
}

void rewriting_before(Trace *trace, Thread *thread, const SystemCall *call)
{
    CodeChange change = describe(trace, thread, call);
    const uint64_t page = (uint64_t)getpagesize();
    if (change.end > change.start) {
        change.start -= change.start % page;
        change.end += -change.end % page;
    }
    thread->call.data[0] = change.start;
    thread->call.data[1] = change.end;
    if (change.end <= change.start)
        return;
    check_hooks(trace, change.start, change.end);
    const bool may_differ = change.is_replaced || change.is_writable || !change.stays_usable;
    const bool unfixes = may_differ && image_unfix(trace->image, change.start, change.end);
    if (may_differ)
        g_hash_table_foreach(trace->hooks, make_hook_safe, &change);
    if (change.is_replaced)
        target_lift_breakpoints(trace->target, change.start, change.end);
    if (trace->engine->forget && (unfixes || !change.stays_usable))
        trace->engine->forget(trace->engine, change.start - MACHINE_PAGE, change.end, false);
}

void rewriting_after(Trace *trace, const Thread *thread)
{
    if (trace->vm_children->len == 0)
        target_renew_breakpoints(trace->target, thread->call.data[0], thread->call.data[1]);
}

void rewriting_check(Trace *trace)
{
    const uint64_t stale = trace->engine->find_stale ? trace->engine->find_stale(trace->engine) : 0;
    if (stale)
        report_missed(trace, stale);
    check_hooks(trace, 0, UINT64_MAX);
}
