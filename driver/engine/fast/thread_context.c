#include "driver/engine/fast/thread_context.h"

#include "driver/engine/fast/arena.h"
#include "driver/engine/fast/ring.h"
#include "driver/engine/fast/shared.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/target.h"
#include "driver/tracer/options.h"
#include "driver/tracer/platform.h"
#include "driver/tracer/state.h"
#include "driver/tracer/syscalls/traps.h"
#include "driver/tracer/thread.h"

#define MAX_SP (UINT64_C(1) << 55) /* translations compare by the top byte of a difference */

enum { CONTROL_BLOCK_WORDS = 256 };

/* C libraries keep a thread's id a little above its thread pointer. */
static void find_tag(Target *target, const Reader *reader)
{
    FastContext *context = reader->context;
    uint32_t words[CONTROL_BLOCK_WORDS];
    const size_t count = target_read(target, context->fs_base, words, sizeof words) / sizeof *words;
    context->tag = (uint64_t)procfs_own_id(reader->task);
    context->tag_address = context->self + offsetof(FastContext, tag);
    for (size_t i = count; i-- > 0;)
        if (words[i] == context->tag)
            context->tag_address = context->fs_base + i * sizeof *words;
}

bool seat_claim(Trace *trace, const Arena *arena, const Reader *reader)
{
    FastContext *context = reader->context;
    Thread *thread = reader->thread;
    const Registers *registers = target_registers(
        trace->target, thread->id, REGISTER_BIT(X86_FS_BASE) | REGISTER_BIT(X86_GS_BASE));
    if (!registers || !arena_disown_gs(arena, thread->id) ||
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

Flavor seat_load_scopes(const Reader *reader)
{
    FastContext *context = reader->context;
    const GArray *scopes = reader->thread->scopes;
    const uint32_t hidden = scopes->len - MIN(scopes->len, MAX_WATCHES / 2);
    const bool asks = hidden || (scopes->len && traps_need_stop(reader->thread));
    context->watches[0] = (Watch){.sp = MAX_SP, .flavor = asks ? FLAVOR_UNKNOWN : FLAVOR_NATIVE};
    context->depth = 0;
    context->linger_pc = 0;
    Watch watch = {.flavor = FLAVOR_SILENT};
    for (uint32_t i = 0; i < scopes->len; i++) {
        const Scope *scope = &g_array_index(scopes, Scope, i);
        watch.low = scope->low;
        watch.sp = MIN(scope->sp, MAX_SP);
        watch.allocates = scope->kind == SCOPE_ALLOCATOR;
        watch.copies = watch.allocates && scope->call.allocator->kind == ALLOCATOR_COPIES;
        watch.stores_at = watch.allocates && scope->call.allocator->kind == ALLOCATOR_STORES
                              ? scope->call.arguments[0]
                              : 0;
        watch.is_ruled |= scope_rules(scope);
        if (scope->kind != SCOPE_ALLOCATOR && scope->kind != SCOPE_OTHER_STACK)
            watch.flavor = scope->kind == SCOPE_REGION ? FLAVOR_COUNTED : FLAVOR_SILENT;
        if (i >= hidden)
            context->watches[++context->depth] = watch;
    }
    context_watch_innermost(context);
    return context->watches[context->depth].flavor;
}
