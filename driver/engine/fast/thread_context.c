#include "driver/engine/fast/thread_context.h"

#include "driver/engine/fast/memory/arena.h"
#include "driver/engine/fast/rings.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/target.h"
#include "driver/tracer/options.h"
#include "driver/tracer/platform.h"
#include "driver/tracer/state.h"
#include "driver/tracer/syscalls/traps.h"
#include "driver/tracer/thread.h"

/* Translations compare stack pointers by the top byte of their difference, so none may be
 * higher. */
#define MAX_SP (UINT64_C(1) << 55)

enum { CONTROL_BLOCK_WORDS = 256 };

/* C libraries keep a thread's id a little above its thread pointer. */
static void find_tag(Target *target, const RingReader *reader)
{
    ThreadContext *context = reader->context;
    uint32_t words[CONTROL_BLOCK_WORDS];
    const size_t count = target_read(target, context->fs_base, words, sizeof words) / sizeof *words;
    context->tag = (uint64_t)procfs_own_id(reader->task);
    context->tag_address = context->self + offsetof(ThreadContext, tag);
    for (size_t i = count; i-- > 0;)
        if (words[i] == context->tag)
            context->tag_address = context->fs_base + i * sizeof *words;
}

bool thread_context_claim(Trace *trace, const Arena *arena, const RingReader *reader)
{
    ThreadContext *context = reader->context;
    Thread *thread = reader->thread;
    const Registers *registers = target_registers(
        trace->target, thread->id, REGISTER_BIT(X86_FS_BASE) | REGISTER_BIT(X86_GS_BASE));
    if (!registers || !arena_clear_gs(arena, thread->id) ||
        !trace->platform->find_stack(trace, thread, NULL))
        return false;
    if (procfs_has_shadow_stack(reader->task)) {
        target_fail(trace->target, "the program has turned on a shadow stack, which the fast "
                                   "engine's calls and returns would not match; use --engine step");
        return false;
    }
    context->program_gs = registers->general[X86_GS_BASE];
    if (context->owner != registers->general[X86_FS_BASE]) {
        context->owner = context->fs_base = registers->general[X86_FS_BASE];
        find_tag(trace->target, reader);
    }
    context->stack_low = thread->stack_low;
    context->stack_high = thread->stack_high;
    return true;
}

FastMode thread_context_load_scopes(const RingReader *reader)
{
    ThreadContext *context = reader->context;
    const GArray *scopes = reader->thread->scopes;
    const uint32_t hidden = scopes->len - MIN(scopes->len, MAX_RUNTIME_SCOPES / 2);
    const bool asks = hidden || (scopes->len && traps_need_stop(reader->thread));
    context->scopes[0] = (RuntimeScope){.sp = MAX_SP, .mode = asks ? FAST_UNKNOWN : FAST_NATIVE};
    context->depth = 0;
    context->deferred_pc = 0;
    RuntimeScope runtime_scope = {.mode = FAST_FOLLOWED};
    for (uint32_t i = 0; i < scopes->len; i++) {
        const Scope *scope = &g_array_index(scopes, Scope, i);
        runtime_scope.low = scope->low;
        runtime_scope.sp = MIN(scope->sp, MAX_SP);
        runtime_scope.allocates = scope->kind == SCOPE_ALLOCATOR;
        runtime_scope.copies =
            runtime_scope.allocates && scope->call.allocator->kind == ALLOCATOR_COPIES;
        runtime_scope.stores_at =
            runtime_scope.allocates && scope->call.allocator->kind == ALLOCATOR_STORES
                ? scope->call.arguments[0]
                : 0;
        runtime_scope.has_deciding_scope |= scope_decides_mode(scope);
        if (scope->kind != SCOPE_ALLOCATOR && scope->kind != SCOPE_OTHER_STACK)
            runtime_scope.mode = scope->kind == SCOPE_REGION ? FAST_COUNTED : FAST_FOLLOWED;
        if (i >= hidden)
            context->scopes[++context->depth] = runtime_scope;
    }
    context_load_bounds(context);
    return context->scopes[context->depth].mode;
}
