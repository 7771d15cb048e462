#include "driver/analysis/dataflow/data_path/replay/operations/arithmetic.h"

#include <string.h>

#include "driver/analysis/dataflow/data_path/replay/double_words.h"
#include "driver/analysis/dataflow/data_path/replay/operands.h"
#include "driver/analysis/dataflow/data_path/replay/operations/flags.h"
#include "driver/analysis/dataflow/data_path/replay/operations/idioms.h"
#include "driver/decode/lifter.h"

/* Compilers subtract a constant by adding its negative, and count outcomes by subtracting masks. */
static bool swaps_sum(const Lane *lane, const Operand *operands)
{
    for (uint32_t i = lane->step->operation == OPERATION_SUB; i < 2; i++) {
        const Tag top = lane->step->from[i].size ? lane->from[i][lane->step->from[i].size - 1] : 0;
        if (operands[i].is_sign && nodes_have(lane->machine->nodes, tag_node(top), NODE_TEST))
            return true;
        if (operands[i].is_constant && (lane->size >= 4 ? top : tag_sign_of(top)) == UINT8_MAX)
            return true;
    }
    return false;
}

/* Compilers move a float's negation between a product and the sum that it goes into. So a negated
 * input of either is taken as it was before, and the result says whether it is negated. */
static bool takes_negation(const Lane *lane, Operand *operand, uint32_t index)
{
    Nodes *nodes = lane->machine->nodes;
    const MicroOperation *step = lane->step;
    if (is_integer(step) || step->operation > OPERATION_MUL || index > 1)
        return false;
    if (operand->is_constant)
        return step->operation != OPERATION_MUL && index == 1 &&
               tag_sign_of(lane->from[1][lane->size - 1]) == UINT8_MAX;
    const uint32_t node = operand->input.node;
    if (!nodes_have(nodes, node, NODE_NEGATION))
        return nodes_have(nodes, node, NODE_NEGATED);
    nodes_mark(nodes, node, NODE_USED);
    operand->input.node = nodes->all[node].inputs[0];
    return true;
}

static KindKey key_of(const Lane *lane, const Operand *operands, bool is_negated)
{
    const MicroOperation *step = lane->step;
    KindKey key = {FORM_OPERATION, step->operation, step->type,
                   .is_fused = step->variant == VARIANT_FUSED};
    const bool is_plain = is_integer(step) && step->variant == VARIANT_OTHER;
    if (step->operation == OPERATION_MINMAX) {
        key.operation = OPERATION_COMPARE;
        key.group = !is_integer(step)              ? GROUP_NONE
                    : step->variant == VARIANT_MIN ? GROUP_MIN
                                                   : GROUP_MAX;
    } else if (is_negated && step->operation != OPERATION_MUL) {
        key.operation = step->operation == OPERATION_ADD ? OPERATION_SUB : OPERATION_ADD;
    } else if (is_plain && (step->operation == OPERATION_ADD || step->operation == OPERATION_SUB)) {
        if (swaps_sum(lane, operands))
            key.operation = step->operation == OPERATION_ADD ? OPERATION_SUB : OPERATION_ADD;
        key.group = step->from[2].size ? GROUP_NONE : GROUP_SUM;
        key.is_truncatable = true;
    } else {
        key.is_truncatable =
            is_integer(step) && (step->operation == OPERATION_MUL || step->variant == VARIANT_LEFT);
    }
    return key;
}

/* Returns how many bytes of the operation's own type its inputs need. */
static uint32_t input_width(const MicroOperation *step, const Operand *operands)
{
    switch (step->operation) {
    case OPERATION_MUL:
    case OPERATION_DIV:
    case OPERATION_COMPARE:
    case OPERATION_MINMAX:
    case OPERATION_ABS:
        return MAX(operands[0].width, operands[1].width);
    case OPERATION_SHIFT:
        if (step->variant == VARIANT_RIGHT || step->variant == VARIANT_RIGHT_SIGNED)
            return operands[0].width;
        return UINT8_MAX;
    default:
        return UINT8_MAX;
    }
}

/* The low and the high half of one product may come from two instructions. This returns the entry
 * of the other half, and sets `own` to that of this one. */
static uint32_t other_half(const Lane *lane, const Operand *operands, RecentNode **own)
{
    uint64_t factors[2];
    for (uint32_t i = 0; i < 2; i++)
        factors[i] = operands[i].input.node ? hash_add(0, operands[i].input.node)
                                            : hash_tags(0, lane->from[i], lane->step->from[i].size);
    const bool is_high = lane->step->variant == VARIANT_HIGH;
    RecentNode *other =
        machine_recall(lane->machine, factors[0] + factors[1] + (is_high ? KEY_LOW : KEY_HIGH));
    const uint32_t node = other->node > lane->machine->turn_start ? other->node : 0;
    other->node = 0;
    *own = node ? NULL
                : machine_recall(lane->machine,
                                 factors[0] + factors[1] + (is_high ? KEY_HIGH : KEY_LOW));
    return node;
}

static uint32_t flags_of(const Lane *lane, const Operand *operands)
{
    const MicroOperation *step = lane->step;
    const Nodes *nodes = lane->machine->nodes;
    uint32_t flags =
        (step->is_lane ? NODE_LANE : 0) | (step->operation == OPERATION_COMPARE ? NODE_TEST : 0);
    if (step->operation == OPERATION_LOGIC && !is_integer(step) && !step->from[1].size)
        flags |= NODE_NEGATION;
    if (step->operation <= OPERATION_SUB ? is_zero(lane, 0) || is_zero(lane, 1)
                                         : lane->machine->site->role.is_recurrent &&
                                               (operands[0].is_constant || operands[1].is_constant))
        flags |= NODE_FROM_CONSTANT;
    if (step->operation == OPERATION_SUB && is_integer(step) && is_zero(lane, 0))
        flags |= NODE_NEGATION;
    if (!step->is_lane || step->to.size != 8)
        return flags;
    if (step->operation == OPERATION_MUL && step->is_unsigned && lane->size == 4)
        flags |=
            NODE_WIDE_PRODUCT | (operands[0].is_sign || operands[1].is_sign ? NODE_OF_SIGN : 0);
    if (step->operation == OPERATION_ADD)
        flags |= nodes->facts[operands[0].input.node].flags &
                 nodes->facts[operands[1].input.node].flags & (NODE_WIDE_PRODUCT | NODE_OF_SIGN);
    return flags;
}

/* The lesser or greater of two values that are extended in the same way is extended so too. */
static void extend_choice(Lane *lane, const Operand *operands)
{
    const uint32_t width = MAX(operands[0].width, operands[1].width);
    const Tag tops[] = {lane->from[0][lane->size - 1], lane->from[1][lane->size - 1]};
    const bool is_unsigned = tag_is_zero(tops[0]) && tag_is_zero(tops[1]);
    for (uint32_t i = 0; i < 2; i++)
        if (!is_unsigned && tag_is_zero(tops[i]) && operands[i].width == width &&
            lane->from[i][width - 1] > INT8_MAX)
            return;
    if (width < lane->size)
        tags_fill(lane->result + width, lane->size - width,
                  is_unsigned ? 0 : tag_sign_of(lane->result[width - 1]));
}

static void write_result(Lane *lane, const Operand *operands, uint32_t node)
{
    const MicroOperation *step = lane->step;
    if (step->operation == OPERATION_COMPARE) {
        tags_outcome(lane->result, step->to.size, node, step->variant == VARIANT_BIT);
        return;
    }
    tags_number(lane->result, step->to.size, node);
    for (uint32_t i = 0; step->variant == VARIANT_HIGH && i < step->to.size; i++)
        lane->result[i] += step->to.size;
    if (step->operation == OPERATION_MINMAX && is_integer(step) &&
        step->from[1].size == step->to.size)
        extend_choice(lane, operands);
}

/* Returns whether the result is negated. */
static bool read_operands(const Lane *lane, Operand operands[3])
{
    Machine *machine = lane->machine;
    const MicroOperation *step = lane->step;
    /* The type of a conversion is that of its result. To shift an upper word is one shift. */
    const bool is_unshifted = step->operation == OPERATION_SHIFT
                                  ? double_words_is_upper(machine, lane->from[0], lane->size)
                                  : step->operation == OPERATION_CONVERT && is_integer(step);
    bool is_negated = false;
    for (uint32_t i = 0; i < 3 && step->from[i].size; i++) {
        operands[i] =
            operand_read(machine, i < 2 ? lane->from[i] : machine_tags(machine, step->from[i]),
                         step->from[i].size, is_unshifted ? READ_FLOAT : reading_of(step));
        is_negated ^= takes_negation(lane, &operands[i], i);
    }
    return is_negated;
}

/* Vector code works a value out again where it needs it in another lane. This returns the entry for
 * the same work in this turn, or NULL if the inputs cannot be told from others. */
static RecentNode *same_lane(const Lane *lane, const Operand *operands, bool is_negated)
{
    const MicroOperation *step = lane->step;
    uint64_t keys[2];
    if (!step->is_lane || step->from[2].size || step->operation == OPERATION_COMPARE ||
        !operand_keys(step, lane->from, operands, keys))
        return NULL;
    const bool commutes = step->operation == OPERATION_ADD || step->operation == OPERATION_MUL;
    const MicroVariant variant = step->variant == VARIANT_FUSED ? VARIANT_OTHER : step->variant;
    const uint32_t what = (uint32_t)(step->operation << 24 | step->type << 16 | variant << 8 |
                                     step->to.size << 2 | step->is_unsigned << 1 | is_negated);
    RecentNode *recent =
        machine_recall(lane->machine, hash_add(keys[0] + (commutes ? keys[1] : 3 * keys[1]), what));
    recent->node = recent->node > lane->machine->turn_start ? recent->node : 0;
    return recent;
}

static uint32_t add_node(Lane *lane, const Operand *operands, bool is_negated)
{
    Machine *machine = lane->machine;
    const MicroOperation *step = lane->step;
    const KindKey key = key_of(lane, operands, is_negated);
    const uint32_t node =
        operation_add(machine, machine->site, &key,
                      step->to.size << (step->variant == VARIANT_HIGH), input_width(step, operands),
                      (NodeInput[]){operands[0].input, operands[1].input, operands[2].input});
    nodes_mark(machine->nodes, node,
               flags_of(lane, operands) |
                   (is_negated && step->operation == OPERATION_MUL ? NODE_NEGATED : 0));
    if ((step->variant == VARIANT_LEFT || step->variant == VARIANT_RIGHT) &&
        lane->from[1][0] <= UINT8_MAX)
        machine->nodes->facts[node].extra =
            step->variant == VARIANT_LEFT ? lane->from[1][0] : -lane->from[1][0];
    return node;
}

static void add_operation(Lane *lane)
{
    Machine *machine = lane->machine;
    const MicroOperation *step = lane->step;
    Operand operands[3] = {0};
    const bool is_negated = read_operands(lane, operands);
    RecentNode *half = NULL, *same = same_lane(lane, operands, is_negated);
    /* One comparator serves a branch and a minimum of the same two values. */
    if (step->operation == OPERATION_MINMAX && !step->is_lane)
        same = flags_comparator(machine, step, lane->from, operands);
    uint32_t node = same ? same->node : 0;
    machine->site->has_live_node |= node != 0;
    if (!node && step->operation == OPERATION_MUL && is_integer(step) &&
        step->to.size == lane->size) {
        node = other_half(lane, operands, &half);
        machine->nodes->facts[node].size = (uint8_t)(2 * lane->size);
    } else if (nodes_have(machine->nodes, node, NODE_TEST)) {
        node =
            nodes_add(machine->nodes, KIND_OF_JOINS, lane->size, &(NodeInput){node, UINT8_MAX}, 1);
        same = NULL;
    }
    node = node ? node : add_node(lane, operands, is_negated);
    if (half)
        half->node = node;
    if (same)
        same->node = node;
    flags_note_operation(machine, step, node);
    double_words_note(machine, step, node);
    write_result(lane, operands, node);
}

/* A limit is a comparison and a choice, as it is where the source spells it out. To narrow in two
 * steps takes no more limits than in one. */
static void saturate(Lane *lane, Reading reading)
{
    Machine *machine = lane->machine;
    const MicroOperation *step = lane->step;
    const bool narrows = step->operation == OPERATION_CONVERT;
    uint32_t value = narrows ? operand_read(machine, lane->from[0], lane->size, reading).input.node
                             : tag_node(lane->result[0]);
    const bool is_second_step = narrows && nodes_have(machine->nodes, value, NODE_SATURATED);
    nodes_mark(machine->nodes, value, NODE_USED);
    value = is_second_step ? machine->nodes->all[value].inputs[0] : value;
    const KindKey key = {FORM_OPERATION, OPERATION_COMPARE,
                         integer_type_of_size(lane->size << is_second_step)};
    NodeInput inputs[GRAPH_MAX_INPUTS] = {whole_input(value)};
    for (uint32_t i = 1; i < (step->is_unsigned && !narrows ? 2U : 3U); i++) {
        inputs[i] = whole_input(
            operation_add(machine, machine->site, &key, 1, UINT8_MAX, (NodeInput[3]){inputs[0]}));
        nodes_mark(machine->nodes, inputs[i].node, step->is_lane ? NODE_LANE : 0);
    }
    const uint32_t node =
        nodes_add(machine->nodes, KIND_OF_JOINS, step->to.size, inputs, GRAPH_MAX_INPUTS);
    nodes_mark(machine->nodes, node, value ? NODE_SATURATED : 0);
    tags_number(lane->result, step->to.size, node);
}

static void compute(Lane *lane)
{
    const MicroOperation *step = lane->step;
    const bool saturates =
        step->variant == VARIANT_SATURATING &&
        (step->operation <= OPERATION_SUB || step->operation == OPERATION_CONVERT);
    if (!saturates || step->operation != OPERATION_CONVERT)
        add_operation(lane);
    if (saturates)
        saturate(lane, reading_of(step));
}

static void compare(Lane *lane)
{
    const MicroOperation *step = lane->step;
    tags_outcome(
        lane->result, step->to.size,
        flags_compare(lane->machine, lane->machine->site, step, lane->from[0], lane->from[1]),
        step->variant == VARIANT_BIT);
}

/* To add a value or else zero is to choose between the sum and what was there, as with a branch. */
static uint32_t unselect_term(Lane *lane)
{
    const MicroOperation *step = lane->step;
    if (step->operation > OPERATION_SUB || !is_integer(step) || step->from[1].size != lane->size ||
        lane->size > MAX_SCALAR_BYTES)
        return 0;
    for (uint32_t i = 2; i-- > (step->operation == OPERATION_SUB);) {
        if (!nodes_have(lane->machine->nodes, tag_node(lane->from[i][0]), NODE_OR_ZERO))
            continue;
        lane->from[i] = memcpy(lane->unselected, lane->from[i], lane->size * sizeof(Tag));
        return operand_unselect(lane->machine, lane->unselected, lane->size);
    }
    return 0;
}

void arithmetic_replay(Machine *machine, const MicroOperation *step)
{
    Lane lane;
    lane.machine = machine;
    lane.step = step;
    lane.size = step->from[0].size;
    for (uint32_t i = 0; i < 2; i++)
        lane.from[i] = machine_tags(machine, step->from[i]);
    const bool is_scalar_test =
        step->operation == OPERATION_COMPARE && !step->is_lane && !step->from[2].size;
    const uint32_t test = unselect_term(&lane);
    if (!idioms_replace(&lane))
        (is_scalar_test ? compare : compute)(&lane);
    operand_choose(machine, lane.result, step->to.size, test);
    memcpy(machine_tags(machine, step->to), lane.result, step->to.size * sizeof(Tag));
}
