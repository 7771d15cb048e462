#include "driver/analysis/dataflow/data_path/replay/operations/flags.h"

#include <string.h>

#include "driver/analysis/dataflow/data_path/replay/operands.h"

void flags_reset(Machine *machine, uint32_t test)
{
    machine->flags[0] = (PendingFlags){.has_test = true, .test = test};
    memset(machine->flags_of_group, 0, sizeof machine->flags_of_group);
}

void flags_set(Machine *machine, const MicroOperation *step)
{
    uint32_t taken = 0;
    for (uint32_t group = 0; group < FLAG_GROUPS; group++)
        taken |= step->flags >> group & 1 ? 0 : 1U << machine->flags_of_group[group];
    const uint8_t index = (uint8_t)__builtin_ctz(~taken);
    for (uint32_t group = 0; group < FLAG_GROUPS; group++)
        if (step->flags >> group & 1)
            machine->flags_of_group[group] = index;
    PendingFlags *flags = &machine->flags[index];
    flags->site = machine->counted ? machine->site : NULL;
    flags->step = step;
    flags->serial = machine->serial;
    flags->difference = 0;
    flags->has_test = false;
    for (uint32_t i = 0; i < 2; i++)
        memcpy(flags->operands[i], machine_tags(machine, step->from[i]), sizeof flags->operands[i]);
}

/* Before a square root, compilers test for a negative number so that they can set errno. */
void flags_note_operation(Machine *machine, const MicroOperation *step, uint32_t node)
{
    Nodes *nodes = machine->nodes;
    PendingFlags *flags = &machine->flags[machine->flags_of_group[0]];
    if (flags->serial == machine->serial && step->operation == OPERATION_SUB)
        flags->difference = node;
    if (step->operation == OPERATION_SQRT && machine->zero_test > machine->call_start &&
        nodes->all[machine->zero_test].inputs[0] == nodes->all[node].inputs[0])
        nodes->facts[machine->zero_test].flags &= ~NODE_ROOT;
}

RecentNode *flags_comparator(Machine *machine, const MicroOperation *step, const Tag *const tags[2],
                             const Operand operands[2])
{
    uint64_t keys[2];
    return operand_keys(step, tags, operands, keys)
               ? machine_recall(machine, keys[0] + keys[1] + KEY_COMPARISON)
               : NULL;
}

static uint32_t before_choices(const Nodes *nodes, uint32_t node)
{
    while (nodes->all[node].kind == KIND_OF_JOINS && nodes->all[node].inputs[1])
        node = nodes->all[node].inputs[0];
    return node;
}

/* A compiler may begin a turn by comparing again what the loop's test has just compared.
 */
static bool repeats_last(const Machine *machine, const Operand operands[2])
{
    const Nodes *nodes = machine->nodes;
    uint32_t last[2], own[2];
    for (uint32_t i = 0; i < 2; i++) {
        last[i] = before_choices(nodes, nodes->all[machine->last_comparison].inputs[i]);
        own[i] = before_choices(nodes, operands[i].input.node);
        if (!own[i] || nodes->facts[own[i]].size < operands[i].width)
            return false;
    }
    return (own[0] == last[0] && own[1] == last[1]) || (own[0] == last[1] && own[1] == last[0]);
}

static uint32_t add_comparison(Machine *machine, LiftedSite *site, const MicroOperation *step,
                               const Tag *const tags[2], const Operand operands[2])
{
    RecentNode *recent = flags_comparator(machine, step, tags, operands);
    if (recent && recent->node && nodes_have(machine->nodes, recent->node, NODE_TEST))
        return recent->node;
    NodeInput inputs[GRAPH_MAX_INPUTS] = {operands[0].input, operands[1].input};
    uint32_t node = 0;
    if (recent && recent->node) {
        node =
            nodes_add(machine->nodes, KIND_OF_JOINS, 1, &(NodeInput){recent->node, UINT8_MAX}, 1);
    } else if (recent && machine->last_comparison &&
               machine->last_comparison < machine->turn_start && repeats_last(machine, operands)) {
        inputs[2] = whole_input(machine->last_comparison);
        node = nodes_add(machine->nodes, KIND_OF_JOINS, 1, inputs, GRAPH_MAX_INPUTS);
        machine->last_comparison = 0;
    } else {
        node =
            operation_add(machine, site, &(KindKey){FORM_OPERATION, OPERATION_COMPARE, step->type},
                          1, MAX(operands[0].width, operands[1].width), inputs);
        machine->last_comparison = node;
    }
    nodes_mark(machine->nodes, node, NODE_TEST | NODE_USED);
    if (step->type >= TYPE_BF16 &&
        (tags_are_zero(tags[0], step->from[0].size) || tags_are_zero(tags[1], step->from[1].size)))
        machine->zero_test = node;
    if (recent)
        recent->node = node;
    return node;
}

/* To test an outcome, or a constant that a test chose, only repeats that test. One that was chosen
 * in an earlier turn is a state machine's state, though, which a circuit keeps and tests anew. So
 * is one that the state has chosen, as in the later turns of an unrolled loop. */
static bool is_state(const Machine *machine, uint32_t node)
{
    const Nodes *nodes = machine->nodes;
    return nodes_kind(nodes, node)->key.form == FORM_JOIN &&
           (node <= machine->turn_start ||
            (nodes->uses[node] & FROM_STATE && nodes_have(nodes, node, NODE_CHOSEN_CONSTANT)));
}

uint32_t flags_compare(Machine *machine, LiftedSite *site, const MicroOperation *step,
                       const Tag *first, const Tag *second)
{
    const Tag *const tags[] = {first, second};
    const uint32_t sizes[] = {step->from[0].size, step->from[1].size};
    /* The roles take a state that is only ever set to constants for a setting. */
    const uint32_t tested = tag_node(first[0]);
    const bool tests_state = site && !site->role.changes && site->loop != PROFILE_NONE &&
                             nodes_have(machine->nodes, tested, NODE_CHOSEN_CONSTANT) &&
                             is_state(machine, tested);
    if (!site || !(site->is_data || tests_state))
        return nodes_join(machine->nodes, operand_dependence(machine, first, sizes[0]),
                          operand_dependence(machine, second, sizes[1]));
    Operand operands[2] = {[1].is_constant = true};
    for (uint32_t i = 0; i < 2 && sizes[i]; i++)
        operands[i] = operand_read(machine, tags[i], sizes[i], reading_of(step));
    for (uint32_t i = 0; i < 2; i++) {
        const uint32_t node = operands[i].input.node;
        if (!operands[1 - i].is_constant ||
            !nodes_have(machine->nodes, node, NODE_TEST | NODE_CHOSEN_CONSTANT))
            continue;
        if (!is_state(machine, node))
            return node;
        const uint32_t test = add_comparison(machine, site, step, tags, operands);
        machine->nodes->uses[test] |= FROM_STATE;
        return test;
    }
    /* A value is compared with itself only to see whether it is a number. */
    if (operands[0].input.node && operands[0].input.node == operands[1].input.node)
        return operands[0].input.node;
    return add_comparison(machine, site, step, tags, operands);
}

static uint32_t test_of(Machine *machine, PendingFlags *flags)
{
    if (!flags->has_test) {
        flags->test = flags_compare(machine, flags->site, flags->step, flags->operands[0],
                                    flags->operands[1]);
        flags->has_test = true;
        /* The subtraction may have been done only for its flags. */
        nodes_mark(machine->nodes, flags->difference, NODE_USED);
    }
    return flags->test;
}

void flags_condition(Machine *machine, const MicroOperation *step)
{
    uint32_t test = 0;
    for (uint32_t group = 0; group < FLAG_GROUPS; group++)
        if (step->flags >> group & 1)
            test = nodes_join(machine->nodes, test,
                              test_of(machine, &machine->flags[machine->flags_of_group[group]]));
    tags_outcome(machine_tags(machine, step->to), step->to.size, test,
                 step->variant == VARIANT_BIT);
    machine->condition = step->to;
}

void flags_carry(Machine *machine, const MicroOperation *step)
{
    PendingFlags *flags = &machine->flags[machine->flags_of_group[0]];
    uint32_t node = flags->difference;
    if (flags->has_test || (!node && flags->step->from[1].size))
        node = test_of(machine, flags);
    else if (!node)
        node = operand_sources(machine, flags->operands[0], flags->step->from[0].size);
    tags_derive(machine_tags(machine, step->to), step->to.size, node);
}
