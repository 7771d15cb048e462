#include "driver/tracer/scopes/switches.h"

#include <string.h>

#include "driver/gdb/breakpoints.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/target.h"
#include "driver/program/image/blocks.h"
#include "driver/program/image/idioms.h"
#include "driver/program/image/image.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/functions/functions.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/options.h"
#include "driver/tracer/platform.h"
#include "driver/tracer/scopes/link_stack.h"
#include "driver/tracer/scopes/scope.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"
#include "driver/util/host_facts.h"

#define SP(trace) ((trace)->convention->sp)
#define RESULT(trace) ((trace)->convention->result)

static const char *const switch_symbols[] = {"swapcontext", "setcontext", "jump_fcontext",
                                             "ontop_fcontext"};

/* Go's runtime leaves a goroutine through these functions. The goroutine comes back at their return
 * address, perhaps in another thread and with its stack moved. */
static const char *const yielding_symbols[] = {"runtime.mcall", "runtime.morestack",
                                               "runtime.morestack.abi0"};
static const char *const preempting_symbols[] = {"runtime.asyncPreempt",
                                                 "runtime.asyncPreempt.abi0"};

/* Go's descriptor of a goroutine begins with the bounds of its stack. */
typedef struct {
    uint64_t address;
    struct {
        uint64_t low, high;
    } stack;
} Goroutine;

/* The scopes of a stack that waits for swapcontext, or a handler, to return at `pc` and `sp`. */
typedef struct {
    uint64_t pc, sp;
    GArray *scopes, *link_stack;
    SeenStack seen;
    uint64_t return_address; /* The return address of swapcontext, if that is not `pc`. */
    bool was_interrupted, is_exact;
    Registers registers; /* The registers at that interruption. */
    UnfinishedInstruction unfinished;
    Goroutine goroutine; /* This is all 0 for any other kind of stack. */
} SuspendedStack;

void switches_free_suspended(void *suspended)
{
    g_array_unref(((SuspendedStack *)suspended)->scopes);
    g_array_unref(((SuspendedStack *)suspended)->link_stack);
    g_free(suspended);
}

static SuspendedStack *suspend_stack(Trace *trace, Thread *thread, uint64_t pc, uint64_t sp)
{
    scope_emit_region_event(trace, thread, EVENT_REGION_SUSPEND, 0);
    SuspendedStack *suspended = g_new(SuspendedStack, 1);
    *suspended = (SuspendedStack){pc, sp, thread->scopes, thread->link_stack, thread->seen_stack};
    g_ptr_array_add(trace->suspended, suspended);
    thread->scopes = g_array_new(FALSE, FALSE, sizeof(Scope));
    thread->link_stack = link_stack_new();
    target_add_breakpoint(trace->target, suspended->pc);
    return suspended;
}

void switches_interrupt(Trace *trace, Thread *thread, const Registers *before, bool is_exact)
{
    SuspendedStack *suspended =
        suspend_stack(trace, thread, before->general[TARGET_PC], before->general[SP(trace)]);
    suspended->was_interrupted = true;
    suspended->is_exact = is_exact;
    suspended->registers = *before;
    suspended->unfinished = thread->unfinished;
    thread->unfinished.site = NULL;
}

bool switches_await_handler(const Trace *trace)
{
    for (uint32_t i = 0; i < trace->suspended->len; i++)
        if (((const SuspendedStack *)trace->suspended->pdata[i])->was_interrupted)
            return true;
    return false;
}

/* Compares the registers, since after a handler that never returned, another call may come by the
 * same place. The result is left out, because an interrupted system call only gets that now. */
static bool is_restored(Trace *trace, const Thread *thread, const SuspendedStack *suspended)
{
    const Registers *now = thread_mode(thread) == MODE_NATIVE
                               ? target_registers(trace->target, thread->id, GENERAL_REGISTERS)
                               : NULL;
    for (uint32_t i = 0; now && suspended->is_exact && i < TARGET_PC; i++)
        if (i != RESULT(trace) && i != trace->convention->status &&
            now->general[i] != suspended->registers.general[i])
            return false;
    return now != NULL;
}

static bool read_goroutine(Trace *trace, const Thread *thread, Goroutine *goroutine)
{
    const Registers *registers = target_registers(trace->target, thread->id, REGISTER_BIT(X86_R14));
    *goroutine = (Goroutine){registers ? registers->general[X86_R14] : 0};
    target_read(trace->target, goroutine->address, &goroutine->stack, sizeof goroutine->stack);
    return registers != NULL;
}

/* Returns whether the thread has come back to the suspended goroutine. If so, the scopes are moved
 * along with its stack. */
static bool is_goroutine_back(Trace *trace, const Thread *thread, SuspendedStack *suspended,
                              uint64_t sp)
{
    Goroutine now;
    const Goroutine *then = &suspended->goroutine;
    if (!read_goroutine(trace, thread, &now) || now.address != then->address ||
        now.stack.high - sp != then->stack.high - suspended->sp)
        return false;
    scope_move_stack(trace, thread, suspended->scopes, then->stack.low, then->stack.high,
                     sp - suspended->sp);
    suspended->sp = sp;
    return true;
}

static bool is_back(Trace *trace, const Thread *thread, SuspendedStack *suspended, uint64_t sp)
{
    if (suspended->goroutine.address)
        return is_goroutine_back(trace, thread, suspended, sp);
    return sp == suspended->sp &&
           (!suspended->was_interrupted || is_restored(trace, thread, suspended));
}

static void restore_seen_stack(Trace *trace, Thread *thread, SeenStack seen)
{
    if (seen.high == thread->seen_stack.high)
        return;
    thread->seen_stack = seen;
    trace_emit(trace, &(Event){EVENT_THREAD_STACK, thread->id,
                               .stack = {seen.low, seen.high, .is_seen = true}});
}

bool switches_resume(Trace *trace, Thread *thread, uint64_t pc)
{
    for (uint32_t i = 0; i < trace->suspended->len; i++) {
        SuspendedStack *suspended = trace->suspended->pdata[i];
        if (suspended->pc != pc)
            continue;
        const Registers *registers =
            target_registers(trace->target, thread->id, REGISTER_BIT(SP(trace)));
        if (!registers)
            return false;
        if (!is_back(trace, thread, suspended, registers->general[SP(trace)]))
            continue;
        scope_leave_all(trace, thread);
        g_array_append_vals(thread->scopes, suspended->scopes->data, suspended->scopes->len);
        g_array_unref(thread->link_stack);
        thread->link_stack = g_array_ref(suspended->link_stack);
        thread->unfinished = suspended->unfinished;
        restore_seen_stack(trace, thread, suspended->seen);
        if (suspended->return_address) {
            thread->switch_return.pc = suspended->return_address;
            thread->switch_return.sp = suspended->sp;
        }
        scope_emit_region_event(trace, thread, EVENT_REGION_RESUME,
                                suspended->was_interrupted
                                    ? link_stack_level(trace, thread, suspended->sp)
                                    : link_stack_follow(trace, thread, NULL, pc, suspended->sp));
        target_remove_breakpoint(trace->target, pc);
        g_ptr_array_remove_index_fast(trace->suspended, i);
        break;
    }
    return true;
}

static bool is_setcontext(const Function *function)
{
    return function && g_str_has_suffix(function->symbol, "setcontext");
}

/* A stack pointer alone cannot tell a switch from a return, as one stack may be an array on
 * another. */
void switches_finish(Trace *trace, Thread *thread, const Site *from, uint64_t pc, uint64_t sp)
{
    const uint64_t context = thread->switch_return.context;
    const bool saves = context || !is_setcontext(from->function);
    thread->switch_return.context = 0;
    const uint64_t old_sp = thread->switch_return.sp;
    if (pc == thread->switch_return.pc && sp == old_sp)
        return;
    if (saves) {
        const uint32_t saved_pc = target_machine(trace->target)->context_pc;
        uint64_t resumes_at = thread->switch_return.pc;
        if (context && saved_pc)
            image_read_word(trace->image, context + saved_pc, &resumes_at);
        SuspendedStack *suspended = suspend_stack(trace, thread, resumes_at, old_sp);
        if (resumes_at != thread->switch_return.pc)
            suspended->return_address = thread->switch_return.pc;
    } else if (!trace->whole_program && (sp < old_sp || sp > thread_top_scope(thread)->sp)) {
        trace_cut_short(trace,
                        "a chosen function left through setcontext; if it was resumed later, the "
                        "rest of that call is not counted");
        scope_leave_all(trace, thread);
    }
}

bool switches_watch_jumps(const Trace *trace)
{
    return !trace->whole_program && !trace->has_goroutines && trace->platform->knows_stacks;
}

/* An exception stays on its stack. Any other jump out of the region may be a switch to a stack that
 * lies just above. */
void switches_check_jump(Trace *trace, Thread *thread, const Site *from, uint64_t pc, uint64_t sp)
{
    const uint64_t before = thread->jumps_from;
    thread->jumps_from = 0;
    const Scope *region = thread_top_scope(thread);
    if (!before || !from || !region || region->kind != SCOPE_REGION)
        return;
    /* On the thread's own stack, only a longjmp downwards is sure to be a switch: it leads from an
     * array that serves as a coroutine's stack. */
    if (region->low && (sp >= before || !module_is_c_library(from->module)))
        return;
    const char *name = from->function ? from->function->symbol : "";
    const bool unwinds = strstr(name, "_Unwind_") || strstr(name, "libunwind");
    if (sp >= before && (unwinds || sp <= link_stack_after_return(trace, region->sp)))
        return;
    scope_report_lost(trace, pc);
    scope_leave_all(trace, thread);
}

static bool is_go(const Module *module)
{
    static const char mark[] = "\xff Go buildinf:";
    size_t count = 0;
    const Segment *segments = binary_segments(module->binary, &count);
    for (const Segment *segment = segments; segment < segments + count; segment++) {
        size_t size = 0;
        const uint8_t *bytes = binary_bytes_at(module->binary, segment->address, &size);
        if (segment->writable && bytes &&
            memmem(bytes, MIN(size, 16 * MACHINE_PAGE), mark, strlen(mark)))
            return true;
    }
    return false;
}

void switches_hook_module(Trace *trace, const Module *module)
{
    for (size_t i = 0; i < G_N_ELEMENTS(switch_symbols); i++) {
        const Function *function = binary_function_by_symbol(module->binary, switch_symbols[i]);
        if (function) {
            image_add_role(trace->image, module, function, ROLE_SWITCH);
            hooks_at(trace, module->bias + function->address)->switches = true;
        }
    }
    if (trace->whole_program || !module->has_chosen)
        return;
    const bool can_follow = trace->convention->link == REGISTER_NONE;
    bool is_hooked = false;
    for (size_t i = 0; can_follow && i < G_N_ELEMENTS(yielding_symbols); i++) {
        Hook *hook = hooks_at_symbol(trace, module, yielding_symbols[i]);
        if (hook)
            is_hooked = hook->yields = true;
    }
    for (size_t i = 0; can_follow && i < G_N_ELEMENTS(preempting_symbols); i++) {
        Hook *hook = hooks_at_symbol(trace, module, preempting_symbols[i]);
        if (hook)
            hook->preempts = true;
    }
    trace->has_goroutines |= is_hooked;
    if (!is_hooked && is_go(module))
        trace_cut_short(trace, "goroutines are only followed in an x86-64 program that has its "
                               "symbols, so calls may have been cut short");
}

/* A recovered panic goes on in another frame than the one that yields, so it is followed there and
 * not suspended. */
static bool is_recovery(const Trace *trace, uint64_t pc, uint64_t return_address)
{
    const Module *module = image_module_at(trace->image, pc);
    const Function *callee = binary_function_at(module->binary, pc - module->bias);
    const Function *caller = binary_function_at(module->binary, return_address - module->bias);
    return caller && strcmp(callee->symbol, "runtime.mcall") == 0 &&
           (strcmp(caller->symbol, "runtime.gopanic") == 0 ||
            strcmp(caller->symbol, "runtime.(*_panic).nextDefer") == 0);
}

static bool yield(Trace *trace, Thread *thread, const FunctionEntry *entry)
{
    Goroutine goroutine;
    if (is_recovery(trace, target_pc(trace->target, thread->id), entry->return_address))
        return true;
    if (!read_goroutine(trace, thread, &goroutine))
        return false;
    suspend_stack(trace, thread, entry->return_address,
                  convention_cfa(trace->convention, entry->level))
        ->goroutine = goroutine;
    return true;
}

static void note_switch(Trace *trace, Thread *thread, uint64_t pc, const FunctionEntry *entry,
                        uint64_t context)
{
    /* On Arm and AArch64, swapcontext ends by calling setcontext. */
    const Module *module = image_module_at(trace->image, pc);
    const bool saves =
        !module->binary || !is_setcontext(binary_function_at(module->binary, pc - module->bias));
    if (!saves && thread->switch_return.context)
        return;
    if (saves && trace->convention->link != REGISTER_NONE)
        thread->switch_return.context = context;
    thread->switch_return.pc = entry->return_address;
    thread->switch_return.sp = convention_cfa(trace->convention, entry->level);
}

bool switches_begin(Trace *trace, Thread *thread, uint64_t pc)
{
    static const Hook none;
    const Hook *hook = hooks_find(trace, pc) ? hooks_find(trace, pc) : &none;
    Idiom idiom = thread_skips_call(thread) ? IDIOM_NONE : image_idiom_at(trace->image, pc);
    if (idiom == IDIOM_STACK_JUMP && !switches_watch_jumps(trace))
        idiom = IDIOM_NONE;
    const bool preempts = hook->preempts && thread_mode(thread) == MODE_COUNTED;
    if (!hook->switches && !hook->yields && !preempts && idiom == IDIOM_NONE)
        return true;
    const uint8_t argument = trace->convention->arguments[0];
    const Registers *registers = target_registers(trace->target, thread->id,
                                                  link_stack_needs(trace) | REGISTER_BIT(argument));
    if (!registers)
        return false;
    if (idiom == IDIOM_STACK_CALL) {
        scope_enter_other_stack(trace, thread, registers->general[SP(trace)]);
        return true;
    }
    if (idiom == IDIOM_STACK_JUMP && !hook->switches) {
        thread->jumps_from = registers->general[SP(trace)];
        return true;
    }
    const FunctionEntry entry = link_stack_enter(trace, thread, registers);
    if (hook->yields)
        return yield(trace, thread, &entry);
    if (preempts)
        scope_enter_uncounted(trace, thread, entry.level);
    else
        note_switch(trace, thread, pc, &entry, registers->general[argument]);
    return true;
}
