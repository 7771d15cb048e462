#include "driver/analysis/dataflow/static_instruction.h"

#include <string.h>

static void add_sources(SourceGraph *graph, StaticInstruction *insn)
{
    const Instruction *instruction = &insn->site->instruction;
    /* A shift of an operand within a sum or a comparison only scales it, as in x86's lea, so it
     * does not count as a kind of operation. */
    const bool shift_is_free =
        instruction->class == CLASS_INTEGER || instruction->class == CLASS_COMPARE;
    SourceKinds kinds = {0};
    for (uint32_t i = 0; i < instruction->operation_count; i++) {
        const Operation *operation = &instruction->operations[i];
        if (operation->kind != OPERATION_SHIFT || !shift_is_free)
            kinds.operations |= 1U << operation->kind;
        kinds.is_float |= operation->type >= TYPE_BF16;
    }
    const Dependences *cells = &insn->dependences;
    kinds.has_one_input =
        cells->input_count == 0 || (cells->operands[0] == cells->operands[cells->input_count - 1] &&
                                    instruction->operand_count == 0);
    insn->source = graph_add_source(graph, kinds);
    graph_add_source(graph, (SourceKinds){0});
    graph_use(graph, insn->source, insn->site->module->is_system ? USE_IN_LIBRARY : 0);
    if (insn->dependences.uses_sp)
        graph_use(graph, insn->source, USE_ADDRESS);
}

/* Narrows a list of cells to those of part `index`, and returns their number. The last part may
 * have none. */
static uint8_t slice(uint8_t *list, uint32_t count, uint32_t index, uint32_t each)
{
    const uint32_t first = MIN(index * each, count), kept = MIN(each, count - first);
    memmove(list, list + first, kept);
    return (uint8_t)kept;
}

/* Narrows a copy of an instruction to its part `index`. Only the last part transfers control. */
static void cut_part(StaticInstruction *part, uint32_t index, uint32_t count)
{
    Dependences *cells = &part->dependences;
    slice(cells->operands, cells->input_count, index, cells->part_cells);
    cells->input_count = slice(cells->inputs, cells->input_count, index, cells->part_cells);
    cells->output_count = slice(cells->outputs, cells->output_count, index, cells->part_cells);
    part->operands[0].size = cells->part_size;
    part->offset = index * cells->part_size;
    if (index < count - 1)
        part->has_target = part->transfers = false;
}

/* Returns the piece that writes the base register back. It is an addition in the graph, though it
 * counts as no operation. */
static StaticInstruction make_update(SourceGraph *graph, const StaticInstruction *whole)
{
    const Dependences *from = &whole->dependences;
    StaticInstruction update = {
        whole->site, .source = graph_add_source(graph, (SourceKinds){1U << OPERATION_ADD}),
        .is_regular = true, .is_update = true,
        .dependences = {from->address_count, .output_count = from->update_count}};
    memcpy(update.dependences.inputs, from->addresses, from->address_count);
    update.dependences.condition_count = from->condition_count;
    memcpy(update.dependences.conditions, from->conditions, from->condition_count);
    memcpy(update.dependences.outputs, from->updates, from->update_count);
    for (uint32_t i = 0; i < from->address_count; i++)
        update.dependences.operands[i] =
            !memchr(from->updates, from->addresses[i], from->update_count);
    graph_use(graph, update.source, USE_ADDRESS);
    return update;
}

StaticInstruction *static_instruction_new(SourceGraph *graph, const Site *site,
                                          const Dependences *dependences)
{
    const Instruction *instruction = &site->instruction;
    const bool updates = dependences->update_count != 0;
    const uint32_t parts =
        dependences->part_size ? instruction->operands[0].size / dependences->part_size : updates;
    g_assert(parts < MAX_PIECES);
    StaticInstruction *insn = g_new(StaticInstruction, 1 + parts + updates);
    *insn =
        (StaticInstruction){site,
                            .value_count = instruction_value_count(instruction, true),
                            .is_move = instruction->operation_count == 0 && !dependences->uses_sp,
                            .is_regular = instruction->shape == SHAPE_REGULAR,
                            .is_branch = instruction->flow == FLOW_BRANCH,
                            .has_target = instruction->indirect,
                            .is_at_sp = dependences->address_count == 0,
                            .returns = instruction->flow == FLOW_RETURN,
                            .transfers = instruction->flow != FLOW_NEXT,
                            .operand_count = instruction->operand_count,
                            .dependences = *dependences};
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        insn->operands[i].size = instruction->operands[i].size;
        insn->operands[i].reads = instruction->operands[i].reads;
        insn->operands[i].writes = instruction->operands[i].writes;
    }
    add_sources(graph, insn);

    StaticInstruction *pieces = insn + 1;
    for (uint32_t i = 0; i < parts; i++) {
        pieces[i] = *insn;
        if (dependences->part_size)
            cut_part(&pieces[i], i, parts);
        if (i > 0)
            add_sources(graph, &pieces[i]);
    }
    if (updates)
        pieces[parts] = make_update(graph, insn);
    insn->pieces = pieces;
    insn->piece_count = (uint8_t)(parts + updates);
    return insn;
}
