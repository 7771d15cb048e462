#include "driver/analysis/dataflow/data_path/replay/operands.h"

#include <string.h>

#include "driver/decode/lifter.h"
#include "driver/program/operand_values.h"

uint32_t operation_add(Machine *machine, LiftedSite *site, const KindKey *key, uint32_t size,
                       uint32_t width, const NodeInput inputs[GRAPH_MAX_INPUTS])
{
    Nodes *nodes = machine->nodes;
    const uint32_t kind = nodes_find_kind(nodes, site, key);
    NodeKind *facts = nodes_kind_at(nodes, kind);
    facts->input_bytes = (uint8_t)MAX(facts->input_bytes, width);
    nodes->operations++;
    machine->last_comparison = 0;
    /* An input that was made after the barrier has waited for it already. */
    const bool waits = machine->barrier > MAX(inputs[0].node, inputs[1].node) ||
                       (machine->wait && machine->barrier);
    const NodeInput last =
        waits ? whole_input(nodes_join(nodes, inputs[2].node, machine->barrier)) : inputs[2];
    return nodes_add(nodes, kind, size, (const NodeInput[]){inputs[0], inputs[1], last},
                     GRAPH_MAX_INPUTS);
}

static Memory *memory_of(const Machine *machine, uint32_t load)
{
    return memories_at(machine->code->memories, nodes_kind(machine->nodes, load)->key.memory);
}

static uint32_t element_of(Machine *machine, uint32_t load, uint32_t offset, uint32_t size)
{
    Nodes *nodes = machine->nodes;
    const NodeFacts facts = nodes->facts[load];
    memory_of(machine, load)->used_size = size;
    if (size == facts.size && !facts.extra) {
        nodes->facts[load].flags &= ~NODE_UNSPLIT;
        return load;
    }
    if (!facts.extra) {
        nodes->facts[load].extra = nodes->elements->len;
        g_array_set_size(nodes->elements, nodes->elements->len + facts.size);
    }
    uint32_t *element =
        &g_array_index(nodes->elements, uint32_t, nodes->facts[load].extra + offset);
    if (*element && nodes->facts[*element].size >= size)
        return *element;
    KindKey key = nodes_kind(nodes, load)->key;
    key.bytes = (uint8_t)size;
    const uint32_t *inputs = nodes->all[load].inputs;
    *element = nodes_add(nodes, nodes_find_kind(nodes, nodes_kind(nodes, load)->site, &key), size,
                         (const NodeInput[]){whole_input(inputs[0]), whole_input(inputs[1])}, 2);
    nodes->facts[*element].flags = facts.flags & NODE_PARAMETER;
    return *element;
}

/* Returns the size of the elements that a load has whatever part of one is read, or 1. A scalar
 * that is loaded and then taken apart is one element. */
static uint32_t least_element(const Machine *machine, uint32_t load, Reading reading)
{
    const uint32_t size = machine->nodes->facts[load].size;
    const uint32_t declared = memory_of(machine, load)->element_size;
    if (reading == READ_FLOAT)
        return 1;
    if (declared)
        return size % declared == 0 ? declared : 1;
    return reading == READ_INTEGER && size <= machine->code->convention->pointer_size &&
                   !nodes_kind(machine->nodes, load)->site->has_lanes
               ? size
               : 1;
}

static bool is_unsplit(const Machine *machine, Tag tag)
{
    return nodes_have(machine->nodes, tag_node(tag), NODE_UNSPLIT);
}

/* Replaces the bytes of unsplit loads with those of their elements. */
static void split_loads(Machine *machine, Tag *tags, uint32_t count, Reading reading)
{
    for (uint32_t i = 0; i < count; i++) {
        if (!is_unsplit(machine, tags[i]))
            continue;
        const uint32_t load = tag_node(tags[i]), least = least_element(machine, load, reading);
        /* The run goes up or, if the bytes were swapped, down. */
        uint32_t low = tag_byte(tags[i]), high = low;
        for (uint32_t k = i + 1; k < count && tag_node(tags[k]) == load; k++) {
            if (tag_byte(tags[k]) != high + 1 && tag_byte(tags[k]) + 1 != low)
                break;
            low = MIN(low, tag_byte(tags[k]));
            high = MAX(high, tag_byte(tags[k]));
        }
        const uint32_t first = low / least * least, end = (high / least + 1) * least;
        const uint32_t element = element_of(machine, load, first, end - first);
        for (uint32_t k = i; k < count; k++)
            if (tag_node(tags[k]) == load && tag_byte(tags[k]) >= first && tag_byte(tags[k]) < end)
                tags[k] = tag_make(element, tag_byte(tags[k]) - first) | (tags[k] & TAG_SIGN);
    }
}

/* `tags` has no unsplit loads. Nodes with one of the flags `ignored` are left out. */
static uint32_t join_all(Machine *machine, const Tag *tags, uint32_t count, uint32_t ignored)
{
    uint32_t all = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t node = tag_node(tags[i]);
        if (node < FIRST_NODE || nodes_have(machine->nodes, node, ignored))
            continue;
        uint32_t earlier = i;
        while (earlier > 0 && tag_node(tags[earlier - 1]) != node)
            earlier--;
        all = earlier == 0 ? nodes_join(machine->nodes, all, node) : all;
    }
    return all;
}

static uint32_t sources_without(Machine *machine, const Tag *tags, uint32_t count, uint32_t ignored)
{
    uint32_t first = 0;
    while (first < count && (!tag_has_node(tags[first]) ||
                             nodes_have(machine->nodes, tag_node(tags[first]), ignored)))
        first++;
    if (first == count)
        return 0;
    Tag split[MEMORY_MAX_BYTES];
    memcpy(split, tags, count * sizeof *tags);
    split_loads(machine, split, count, READ_INTEGER);
    return join_all(machine, split, count, ignored);
}

uint32_t operand_dependence(Machine *machine, const Tag *tags, uint32_t count)
{
    const uint32_t node = sources_without(machine, tags, count, NODE_PARAMETER);
    machine->nodes->uses[node] |= USED_IN_ADDRESS;
    return node;
}

uint32_t operand_sources(Machine *machine, const Tag *tags, uint32_t count)
{
    return sources_without(machine, tags, count, 0);
}

static uint32_t constant_width(const Tag *tags, uint32_t count)
{
    while (count > 1 &&
           (tag_is_zero(tags[count - 1]) ||
            (tags[count - 1] == UINT8_MAX && tag_sign_of(tags[count - 2]) == UINT8_MAX)))
        count--;
    return count;
}

/* Tells whether the bytes are all of one value, but not where that value has them. */
static bool is_shifted(const Machine *machine, const Tag *tags, uint32_t width, Reading reading)
{
    uint32_t first = 0;
    while (tag_is_constant(tags[first]))
        first++;
    const uint32_t node = tag_node(tags[first]);
    /* Compilers split a shift in two where that saves them a mask or an extension. */
    const KindKey *key = &nodes_kind(machine->nodes, node)->key;
    const bool is_shift = key->form == FORM_OPERATION && key->operation == OPERATION_SHIFT &&
                          nodes_have(machine->nodes, node, NODE_LANE);
    if (reading == READ_FLOAT || is_shift || nodes_have(machine->nodes, node, NODE_TEST) ||
        (reading == READ_LANE && key->form == FORM_JOIN && !machine->nodes->all[node].inputs[0]))
        return false;
    for (uint32_t i = first; i < width; i++)
        if (!tag_is_constant(tags[i]) && tag_node(tags[i]) != node)
            return false;
    return tag_is_sign(tags[first]) ||
           (tag_byte(tags[first]) == BYTE_ANY ? first > 0 : tag_byte(tags[first]) != first);
}

static uint32_t bytes_read(const Tag *tags, uint32_t count)
{
    uint32_t bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!tag_is_constant(tags[i]))
            bytes = MAX(bytes, tag_byte(tags[i]) == BYTE_ANY ? i + 1 : tag_byte(tags[i]) + 1);
    return bytes;
}

/* Values that are known from the start have no nodes, so equal tags do not make them equal. */
static uint32_t shift_of(Machine *machine, const Tag *tags, uint32_t width, NodeInput input)
{
    RecentNode *recent = machine_recall(machine, hash_tags(KEY_SHIFT, tags, width));
    if (recent->node && input.node)
        return recent->node;
    const uint32_t size = MAX(input.bytes, width);
    const KindKey key = {FORM_OPERATION, OPERATION_SHIFT, integer_type_of_size(size)};
    recent->node = operation_add(machine, machine->site, &key, width, size, (NodeInput[3]){input});
    nodes_mark(machine->nodes, recent->node, machine->site->has_lanes ? NODE_LANE : 0);
    return recent->node;
}

static G_GNUC_NO_INLINE Operand read_any(Machine *machine, const Tag *tags, uint32_t count,
                                         Reading reading)
{
    if (tags_are_constant(tags, count))
        return (Operand){.width = constant_width(tags, count), .is_constant = true};
    Tag split[MEMORY_MAX_BYTES];
    memcpy(split, tags, count * sizeof *tags);
    split_loads(machine, split, count, reading);
    Operand operand = {{join_all(machine, split, count, 0), bytes_read(split, count)}, count};
    while (tag_is_zero(split[operand.width - 1]))
        operand.width--;
    while (operand.width > 1 && tag_is_sign(split[operand.width - 1]) &&
           tag_node(split[operand.width - 1]) == tag_node(split[operand.width - 2]))
        operand.width--;
    operand.is_sign = operand.width == 1 && tag_is_sign(split[0]);
    if (count <= sizeof(uint64_t) && is_shifted(machine, split, operand.width, reading))
        operand.input = (NodeInput){shift_of(machine, split, operand.width, operand.input), count};
    return operand;
}

Operand operand_read(Machine *machine, const Tag *tags, uint32_t count, Reading reading)
{
    const uint32_t node = tag_node(tags[0]);
    bool is_whole =
        tags[0] == tag_make(node, 0) && node >= FIRST_NODE && !is_unsplit(machine, tags[0]);
    for (uint32_t i = 1; is_whole && i < count; i++)
        is_whole = tags[i] == tags[0] + i;
    return is_whole ? (Operand){{node, count}, count} : read_any(machine, tags, count, reading);
}

bool operand_keys(const MicroOperation *step, const Tag *const tags[2], const Operand operands[2],
                  uint64_t keys[2])
{
    for (uint32_t i = 0; i < 2; i++) {
        const Operand *operand = &operands[i];
        for (uint32_t k = 0; !operand->input.node && k < step->from[i].size; k++)
            if (tags[i][k] > UINT8_MAX)
                return false;

        const bool is_direct = operand->input.node && tag_node(tags[i][0]) == operand->input.node;
        if (is_direct && tag_byte(tags[i][0]) == BYTE_ANY)
            return false;
        keys[i] = operand->input.node
                      ? hash_add(operand->width + 64 * is_direct * tag_byte(tags[i][0]),
                                 operand->input.node)
                  : tags_are_zero(tags[i], step->from[i].size)
                      ? 0
                      : hash_tags(0, tags[i], step->from[i].size);
    }
    return operands[0].input.node || operands[1].input.node;
}

/* The top bit of anything but a comparison is a comparison with zero. */
uint32_t operand_test(Machine *machine, Tag mask)
{
    Nodes *nodes = machine->nodes;
    if (!tag_has_node(mask))
        return 0;
    split_loads(machine, &mask, 1, READ_LANE);
    const uint32_t node = tag_node(mask);
    if (nodes_have(nodes, node, NODE_TEST) || nodes_kind(nodes, node)->key.form == FORM_JOIN ||
        tag_byte(mask) == BYTE_ANY || !machine->counted)
        return node;
    RecentNode *recent = machine_recall(machine, hash_add(KEY_SIGN, mask | TAG_SIGN));
    if (!recent->node) {
        const uint32_t size = tag_byte(mask) + 1;
        const KindKey key = {FORM_OPERATION, OPERATION_COMPARE, integer_type_of_size(size)};
        recent->node =
            operation_add(machine, machine->site, &key, 1, size, (NodeInput[3]){{node, size}});
        nodes_mark(nodes, recent->node,
                   NODE_TEST | NODE_USED | (machine->site->has_lanes ? NODE_LANE : 0));
    }
    return recent->node;
}

uint32_t operand_element(const Machine *machine, const Tag *tags, uint32_t count)
{
    const uint32_t node = tag_node(tags[0]);
    if (node < FIRST_NODE)
        return 0;
    uint32_t most = machine->nodes->facts[node].size;
    if (is_unsplit(machine, tags[0])) {
        const Memory *memory = memory_of(machine, node);
        most = memory->element_size ? memory->element_size : memory->used_size;
    }
    uint32_t size = 1;
    for (const bool is_any = tag_byte(tags[0]) == BYTE_ANY;
         size < count && tag_node(tags[size]) == node; size++)
        if (tag_is_sign(tags[size])
                ? tags[size] != tag_sign_of(tags[size - 1])
                : size >= most || tag_is_sign(tags[0]) || (!is_any && tags[size] == tags[0]))
            break;
    return most ? MIN(1U << g_bit_storage(size - 1) >> (size == 1), count) : 0;
}

static uint32_t choice_of(Machine *machine, uint32_t node, uint32_t test, bool is_zero)
{
    Nodes *nodes = machine->nodes;
    const bool has_waited =
        node && nodes->all[node].kind == KIND_OF_JOINS && nodes->all[node].inputs[1] == test;
    if (has_waited)
        return node;
    RecentNode *recent =
        machine_recall(machine, hash_add(hash_add(KEY_CHOICE + 8 * is_zero, node), test));
    if (recent->node)
        return recent->node;
    recent->node =
        nodes_add(nodes, KIND_OF_JOINS, node ? nodes->facts[node].size : sizeof(uint64_t),
                  (const NodeInput[]){whole_input(node), whole_input(test)}, 2);
    nodes->facts[recent->node].flags =
        node ? nodes->facts[node].flags & (NODE_TEST | NODE_ZERO | NODE_CHOSEN_CONSTANT)
             : NODE_CHOSEN_CONSTANT | is_zero * NODE_ZERO;
    nodes->uses[recent->node] = (nodes->uses[node] | nodes->uses[test]) & FROM_STATE;
    return recent->node;
}

/* Zeros that extend a value stay as they are, so that its width is still known. */
static void choose_element(Machine *machine, Tag *tags, uint32_t count, uint32_t test)
{
    if (tags_are_constant(tags, count)) {
        tags_fill(tags, count, tag_make(choice_of(machine, 0, test, false), BYTE_ANY));
        return;
    }
    split_loads(machine, tags, count, READ_LANE);
    while (tag_is_zero(tags[count - 1]))
        count--;
    for (uint32_t i = 0, last = 0, choice = 0; i < count; i++) {
        const uint32_t node = tag_has_node(tags[i]) ? tag_node(tags[i]) : 0;
        if (!node && tag_is_constant(tags[i]))
            continue;
        if (!choice || node != last)
            choice =
                node ? choice_of(machine, node, test, false)
                     : nodes_add(machine->nodes, KIND_OF_JOINS, count, &(NodeInput){test, 1}, 1);
        last = node;
        tags[i] = tag_make(choice, tag_byte(tags[i])) | (tags[i] & TAG_SIGN);
    }
}

void operand_choose(Machine *machine, Tag *tags, uint32_t count, uint32_t test)
{
    for (uint32_t at = 0, size = 0; test && at < count; at += size) {
        size = operand_element(machine, tags + at, count - at);
        if (!size && is_unsplit(machine, tags[at]))
            size = count <= sizeof(uint64_t) ? count : sizeof(uint32_t);
        /* What follows without a node of its own belongs to the element. */
        size = MIN(MAX(size, 1), count - at);
        while (at + size < count && !tag_has_node(tags[at + size]) &&
               (tag_is_zero(tags[at + size]) ||
                (!tag_has_node(tags[at]) &&
                 tag_is_constant(tags[at + size]) == tag_is_constant(tags[at]))))
            size++;
        choose_element(machine, tags + at, size, test);
    }
}

void operand_select(Machine *machine, Tag *tags, uint32_t count, uint32_t test, bool or_zero)
{
    if (test && tags_are_zero(tags, count)) {
        tags_fill(tags, count, tag_make(choice_of(machine, 0, test, true), BYTE_ANY));
        return;
    }
    operand_choose(machine, tags, count, test);
    nodes_mark(machine->nodes, tag_node(tags[0]), test && or_zero ? NODE_OR_ZERO : 0);
}

uint32_t operand_unselect(const Machine *machine, Tag *tags, uint32_t count)
{
    const uint32_t choice = tag_node(tags[0]);
    const uint32_t *inputs = machine->nodes->all[choice].inputs;
    if (!nodes_have(machine->nodes, choice, NODE_OR_ZERO))
        return 0;
    for (uint32_t i = 0; i < count; i++)
        if (tag_node(tags[i]) == choice)
            tags[i] = tag_make(inputs[1] ? inputs[0] : NODE_FREE, tag_byte(tags[i])) |
                      (tags[i] & TAG_SIGN);
    return inputs[inputs[1] != 0];
}

void operand_mark(Machine *machine, const Tag *tags, uint32_t count, uint32_t flags)
{
    for (uint32_t i = 0, last = 0; i < count; last = tag_node(tags[i++]))
        if (tag_node(tags[i]) != last && tag_has_node(tags[i]) &&
            nodes_kind(machine->nodes, tag_node(tags[i]))->key.form != FORM_LOAD)
            nodes_mark(machine->nodes, tag_node(tags[i]), flags);
}

bool operand_byte_value(const Machine *machine, uint32_t offset, uint8_t *value)
{
    const Tag tag = machine->file[offset];
    *value = tag_is_zero(tag) ? 0 : (uint8_t)tag;
    return tag <= UINT8_MAX || tag_is_zero(tag) ||
           site_captured_byte(machine->site->site, machine->captured, offset, value);
}
