/* This code runs inside the program. It tracks a thread's scopes as tracer/scopes/scope.c does,
 * logs their beginnings and ends, and finds the translation to go on with. It can use no C library,
 * no static data and no vector registers. */
#include "driver/engine/fast/runtime/runtime.h"

#include "driver/decode/x86/x86.h"
#include "driver/engine/fast/runtime/requests.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/engine/fast/runtime/stack_walk.h"
#include "driver/tracer/scopes/other_stack.h"
#include "driver/tracer/syscall_filter.h"

enum { SECTION_ROOM = 4096, PREFETCHED_BYTES = 1024 };
enum { HALF_RING = SEGMENTS / 2 * SEGMENT_SIZE, FULL_RING = (SEGMENTS - 2) * SEGMENT_SIZE };

SHARED_INLINE uint64_t unread(const ThreadContext *context)
{
    return ring_unread(context->cursor, SHARED_LOAD(context->read));
}

static RUNTIME void open_segment(ThreadContext *context)
{
    if (unread(context) >= FULL_RING) {
        WAIT_UNTIL(context, unread(context) < FULL_RING);
    } else if (unread(context) >= HALF_RING) {
        wake_host();
    }
    const uint64_t cursor = ring_next_segment(context->self, context->cursor);
    ((RecordHeader *)POINTER(cursor))->stamp = 0;
    SHARED_STORE(context->cursor, cursor);
}

/* Waits for stepcount if the unread records may reach a limit that ends the program, so that the
 * program cannot act on the world after that limit. */
SHARED_INLINE void stay_within_limit(ThreadContext *context)
{
    if (SHARED->headroom != UINT64_MAX &&
        unread(context) / sizeof(uint64_t) >= SHARED_LOAD(SHARED->headroom)) {
        WAIT_UNTIL(context, unread(context) == 0);
    }
}

SHARED_INLINE RuntimeRecord *begin_record(ThreadContext *context)
{
    if (ring_is_full(context->cursor))
        open_segment(context);
    RuntimeRecord *record = POINTER(context->cursor);
    /* stepcount's core has the ring's cache lines, and taking a stamp waits for every store. */
#pragma GCC unroll 4
    for (uint32_t at = 0; at < RECORD_MAX_WORDS * sizeof(uint64_t); at += CACHE_LINE)
        __asm__("prefetchw %a0" : : "p"((uint8_t *)record + PREFETCHED_BYTES + at));
    record->sp = context->registers[X86_RSP];
    record->pc = context->pc;
    return record;
}

/* Gives a heap event a stamp of its own. The provisional stamp that is stored first holds back
 * other threads' later events until the record is committed. */
SHARED_INLINE void take_stamp(RuntimeRecord *record)
{
    SHARED_STORE(record->header.stamp, SHARED_LOAD(SHARED->epoch));
    SHARED_STORE(record->header.stamp, __atomic_fetch_add(&SHARED->epoch, 2, __ATOMIC_SEQ_CST) + 1);
}

SHARED_INLINE void commit(ThreadContext *context, RuntimeRecord *record, uint32_t id, bool taken,
                          void *end)
{
    const uint32_t words = (uint32_t)((uint64_t *)end - (uint64_t *)record);
    record->header.tag =
        id << RECORD_ID_SHIFT | RECORD_RUNTIME | RECORD_SPECIAL | taken * RECORD_TAKEN | words;
    ((RecordHeader *)end)->stamp = 0;
    SHARED_STORE(context->cursor, (uintptr_t)end);
}

/* One hook can begin several scopes. */
SHARED_INLINE bool has_room_for_scopes(const ThreadContext *context)
{
    return context->depth + 3 <= MAX_RUNTIME_SCOPES;
}

SHARED_INLINE RuntimeScope *push(ThreadContext *context, FastMode mode)
{
    const RuntimeScope *outer = &context->scopes[context->depth];
    RuntimeScope *scope = &context->scopes[++context->depth];
    scope->low = outer->low;
    scope->sp = context->registers[X86_RSP];
    scope->stores_at = 0;
    scope->copies = false;
    scope->mode = mode;
    scope->has_deciding_scope = outer->has_deciding_scope;
    scope->allocates = false;
    return scope;
}

/* `fourth` is the register of the fourth argument, the only one in which functions and system calls
 * differ. */
SHARED_INLINE void take_arguments(const ThreadContext *context, uint32_t fourth,
                                  uint64_t *arguments)
{
    arguments[0] = context->registers[X86_RDI];
    arguments[1] = context->registers[X86_RSI];
    arguments[2] = context->registers[X86_RDX];
    arguments[3] = context->registers[fourth];
    arguments[4] = context->registers[X86_R8];
    arguments[5] = context->registers[X86_R9];
}

SHARED_INLINE FastMode allocator_mode(const ThreadContext *context)
{
    return context->scopes[context->depth].mode == FAST_COUNTED ? FAST_COUNTED : FAST_FOLLOWED;
}

SHARED_INLINE void enter_allocator(ThreadContext *context, DirectoryValue hook)
{
    RuntimeRecord *record = begin_record(context);
    uint64_t *arguments = record->call.arguments;
    take_arguments(context, X86_RCX, arguments);
    uint64_t *end = record->call.frames;
    if (hook.hook.allocates) {
        end = list_frames(context, record);
        RuntimeScope *scope = push(context, allocator_mode(context));
        scope->allocates = true;
        scope->stores_at = hook.hook.stores ? arguments[0] : 0;
        scope->copies = hook.hook.copies;
    } else if (context->depth == 0) {
        push(context, FAST_FOLLOWED);
    }
    if (hook.hook.releases)
        take_stamp(record);
    commit(context, record, RECORD_CALL, false, end);
}

SHARED_INLINE bool restores_gs(const ThreadContext *context)
{
    return context->program_gs || SHARED->always_restores_gs;
}

SHARED_INLINE void enter_region(ThreadContext *context, bool is_call)
{
    RuntimeRecord *record = begin_record(context);
    uint64_t *end = SHARED->wants_callers ? list_callers(context, record) : &record->pc;
    if (context->depth == 0) {
        context->deferred_pc =
            SHARED->wants_totals && is_call && !restores_gs(context) ? context->pc : 0;
        context->deferred_sp = context->registers[X86_RSP];
    }
    RuntimeScope *scope = push(context, FAST_COUNTED);
    if (!scope->has_deciding_scope && scope->sp >= context->stack_low &&
        scope->sp < context->stack_high)
        scope->low = context->stack_low;
    scope->has_deciding_scope = true;
    commit(context, record, RECORD_ENTER, is_call, end);
}

SHARED_INLINE void enter_vdso(ThreadContext *context)
{
    RuntimeRecord *record = begin_record(context);
    record->vdso_returns_to = word_at(push(context, FAST_FOLLOWED)->sp);
    commit(context, record, RECORD_VDSO, false, &record->vdso_returns_to + 1);
}

SHARED_INLINE void enter_binding(ThreadContext *context)
{
    RuntimeRecord *record = begin_record(context);
    RuntimeScope *scope = push(context, FAST_FOLLOWED);
    scope->sp--;
    scope->has_deciding_scope = true;
    commit(context, record, RECORD_BINDING, false, &record->pc);
}

SHARED_INLINE void enter_other_stack(ThreadContext *context)
{
    const RuntimeScope *outer = &context->scopes[context->depth];
    const uint64_t sp = context->registers[X86_RSP];
    if (sp <= outer->sp && sp >= outer->low)
        return;
    RuntimeRecord *record = begin_record(context);
    push(context, outer->mode)->low = other_stack_low(outer->sp, sp);
    commit(context, record, RECORD_OTHER_STACK, false, &record->pc);
}

/* Pads out a segment that has little room left, so that it cannot fill up in a restartable
 * sequence. */
static RUNTIME void make_room_for_section(ThreadContext *context)
{
    while (context->cursor % SEGMENT_SIZE > SEGMENT_SIZE - SECTION_ROOM) {
        RuntimeRecord *record = POINTER(context->cursor);
        commit(context, record, RECORD_PADDING, false, (uint64_t *)record + RECORD_MAX_WORDS);
    }
}

SHARED_INLINE void handle_hook(ThreadContext *context, DirectoryValue hook)
{
    if (hook.hook.enters && context->scopes[context->depth].mode != FAST_COUNTED)
        enter_region(context, hook.hook.is_call);
    if (hook.hook.allocates || hook.hook.releases)
        enter_allocator(context, hook);
    if (hook.hook.is_vdso)
        enter_vdso(context);
    if (hook.hook.binds)
        enter_binding(context);
    if (hook.hook.is_stack_call)
        enter_other_stack(context);
}

/* The size includes the terminator. The text is volatile so that the compiler does not call
 * strlen. */
SHARED_INLINE uint64_t string_size(uint64_t address)
{
    const volatile char *text = POINTER(address);
    uint64_t size = 1;
    while (text[size - 1])
        size++;
    return size;
}

SHARED_INLINE void leave(ThreadContext *context)
{
    RuntimeRecord *record = begin_record(context);
    record->leave.result = context->registers[X86_RAX];
    record->leave.stored = 0;
    bool allocates = false;
    const uint64_t sp = record->sp;
    for (const RuntimeScope *scope = &context->scopes[context->depth];
         context->depth > 0 && (sp > scope->sp || sp < scope->low); scope--, context->depth--) {
        allocates |= scope->allocates;
        if (scope->stores_at && sp == scope->sp + 8 && (int32_t)record->leave.result == 0)
            record->leave.stored = word_at(scope->stores_at);
        if (scope->copies && sp == scope->sp + 8 && record->leave.result)
            record->leave.stored = string_size(record->leave.result);
    }
    if (allocates)
        take_stamp(record);
    commit(context, record, RECORD_LEAVE, false, &record->leave.stored + 1);
    stay_within_limit(context);
}

SHARED_INLINE void log_deferred_exit(ThreadContext *context)
{
    RuntimeRecord *record = begin_record(context);
    record->sp = context->deferred_sp + 8;
    commit(context, record, RECORD_LEAVE, false, &record->leave.stored + 1);
    context->depth = 0;
    SHARED_STORE(context->entries_and_exits, context->entries_and_exits - 1);
}

SHARED_INLINE uint64_t go_native(ThreadContext *context, uint64_t pc)
{
    context->native_pc = pc;
    return restores_gs(context) ? (uintptr_t)runtime_restore_gs : pc;
}

/* Nobody would take the trap of a program that has been released, or whose stepcount has died. */
static RUNTIME uint64_t trap(ThreadContext *context)
{
    return SHARED->outlives_host && (SHARED_LOAD(SHARED->is_released) || has_lost_host())
               ? go_native(context, context->pc)
               : (uintptr_t)runtime_trap;
}

/* Returns whether a thread that has just left its outermost scope did so by a plain return, which
 * runtime_return can repeat. */
SHARED_INLINE bool can_return(const ThreadContext *context)
{
    const uint64_t slot = context->registers[X86_RSP] - 8;
    return slot == context->scopes[1].sp && !restores_gs(context) && word_at(slot) == context->pc;
}

/* Returns whether the tracer has to see the call. If reading its path faults, stepcount takes
 * over. */
static RUNTIME bool is_wanted(const SystemCall *call)
{
    bool writes = false;
    const uint64_t path = call_opened_path(call, &writes);
    return path ? filter_passes_path(&SHARED->filter, POINTER(path), writes)
                : filter_passes(&SHARED->filter, call);
}

static RUNTIME uint64_t enter_wrapper(ThreadContext *context, SyscallWrapper wrapper)
{
    uint64_t arguments[SYSTEM_CALL_ARGUMENTS];
    SystemCall call;
    take_arguments(context, X86_RCX, arguments);
    wrapper_call(wrapper, arguments, &call);
    const uint64_t bypass = look_up(TOPIC_BYPASS, context->pc).bits;
    return !bypass || is_wanted(&call) ? trap(context) : go_native(context, bypass);
}

static RUNTIME bool must_step_call(ThreadContext *context)
{
    SystemCall call;
    call.number = (uint32_t)context->registers[X86_RAX];
    take_arguments(context, X86_R10, call.arguments);
    stay_within_limit(context);
    return call_changes_threads(call.number) || is_wanted(&call);
}

/* See switches_watch_jumps(). Coroutines switch all the time, so their first jumps give them away.
 */
SHARED_INLINE bool must_check_jump(ThreadContext *context)
{
    enum { CHECKED_JUMPS = 16 };
    return !context->scopes[context->depth].low || context->jumps_seen++ < CHECKED_JUMPS;
}

/* Returns the address at which the thread goes on, in the mode of its innermost scope. */
static RUNTIME uint64_t resume(ThreadContext *context, DirectoryValue hook)
{
    const uint64_t pc = context->pc;
    const uint64_t reason = context->reason;
    const FastMode mode = context->scopes[context->depth].mode;
    if (SHARED_LOAD(SHARED->is_released))
        return go_native(context, pc);
    if (mode == FAST_UNKNOWN ||
        (hook.hook.is_stack_jump && mode == FAST_COUNTED && must_check_jump(context)))
        return trap(context);
    if (mode == FAST_NATIVE)
        return hook.hook.is_wrapper ? enter_wrapper(context, hook.hook.wrapper)
                                    : go_native(context, pc);
    const DirectoryValue value = demand(context, mode, pc);
    const uint64_t pad = ARENA_CODE + value.translation.pad;
    if (!value.bits)
        return go_native(context, pc);
    if (reason == REASON_MISS)
        SHARED_STORE(SHARED->jump_tables[mode][pc % JUMP_TABLE_SIZE], pad);
    if (reason <= REASON_LEAVE)
        return pad + value.translation.entry;
    if (value.translation.is_system_call && must_step_call(context))
        return trap(context);
    return SHARED_LOAD(SHARED->is_released) ? go_native(context, pc) : pad + value.translation.body;
}

static RUNTIME uint64_t dispatch_any(ThreadContext *context)
{
    const uint64_t reason = context->reason;
    const DirectoryValue hook =
        reason == REASON_HOOK ? look_up(TOPIC_HOOK, context->pc) : (DirectoryValue){0};
    if (context->entries_and_exits % 2)
        log_deferred_exit(context);
    if (reason == REASON_LEAVE)
        leave(context);
    else if (reason == REASON_HOOK && !has_room_for_scopes(context))
        return trap(context);
    else if (reason == REASON_HOOK)
        handle_hook(context, hook);
    else if (reason == REASON_FULL)
        open_segment(context);
    else if (reason == REASON_SECTION)
        make_room_for_section(context);
    context_load_bounds(context);
    return resume(context, hook);
}

/* Returns whether the hook is an allocator's, and has no other purpose. */
SHARED_INLINE bool is_only_allocator(DirectoryValue hook)
{
    const DirectoryValue allocator = {
        .hook = {.allocates = true, .releases = true, .stores = true, .copies = true}};
    return hook.bits && !(hook.bits & ~allocator.bits);
}

/* Both lookups come first, so that their cache misses overlap. A full ring takes the general path,
 * because the translation may be dropped during a long wait. */
static RUNTIME uint64_t dispatch_hook(ThreadContext *context)
{
    const DirectoryValue hook = look_up(TOPIC_HOOK, context->pc);
    const DirectoryValue value = look_up(allocator_mode(context), context->pc);
    if (!is_only_allocator(hook) || !value.bits || value.translation.is_system_call ||
        !has_room_for_scopes(context) || ring_is_full(context->cursor))
        return dispatch_any(context);
    enter_allocator(context, hook);
    context_load_bounds(context);
    return SHARED_LOAD(SHARED->is_released)
               ? go_native(context, context->pc)
               : (uint64_t)ARENA_CODE + value.translation.pad + value.translation.body;
}

static RUNTIME uint64_t dispatch_leave(ThreadContext *context)
{
    leave(context);
    context_load_bounds(context);
    return context->scopes[context->depth].mode == FAST_NATIVE && can_return(context)
               ? (uintptr_t)runtime_return
               : resume(context, (DirectoryValue){0});
}

/* Every call of an allocator comes here twice, so its entry and its exit have shorter paths. */
RUNTIME uint64_t runtime_dispatch(ThreadContext *context)
{
    if (context->entries_and_exits % 2)
        return dispatch_any(context);
    return context->reason == REASON_HOOK    ? dispatch_hook(context)
           : context->reason == REASON_LEAVE ? dispatch_leave(context)
                                             : dispatch_any(context);
}
