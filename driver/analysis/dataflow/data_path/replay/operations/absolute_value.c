#include "driver/analysis/dataflow/data_path/replay/operations/absolute_value.h"

#include "driver/analysis/dataflow/data_path/replay/operands.h"
#include "driver/decode/lifter.h"

static bool add_absolute(Machine *machine, uint32_t value, uint32_t replaced, uint32_t size,
                         Tag *result)
{
    const KindKey key = {FORM_OPERATION, OPERATION_ABS, integer_type_of_size(size)};
    const uint32_t node =
        operation_add(machine, machine->site, &key, size, size, (NodeInput[3]){{value, size}});
    nodes_mark(machine->nodes, node, machine->site->has_lanes ? NODE_LANE : 0);
    nodes_mark(machine->nodes, replaced, NODE_USED);
    tags_number(result, size, node);
    return true;
}

bool absolute_by_sign(Machine *machine, const Tag *value, const Tag *sign, uint32_t size,
                      Tag *result)
{
    const Nodes *nodes = machine->nodes;
    const uint32_t node = tag_node(value[0]);
    const OperationGroup group = nodes_kind(nodes, node)->key.group;
    if (!tag_is_sign(sign[0]) || (group != GROUP_SUM && group != GROUP_XOR))
        return false;
    const uint32_t shift = operand_read(machine, sign, size, READ_INTEGER).input.node;
    const uint32_t *inputs = nodes->all[node].inputs, x = nodes->all[shift].inputs[0];
    return x &&
           ((inputs[0] == x && inputs[1] == shift) || (inputs[0] == shift && inputs[1] == x)) &&
           add_absolute(machine, x, node, size, result);
}

bool absolute_by_choice(Machine *machine, const Tag *const choices[2], uint32_t size, uint32_t test,
                        Tag *result)
{
    const Nodes *nodes = machine->nodes;
    for (uint32_t i = 0; i < 2; i++) {
        const uint32_t negative = tag_node(choices[i][0]), x = nodes->all[negative].inputs[0];
        const uint32_t *tested = nodes->all[test].inputs;
        if (nodes_have(nodes, negative, NODE_NEGATION) &&
            nodes_kind(nodes, negative)->key.group == GROUP_SUM && x && !tested[1] &&
            (tested[0] == x || tested[0] == negative) &&
            operand_sources(machine, choices[1 - i], size) == x)
            return add_absolute(machine, x, negative, size, result);
    }
    return false;
}
