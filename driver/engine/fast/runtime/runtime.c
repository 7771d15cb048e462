/* This code runs inside the program. It tracks a thread's scopes as tracer/scopes/scope.c does,
 * logs their beginnings and ends, and finds the translation to go on with. It can use no C library,
 * no static data and no vector registers. */
#include "driver/engine/fast/runtime/runtime.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>

#include "driver/decode/x86/x86.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/symbols/dwarf/unwind_rule.h"
#include "driver/tracer/scopes/other_stack.h"
#include "driver/tracer/syscall_filter.h"

#define RUNTIME __attribute__((section("stepcount_runtime")))
#define POINTER(address) ((void *)(uintptr_t)(address)) // NOLINT(performance-no-int-to-ptr)
#define SHARED ((SharedState *)POINTER(ARENA_SHARED))

enum { SECTION_ROOM = 4096 };
enum { HALF_RING = SEGMENTS / 2 * SEGMENT_SIZE, FULL_RING = (SEGMENTS - 2) * SEGMENT_SIZE };

SHARED_INLINE uint64_t word_at(uint64_t address)
{
    return *(const volatile uint64_t *)POINTER(address);
}

SHARED_INLINE void system_call(int64_t number, int64_t first, int64_t second, int64_t third,
                               const void *pointer)
{
    register const void *fourth __asm__("r10") = pointer;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(fourth)
                     : "rcx", "r11", "memory");
}

/* Under a seccomp filter the runtime avoids futex calls: stepcount polls for work, and the runtime
 * spins where it would sleep. */
SHARED_INLINE bool has_seccomp(void)
{
    return *(const volatile bool *)POINTER(ARENA_PRIVATE + PRIVATE_HAS_SECCOMP);
}

static RUNTIME void wake_host(void)
{
    if (has_seccomp() || !SHARED_SWAP(SHARED->is_asleep, 0))
        return;
    SHARED_STORE(SHARED->wakeups, 1);
    system_call(SYS_futex, (intptr_t)&SHARED->wakeups, FUTEX_WAKE, 1, NULL);
}

/* The wait has a timeout, because a child of the program does not die with stepcount and must not
 * wait for it for ever. */
static RUNTIME void sleep_until_woken(ThreadContext *context)
{
    volatile int64_t timeout[2];
    timeout[0] = 1;
    timeout[1] = 0;
    wake_host();
    if (has_seccomp())
        __builtin_ia32_pause();
    else
        system_call(SYS_futex, (intptr_t)&context->waiting, FUTEX_WAIT, 1, (void *)timeout);
    if (SHARED_LOAD(SHARED->host_lock[0]) & FUTEX_OWNER_DIED)
        system_call(SYS_exit_group, 128 + SIGKILL, 0, 0, NULL);
}

#define WAIT_UNTIL(context, condition)                                                             \
    while (SHARED_SWAP((context)->waiting, 1), !(condition) && !SHARED_LOAD(SHARED->is_released))  \
        sleep_until_woken(context);                                                                \
    SHARED_STORE((context)->waiting, 0)

SHARED_INLINE DirectoryValue look_up(uint32_t topic, uint64_t address)
{
    const DirectoryNode *node = directory_node(SHARED, POINTER(ARENA_CODE), topic, address);
    return (DirectoryValue){node ? SHARED_LOAD(node->value) : 0};
}

static RUNTIME DirectoryValue request(ThreadContext *context, uint32_t topic, uint64_t address)
{
    DirectoryValue value;
    while (!(value = look_up(topic, address)).bits && !SHARED_LOAD(SHARED->is_released)) {
        context->request_address = address;
        SHARED_STORE(context->request, topic + 1);
        WAIT_UNTIL(context, !SHARED_LOAD(context->request));
    }
    return value;
}

/* Looks a value up, and asks stepcount for it if it is missing. The result is 0 only once the
 * program has been released. */
SHARED_INLINE DirectoryValue demand(ThreadContext *context, uint32_t topic, uint64_t address)
{
    const DirectoryValue value = look_up(topic, address);
    return value.bits ? value : request(context, topic, address);
}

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

/* Unwinds as image_backtrace() does, and returns the end of the frames. `cfas` may be NULL. If a
 * load faults, stepcount takes over. */
SHARED_INLINE uint64_t *walk_stack(ThreadContext *context, uint64_t *frames, uint64_t *cfas)
{
    const uint64_t *end = frames + CALL_FRAMES;
    uint64_t fp = context->registers[X86_RBP];
    for (uint64_t sp = context->registers[X86_RSP] + 8; frames < end && word_at(sp - 8);) {
        *frames = word_at(sp - 8);
        if (cfas)
            *cfas = 0;
        const DirectoryValue rule = demand(context, TOPIC_UNWIND, *frames++);
        if (rule.unwind.kind == UNWIND_STOP)
            break;
        uint64_t caller =
            (rule.unwind.kind == UNWIND_FROM_SP ? sp : fp) + (uint64_t)rule.unwind.offset;
        if (rule.unwind.kind == UNWIND_THROUGH_FP)
            caller = word_at(caller);
        if (caller <= sp)
            break;
        if (rule.unwind.kind == UNWIND_THROUGH_FP)
            fp = word_at(fp);
        else if (rule.unwind.saved_fp)
            fp = word_at(caller + (uint64_t)rule.unwind.saved_fp);
        sp = caller;
        if (cfas)
            *cfas++ = caller;
    }
    return frames;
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

static RUNTIME void enter_allocator(ThreadContext *context, DirectoryValue hook)
{
    RuntimeRecord *record = begin_record(context);
    uint64_t *arguments = record->call.arguments;
    take_arguments(context, X86_RCX, arguments);
    uint64_t *end = record->call.frames;
    if (hook.hook.allocates) {
        end = walk_stack(context, end, NULL);
        const bool counts = context->scopes[context->depth].mode == FAST_COUNTED;
        RuntimeScope *scope = push(context, counts ? FAST_COUNTED : FAST_FOLLOWED);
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

static RUNTIME uint64_t *list_callers(ThreadContext *context, RuntimeRecord *record)
{
    return walk_stack(context, record->enter.frames, record->enter.cfas);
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
    return !bypass || is_wanted(&call) ? (uintptr_t)runtime_trap : go_native(context, bypass);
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

RUNTIME uint64_t runtime_dispatch(ThreadContext *context)
{
    const uint64_t pc = context->pc;
    const uint64_t reason = context->reason;
    const DirectoryValue hook =
        reason == REASON_HOOK ? look_up(TOPIC_HOOK, pc) : (DirectoryValue){0};
    if (context->entries_and_exits % 2)
        log_deferred_exit(context);
    if (reason == REASON_LEAVE)
        leave(context);
    else if (reason == REASON_HOOK && context->depth + 3 > MAX_RUNTIME_SCOPES)
        return (uintptr_t)runtime_trap;
    else if (reason == REASON_HOOK)
        handle_hook(context, hook);
    else if (reason == REASON_FULL)
        open_segment(context);
    else if (reason == REASON_SECTION)
        make_room_for_section(context);
    context_load_bounds(context);

    const FastMode mode = context->scopes[context->depth].mode;
    if (SHARED_LOAD(SHARED->is_released))
        return go_native(context, pc);
    if (mode == FAST_UNKNOWN ||
        (hook.hook.is_stack_jump && mode == FAST_COUNTED && must_check_jump(context)))
        return (uintptr_t)runtime_trap;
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
        return (uintptr_t)runtime_trap;
    return SHARED_LOAD(SHARED->is_released) ? go_native(context, pc) : pad + value.translation.body;
}
