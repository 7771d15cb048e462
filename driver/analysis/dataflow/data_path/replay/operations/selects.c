#include "driver/analysis/dataflow/data_path/replay/operations/selects.h"

#include <string.h>

#include "driver/analysis/dataflow/data_path/replay/operands.h"
#include "driver/analysis/dataflow/data_path/replay/operations/absolute_value.h"
#include "driver/program/operand_values.h"

/* Returns false if it is unknown which input a select chose. */
static bool find_choice(const Machine *machine, const MicroOperation *step, bool *is_first)
{
    uint8_t mask = 0;
    if (step->is_masked)
        mask = machine->values[0] >> step->lane & 1 ? UINT8_MAX : 0;
    else if (machine->condition.size &&
             step->from[2].start == slice_top_byte(machine->condition).start)
        return site_captured_condition(machine->site->site, machine->captured, is_first);
    else if (!operand_byte_value(machine, step->from[2].start, &mask))
        return false;
    *is_first = mask & 0x80;
    return true;
}

void select_replay(Machine *machine, const MicroOperation *step)
{
    const uint32_t size = step->to.size;
    const Tag *inputs[] = {machine_tags(machine, step->from[0]),
                           machine_tags(machine, step->from[1])};
    const Tag mask = *machine_tags(machine, step->from[2]);
    const bool is_condition = machine->condition.size && step->from[2].start >= FILE_TEMPORARIES;
    uint32_t test = is_condition ? operand_sources(machine, &mask, 1) : operand_test(machine, mask);
    const bool or_zero = tags_are_zero(inputs[0], size) || tags_are_zero(inputs[1], size);
    if (absolute_by_choice(machine, inputs, size, test, machine_tags(machine, step->to)))
        return;
    bool is_first = true;
    if (find_choice(machine, step, &is_first))
        operand_mark(machine, inputs[is_first], size, NODE_USED);
    else
        test = nodes_join(machine->nodes, test, operand_sources(machine, inputs[1], size));
    memmove(machine_tags(machine, step->to), inputs[!is_first], size * sizeof(Tag));
    operand_select(machine, machine_tags(machine, step->to), size, test, or_zero);
}

void lookup_replay(Machine *machine, const MicroOperation *step)
{
    const uint32_t size = step->to.size, first_count = step->from[0].size / size;
    const uint32_t count = first_count + step->from[2].size / size;
    Tag *to = machine_tags(machine, step->to);
    uint32_t decider =
        operand_dependence(machine, machine_tags(machine, step->from[1]), step->from[1].size);
    uint8_t index = 0;
    if (!operand_byte_value(machine, step->from[1].start, &index)) {
        for (uint32_t i = 0; i < 3; i += 2)
            decider = nodes_join(
                machine->nodes, decider,
                operand_sources(machine, machine_tags(machine, step->from[i]), step->from[i].size));
        tags_derive(to, size, decider);
        return;
    }
    const bool wraps =
        step->variant == VARIANT_WRAPS || (step->variant == VARIANT_WRAPS_OR_ZERO && index < 0x80);
    const uint32_t at = wraps ? index % count : index;
    if (at < count)
        memmove(to,
                machine_tags(machine, at < first_count
                                          ? slice_lane(step->from[0], at, size)
                                          : slice_lane(step->from[2], at - first_count, size)),
                size * sizeof(Tag));
    else if (step->variant != VARIANT_UNCHANGED)
        tags_fill(to, size, 0);
    operand_choose(machine, to, size, decider);
}
