/* Tells the sink where each thread's stack is. */
#include "driver/tracer/engine.h"

#include <elf.h>
#include <string.h>
#include <sys/resource.h>

#include "driver/gdb/host/host.h"
#include "driver/gdb/procfs.h"
#include "driver/symbols/elf/data_symbols.h"

enum { MAX_MAIN_STACK = 1 << 30, MAX_FRAME = 1 << 20 };

/* glibc keeps it in a variable for debuggers. */
static uint32_t descriptor_size(const Trace *trace, const Module *module)
{
    const Variable *variable =
        binary_variable_by_symbol(module->binary, "_thread_db_sizeof_pthread");
    uint32_t size = 0;
    if (variable)
        target_read(trace->target, module->bias + variable->address, &size, sizeof size);
    return size;
}

/* The room that a thread's own data takes below the thread pointer. */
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
    g_autoptr(GArray) mappings = procfs_mappings(task);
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
    const Mapping *mapping = procfs_mapping_at(mappings, inside);
    if (!mapping)
        return;
    thread->stack_low = mapping->start;
    thread->stack_high = mapping->end;
    struct rlimit limit;
    if (strcmp(mapping->path, "[stack]") == 0 && prlimit(task, RLIMIT_STACK, NULL, &limit) == 0)
        thread->stack_low = mapping->end - MIN(limit.rlim_cur, MAX_MAIN_STACK);
    else if (pointer)
        thread->stack_high = MAX(pointer - thread_storage_size(trace), sp < pointer ? sp + 8 : 0);
    trace_emit(trace, &(Event){EVENT_THREAD_STACK, thread->id,
                               .stack = {thread->stack_low, thread->stack_high}});
}

/* Whether no variable lies from `low` up to `high`. */
static bool is_vacant(const Trace *trace, uint64_t low, uint64_t high)
{
    const Module *program = image_modules(trace->image)->pdata[0];
    uint64_t gap_low = 0, gap_high = 0;
    return low <= high && !binary_variable_at(program->binary, low, &gap_low, &gap_high) &&
           high <= gap_high;
}

/* Linux puts a program's path at the top of its first stack, and a Cortex-M starts with its stack
 * pointer there. Any other stack reaches as far as the frames that can be found on it. */
static uint64_t find_top(const Trace *trace, uint64_t sp, const Callers *callers)
{
    const uint64_t path =
        MAX(target_auxv(trace->target, 0, AT_EXECFN), target_auxv(trace->target, 0, AT_RANDOM));
    if (path - sp < MAX_MAIN_STACK && !target_has_threads(trace->target))
        return (path | (MACHINE_PAGE - 1)) + 1;
    uint64_t top = sp;
    for (uint32_t i = 0; callers && i < callers->count; i++)
        top = MAX(top, callers->cfas[i]);
    if (target_is_bare(trace->target) && trace->first_sp - sp < MAX_FRAME &&
        is_vacant(trace, sp, trace->first_sp))
        top = MAX(top, trace->first_sp);
    return top;
}

bool stacks_have_seen(const Thread *thread, uint64_t sp)
{
    return sp >= thread->seen_stack.low && sp < thread->seen_stack.high;
}

void stacks_see(Trace *trace, Thread *thread, uint64_t sp, uint64_t lowest, const Callers *callers)
{
    const uint64_t low = thread->seen_stack.low, high = thread->seen_stack.high;
    const bool is_same = !callers && sp <= high && sp + MAX_FRAME >= low;
    const uint64_t top = is_same ? high : find_top(trace, sp, callers);
    thread->seen_stack.low = top == high ? MIN(low, lowest) : lowest;
    thread->seen_stack.high = top;
    if (thread->seen_stack.low != low || top != high)
        trace_emit(trace, &(Event){EVENT_THREAD_STACK, thread->id,
                                   .stack = {thread->seen_stack.low, top, .is_seen = true}});
}
