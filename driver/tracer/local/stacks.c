#include "driver/tracer/local/stacks.h"

#include <string.h>
#include <sys/resource.h>

#include "driver/gdb/linux/host.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/injection.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/target.h"
#include "driver/program/image/image.h"
#include "driver/symbols/elf/data_symbols.h"
#include "driver/tracer/initial_stack.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"

enum { MAX_MAIN_STACK = 1 << 30 };

/* glibc keeps the size of a thread's descriptor in a variable for debuggers. */
static uint32_t descriptor_size(const Trace *trace, const Module *module)
{
    const Variable *variable =
        binary_variable_by_symbol(module->binary, "_thread_db_sizeof_pthread");
    uint32_t size = 0;
    if (variable)
        target_read(trace->target, module->bias + variable->address, &size, sizeof size);
    return size;
}

/* Returns the room that a thread's own data takes below the thread pointer. */
static uint64_t thread_storage_size(const Trace *trace)
{
    const GPtrArray *modules = image_modules(trace->image);
    uint64_t size = 0;
    for (uint32_t i = 0; i < modules->len; i++) {
        const Module *module = modules->pdata[i];
        size += host.has_storage_below ? binary_thread_storage_size(module->binary)
                                       : descriptor_size(trace, module);
    }
    return size;
}

void stacks_find(Trace *trace, Thread *thread, GPid task, uint64_t sp, uint64_t pointer)
{
    /* The C library puts a thread's own data at the top of its stack, so the thread pointer finds
     * that stack even while a coroutine or a handler runs on another. */
    const uint64_t inside = pointer ? pointer : sp;
    uint64_t self = pointer;
    if (pointer && host.has_storage_below)
        image_read_word(trace->image, pointer, &self);
    /* Go's threads have their data on the heap, and none of it points to itself. */
    if (self != pointer) {
        thread->stack_low = thread->stack_high = UINT64_MAX;
        return;
    }
    Mapping mapping;
    if (!procfs_find_mapping(task, inside, &mapping))
        return;
    g_autofree char *path = mapping.path;
    thread->stack_low = mapping.start;
    thread->stack_high = mapping.end;
    struct rlimit limit;
    if (strcmp(path, "[stack]") == 0 && prlimit(task, RLIMIT_STACK, NULL, &limit) == 0)
        thread->stack_low = mapping.end - MIN(limit.rlim_cur, MAX_MAIN_STACK);
    else if (pointer)
        thread->stack_high = MAX(pointer - thread_storage_size(trace), sp < pointer ? sp + 8 : 0);
    trace_emit(trace, &(Event){EVENT_THREAD_STACK, thread->id,
                               .stack = {thread->stack_low, thread->stack_high}});
}

/* The ELF ABI puts the executable's segment next to the thread pointer: just below it, or else
 * above a control block of two words. */
static uint64_t storage_start(const ThreadSegment *segment, uint64_t pointer)
{
    const uint64_t mask = MAX(segment->alignment, 1) - 1;
    const uint64_t control = 2 * sizeof(void *);
    return host.has_storage_below
               ? pointer - segment->size - (-(segment->address + segment->size) & mask)
               : pointer + control + ((segment->address - control) & mask);
}

void stacks_find_storage(Trace *trace, Thread *thread)
{
    if (thread->has_storage || !trace->sink->needs_callers)
        return;
    const Registers *registers =
        target_registers(trace->target, thread->id, REGISTER_BIT(host.thread_pointer));
    const uint64_t pointer = registers ? registers->general[host.thread_pointer] : 0;
    const GPtrArray *modules = image_modules(trace->image);
    for (uint32_t i = 0; pointer && i < modules->len; i++) {
        const Module *module = modules->pdata[i];
        if (!module->is_executable)
            continue;
        thread->has_storage = true;
        const ThreadSegment segment = binary_thread_segment(module->binary);
        const uint64_t start = storage_start(&segment, pointer);
        if (segment.size > 0)
            trace_emit(trace, &(Event){EVENT_THREAD_STORAGE, thread->id,
                                       .storage = {module, start, start + segment.size}});
    }
}

bool stacks_find_own(Trace *trace, Thread *thread, const uint64_t *unused)
{
    stacks_find_storage(trace, thread);
    if (thread->stack_high)
        return true;
    const GPid task = target_task(trace->target, thread->id);
    const Registers *registers =
        target_registers(trace->target, thread->id,
                         REGISTER_BIT(trace->convention->sp) | REGISTER_BIT(host.thread_pointer));
    if (registers)
        stacks_find(trace, thread, task, registers->general[trace->convention->sp],
                    registers->general[host.thread_pointer]);
    return registers != NULL;
}

bool stacks_tell_kernel(Trace *trace, const Thread *thread, const InitialStack *stack, uint64_t sp,
                        uint64_t shift)
{
    enum { START_CODE = 26, END_CODE, START_DATA = 45, END_DATA, START_BRK };
    const GPid pid = target_pid(trace->target);
    const uint64_t auxv = sp + stack->auxv_index * stack->word_size;
    struct prctl_mm_map map = {
        .start_code = procfs_stat_field(pid, START_CODE),
        .end_code = procfs_stat_field(pid, END_CODE),
        .start_data = procfs_stat_field(pid, START_DATA),
        .end_data = procfs_stat_field(pid, END_DATA),
        .start_brk = procfs_stat_field(pid, START_BRK),
        .start_stack = sp,
        .arg_start = stack->arguments + shift,
        .arg_end = stack->environment + shift,
        .env_start = stack->environment + shift,
        .env_end = stack->end + shift,
        .auxv = GSIZE_TO_POINTER(auxv),
        .auxv_size = (uint32_t)((stack->word_count - stack->auxv_index) * stack->word_size),
        .exe_fd = UINT32_MAX,
    };
    map.brk = map.start_brk;
    const uint64_t arguments[6] = {PR_SET_MM, PR_SET_MM_MAP, sp - sizeof map, sizeof map};
    int64_t result = -1;
    return target_write(trace->target, arguments[2], &map, sizeof map) &&
           target_system_call(trace->target, thread->id, SYS_prctl, arguments, &result) &&
           result == 0;
}
