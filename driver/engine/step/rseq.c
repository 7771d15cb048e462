#include "driver/engine/step/rseq.h"

#include "driver/engine/step/stepping.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/program/image/idioms.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/syscalls/running_alone.h"
#include "driver/tracer/thread.h"

bool critical_begin(Trace *trace, Thread *thread, const Site *site)
{
    const CriticalSection *section = image_section_at(trace->image, site->address);
    if (!section || (site->address != section->arming && site->address != section->start))
        return true;
    trace_run_alone(trace, thread);
    stepping_of(thread)->is_critical = true;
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

bool critical_settle(Trace *trace, Thread *thread, bool has_signal)
{
    Stepping *state = stepping_of(thread);
    if (!state->is_critical)
        return true;
    const uint64_t pc = target_pc(trace->target, thread->id);
    const CriticalSection *section = image_section_at(trace->image, pc);
    const uint64_t none = 0;
    if (state->rseq_cs_address)
        target_write(trace->target, state->rseq_cs_address, &none, sizeof none);
    state->rseq_cs_address = 0;
    const bool is_inside = section_contains(section, pc);
    if (is_inside && !has_signal && !trace->satisfied)
        return true;
    state->is_critical = false;
    trace_run_alone(trace, NULL);
    return !is_inside || target_set_register(trace->target, thread->id, TARGET_PC, section->abort);
}

void critical_retire(Trace *trace, const Thread *thread)
{
    if (trace->alone == thread)
        trace_run_alone(trace, NULL);
}
