#include "driver/step/critical.h"

#include "driver/step/stepping.h"

bool critical_begin(Trace *trace, Thread *thread, const Site *site)
{
    const CriticalSection *section = image_section_at(trace->image, site->address);
    if (!section || section->arming != site->address)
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
    trace_run_alone(trace, thread);
    return true;
}

bool critical_settle(Trace *trace, Thread *thread, bool has_signal)
{
    if (!stepping_of(thread)->rseq_cs_address)
        return true;
    const uint64_t pc = target_pc(trace->target, thread->id);
    const CriticalSection *section = image_section_at(trace->image, pc);
    const uint64_t none = 0;
    target_write(trace->target, stepping_of(thread)->rseq_cs_address, &none, sizeof none);
    const bool is_inside = section_contains(section, pc);
    if (is_inside && !has_signal && !trace->satisfied)
        return true;
    stepping_of(thread)->rseq_cs_address = 0;
    trace_run_alone(trace, NULL);
    return !is_inside || target_set_register(trace->target, thread->id, TARGET_PC, section->abort);
}

void critical_retire(Trace *trace, const Thread *thread)
{
    if (trace->alone == thread)
        trace_run_alone(trace, NULL);
}
