#include "driver/tracer/remote/stacks.h"

#include <elf.h>

#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/target.h"
#include "driver/program/image/backtrace.h"
#include "driver/program/image/image.h"
#include "driver/symbols/elf/data_symbols.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"
#include "driver/util/host_facts.h"

enum { MAX_MAIN_STACK = 1 << 30, MAX_FRAME = 1 << 20 };

/* Returns whether no variable lies from `low` up to `high`. */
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

StackReach stacks_reach(const Trace *trace, const BasicBlock *block, uint32_t first, uint32_t end)
{
    const uint8_t sp = trace->convention->sp;
    StackReach reach = {0};
    for (uint32_t i = first; i < end; i++) {
        const Instruction *instruction = &block->sites[i]->instruction;
        for (uint32_t o = 0; o < instruction->operand_count; o++)
            if (instruction->operands[o].base == sp)
                reach.lowest =
                    MIN(reach.lowest, reach.moved + instruction->operands[o].displacement);
        if (instruction->shifts.by && instruction->shifts.which == sp)
            reach.moved += instruction->shifts.by;
        else if (instruction->writes & REGISTER_BIT(sp))
            reach.is_lost = true;
        reach.lowest = MIN(reach.lowest, reach.moved);
    }
    return reach;
}

static bool has_seen(const Thread *thread, uint64_t sp)
{
    return sp >= thread->seen_stack.low && sp < thread->seen_stack.high;
}

void stacks_extend(Trace *trace, Thread *thread, uint64_t sp, uint64_t lowest,
                   const Callers *callers)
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

bool stacks_extend_at_entry(Trace *trace, Thread *thread, const uint64_t *return_address)
{
    if (!return_address)
        return true;
    const Registers *registers =
        target_registers(trace->target, thread->id, image_backtrace_needs(trace->image));
    if (!registers)
        return false;
    const uint64_t sp = registers->general[trace->convention->sp];
    if (!has_seen(thread, sp)) {
        const Callers callers = image_backtrace(trace->image, registers, *return_address);
        stacks_extend(trace, thread, sp, sp, &callers);
    }
    return true;
}
