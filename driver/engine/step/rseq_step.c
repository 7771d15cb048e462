#include "driver/engine/step/rseq_step.h"

#include "driver/engine/step/step_block.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/program/image/idioms.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/syscalls/running_alone.h"
#include "driver/tracer/thread.h"

bool rseq_step_begin(Trace *trace, Thread *thread, const Site *site)
{
    const RseqSection *section = image_section_at(trace->image, site->address);
    if (!section || (site->address != section->arming && site->address != section->start))
        return true;
    running_alone_set(trace, thread);
    stepping_of(thread)->is_in_rseq = true;
    if (site->address == section->start)
        return true;
    const Registers *registers =
        target_registers(trace->target, thread->id, site->instruction.needs);
    if (!registers)
        return false;
    uint64_t values[INSTRUCTION_MAX_VALUES];
    Access accesses[INSTRUCTION_MAX_ACCESSES];
    instruction_capture(&site->instruction, site->address, registers, values);
    instruction_accesses(&site->instruction, values, true, accesses);
    stepping_of(thread)->rseq_cs_address = accesses[0].address;
    return true;
}

bool rseq_step_handle_stop(Trace *trace, Thread *thread, bool has_signal)
{
    Stepping *state = stepping_of(thread);
    if (!state->is_in_rseq)
        return true;
    const uint64_t pc = target_pc(trace->target, thread->id);
    const RseqSection *section = image_section_at(trace->image, pc);
    const uint64_t none = 0;
    if (state->rseq_cs_address)
        target_write(trace->target, state->rseq_cs_address, &none, sizeof none);
    state->rseq_cs_address = 0;
    const bool is_inside = section_contains(section, pc);
    if (is_inside && !has_signal && !trace->counting_ended)
        return true;
    state->is_in_rseq = false;
    running_alone_set(trace, NULL);
    return !is_inside || target_set_register(trace->target, thread->id, TARGET_PC, section->abort);
}

void rseq_step_retire(Trace *trace, const Thread *thread)
{
    if (trace->alone == thread)
        running_alone_set(trace, NULL);
}
