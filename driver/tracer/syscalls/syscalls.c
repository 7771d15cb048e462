#include "driver/tracer/syscalls/syscalls.h"

#include <limits.h>
#include <linux/seccomp.h>
#include <string.h>

#include "driver/gdb/breakpoints.h"
#include "driver/gdb/linux/host.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/injection.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/target.h"
#include "driver/program/image/image.h"
#include "driver/tracer/engine.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/nondeterminism.h"
#include "driver/tracer/options.h"
#include "driver/tracer/scopes/link_stack.h"
#include "driver/tracer/scopes/scope.h"
#include "driver/tracer/state.h"
#include "driver/tracer/syscall_filter.h"
#include "driver/tracer/syscalls/clones.h"
#include "driver/tracer/syscalls/limits.h"
#include "driver/tracer/syscalls/rewriting.h"
#include "driver/tracer/syscalls/seed.h"
#include "driver/tracer/syscalls/traps.h"
#include "driver/tracer/thread.h"

typedef struct {
    const char *symbol;
    SyscallWrapper wrapper;
} NamedWrapper;

/* madvise is left out, because every thread calls it as it ends, and would have to stop to be given
 * a context of the fast engine. */
static const NamedWrapper wrappers[] = {
    {"mprotect", {SYS_mprotect}},
    {"pkey_mprotect", {SYS_pkey_mprotect}},
    {"mmap", {SYS_mmap}},
    {"munmap", {SYS_munmap}},
    {"mremap", {SYS_mremap}},
    {"open", {WRAPPER_OPEN}},
    {"__open_nocancel", {WRAPPER_OPEN}},
    {"openat", {SYS_openat}},
    {"sigaction", {SYS_rt_sigaction}},
    {"clone", {SYS_clone, .skipped = 2}},
    {"ptrace", {SYS_ptrace}},
    {"prctl", {SYS_prctl}},
    {"getrlimit", {SYS_getrlimit}},
    {"setrlimit", {SYS_setrlimit}},
    {"prlimit", {SYS_prlimit64}},
    {"mlockall", {SYS_mlockall}},
    {"_exit", {SYS_exit_group}},
    {"syscall", {WRAPPER_ANY_CALL, .skipped = 1}},
};

/* These are only hooked once the program has opened its own memory. */
static const NamedWrapper writers[] = {
    {"write", {SYS_write}},     {"writev", {SYS_writev}},     {"pwrite", {SYS_pwrite64}},
    {"pwritev", {SYS_pwritev}}, {"pwritev2", {SYS_pwritev2}},
};

void syscalls_start_program(Trace *trace)
{
    trace->filter->sees_writes = trace->filter->sees_masks = trace->filter->sees_sending = false;
    trace->filter->range_count = 0;
    variation_set_filter(trace);
}

void syscalls_move_filter(Trace *trace, SyscallFilter *place)
{
    place = place ? place : &trace->own_filter;
    if (trace->filter && trace->filter != place)
        *place = *trace->filter;
    trace->filter = place;
}

void syscalls_watch_code(Trace *trace, CodeRange range)
{
    SyscallFilter *filter = trace->filter;
    CodeRange *unused = NULL;
    for (CodeRange *old = filter->ranges; old < filter->ranges + filter->range_count; old++) {
        if (old->start <= range.start && old->end >= range.end &&
            old->is_from_file >= range.is_from_file)
            return;
        unused = old->end == 0 ? old : unused;
    }
    if (unused) {
        *unused = range;
    } else if (filter->range_count < FILTER_MAX_RANGES) {
        filter->ranges[filter->range_count] = range;
        __atomic_add_fetch(&filter->range_count, 1, __ATOMIC_RELEASE);
    } else {
        /* A range that is too wide only costs stops. */
        CodeRange *last = &filter->ranges[FILTER_MAX_RANGES - 1];
        *last = (CodeRange){MIN(last->start, range.start), MAX(last->end, range.end),
                            last->is_from_file || range.is_from_file};
    }
}

void syscalls_unwatch_code(Trace *trace, uint64_t start, uint64_t end)
{
    SyscallFilter *filter = trace->filter;
    for (CodeRange *old = filter->ranges; old < filter->ranges + filter->range_count; old++)
        if (old->start >= start && old->end <= end)
            old->end = 0;
}

void syscalls_hook_module(Trace *trace, const Module *module)
{
    size_t count = 0;
    const Segment *segments = binary_segments(module->binary, &count);
    for (const Segment *segment = segments; segment < segments + count; segment++) {
        const uint64_t start = module->bias + segment->address;
        if (segment->executable)
            syscalls_watch_code(trace, (CodeRange){start, start + segment->size, true});
    }
    if (!module_is_c_library(module))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(wrappers); i++) {
        Hook *hook = hooks_at_symbol(trace, module, wrappers[i].symbol);
        if (hook && !hook->wrapper) {
            hook->wrapper = &wrappers[i].wrapper;
            trace->engine->arm(trace->engine, hook);
        }
    }
}

/* Hooks that are added late get breakpoints and not patches, since threads may be running the
 * code. */
static void hook_late(Trace *trace, const NamedWrapper *named, size_t count)
{
    const GPtrArray *modules = image_modules(trace->image);
    for (uint32_t m = 0; m < modules->len; m++) {
        for (size_t i = 0; module_is_c_library(modules->pdata[m]) && i < count; i++) {
            Hook *hook = hooks_at_symbol(trace, modules->pdata[m], named[i].symbol);
            if (!hook || hook->wrapper)
                continue;
            hook->wrapper = &named[i].wrapper;
            if (!hook->enters)
                target_add_breakpoint(trace->target, hook->address);
        }
    }
}

static bool read_arguments(Trace *trace, const Thread *thread, const uint8_t *from, uint32_t count,
                           uint64_t arguments[SYSTEM_CALL_ARGUMENTS])
{
    RegisterSet wanted = 0;
    count = MIN(count, SYSTEM_CALL_ARGUMENTS);
    for (uint32_t i = 0; i < count; i++)
        wanted |= REGISTER_BIT(from[i]);
    const Registers *registers = target_registers(trace->target, thread->id, wanted);
    for (uint32_t i = 0; registers && i < count; i++)
        arguments[i] = registers->general[from[i]];
    return registers != NULL;
}

bool syscalls_read(Trace *trace, const Thread *thread, SystemCall *call)
{
    const uint8_t number = trace->convention->system_call;
    const Registers *registers = target_registers(trace->target, thread->id, REGISTER_BIT(number));
    call->number = registers ? (uint32_t)registers->general[number] : 0;
    return registers && read_arguments(trace, thread, host.call_arguments, SYSTEM_CALL_ARGUMENTS,
                                       call->arguments);
}

/* The path is left empty if it cannot be read. */
static void read_path(Trace *trace, uint64_t address, char path[PATH_MAX])
{
    path[target_read(trace->target, address, path, PATH_MAX - 1)] = '\0';
}

bool syscalls_is_wanted(Trace *trace, const SystemCall *call)
{
    bool writes = false;
    const uint64_t address = call_opened_path(call, &writes);
    if (!address)
        return filter_passes(trace->filter, call);
    char path[PATH_MAX];
    read_path(trace, address, path);
    return filter_passes_path(trace->filter, path, writes);
}

bool syscalls_enter_wrapper(Trace *trace, Thread *thread, const Hook *hook)
{
    const Convention *convention = trace->convention;
    if (thread_mode(thread) != MODE_NATIVE)
        return true;
    uint64_t arguments[SYSTEM_CALL_ARGUMENTS] = {0};
    SystemCall call;
    if (!read_arguments(trace, thread, convention->arguments, convention->argument_count,
                        arguments))
        return false;
    wrapper_call(*hook->wrapper, arguments, &call);
    /* At a patch the wrapper is always followed, since resuming the thread there would only bring
     * it back. */
    if (target_has_breakpoint(trace->target, hook->address) && !syscalls_is_wanted(trace, &call))
        return true;
    const Registers *registers =
        target_registers(trace->target, thread->id, link_stack_needs(trace));
    if (registers)
        scope_enter_uncounted(trace, thread, link_stack_enter(trace, thread, registers).level);
    return registers != NULL;
}

static void open_path(Trace *trace, uint64_t address)
{
    char path[PATH_MAX];
    read_path(trace, address, path);
    if (path_is_random(path_ending(path)))
        variation_note(trace, VARIATION_DEVICE);
}

static void take_descriptor(Trace *trace, const Thread *thread, int descriptor)
{
    if (!procfs_is_memory_file(target_task(trace->target, thread->id), descriptor, &(uint64_t){0}))
        return;
    trace->filter->sees_writes = true;
    hook_late(trace, writers, G_N_ELEMENTS(writers));
}

/* The C library's functions that give random bytes to the program have hooks of their own. */
static bool is_librarys_own(const Site *site)
{
    return module_is_c_library(site->module) &&
           (!site->function || strcmp(site->function->symbol, "syscall") != 0);
}

bool syscalls_before(Trace *trace, Thread *thread, const Site *site)
{
    SystemCall *call = &thread->call.made;
    thread->call.is_pending = false;
    if (!syscalls_read(trace, thread, call))
        return false;
    if (call->number == SYS_rt_sigreturn) {
        thread->flood.handled_at = g_get_monotonic_time();
        traps_leave_handler(trace, thread);
        return true;
    }
    /* The dynamic linker's changes to the code are seen at its own hook. */
    if (!syscalls_is_wanted(trace, call) ||
        (site->module == trace->linker && rewriting_concerns(call)))
        return true;
    thread->call.is_pending = true;
    bool writes = false;
    if (call_opened_path(call, &writes))
        open_path(trace, call_opened_path(call, &writes));
    if (rewriting_concerns(call))
        rewriting_before(trace, thread, call);
    switch (call->number) {
    case SYS_rt_sigaction:
    case SYS_rt_sigprocmask:
        traps_before(trace, thread);
        return true;
    case SYS_getrandom:
        if (!is_librarys_own(site))
            variation_note(trace, VARIATION_RANDOM);
        return true;
    case SYS_clock_gettime:
    case SYS_gettimeofday:
    case SYS_getrusage:
    case SYS_times:
        variation_note(trace, VARIATION_CLOCK);
        return true;
    case SYS_kill:
    case SYS_tkill:
    case SYS_tgkill:
    case SYS_rt_sigqueueinfo:
    case SYS_rt_tgsigqueueinfo:
        thread->flood.has_sent = true;
        return true;
    case SYS_clone:
    case SYS_clone3:
        return clones_before(trace, thread);
    case SYS_ptrace:
        trace_cut_short(trace, "counting ended where the program asked to be traced by its parent, "
                               "as a process can have only one tracer");
        trace_detach(trace);
        return false;
    case SYS_prctl:
    case SYS_seccomp:
        if (trace->engine->adapt)
            trace->engine->adapt(trace->engine, thread, CHANGE_SECCOMP);
        return true;
    case SYS_prlimit64:
    case SYS_setrlimit:
        return limits_before(trace, thread);
    case SYS_exit_group:
        /* A signal may come while the check lasts, and bring the thread here again. */
        if (!trace->has_checked_code)
            rewriting_check(trace);
        trace->has_checked_code = true;
        return true;
    default:
        return true;
    }
}

/* The result takes the place of the first argument on some processors. */
static bool restore_arguments(Trace *trace, Thread *thread, bool has_result)
{
    Registers values = {0};
    RegisterSet which = 0;
    for (uint32_t i = 0; i < SYSTEM_CALL_ARGUMENTS; i++) {
        values.general[host.call_arguments[i]] = thread->call.made.arguments[i];
        which |= REGISTER_BIT(host.call_arguments[i]);
    }
    if (has_result)
        which &= ~REGISTER_BIT(trace->convention->result);
    thread->call.is_pending = false;
    return target_set_registers(trace->target, thread->id, which, &values);
}

bool syscalls_cancel(Trace *trace, Thread *thread)
{
    if (!thread->call.is_pending)
        return true;
    if (rewriting_concerns(&thread->call.made))
        rewriting_after(trace, thread);
    if (thread->call.made.number == SYS_clone || thread->call.made.number == SYS_clone3)
        clones_after(trace, thread, 0);
    return restore_arguments(trace, thread, false);
}

bool syscalls_after(Trace *trace, Thread *thread)
{
    if (!thread->call.is_pending)
        return true;
    const SystemCall *call = &thread->call.made;
    const uint8_t where = trace->convention->result;
    const Registers *registers = target_registers(trace->target, thread->id, REGISTER_BIT(where));
    if (!registers || !restore_arguments(trace, thread, true))
        return false;
    const int64_t result = (int64_t)registers->general[where];
    if (rewriting_concerns(call))
        rewriting_after(trace, thread);
    switch (call->number) {
    case WRAPPER_OPEN:
    case SYS_openat:
        take_descriptor(trace, thread, (int)result);
        return true;
    case SYS_rt_sigaction:
    case SYS_rt_sigprocmask:
        if (result == 0)
            traps_after(trace, thread);
        return true;
    case SYS_prctl:
    case SYS_seccomp:
        if (result >= 0 &&
            (call->number == SYS_prctl ? call->arguments[1] == SECCOMP_MODE_FILTER
                                       : call->arguments[0] == SECCOMP_SET_MODE_FILTER))
            target_add_filter(trace->target, call->arguments[2]);
        return true;
    case SYS_getrandom:
        seed_fill(trace, thread, call->arguments[0], result);
        return true;
    case SYS_clone:
    case SYS_clone3:
        clones_after(trace, thread, result);
        return true;
    case SYS_prlimit64:
    case SYS_setrlimit:
    case SYS_getrlimit:
    case SYS_mlockall:
        return limits_after(trace, thread, result);
    default:
        return true;
    }
}
