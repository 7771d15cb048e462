/* Between stops, a thread runs translations and keeps track of its own scopes. At a stop it is
 * taken back to the original code and its ring is drained, so that the step engine's rules apply.
 * Whatever has no translation is left to the step engine too. */
#include "driver/engine/fast/fast.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "driver/engine/fast/memory/arena.h"
#include "driver/engine/fast/memory/wakeup.h"
#include "driver/engine/fast/recover.h"
#include "driver/engine/fast/request_handler.h"
#include "driver/engine/fast/rings.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/engine/fast/thread_context.h"
#include "driver/engine/fast/translation/byte_search.h"
#include "driver/engine/fast/translation/code_cache.h"
#include "driver/engine/fast/translation/patcher.h"
#include "driver/engine/step/step.h"
#include "driver/gdb/breakpoints.h"
#include "driver/gdb/local/attaching.h"
#include "driver/gdb/local/breakpoints.h"
#include "driver/gdb/local/holding.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/resume.h"
#include "driver/gdb/signals.h"
#include "driver/gdb/target.h"
#include "driver/tracer/engine.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/options.h"
#include "driver/tracer/scopes/scope.h"
#include "driver/tracer/state.h"
#include "driver/tracer/syscall_filter.h"
#include "driver/tracer/syscalls/syscalls.h"
#include "driver/tracer/syscalls/traps.h"
#include "driver/tracer/thread.h"
#include "driver/tracer/transitions.h"

enum {
    BLOCKED_MS = 1,
    /* So many threads get contexts before a seccomp filter can forbid mapping them. */
    SECCOMP_CONTEXTS = 16,
    /* A program that cannot wake us is polled without a pause for so long after each request. */
    BUSY_US = 10000,
    TURN_US = 500, /* A burst of requests keeps GDB's stops waiting for no longer. */
};

typedef struct {
    RingReader *reader; /* This is NULL until the thread needs a context. */
    Recovery recovery;
    bool must_step; /* The thread's next basic block has to be stepped. */
    /* `stop` is held back until all events before `stop_epoch` have been delivered. */
    bool is_waiting;
    uint32_t stop_epoch;
    Stop stop;
    /* The addresses in trampolines at which signals have come, and to which a handler that is still
     * running would return. This is NULL until there is one. */
    GHashTable *interrupted_at;
} FastThread;

typedef struct {
    Engine engine;
    Trace *trace;
    Engine *step;
    bool may_step; /* The whole program may be stepped if the arena cannot be mapped. */
    /* These five are NULL while there is no arena. */
    Arena *arena;
    Wakeup *wakeup;
    CodeCache *cache;
    Patcher *patcher;
    Rings *rings;
    RequestHandler requests;
    GPtrArray *waiting; /* The Threads whose stops are held back. */
    bool has_seccomp;   /* The program has a seccomp filter, so it cannot wake us. */
    bool is_idle;       /* The last poll left nothing to do until a thread wakes us. */
} FastEngine;

static FastThread *fast_thread_of(Thread *thread)
{
    if (!thread->fast_state)
        thread->fast_state = g_new0(FastThread, 1);
    return thread->fast_state;
}

static void close_arena(FastEngine *fast)
{
    syscalls_move_filter(fast->trace, NULL);
    g_clear_pointer(&fast->rings, rings_free);
    g_clear_pointer(&fast->patcher, patcher_free);
    g_clear_pointer(&fast->cache, code_cache_free);
    g_clear_pointer(&fast->wakeup, wakeup_free);
    g_clear_pointer(&fast->arena, arena_free);
}

static void leave_thread(void *id, void *thread, void *engine)
{
    ((Engine *)engine)->retire(engine, thread);
}

static void start(Engine *engine, Thread *thread)
{
    FastEngine *fast = (FastEngine *)engine;
    Trace *trace = fast->trace;
    g_hash_table_foreach(trace->threads, leave_thread, engine);
    close_arena(fast);
    g_autoptr(GError) error = NULL;
    fast->arena = arena_new(trace->target, thread->id, &error);
    engine->name = fast->arena ? "fast" : fast->step->name;
    engine->follows_in_process = fast->arena != NULL;
    if (!fast->arena && fast->may_step)
        trace_note(trace, "the program was stepped, since the fast engine could not start: %s",
                   error->message);
    else if (!fast->arena)
        target_fail(trace->target, "the fast engine cannot start: %s; use --engine step",
                    error->message);
    if (!fast->arena)
        return;
    /* A thread that was held in the middle of a record would hold back all later events. */
    target_exempt_code(trace->target, ARENA_CODE, ARENA_SHARED);
    fast->wakeup = wakeup_new(fast->arena->shared, engine->wake_fd);
    fast->cache = code_cache_new(trace, fast->arena);
    fast->patcher = patcher_new(trace->image, code_decoder(trace->code), fast->arena);
    fast->rings = rings_new(trace, fast->arena, fast->cache);
    fast->requests = (RequestHandler){trace, fast->arena, fast->cache, fast->rings};
    syscalls_move_filter(trace, &fast->arena->shared->filter);
    if (fast->has_seccomp)
        arena_set_flag(fast->arena, PRIVATE_HAS_SECCOMP);
    fast->arena->shared->wants_totals = !trace->needs_order && !code_has_addresses(trace->code);
    fast->arena->shared->wants_callers = trace->sink->needs_callers;
    fast->arena->shared->outlives_host = trace->options->launch.pid != 0;
    if (trace->options->kill_at_limit)
        fast->arena->shared->headroom = 0;
}

static void arm(Engine *engine, const Hook *hook)
{
    FastEngine *fast = (FastEngine *)engine;
    if (!fast->arena) {
        fast->step->arm(fast->step, hook);
        return;
    }
    if (fast->trace->needs_order && fast->arena->shared->wants_totals) {
        fast->arena->shared->wants_totals = false;
        code_cache_forget(fast->cache, 0, UINT64_MAX);
    }
    const Allocator *allocator = hook->allocator;
    const bool is_new = !arena_look_up(fast->arena, TOPIC_HOOK, hook->address).bits;
    arena_publish(fast->arena, TOPIC_HOOK, hook->address,
                  (DirectoryValue){
                      .hook = {.enters = hook->enters,
                               .is_call = hook->is_call,
                               .allocates = allocator && allocator->kind != ALLOCATOR_FREES,
                               .releases = allocator && allocator->block,
                               .stores = allocator && allocator->kind == ALLOCATOR_STORES,
                               .copies = allocator && allocator->kind == ALLOCATOR_COPIES,
                               .is_wrapper = hook->wrapper != NULL,
                               .wrapper = hook->wrapper ? *hook->wrapper : (SyscallWrapper){0}}});
    code_cache_forget(fast->cache, hook->address, hook->address + 1);
    const uint64_t bypass = is_new ? patcher_hook(fast->patcher, hook->address) : 0;
    if (bypass)
        arena_publish(fast->arena, TOPIC_BYPASS, hook->address, (DirectoryValue){bypass});
    else if (is_new)
        fast->step->arm(fast->step, hook);
}

static void forget(Engine *engine, uint64_t start, uint64_t end, bool is_gone)
{
    FastEngine *fast = (FastEngine *)engine;
    if (fast->arena)
        code_cache_forget(fast->cache, start, end);
    if (fast->arena && is_gone)
        arena_withdraw(fast->arena, start, end);
}

static void load(Engine *engine, const Module *module)
{
    const FastEngine *fast = (FastEngine *)engine;
    if (fast->arena && !module->is_system && scan_may_read_gs(module->binary))
        fast->arena->shared->always_restores_gs = true;
}

static void adapt(Engine *engine, const Thread *thread, ProgramChange change)
{
    FastEngine *fast = (FastEngine *)engine;
    fast->has_seccomp |= change == CHANGE_SECCOMP;
    if (!fast->arena)
        return;
    if (change == CHANGE_SECCOMP)
        arena_reserve_contexts(fast->arena, thread->id, SECCOMP_CONTEXTS);
    arena_set_flag(fast->arena,
                   change == CHANGE_SECCOMP ? PRIVATE_HAS_SECCOMP : PRIVATE_HAS_SHARED_TLS);
}

static uint64_t find_stale(Engine *engine)
{
    const FastEngine *fast = (FastEngine *)engine;
    return fast->arena ? code_cache_find_stale(fast->cache) : 0;
}

static RingReader *ensure_context(FastEngine *fast, Thread *thread)
{
    FastThread *state = fast_thread_of(thread);
    if (!state->reader) {
        const GPid task = target_task(fast->trace->target, thread->id);
        ThreadContext *context = task ? arena_take_context(fast->arena, thread->id) : NULL;
        if (!context)
            return NULL;
        state->reader = rings_add(fast->rings, thread, context, task);
        thread->follows_calls = true;
    }
    return thread_context_claim(fast->trace, fast->arena, state->reader) ? state->reader : NULL;
}

static bool is_due(const FastEngine *fast, const FastThread *state, uint32_t delivered)
{
    const RingReader *reader = state->reader;
    return fast->trace->counting_ended || (!stamp_before(delivered, state->stop_epoch) &&
                                           (!reader || reader->read == reader->context->cursor));
}

static bool return_to_original(FastEngine *fast, Thread *thread, Stop *stop)
{
    FastThread *state = fast_thread_of(thread);
    if (stop->kind == STOP_THREAD_EXIT && state->reader)
        rings_abandon_record(state->reader->context);
    if (stop->kind != STOP_SIGNAL && stop->kind != STOP_PAUSE)
        return true;
    if (!recover(fast->trace, fast->arena, fast->cache, fast->patcher, state->reader, stop,
                 &state->recovery))
        return false;
    if (state->recovery.is_ours) {
        target_drop_signal(fast->trace->target, thread->id);
        *stop = (Stop){STOP_REACHED, thread->id};
    }
    const uint64_t pc = target_pc(fast->trace->target, thread->id);
    if (stop->kind == STOP_PAUSE)
        return recover_from_trampoline(fast->trace->target, fast->patcher, thread->id);
    if (patcher_resumption(fast->patcher, pc, &(uint64_t){0})) {
        if (!state->interrupted_at)
            state->interrupted_at = g_hash_table_new(NULL, NULL);
        g_hash_table_add(state->interrupted_at, GSIZE_TO_POINTER(pc));
    }
    return true;
}

/* Holds a stop back until all that other threads had done by then has been delivered, because the
 * events that the stop causes must come after that. */
static bool accept_stop(Engine *engine, Thread *thread, Stop *stop)
{
    FastEngine *fast = (FastEngine *)engine;
    FastThread *state = fast_thread_of(thread);
    if (fast->arena)
        code_cache_note_stop(fast->cache);
    if (!fast->arena || stop->kind == STOP_FORK || stop->kind == STOP_RANDOM ||
        stop->kind == STOP_EXEC)
        return true;
    if (state->is_waiting && stop->kind == state->stop.kind) {
        state->is_waiting = false;
        return true;
    }
    if ((state->is_waiting && state->stop.kind == STOP_THREAD_EXIT) ||
        !return_to_original(fast, thread, stop))
        return false;
    state->stop_epoch = SHARED_LOAD(fast->arena->shared->epoch);
    bool blocked = false;
    state->is_waiting = !is_due(fast, state, rings_drain(fast->rings, &blocked));
    state->stop = *stop;
    g_ptr_array_remove(fast->waiting, thread);
    if (state->is_waiting)
        g_ptr_array_add(fast->waiting, thread);
    return !state->is_waiting;
}

static bool handle_stop(Engine *engine, Thread *thread, const Stop *stop)
{
    FastEngine *fast = (FastEngine *)engine;
    FastThread *state = fast_thread_of(thread);
    const Recovery recovery = state->recovery;
    state->recovery = (Recovery){0};
    state->must_step = recovery.must_step;
    if (state->reader && state->reader->context->entries_and_exits % 2) {
        scope_leave_all(fast->trace, thread);
        state->reader->context->entries_and_exits--;
    }
    if (recovery.steps_itself) {
        traps_yield_stepping(fast->trace);
        return false;
    }
    if (recovery.wants_context && !ensure_context(fast, thread))
        return false;
    if (recovery.may_leave && !transitions_after_unseen_jump(fast->trace, thread))
        return false;
    if (recovery.system_call)
        step_adopt_system_call(thread, recovery.system_call, recovery.number);
    return fast->step->handle_stop(fast->step, thread, stop);
}

static void advance(Engine *engine, Thread *thread)
{
    FastEngine *fast = (FastEngine *)engine;
    Target *target = fast->trace->target;
    RingReader *reader = fast_thread_of(thread)->reader;
    const uint64_t pc = target_pc(target, thread->id);
    /* A window can close on a thread that is among the instructions that a patch has displaced. */
    const uint64_t moved =
        fast->arena && thread->scopes->len == 0 ? patcher_moved_to(fast->patcher, pc) : 0;
    if (moved && !target_set_register(target, thread->id, TARGET_PC, moved))
        return;
    if (!fast->arena || thread->scopes->len == 0 || step_is_busy(thread)) {
        if (reader)
            thread_context_load_scopes(reader);
        fast->step->advance(fast->step, thread);
        return;
    }
    reader = ensure_context(fast, thread);
    const Translation *translation =
        reader ? code_cache_translate(fast->cache, pc, thread_context_load_scopes(reader),
                                      reader->task)
               : NULL;
    if (!translation)
        return;
    const BasicBlock *block = translation->spec.block;
    SystemCall call = {0};
    const bool is_call = block && block->sites[0]->instruction.flow == FLOW_SYSCALL;
    if (is_call && !syscalls_read(fast->trace, thread, &call))
        return;
    /* After a debug register's trap, GDB takes every int3 for that same trap until it has made a
     * step. */
    const bool is_hardware = target_has_breakpoint(target, pc) && !target_has_trap_byte(target, pc);
    if (!block || is_hardware || fast_thread_of(thread)->must_step ||
        (is_call &&
         (call_changes_threads(call.number) || syscalls_is_wanted(fast->trace, &call)))) {
        fast->step->advance(fast->step, thread);
        return;
    }
    Registers entry = {0};
    entry.general[TARGET_PC] = translation->body;
    entry.general[X86_GS_BASE] = reader->context->self;
    if (target_set_registers(target, thread->id,
                             REGISTER_BIT(TARGET_PC) | REGISTER_BIT(X86_GS_BASE), &entry))
        target_continue(target, thread->id);
}

static bool is_awaited(const RingReader *reader)
{
    return SHARED_LOAD(reader->context->request) || SHARED_LOAD(reader->context->waiting) ||
           ring_unread(SHARED_LOAD(reader->context->cursor), reader->read) >=
               SEGMENTS / 4 * SEGMENT_SIZE;
}

static int poll_engine(Engine *engine, bool wholly)
{
    FastEngine *fast = (FastEngine *)engine;
    fast->step->poll(fast->step, wholly);
    eventfd_read(engine->wake_fd, &(eventfd_t){0});
    if (!fast->arena)
        return INT_MAX;
    if (g_hash_table_size(fast->trace->threads) > 1)
        code_cache_order_threads(fast->cache);
    /* A poll takes time for every thread, so one thread's start or stop must not cause it. */
    if (fast->is_idle && !wholly && !fast->has_seccomp && fast->waiting->len == 0 &&
        SHARED_LOAD(fast->arena->shared->is_asleep))
        return INT_MAX;
    fast->is_idle = false;
    const GPtrArray *readers = rings_readers(fast->rings);
    SHARED_STORE(fast->arena->shared->is_asleep, 0);
    const int64_t turn_end = g_get_monotonic_time() + TURN_US;
    bool blocked = false, has_more = false;
    uint32_t delivered = 0;
    do {
        if (!fast->trace->counting_ended)
            request_handler_answer(&fast->requests);
        delivered = rings_drain(fast->rings, &blocked);
        has_more = !fast->trace->counting_ended && !blocked && fast->waiting->len == 0 &&
                   request_handler_await(&fast->requests);
    } while (has_more && g_get_monotonic_time() < turn_end);
    for (uint32_t i = 0; wholly && i < readers->len; i++)
        rings_report_counters(fast->rings, readers->pdata[i]);
    for (uint32_t i = 0; i < fast->waiting->len;) {
        const FastThread *state = fast_thread_of(fast->waiting->pdata[i]);
        if (is_due(fast, state, delivered)) {
            target_repeat_stop(fast->trace->target, &state->stop);
            g_ptr_array_remove_index(fast->waiting, i);
        } else {
            i++;
        }
    }
    if (has_more)
        return 0;

    SHARED_SWAP(fast->arena->shared->is_asleep, 1);
    for (uint32_t i = 0; !fast->trace->counting_ended && i < readers->len; i++) {
        const RingReader *reader = readers->pdata[i];
        if (blocked ? SHARED_LOAD(reader->context->request) : is_awaited(reader))
            return 0;
    }
    if (fast->has_seccomp && g_get_monotonic_time() - fast->requests.worked_at < BUSY_US)
        return 0;
    fast->is_idle = !blocked && fast->waiting->len == 0 && !fast->has_seccomp;
    return fast->is_idle ? INT_MAX : BLOCKED_MS;
}

static void release(Engine *engine)
{
    FastEngine *fast = (FastEngine *)engine;
    if (!fast->arena)
        return;
    target_write(fast->trace->target, ARENA_PRIVATE, &(int32_t){0}, sizeof(int32_t));
    SHARED_SWAP(fast->arena->shared->is_released, true);
    /* Without GDB, a thread must not stay in translations, some of which have traps. */
    if (fast->trace->options->launch.pid)
        code_cache_forget(fast->cache, 0, UINT64_MAX);
    const GPtrArray *readers = rings_readers(fast->rings);
    for (uint32_t i = 0; i < readers->len; i++)
        arena_wake(((const RingReader *)readers->pdata[i])->context);
}

static bool may_return_to_trampoline(Target *target, Thread *thread)
{
    GHashTable *addresses = fast_thread_of(thread)->interrupted_at;
    g_autoptr(GList) list = addresses ? g_hash_table_get_keys(addresses) : NULL;
    for (const GList *item = list; item; item = item->next) {
        const uint64_t address = GPOINTER_TO_SIZE(item->data);
        if (target_stack_mentions(target, thread->id, address, address + 1))
            return true;
    }
    return false;
}

static bool withdraw(Engine *engine, Thread *thread)
{
    FastEngine *fast = (FastEngine *)engine;
    Target *target = fast->trace->target;
    fast->step->withdraw(fast->step, thread);
    return !fast->arena || (recover_for_good(fast->trace, fast->arena, fast->cache, fast->patcher,
                                             fast_thread_of(thread)->reader, thread->id) &&
                            !may_return_to_trampoline(target, thread));
}

static void retire(Engine *engine, Thread *thread)
{
    FastEngine *fast = (FastEngine *)engine;
    FastThread *state = fast_thread_of(thread);
    RingReader *reader = state->reader;
    /* Unread records mean that the thread's stop was not held back, which only happens when the
     * whole program is gone. No thread will then finish the record that it has begun. */
    if (reader && reader->read != reader->context->cursor && !fast->trace->counting_ended) {
        const GPtrArray *readers = rings_readers(fast->rings);
        for (uint32_t i = 0; i < readers->len; i++)
            rings_abandon_record(((const RingReader *)readers->pdata[i])->context);
        bool blocked = false;
        rings_drain(fast->rings, &blocked);
    }
    if (reader) {
        arena_return_context(fast->arena, reader->context);
        rings_remove(fast->rings, reader);
    }
    g_ptr_array_remove(fast->waiting, thread);
    g_clear_pointer(&state->interrupted_at, g_hash_table_unref);
    g_clear_pointer(&thread->fast_state, g_free);
    fast->step->retire(fast->step, thread);
}

static void free_engine(Engine *engine)
{
    FastEngine *fast = (FastEngine *)engine;
    close_arena(fast);
    close(engine->wake_fd);
    g_ptr_array_unref(fast->waiting);
    fast->step->free(fast->step);
    g_free(fast);
}

Engine *fast_engine_new(Trace *trace)
{
    FastEngine *fast = g_new(FastEngine, 1);
    *fast = (FastEngine){
        .engine = {"fast", .free = free_engine, .arm = arm, .handle_stop = handle_stop,
                   .advance = advance, .retire = retire, .accept = accept_stop, .start = start,
                   .forget = forget, .poll = poll_engine, .release = release, .load = load,
                   .adapt = adapt, .find_stale = find_stale, .withdraw = withdraw},
        .trace = trace,
        .step = step_engine_new(trace),
        .waiting = g_ptr_array_new(),
    };
    fast->engine.wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    return &fast->engine;
}

Engine *fast_engine_or_step_new(Trace *trace)
{
    Engine *engine = fast_engine_new(trace);
    ((FastEngine *)engine)->may_step = true;
    return engine;
}
