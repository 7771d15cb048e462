#include "driver/analysis/dataflow/data_path/replay/operations/bitwise.h"

#include <string.h>

#include "driver/analysis/dataflow/data_path/replay/operands.h"
#include "driver/analysis/dataflow/data_path/replay/operations/absolute_value.h"
#include "driver/decode/lifter.h"

#define TAG_UNKNOWN UINT32_MAX

/* One element of a bitwise operation. */
typedef struct {
    Machine *machine;
    const MicroOperation *step;
    uint32_t offsets[2], size; /* The inputs are at these offsets in the register file. */
    Tag *result;
} Element;

static const Tag *input(const Element *element, uint32_t index)
{
    return &element->machine->file[element->offsets[index]];
}

/* Returns the byte's tag, with its value if it is a constant. VARIANT_AND_NOT inverts that. */
static Tag known_tag(const Element *element, uint32_t index, uint32_t byte)
{
    const Tag tag = element->step->from[index].size ? input(element, index)[byte] : UINT8_MAX;
    uint8_t value = (uint8_t)tag;
    if (!tag_is_constant(tag) ||
        (tag > UINT8_MAX &&
         !operand_byte_value(element->machine, element->offsets[index] + byte, &value)))
        return tag;
    return index == 1 && element->step->variant == VARIANT_AND_NOT ? (uint8_t)~value : value;
}

static bool is_outcome(const Element *element, Tag tag)
{
    return nodes_have(element->machine->nodes, tag_node(tag), NODE_TEST) &&
           tag_byte(tag) != BYTE_ANY;
}

/* Returns the tag of one byte of the result, or TAG_UNKNOWN if that takes an operation. */
static Tag wired_byte(const Element *element, uint32_t byte)
{
    const MicroVariant variant = element->step->variant;
    const Tag tags[] = {known_tag(element, 0, byte), known_tag(element, 1, byte)};
    const bool is_and = variant == VARIANT_AND || variant == VARIANT_AND_NOT;
    if (tags[0] <= UINT8_MAX && tags[1] <= UINT8_MAX)
        return is_and                  ? tags[0] & tags[1]
               : variant == VARIANT_OR ? tags[0] | tags[1]
                                       : tags[0] ^ tags[1];
    for (uint32_t i = 0; i < 2; i++) {
        const Tag other = tags[1 - i];
        const bool inverts = i == 0 && variant == VARIANT_AND_NOT;
        if (tags[i] == (is_and ? 0 : UINT8_MAX) && (is_and || variant == VARIANT_OR))
            return tags[i];
        if (tags[i] == (is_and ? UINT8_MAX : 0) && !inverts)
            return other;
        /* A test's outcome may be inverted, or be cut down from a mask to a bit. */
        if (tags[i] <= UINT8_MAX && is_outcome(element, other) &&
            (tags[i] == 1 || tags[i] == UINT8_MAX))
            return tags[i] == 1 ? other & ~TAG_SIGN : other;
    }
    return tag_is_constant(tags[0]) && tag_is_constant(tags[1]) &&
                   !element->machine->site->role.changes
               ? tag_make(NODE_LITERAL, 0)
               : TAG_UNKNOWN;
}

static bool are_all(const Tag *tags, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++)
        if (tags[i] != tags[0] && !(i >= 4 && tags_are_zero(tags + 4, count - 4)))
            return false;
    return true;
}

/* Two tests that are combined are what code with branches does without an operation. */
static bool combines_tests(const Element *element)
{
    const Tag *first = input(element, 0), *second = input(element, 1);
    if (!is_outcome(element, first[0]) || !is_outcome(element, second[0]))
        return false;
    const uint32_t node =
        nodes_join(element->machine->nodes, tag_node(first[0]), tag_node(second[0]));
    const bool is_mask = tag_is_sign(first[0]) && tag_is_sign(second[0]);
    tags_fill(element->result, element->size, is_mask ? tag_make(node, 0) | TAG_SIGN : 0);
    element->result[0] = is_mask ? element->result[0] : tag_make(node, 0);
    return true;
}

/* An AND with a mask chooses between a value and zero, and an OR between a value and all ones. */
static bool applies_mask(const Element *element)
{
    const bool inverts = element->step->variant == VARIANT_AND_NOT;
    const bool is_or = element->step->variant == VARIANT_OR;
    for (uint32_t i = inverts; i < 2; i++) {
        const Tag *mask = input(element, i), *value = input(element, 1 - i);
        uint8_t bits = 0;
        if (!tag_is_sign(mask[0]) || !are_all(mask, element->size))
            continue;
        const bool is_known = operand_byte_value(element->machine, element->offsets[i], &bits);
        if (!is_known && !is_outcome(element, mask[0]))
            continue;
        memcpy(element->result, value, element->size * sizeof(Tag));
        if (is_known && (bits != 0) == (inverts || is_or)) {
            operand_mark(element->machine, value, element->size, NODE_USED);
            tags_fill(element->result, element->size, is_or ? UINT8_MAX : 0);
        }
        operand_select(element->machine, element->result, element->size,
                       operand_test(element->machine, mask[0]), !is_or);
        return true;
    }
    return false;
}

/* An OR with a zero that a mask chose completes a select. */
static bool merges_choices(const Element *element)
{
    const Nodes *nodes = element->machine->nodes;
    for (uint32_t i = 0; i < 2; i++) {
        const uint32_t zero = tag_node(input(element, i)[0]);
        if (!nodes_have(nodes, zero, NODE_ZERO) || !are_all(input(element, i), element->size))
            continue;
        memcpy(element->result, input(element, 1 - i), element->size * sizeof(Tag));
        operand_choose(element->machine, element->result, element->size,
                       nodes->all[zero].inputs[1] ? zero : nodes->all[zero].inputs[0]);
        return true;
    }
    return false;
}

/* Compilers use the instructions for floats on integers too, and the other way round. */
static OperandType type_of(const Element *element, const Operand *operands, bool is_on_sign)
{
    const Machine *machine = element->machine;
    bool is_float = element->step->type >= TYPE_BF16;
    for (uint32_t i = 0; (is_on_sign || element->step->to.size > sizeof(uint64_t)) && i < 2; i++) {
        const KindKey *key = &nodes_kind(machine->nodes, operands[i].input.node)->key;
        const Memory *memory = memories_at(machine->code->memories,
                                           key->form == FORM_LOAD ? key->memory : MEMORY_NONE);
        if (key->form == FORM_OPERATION && key->operation != OPERATION_COMPARE)
            is_float = key->type >= TYPE_BF16;
        else if (memory->element_size)
            is_float = memory->has_floats;
    }
    if (is_float && (element->size == 4 || element->size == 8))
        return element->size == 4 ? TYPE_F32 : TYPE_F64;
    return element->step->type == TYPE_F80 ? TYPE_F80 : integer_type_of_size(element->size);
}

/* Tells whether an input is this constant in its top byte, and leaves the other bytes alone. */
static bool only_has_top_byte(const Element *element, uint8_t top, uint8_t rest)
{
    for (uint32_t i = 0; i < 2 && (element->size == 4 || element->size == 8); i++) {
        uint32_t byte = 0;
        while (byte + 1 < element->size && known_tag(element, i, byte) == rest)
            byte++;
        if (byte + 1 == element->size && known_tag(element, i, byte) == top)
            return true;
    }
    return false;
}

/* The operation gives the low `width` bytes of the result. */
static void add_operation(const Element *element, uint32_t width)
{
    static const OperationGroup groups[VARIANT_NOT + 1] = {
        [VARIANT_AND] = GROUP_AND, [VARIANT_OR] = GROUP_OR, [VARIANT_XOR] = GROUP_XOR};
    Machine *machine = element->machine;
    const MicroOperation *step = element->step;
    const bool is_lane = step->is_lane || step->to.size > sizeof(uint64_t);
    Operand operands[2] = {0};
    for (uint32_t i = 0; i < 2 && step->from[i].size; i++)
        operands[i] =
            operand_read(machine, input(element, i), width, is_lane ? READ_LANE : READ_INTEGER);
    const bool clears_sign =
        step->variant <= VARIANT_AND_NOT && only_has_top_byte(element, INT8_MAX, UINT8_MAX);
    const bool negates = step->variant == VARIANT_XOR && only_has_top_byte(element, 0x80, 0);
    const OperandType type = type_of(element, operands, clears_sign || negates);
    const bool is_abs = clears_sign && type >= TYPE_BF16;
    const KindKey key = {FORM_OPERATION, is_abs ? OPERATION_ABS : OPERATION_LOGIC, type,
                         type < TYPE_BF16 ? groups[step->variant] : GROUP_NONE,
                         .is_truncatable = type < TYPE_BF16};
    const uint32_t node = operation_add(machine, machine->site, &key, width,
                                        MAX(operands[0].width, operands[1].width),
                                        (NodeInput[3]){operands[0].input, operands[1].input});
    nodes_mark(machine->nodes, node, (is_lane ? NODE_LANE : 0) | (negates ? NODE_NEGATION : 0));
    tags_number(element->result, width, node);
}

/* Two shifts of one value, in both directions and by its width together, are a rotation. */
static bool completes_rotation(const Element *element)
{
    Nodes *nodes = element->machine->nodes;
    const uint32_t a = tag_node(input(element, 0)[0]), b = tag_node(input(element, 1)[0]);
    const KindKey key = nodes_kind(nodes, a)->key, other = nodes_kind(nodes, b)->key;
    const int32_t apart = (int32_t)(nodes->facts[a].extra - nodes->facts[b].extra);
    if (key.form != FORM_OPERATION || other.form != FORM_OPERATION ||
        key.operation != OPERATION_SHIFT || other.operation != OPERATION_SHIFT ||
        ABS(apart) != 8 * (int32_t)element->size ||
        nodes->all[a].inputs[0] != nodes->all[b].inputs[0])
        return false;
    const uint32_t node =
        operation_add(element->machine, element->machine->site,
                      &(KindKey){FORM_OPERATION, OPERATION_SHIFT, key.type}, element->size,
                      UINT8_MAX, (NodeInput[3]){{nodes->all[a].inputs[0], element->size}});
    nodes_mark(nodes, node, nodes->facts[a].flags & NODE_LANE);
    nodes_mark(nodes, a, NODE_USED);
    nodes_mark(nodes, b, NODE_USED);
    tags_number(element->result, element->size, node);
    return true;
}

static void replay_element(const Element *element)
{
    const MicroVariant variant = element->step->variant;
    const bool is_and = variant == VARIANT_AND || variant == VARIANT_AND_NOT;
    uint32_t unknown = 0, width = 0;
    for (uint32_t i = 0; i < element->size; i++) {
        element->result[i] = wired_byte(element, i);
        unknown += element->result[i] == TAG_UNKNOWN;
        width = tag_is_zero(element->result[i]) ? width : i + 1;
    }
    if (unknown == 0 || (variant != VARIANT_NOT &&
                         (combines_tests(element) ||
                          (!is_and && (merges_choices(element) || completes_rotation(element))) ||
                          (variant != VARIANT_XOR && applies_mask(element)))))
        return;
    for (uint32_t i = 0; variant == VARIANT_XOR && i < 2; i++)
        if (absolute_by_sign(element->machine, input(element, i), input(element, 1 - i),
                             element->size, element->result))
            return;
    add_operation(element, width);
}

static uint32_t element_size(const Machine *machine, const MicroOperation *step, uint32_t at)
{
    const uint32_t left = step->to.size - at;
    /* Compilers also work on the bytes of arrays a word at a time. */
    bool are_elements = step->from[1].size > 0;
    for (uint32_t i = 0; are_elements && i < 2; i++) {
        const uint32_t node = tag_node(machine->file[step->from[i].start]);
        are_elements =
            nodes_have(machine->nodes, node, NODE_UNSPLIT) &&
            memories_at(machine->code->memories, nodes_kind(machine->nodes, node)->key.memory)
                ->element_size;
    }
    if (!step->is_lane && !are_elements &&
        step->to.size <= MAX(operand_type_size(step->type), sizeof(uint64_t)))
        return left;
    uint32_t size = 0;
    for (uint32_t i = 0; i < 2 && step->from[i].size; i++)
        size = MAX(size, operand_element(machine, &machine->file[step->from[i].start + at], left));
    size = size ? size : step->type == TYPE_F64 ? 8 : 4;
    return MIN(at ? MIN(size, at & -at) : size, left);
}

void bitwise_replay(Machine *machine, const MicroOperation *step)
{
    Tag result[MEMORY_MAX_BYTES];
    for (uint32_t at = 0, size = 0; at < step->to.size; at += size) {
        size = element_size(machine, step, at);
        replay_element(&(Element){machine,
                                  step,
                                  {step->from[0].start + at, step->from[1].start + at},
                                  size,
                                  result + at});
    }
    memcpy(machine_tags(machine, step->to), result, step->to.size * sizeof(Tag));
}
