#include "driver/tracer/scopes/midway.h"

#include "driver/gdb/registers.h"
#include "driver/program/image/idioms.h"
#include "driver/program/image/image.h"
#include "driver/tracer/platform.h"
#include "driver/tracer/scopes/link_stack.h"
#include "driver/tracer/scopes/scope.h"
#include "driver/tracer/state.h"

bool midway_abort_section(Trace *trace, const Thread *thread)
{
    const uint64_t pc = target_pc(trace->target, thread->id);
    const RseqSection *section = image_section_at(trace->image, pc);
    return !section_contains(section, pc) ||
           target_set_register(trace->target, thread->id, TARGET_PC, section->abort);
}

bool midway_begin_region(Trace *trace, Thread *thread)
{
    const uint8_t sp = trace->convention->sp;
    if (!trace->platform->find_stack(trace, thread, NULL))
        return false;
    const Registers *registers = target_registers(trace->target, thread->id, REGISTER_BIT(sp));
    if (registers)
        scope_begin_midway(trace, thread, link_stack_level(trace, thread, registers->general[sp]));
    return registers != NULL;
}
