#include "driver/engine/step/operand_capture.h"

#include "driver/gdb/local/injection.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/tracer/state.h"

void operand_capture_general(const Trace *trace, const Site *site, const Registers *registers,
                             uint64_t *words)
{
    const CapturePlan *plan = site->captures;
    for (const CapturedPart *part = plan->parts; part < plan->parts + plan->part_count; part++)
        if (part->source == SOURCE_GENERAL)
            words[part->word] = registers->general[part->number];
    if (plan->has_condition)
        words[plan->word_count - 1] =
            decoder_condition_holds(code_decoder(trace->code), &site->instruction, registers);
}

bool operand_read_wide(Trace *trace, const Thread *thread, const WideRegister *wide, uint8_t *bytes)
{
    return target_must_inject(trace->target, wide)
               ? target_read_wide(trace->target, thread->id, wide, bytes)
               : target_wide_register(trace->target, thread->id, wide, bytes);
}

bool operand_capture_rest(Trace *trace, const Thread *thread, const Site *site,
                          const Registers *registers, uint64_t *words)
{
    const CapturePlan *plan = site->captures;
    const char *float_control = decoder_convention(code_decoder(trace->code))->float_control;
    uint64_t addresses[INSTRUCTION_MAX_VALUES];
    if (plan->has_memory)
        instruction_capture(&site->instruction, site->address, registers, addresses);
    for (const CapturedPart *part = plan->parts; part < plan->parts + plan->part_count; part++) {
        if (part->source == SOURCE_GENERAL)
            continue;
        uint64_t *to = &words[part->word];
        *to = 0;
        /* If the memory cannot be read, the instruction will fault, and so will not be reported. */
        if (part->source == SOURCE_MEMORY)
            target_read(trace->target, addresses[part->number], to, part->slice.size);
        else if (part->source == SOURCE_FLOAT_CONTROL
                     ? !target_named_register(trace->target, thread->id, float_control, to)
                     : !operand_read_wide(trace, thread, &part->wide, (uint8_t *)to))
            return false;
    }
    return true;
}
