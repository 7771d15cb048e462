#include "driver/tracer/scopes/link_stack.h"

#include "driver/gdb/target.h"
#include "driver/program/image/image.h"
#include "driver/symbols/functions/functions.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"

enum { MAX_CALLS_AT_SP = 4 }; /* This is the least alignment of a stack. */
/* A Cortex-M handler finds at least this in lr. */
#define LEAST_EXCEPTION_RETURN UINT64_C(0xffffff00)

typedef struct {
    uint64_t sp, return_address;
    bool was_stepped; /* The call was stepped, so the entry below it is that of its caller. */
} OpenCall;

static OpenCall *top_call(const Thread *thread)
{
    return thread->link_stack->len
               ? &g_array_index(thread->link_stack, OpenCall, thread->link_stack->len - 1)
               : NULL;
}

/* Drops the calls of the signal handlers that `sp` has left, and returns how many calls belong
 * to code that is still interrupted. Those must be kept, even if an alternate stack lies above
 * theirs. */
static uint32_t count_interrupted(Thread *thread, uint64_t sp)
{
    for (uint32_t i = thread->scopes->len; i-- > 0;) {
        const Scope *scope = &g_array_index(thread->scopes, Scope, i);
        if (scope->kind != SCOPE_HANDLER)
            continue;
        if (sp >= scope->low && sp <= scope->sp)
            return scope->handler.link_count;
        g_array_set_size(thread->link_stack,
                         MIN(thread->link_stack->len, scope->handler.link_count));
    }
    return 0;
}

static void drop_below(Thread *thread, uint64_t sp)
{
    const uint32_t kept = count_interrupted(thread, sp);
    while (thread->link_stack->len > kept && top_call(thread)->sp < sp)
        g_array_set_size(thread->link_stack, thread->link_stack->len - 1);
}

static uint32_t count_calls_at(const Thread *thread, uint64_t sp)
{
    uint32_t count = 0;
    while (count < thread->link_stack->len && top_call(thread)[-(int64_t)count].sp == sp)
        count++;
    return count;
}

static uint64_t level(const Thread *thread, uint64_t sp)
{
    return sp - MIN(count_calls_at(thread, sp), MAX_CALLS_AT_SP);
}

RegisterSet link_stack_needs(const Trace *trace)
{
    const Convention *convention = trace->convention;
    return REGISTER_BIT(convention->sp) |
           (convention->link == REGISTER_NONE ? 0 : REGISTER_BIT(convention->link));
}

FunctionEntry link_stack_enter(Trace *trace, Thread *thread, const Registers *registers)
{
    const Convention *convention = trace->convention;
    OpenCall link = {registers->general[convention->sp]};
    if (convention->link == REGISTER_NONE) {
        image_read_word(trace->image, link.sp, &link.return_address);
        return (FunctionEntry){link.sp, link.return_address};
    }
    link.return_address = registers->general[convention->link] & ~UINT64_C(1);
    drop_below(thread, link.sp);
    const OpenCall *top = top_call(thread);
    if (!top || top->sp != link.sp || top->return_address != link.return_address) {
        /* The call was not seen, so nor were the returns before it. */
        if (thread_mode(thread) == MODE_NATIVE)
            drop_below(thread, link.sp + 1);
        g_array_append_val(thread->link_stack, link);
    }
    return (FunctionEntry){level(thread, link.sp), link.return_address};
}

/* Returns true for a jump through a table or a tail call, and false for longjmp or the landing of
 * an exception. */
static bool stays_in_frame(const Trace *trace, const Site *from, uint64_t pc)
{
    if (!from || from->instruction.flow == FLOW_RETURN)
        return false;
    const Module *module = image_module_at(trace->image, pc);
    const uint64_t offset = pc - module->bias;
    const Function *to = module->binary ? binary_function_at(module->binary, offset) : NULL;
    return !to || !from->function || to == from->function || to->address == offset ||
           to->kind == FUNCTION_STUB || to->kind == FUNCTION_COLD ||
           from->function->kind == FUNCTION_STUB || from->function->kind == FUNCTION_COLD;
}

static bool leaves_exception(const Trace *trace, const Thread *thread, const Site *from)
{
    const OpenCall *top = top_call(thread);
    return top && top->return_address >= LEAST_EXCEPTION_RETURN &&
           trace->convention->pointer_size == 4 && target_is_bare(trace->target) && from &&
           from->instruction.flow == FLOW_RETURN;
}

uint64_t link_stack_follow(const Trace *trace, Thread *thread, const Site *from, uint64_t pc,
                           uint64_t sp)
{
    if (trace->convention->link == REGISTER_NONE)
        return sp;
    /* The return from a Cortex-M exception may lead to another stack, or straight into the next
     * handler. */
    if (leaves_exception(trace, thread, from)) {
        sp = top_call(thread)->sp;
        drop_below(thread, sp + 1);
        return sp;
    }
    drop_below(thread, sp);
    if (from && from->instruction.flow == FLOW_CALL) {
        g_array_append_vals(thread->link_stack, &(OpenCall){sp, site_next(from), true}, 1);
        return level(thread, sp);
    }
    const uint32_t open_calls = count_calls_at(thread, sp);
    for (uint32_t i = 0; i < open_calls; i++) {
        if (top_call(thread)[-(int64_t)i].return_address == pc) {
            g_array_set_size(thread->link_stack, thread->link_stack->len - i - 1);
            return level(thread, sp);
        }
    }
    if (!stays_in_frame(trace, from, pc))
        drop_below(thread, sp + 1);
    return level(thread, sp);
}

void link_stack_extend(const Thread *thread, Callers *callers)
{
    for (uint32_t i = 0; i < MIN(thread->link_stack->len, EVENT_MAX_FRAMES); i++) {
        const OpenCall *link = top_call(thread) - i;
        if (i == callers->count)
            callers->addresses[callers->count++] = link->return_address;
        if (callers->addresses[i] != link->return_address || !link->was_stepped)
            return;
    }
}

uint64_t link_stack_level(const Trace *trace, Thread *thread, uint64_t sp)
{
    if (trace->convention->link == REGISTER_NONE)
        return sp;
    drop_below(thread, sp);
    return level(thread, sp);
}

GArray *link_stack_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(OpenCall));
}
