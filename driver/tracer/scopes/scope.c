#include "driver/tracer/scopes/scope.h"

#include <string.h>

#include "driver/gdb/breakpoints.h"
#include "driver/gdb/memory.h"
#include "driver/program/image/image.h"
#include "driver/symbols/functions/functions.h"
#include "driver/tracer/nondeterminism.h"
#include "driver/tracer/options.h"
#include "driver/tracer/platform.h"
#include "driver/tracer/scopes/link_stack.h"
#include "driver/tracer/scopes/other_stack.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"

/* While a call runs on a higher stack, its callers' frames are moved this much further up for the
 * sink, so that they do not seem to have ended. */
#define RAISE (UINT64_C(1) << 62)

/* Stacks are taken to be larger than this, so a shorter jump outwards stays on the same one. */
enum { LEAST_STACK_SIZE = 16 << 10 };

static void push(Thread *thread, Scope scope)
{
    const Scope *outer = thread_top_scope(thread);
    if (!scope.low && outer)
        scope.low = outer->low;
    g_array_append_val(thread->scopes, scope);
}

/* Copying a whole scope would slow down every call and allocation. The caller sets its union. */
static Scope *push_in_place(Thread *thread, ScopeKind kind, uint64_t sp)
{
    const uint64_t low = thread->scopes->len ? thread_top_scope(thread)->low : 0;
    g_array_set_size(thread->scopes, thread->scopes->len + 1);
    Scope *scope = thread_top_scope(thread);
    scope->kind = kind;
    scope->low = low;
    scope->sp = sp;
    scope->return_address = 0;
    scope->has_breakpoint = false;
    return scope;
}

void scope_emit_region_event(Trace *trace, const Thread *thread, EventKind kind, uint64_t sp)
{
    if (thread_mode(thread) == MODE_COUNTED)
        trace_emit(trace,
                   &(Event){kind, thread->id,
                            .region = {.id = thread_deciding_scope(thread)->region_id, .sp = sp}});
}

static bool on_own_stack(const Thread *thread, uint64_t sp)
{
    return sp >= thread->stack_low && sp < thread->stack_high;
}

void scope_enter_region(Trace *trace, Thread *thread, uint64_t sp, bool is_call,
                        const Callers *callers)
{
    const bool is_outermost = on_own_stack(thread, sp) && !thread_deciding_scope(thread);
    Scope *scope = push_in_place(thread, SCOPE_REGION, trace->whole_program ? UINT64_MAX : sp);
    scope->region_id = ++trace->regions;
    if (is_outermost && !trace->whole_program && thread->stack_low)
        scope->low = thread->stack_low;
    trace_emit(trace, &(Event){EVENT_REGION_ENTER, thread->id,
                               .region = {scope->region_id, sp, is_call, callers}});
}

void scope_begin_midway(Trace *trace, Thread *thread, uint64_t sp)
{
    const Scope region = {SCOPE_REGION, .sp = UINT64_MAX, .region_id = ++trace->regions};
    g_array_prepend_val(thread->scopes, region);
    trace_emit(trace, &(Event){EVENT_REGION_ENTER, thread->id,
                               .region = {region.region_id, sp, .is_midway = true}});
    if (thread_mode(thread) != MODE_COUNTED)
        trace_emit(trace,
                   &(Event){EVENT_REGION_SUSPEND, thread->id, .region = {region.region_id, sp}});
}

void scope_end_midway(Trace *trace, Thread *thread)
{
    const uint64_t id = thread_scope_at(thread, 0)->region_id;
    if (thread_mode(thread) != MODE_COUNTED)
        trace_emit(trace, &(Event){EVENT_REGION_RESUME, thread->id, .region.id = id});
    trace_emit(trace, &(Event){EVENT_REGION_LEAVE, thread->id, .region.id = id});
    g_array_remove_index(thread->scopes, 0);
    thread->unfinished.site = NULL;
}

static uint64_t argument(const Scope *scope, uint8_t number)
{
    return number ? scope->call.arguments[number - 1] : 0;
}

static void drop(Trace *trace, Thread *thread, uint32_t index)
{
    if (thread_scope_at(thread, index)->has_breakpoint)
        target_remove_breakpoint(trace->target, thread_scope_at(thread, index)->return_address);
    if (index + 1 == thread->scopes->len)
        thread->scopes->len--;
    else
        g_array_remove_index(thread->scopes, index);
}

/* Sends the event for what a call frees or resizes, if anything. */
static void report_release(Trace *trace, const Thread *thread, const Allocator *allocator,
                           uint64_t block)
{
    if (allocator->kind == ALLOCATOR_FREES && allocator->takes_heap) {
        const EventKind kind = allocator->spares_blocks ? EVENT_FORGET_HEAP : EVENT_FREE_HEAP;
        trace_emit(trace, &(Event){kind, thread->id, .address = block});
    } else if (block) {
        const EventKind kind = allocator->kind == ALLOCATOR_FREES ? EVENT_FREE : EVENT_RESIZE;
        trace_emit(trace,
                   &(Event){kind, thread->id, .address = block, .is_pool = allocator->is_pool});
    }
}

void scope_call_allocator(Trace *trace, Thread *thread, const AllocatorCall *call)
{
    const Allocator *allocator = call->allocator;
    report_release(trace, thread, allocator,
                   allocator->block ? call->arguments[allocator->block - 1] : 0);
    /* Freeing has no result to wait for, but a thread that is followed needs a scope to be in. */
    if (allocator->kind == ALLOCATOR_FREES && (!thread->follows_calls || thread->scopes->len > 0))
        return;
    const uint64_t return_address = call->frame_count ? call->frames[0] : 0;
    /* An old scope at this stack pointer is the same call seen again after a signal, or an earlier
     * one that ended in an exception. */
    for (uint32_t i = thread->scopes->len; i-- > 0;) {
        const Scope *old = thread_scope_at(thread, i);
        if (old->kind == SCOPE_ALLOCATOR && old->sp == call->sp &&
            (old->call.allocator == allocator || old->return_address != return_address))
            drop(trace, thread, i);
    }
    Scope *scope = push_in_place(thread, SCOPE_ALLOCATOR, call->sp);
    scope->return_address = return_address;
    scope->call.allocator = allocator;
    scope->call.frame_count = call->frame_count;
    memcpy(scope->call.arguments, call->arguments, sizeof scope->call.arguments);
    if (call->frame_count)
        memcpy(scope->call.frames, call->frames, sizeof scope->call.frames);
}

void scope_enter_allocator(Trace *trace, Thread *thread, const Scope *call)
{
    scope_call_allocator(trace, thread,
                         &(AllocatorCall){call->call.allocator, call->sp, call->call.arguments,
                                          call->call.frames, call->call.frame_count});
}

/* The size includes the terminator. */
static uint64_t string_size(Trace *trace, uint64_t address)
{
    char bytes[256];
    for (uint64_t size = 0;; size += sizeof bytes) {
        const size_t count = target_read_afresh(trace->target, address + size, bytes, sizeof bytes);
        const size_t length = strnlen(bytes, count);
        if (length < sizeof bytes)
            return size + length + 1;
    }
}

static void report_allocation(Trace *trace, const Thread *thread, const Scope *scope,
                              const Destination *destination)
{
    const uint64_t result = destination->result;
    const Allocator *allocator = scope->call.allocator;
    uint64_t address = allocator_address(allocator, scope->call.arguments, result);
    uint64_t size = allocator_size(allocator, scope->call.arguments, result);
    if (allocator->kind == ALLOCATOR_COPIES && result)
        size = destination->stored ? *destination->stored : string_size(trace, result);
    if (allocator->kind == ALLOCATOR_STORES) {
        address = 0;
        if ((int32_t)result == 0 && destination->stored)
            address = *destination->stored;
        else if ((int32_t)result == 0)
            image_read_word(trace->image, argument(scope, 1), &address);
    }
    trace_emit(trace, &(Event){EVENT_ALLOCATE, thread->id,
                               .allocation = {.allocator = allocator->name,
                                              .address = address,
                                              .size = size,
                                              .resized = argument(scope, allocator->block),
                                              .heap = argument(scope, allocator->takes_heap),
                                              .frame_count = scope->call.frame_count,
                                              .frames = scope->call.frames},
                               .is_pool = allocator->is_pool});
}

void scope_enter_vdso(Trace *trace, Thread *thread, uint64_t pc, uint64_t sp, uint64_t returns_to)
{
    const Module *vdso = image_module_at(trace->image, pc);
    const Function *function = binary_function_at(vdso->binary, pc - vdso->bias);
    const char *name = function ? binary_function_name(vdso->binary, function) : "(unnamed)";
    if (g_str_has_prefix(name, "__vdso_") || g_str_has_prefix(name, "__kernel_"))
        name = strchr(name + 2, '_') + 1;
    if (strstr(name, "time"))
        variation_note(trace, VARIATION_CLOCK);
    push(thread, (Scope){SCOPE_VDSO, .sp = sp, .return_address = returns_to, .vdso = {name, pc}});
}

void scope_enter_handler(Trace *trace, Thread *thread, uint64_t sp, uint64_t low)
{
    scope_emit_region_event(trace, thread, EVENT_REGION_SUSPEND, sp);
    push(thread,
         (Scope){SCOPE_HANDLER, .low = low, .sp = sp,
                 .handler = {thread->signal.is_timer ? thread->signal.number : 0,
                             thread->signal.came_at, thread->unfinished, thread->link_stack->len}});
    thread->unfinished.site = NULL;
}

void scope_enter_uncounted(Trace *trace, Thread *thread, uint64_t sp)
{
    scope_emit_region_event(trace, thread, EVENT_REGION_SUSPEND, sp);
    push(thread, (Scope){SCOPE_UNCOUNTED, .sp = sp});
}

void scope_enter_binding(Trace *trace, Thread *thread, uint64_t sp)
{
    scope_enter_uncounted(trace, thread, sp - 1);
    thread_top_scope(thread)->is_binding = true;
}

/* A call in a PLT may be a retpoline, which never returns. */
void scope_note_call(const Trace *trace, Thread *thread, const Site *call, uint64_t sp)
{
    const Scope *top = thread_top_scope(thread);
    if (top && top->kind == SCOPE_UNCOUNTED && top->is_binding && call->module == trace->linker)
        push(thread, (Scope){SCOPE_NATIVE, .sp = sp, .return_address = site_next(call)});
}

void scope_watch_returns(Trace *trace, const Thread *thread)
{
    for (uint32_t i = thread->scopes->len; i-- > 0;) {
        Scope *scope = thread_scope_at(thread, i);
        if (!scope->return_address)
            break;
        if (!scope->has_breakpoint)
            target_add_breakpoint(trace->target, scope->return_address);
        scope->has_breakpoint = true;
    }
}

static void move_frames(Trace *trace, const Thread *thread, const Scope *region, uint64_t low,
                        uint64_t high, uint64_t distance)
{
    if (region && region->kind == SCOPE_REGION)
        trace_emit(trace, &(Event){EVENT_REGION_MOVE, thread->id,
                                   .move = {region->region_id, low, high, distance}});
}

void scope_enter_other_stack(Trace *trace, Thread *thread, uint64_t sp)
{
    const Scope *top = thread_top_scope(thread);
    if (sp <= top->sp && sp >= top->low)
        return;
    bool raises = sp > top->sp;
    for (uint32_t i = 0; i < thread->scopes->len; i++)
        raises &= thread_scope_at(thread, i)->kind != SCOPE_OTHER_STACK ||
                  !thread_scope_at(thread, i)->has_raised;
    if (raises)
        move_frames(trace, thread, thread_deciding_scope(thread), 0, RAISE, RAISE);
    push(thread,
         (Scope){SCOPE_OTHER_STACK, other_stack_low(top->sp, sp), sp, .has_raised = raises});
}

void scope_move_stack(Trace *trace, const Thread *thread, GArray *scopes, uint64_t low,
                      uint64_t high, uint64_t distance)
{
    for (uint32_t i = 0; distance && i < scopes->len; i++) {
        Scope *scope = &g_array_index(scopes, Scope, i);
        if (scope->sp >= low && scope->sp < high) {
            scope->sp += distance;
            move_frames(trace, thread, scope, low, high, distance);
        }
    }
}

/* The destination is all 0 if the thread never came back from the scope. */
static void leave_top(Trace *trace, Thread *thread, const Destination *destination)
{
    const uint64_t pc = destination->pc;
    const uint64_t sp = destination->sp;
    const Scope *scope = thread_top_scope(thread);
    const ScopeKind kind = scope->kind;
    const bool returned =
        pc == scope->return_address && sp == link_stack_after_return(trace, scope->sp);
    if (kind == SCOPE_REGION)
        scope_emit_region_event(trace, thread, EVENT_REGION_LEAVE, sp);
    else if (kind == SCOPE_ALLOCATOR && returned)
        report_allocation(trace, thread, scope, destination);
    else if (kind == SCOPE_VDSO && returned && thread_mode(thread) == MODE_COUNTED)
        trace_emit(trace, &(Event){EVENT_VDSO_CALL, thread->id,
                                   .vdso = {scope->vdso.name, sp, scope->vdso.entry}});
    else if (kind == SCOPE_OTHER_STACK && scope->has_raised)
        move_frames(trace, thread, thread_deciding_scope(thread), RAISE, UINT64_MAX, -RAISE);
    else if (kind == SCOPE_HANDLER && scope->handler.unfinished.site &&
             scope->handler.unfinished.site->address == pc)
        thread->unfinished = scope->handler.unfinished;
    drop(trace, thread, thread->scopes->len - 1);
    if (kind == SCOPE_HANDLER || kind == SCOPE_UNCOUNTED)
        scope_emit_region_event(trace, thread, EVENT_REGION_RESUME, sp);
}

/* Returns whether a jump out of the region has led to another stack, and not to one of the region's
 * callers as an exception does. */
static bool is_lost(const Trace *trace, const Thread *thread, const Scope *region, uint64_t sp)
{
    if (sp == link_stack_after_return(trace, region->sp) || !trace->platform->knows_stacks)
        return false;
    if (on_own_stack(thread, region->sp))
        return !on_own_stack(thread, sp);
    return on_own_stack(thread, sp) || sp - region->sp >= LEAST_STACK_SIZE;
}

void scope_report_lost(Trace *trace, uint64_t pc)
{
    g_autofree char *place = image_describe(trace->image, pc);
    trace_cut_short(trace,
                    "a chosen function moved to another stack, in %s; if it was resumed later, "
                    "the rest of that call is not counted",
                    place);
}

void scope_unwind(Trace *trace, Thread *thread, const Destination *destination)
{
    const uint64_t sp = destination->sp;
    for (const Scope *top; (top = thread_top_scope(thread)) && (sp > top->sp || sp < top->low);) {
        if (top->kind == SCOPE_REGION && thread->scopes->len == 1 &&
            is_lost(trace, thread, top, sp))
            scope_report_lost(trace, destination->pc);
        leave_top(trace, thread, destination);
    }
}

void scope_leave_all(Trace *trace, Thread *thread)
{
    while (thread->scopes->len)
        leave_top(trace, thread, &(Destination){0});
    thread->unfinished.site = NULL;
}
