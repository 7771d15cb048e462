#include "driver/analysis/dataflow/data_path/replay/steps.h"

#include <string.h>

#include "driver/analysis/dataflow/data_path/replay/accesses.h"
#include "driver/analysis/dataflow/data_path/replay/control/control.h"
#include "driver/analysis/dataflow/data_path/replay/double_words.h"
#include "driver/analysis/dataflow/data_path/replay/operands.h"
#include "driver/analysis/dataflow/data_path/replay/operations/arithmetic.h"
#include "driver/analysis/dataflow/data_path/replay/operations/bitwise.h"
#include "driver/analysis/dataflow/data_path/replay/operations/flags.h"
#include "driver/analysis/dataflow/data_path/replay/operations/selects.h"

/* A repeated copy or fill is replayed in pieces of this size. */
enum { PIECE_BYTES = 32 };

/* One pass through the micro-operations. */
typedef struct {
    Machine *machine;
    const Instruction *instruction;
    uint64_t addresses[INSTRUCTION_MAX_OPERANDS];
    uint32_t dependences[INSTRUCTION_MAX_OPERANDS];
} Pass;

static uint32_t gather_dependence(const Pass *pass, uint32_t lane)
{
    const Instruction *instruction = pass->instruction;
    const Slice index = slice_lane(slice_vector(instruction->gather_index.number, 0), lane,
                                   instruction->gather_index_size);
    return nodes_join(
        pass->machine->nodes, pass->dependences[0],
        operand_dependence(pass->machine, machine_tags(pass->machine, index), index.size));
}

static void load_operand(const Pass *pass, uint32_t operand)
{
    Machine *machine = pass->machine;
    const uint32_t size = MIN(pass->instruction->operands[operand].size, MEMORY_MAX_BYTES);
    Tag *tags = machine_tags(machine, slice_memory(operand, size));
    if (pass->instruction->shape != SHAPE_GATHER) {
        access_load(machine,
                    &(ReplayedAccess){
                        operand, pass->addresses[operand], size, pass->dependences[operand],
                        size > machine->code->convention->pointer_size || machine->site->has_lanes},
                    tags);
        return;
    }
    for (uint32_t lane = 0; lane < pass->instruction->lanes; lane++, tags += size) {
        if (machine->values[0] >> lane & 1)
            access_load(machine,
                        &(ReplayedAccess){0, machine->values[1 + lane], size,
                                          gather_dependence(pass, lane)},
                        tags);
        else
            tags_fill(tags, size, 0);
    }
}

static void store(const Pass *pass, const MicroOperation *step)
{
    Machine *machine = pass->machine;
    const Slice from = step->from[0];
    const uint32_t test =
        step->from[1].size ? operand_test(machine, *machine_tags(machine, step->from[1])) : 0;
    if (step->is_masked && !(machine->values[0] >> step->lane & 1)) {
        operand_mark(machine, machine_tags(machine, from), from.size, NODE_USED);
        nodes_mark(machine->nodes, test, NODE_ROOT);
        return;
    }
    const bool is_scatter = pass->instruction->shape == SHAPE_GATHER;
    const bool is_vector = from.size > machine->code->convention->pointer_size ||
                           (step->is_lane && !step->is_masked) ||
                           (from.start >= FILE_VECTORS && from.start < FILE_X87);
    access_store(machine,
                 &(ReplayedAccess){step->operand,
                                   is_scatter ? machine->values[1 + step->lane]
                                              : pass->addresses[step->operand] + step->constant,
                                   MIN(from.size, MEMORY_MAX_BYTES),
                                   is_scatter ? gather_dependence(pass, step->lane)
                                              : pass->dependences[step->operand],
                                   is_vector},
                 machine_tags(machine, from), test);
}

static void derive(Machine *machine, const MicroOperation *step, bool is_data)
{
    uint32_t node = 0;
    for (uint32_t i = 0; i < G_N_ELEMENTS(step->from) && step->from[i].size; i++)
        node = nodes_join(machine->nodes, node,
                          (is_data ? operand_sources : operand_dependence)(
                              machine, machine_tags(machine, step->from[i]), step->from[i].size));
    const bool mixes = step->kind == MICRO_OPERATION &&
                       (step->operation == OPERATION_DIV || step->variant == VARIANT_RIGHT ||
                        step->variant == VARIANT_RIGHT_SIGNED);
    machine->nodes->uses[node] |= mixes && machine->site->role.varies ? USED_IN_WORK : 0;
    bool is_constant =
        !machine->site->role.changes && machine->site->site->instruction.class != CLASS_SYSTEM;
    for (uint32_t i = 0; is_constant && i < G_N_ELEMENTS(step->from); i++)
        is_constant = tags_are_constant(machine_tags(machine, step->from[i]), step->from[i].size);
    if (is_constant)
        tags_fill(machine_tags(machine, step->to), step->to.size, tag_make(NODE_LITERAL, 0));
    else if (step->kind == MICRO_OPERATION && step->operation == OPERATION_COMPARE)
        tags_outcome(machine_tags(machine, step->to), step->to.size, node,
                     step->variant == VARIANT_BIT);
    else
        tags_derive(machine_tags(machine, step->to), step->to.size, node);
}

static void replay_step(const Pass *pass, const MicroOperation *step)
{
    Machine *machine = pass->machine;
    Tag *to = machine_tags(machine, step->to);
    const Tag *from = machine_tags(machine, step->from[0]);
    switch (step->kind) {
    case MICRO_COPY:
        memmove(to, from, step->to.size * sizeof *to);
        break;
    case MICRO_CONSTANT:
        if (step->constant)
            tags_constant(to, step->to.size, step->constant);
        else
            memset(to, 0, step->to.size * sizeof *to);
        break;
    case MICRO_SIGN:
        tags_fill(to, step->to.size, tag_sign_of(*from));
        break;
    case MICRO_DERIVE:
        derive(machine, step, step->to.start >= FILE_VECTORS);
        break;
    case MICRO_OPERATION:
        operand_note_state(machine, from);
        if (!machine_is_on_data_path(machine))
            derive(machine, step, false);
        else if (!double_words_complete(machine, step))
            (is_bitwise(step) ? bitwise_replay : arithmetic_replay)(machine, step);
        break;
    case MICRO_SELECT:
        select_replay(machine, step);
        break;
    case MICRO_KEEP:
        operand_choose(machine, to, step->to.size, operand_sources(machine, from, 1));
        break;
    case MICRO_LOOKUP:
        lookup_replay(machine, step);
        break;
    case MICRO_SET_FLAGS:
        operand_note_state(machine, from);
        flags_set(machine, step);
        break;
    case MICRO_CONDITION:
        flags_condition(machine, step);
        break;
    case MICRO_CARRY:
        flags_carry(machine, step);
        break;
    case MICRO_STORE:
        store(pass, step);
        break;
    case MICRO_BRANCH:
        control_branch(machine, step);
        break;
    }
}

static void replay_pass(const Pass *pass)
{
    const LiftedSite *site = pass->machine->site;
    for (uint32_t i = 0; site->reads_memory && i < pass->instruction->operand_count; i++)
        if (pass->instruction->operands[i].reads)
            load_operand(pass, i);
    for (uint32_t i = 0; i < site->step_count; i++)
        replay_step(pass, &site->steps[i]);
}

/* A copy or a fill moves the program's own elements, whatever size the instruction has. */
static void replay_piece(const Pass *pass, uint32_t size)
{
    Machine *machine = pass->machine;
    const MicroOperation *step = &machine->site->steps[0];
    Tag tags[PIECE_BYTES];
    for (uint32_t i = 0; i < size; i++)
        tags[i] = machine_tags(machine, step->from[0])[i % step->from[0].size];
    if (machine->site->reads_memory)
        access_load(machine,
                    &(ReplayedAccess){0, pass->addresses[0], size, pass->dependences[0], true},
                    tags);
    access_store(machine,
                 &(ReplayedAccess){step->operand, pass->addresses[step->operand], size,
                                   pass->dependences[step->operand], true},
                 tags, 0);
}

static void replay_repeats(Pass *pass)
{
    Machine *machine = pass->machine;
    const int64_t extent = (int64_t)machine->values[0];
    const uint64_t size = pass->instruction->operands[0].size;
    const bool has_pieces =
        extent > 0 && machine->site->step_count == 1 && machine->site->steps[0].kind == MICRO_STORE;
    for (uint64_t left = (uint64_t)ABS(extent) * size, step = 0; left > 0; left -= step) {
        if (nodes_are_full(machine->nodes) || tagged_memory_is_full(&machine->memory))
            return;
        step = has_pieces ? MIN(left, PIECE_BYTES) : size;
        if (has_pieces)
            replay_piece(pass, (uint32_t)step);
        else
            replay_pass(pass);
        for (uint32_t i = 0; i < pass->instruction->operand_count; i++)
            pass->addresses[i] += extent > 0 ? step : -step;
    }
}

static void choose_results(Machine *machine)
{
    const LiftedSite *site = machine->site;
    for (const MicroOperation *step = site->steps; step < site->steps + site->step_count; step++) {
        const bool only_extends =
            step->kind == MICRO_CONSTANT && step > site->steps && !step->constant &&
            step->to.start % sizeof(uint64_t) + (step->to.start - FILE_VECTORS) %
                                                    WIDE_REGISTER_MAX_BYTES *
                                                    (step->to.start >= FILE_VECTORS) !=
                0;
        if (step->to.size && step->to.start < FILE_MEMORY && !only_extends)
            operand_choose(machine, machine_tags(machine, step->to), step->to.size, machine->wait);
    }
}

void steps_replay(Machine *machine)
{
    const LiftedSite *site = machine->site;
    Pass pass = {machine, &site->site->instruction};
    machine->serial++;
    machine->condition = (Slice){0};
    for (uint32_t i = 0; site->step_count && i < pass.instruction->operand_count; i++) {
        pass.addresses[i] = machine->values[(pass.instruction->shape != SHAPE_REGULAR) + i];
        pass.dependences[i] = access_dependence(machine, i);
    }
    if (pass.instruction->shape == SHAPE_REPEATED)
        replay_repeats(&pass);
    else
        replay_pass(&pass);
    if (machine->wait)
        choose_results(machine);
}
