#include "driver/tracer/transitions.h"

#include <string.h>

#include "driver/gdb/registers.h"
#include "driver/program/image/backtrace.h"
#include "driver/program/image/image.h"
#include "driver/symbols/functions/functions.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/loading.h"
#include "driver/tracer/options.h"
#include "driver/tracer/platform.h"
#include "driver/tracer/scopes/link_stack.h"
#include "driver/tracer/scopes/scope.h"
#include "driver/tracer/scopes/switches.h"
#include "driver/tracer/scopes/windows.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"

#define SP(trace) ((trace)->convention->sp)
#define RESULT(trace) ((trace)->convention->result)

bool transitions_after_jump(Trace *trace, Thread *thread, const Site *from, uint64_t level)
{
    const Scope *top = thread_top_scope(thread);
    const uint64_t pc = target_pc(trace->target, thread->id);
    /* On RISC-V, the PLT jumps to the dynamic linker before anything has been pushed. */
    if (top && top->kind == SCOPE_UNCOUNTED && top->is_binding && from && trace->linker &&
        from->module != trace->linker && module_contains(trace->linker, pc))
        return true;
    const RegisterSet wanted = top && top->return_address == pc ? REGISTER_BIT(RESULT(trace)) : 0;
    const Registers *registers = target_registers(trace->target, thread->id, wanted);
    if (!registers)
        return false;
    const bool switches = from && from->roles & ROLE_SWITCH;
    switches_check_jump(trace, thread, switches ? NULL : from, pc, level);
    if (switches)
        switches_finish(trace, thread, from, pc, level);
    scope_unwind(trace, thread, &(Destination){pc, level, registers->general[RESULT(trace)]});
    return true;
}

bool transitions_after_unseen_jump(Trace *trace, Thread *thread)
{
    const uint64_t pc = target_pc(trace->target, thread->id);
    const Registers *registers =
        target_registers(trace->target, thread->id, REGISTER_BIT(SP(trace)));
    return registers && transitions_after_jump(trace, thread, NULL,
                                               link_stack_follow(trace, thread, NULL, pc,
                                                                 registers->general[SP(trace)]));
}

bool transitions_after_handler(Trace *trace, Thread *thread)
{
    const Registers *registers =
        target_registers(trace->target, thread->id, REGISTER_BIT(SP(trace)));
    return registers &&
           transitions_after_jump(trace, thread, NULL,
                                  link_stack_level(trace, thread, registers->general[SP(trace)]));
}

static bool begin_allocator(Trace *trace, Thread *thread, const Allocator *allocator)
{
    const Convention *convention = trace->convention;
    const uint32_t used =
        MAX(MAX(allocator->size, allocator->count), MAX(allocator->block, allocator->takes_heap));
    const bool allocates = allocator->kind != ALLOCATOR_FREES;
    RegisterSet wanted =
        link_stack_needs(trace) | (allocates ? image_backtrace_needs(trace->image) : 0);
    for (uint32_t i = 0; i < MIN(used, convention->argument_count); i++)
        wanted |= REGISTER_BIT(convention->arguments[i]);
    const Registers *registers = target_registers(trace->target, thread->id, wanted);
    if (!registers)
        return false;
    const FunctionEntry entry = link_stack_enter(trace, thread, registers);
    Scope scope = {SCOPE_ALLOCATOR, .sp = entry.level, .call.allocator = allocator};
    for (uint32_t i = 0; i < used; i++) {
        const uint64_t on_stack =
            registers->general[convention->sp] + convention->entry_depth +
            (uint64_t)convention->pointer_size * (i - convention->argument_count);
        if (i < convention->argument_count)
            scope.call.arguments[i] = registers->general[convention->arguments[i]];
        else
            image_read_word(trace->image, on_stack, &scope.call.arguments[i]);
    }
    if (allocates) {
        Callers callers = image_backtrace(trace->image, registers, entry.return_address);
        link_stack_extend(thread, &callers);
        scope.call.frame_count = callers.count;
        memcpy(scope.call.frames, callers.addresses, sizeof callers.addresses);
    }
    scope.return_address = scope.call.frames[0];
    scope_enter_allocator(trace, thread, &scope);
    return true;
}

static bool begin_region(Trace *trace, Thread *thread, bool is_call)
{
    const bool unwinds = trace->sink->needs_callers && !trace->whole_program;
    const Registers *registers = target_registers(
        trace->target, thread->id,
        link_stack_needs(trace) | (unwinds ? image_backtrace_needs(trace->image) : 0));
    if (!registers)
        return false;
    const FunctionEntry entry = link_stack_enter(trace, thread, registers);
    if (!trace->platform->find_stack(trace, thread, &entry.return_address))
        return false;
    const Callers callers =
        unwinds ? image_backtrace(trace->image, registers, entry.return_address) : (Callers){0};
    scope_enter_region(trace, thread, entry.level, is_call, unwinds ? &callers : NULL);
    return true;
}

/* A thread that runs natively comes back from an allocator, or from the vDSO, at a breakpoint. */
static bool end_calls(Trace *trace, Thread *thread, uint64_t pc)
{
    for (uint32_t i = thread->scopes->len; i-- > 0;) {
        const Scope *scope = &g_array_index(thread->scopes, Scope, i);
        if (!scope->has_breakpoint || scope->return_address != pc)
            continue;
        const Registers *registers = target_registers(
            trace->target, thread->id, REGISTER_BIT(SP(trace)) | REGISTER_BIT(RESULT(trace)));
        if (!registers)
            return false;
        const uint64_t sp = registers->general[SP(trace)];
        if (sp == convention_cfa(trace->convention, scope->sp)) {
            scope_unwind(trace, thread,
                         &(Destination){pc, link_stack_follow(trace, thread, NULL, pc, sp),
                                        registers->general[RESULT(trace)]});
            break;
        }
    }
    return true;
}

static bool begin_vdso(Trace *trace, Thread *thread, uint64_t pc)
{
    const Module *module = image_module_at(trace->image, pc);
    if (!module->is_vdso || thread_top_scope(thread)->kind == SCOPE_VDSO)
        return true;
    /* A thread that is not counted, or whose region began midway, may have got well into the vDSO
     * unseen. */
    const Function *function = binary_function_at(module->binary, pc - module->bias);
    const bool is_at_entry = function && module->bias + function->address == pc;
    const bool may_be_inside = thread_mode(thread) != MODE_COUNTED || trace->options->launch.pid ||
                               trace->windows.are_used;
    if ((may_be_inside && !is_at_entry) || trace->platform->is_handler_exit(trace->target, pc))
        return true;
    const Registers *registers =
        target_registers(trace->target, thread->id, link_stack_needs(trace));
    if (!registers)
        return false;
    const FunctionEntry entry = link_stack_enter(trace, thread, registers);
    scope_enter_vdso(trace, thread, pc, entry.level, entry.return_address);
    return true;
}

static bool begin_binding(Trace *trace, Thread *thread)
{
    const Registers *registers =
        target_registers(trace->target, thread->id, REGISTER_BIT(SP(trace)));
    if (registers)
        scope_enter_binding(trace, thread,
                            link_stack_level(trace, thread, registers->general[SP(trace)]));
    return registers != NULL;
}

bool transitions_at_pc(Trace *trace, Thread *thread)
{
    uint64_t pc = target_pc(trace->target, thread->id);
    if (!end_calls(trace, thread, pc) || !switches_resume(trace, thread, pc) ||
        !windows_at_pc(trace, thread) || !loading_handle_hook(trace, thread))
        return false;
    pc = target_pc(trace->target, thread->id); /* A restartable sequence may have been aborted. */
    const Hook *hook = hooks_find(trace, pc);
    const ThreadMode mode = thread_mode(thread);
    if (hook && hook->enters && mode != MODE_COUNTED && !begin_region(trace, thread, hook->is_call))
        return false;
    if (hook && hook->allocator &&
        !(trace->platform->find_stack(trace, thread, NULL) &&
          begin_allocator(trace, thread, hook->allocator)))
        return false;
    if (hook && hook->wrapper && !trace->platform->enter_wrapper(trace, thread, hook))
        return false;
    if (hook && hook->binds && mode == MODE_COUNTED && !begin_binding(trace, thread))
        return false;
    /* In a run of the whole program, a new thread or a new stack is a region of its own. */
    const bool is_new = (hook && hook->starts_thread) || thread->switch_return.pc;
    if (trace->whole_program && !trace->windows.are_used && is_new &&
        thread_mode(thread) == MODE_NATIVE && !begin_region(trace, thread, false))
        return false;
    return thread_mode(thread) == MODE_NATIVE ||
           (begin_vdso(trace, thread, pc) && switches_begin(trace, thread, pc));
}
