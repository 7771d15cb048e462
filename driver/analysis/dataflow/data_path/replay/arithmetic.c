#include "driver/analysis/dataflow/data_path/replay/arithmetic.h"

#include <string.h>

#include "driver/analysis/dataflow/data_path/replay/absolute_value.h"
#include "driver/analysis/dataflow/data_path/replay/flags.h"
#include "driver/analysis/dataflow/data_path/replay/operands.h"
#include "driver/decode/lifter.h"

/* One execution of a MICRO_OPERATION. */
typedef struct {
    Machine *machine;
    const MicroOperation *step;
    const Tag *from[2];
    uint32_t size; /* This is the size of the first input. */
    Tag unselected[MAX_SCALAR_BYTES];
    Tag result[MEMORY_MAX_BYTES];
} Lane;

static bool is_integer(const MicroOperation *step)
{
    return step->type < TYPE_BF16;
}

static bool is_zero(const Lane *lane, uint32_t input)
{
    return lane->step->from[input].size &&
           tags_are_zero(lane->from[input], lane->step->from[input].size);
}

static bool is_one(const Lane *lane, uint32_t input)
{
    return lane->from[input][0] == 1 &&
           tags_are_zero(lane->from[input] + 1, lane->step->from[input].size - 1U);
}

/* Makes the result an input, cut or extended. */
static bool pass_on(Lane *lane, uint32_t input, bool is_signed)
{
    const uint32_t size = lane->step->from[input].size;
    for (uint32_t i = 0; i < lane->step->to.size; i++)
        lane->result[i] = i < size    ? lane->from[input][i]
                          : is_signed ? tag_sign_of(lane->from[input][size - 1])
                                      : 0;
    return true;
}

static bool fill(Lane *lane, Tag tag)
{
    tags_fill(lane->result, lane->step->to.size, tag);
    return true;
}

/* Returns the node that all the bytes are of, if that has one of the flags, or else 0. */
static uint32_t node_with(const Lane *lane, const Tag *tags, uint32_t count, uint32_t flags)
{
    for (uint32_t i = 1; i < count; i++)
        if (tag_node(tags[i]) != tag_node(tags[0]) && !tag_is_zero(tags[i]))
            return 0;
    return nodes_have(lane->machine->nodes, tag_node(tags[0]), flags) ? tag_node(tags[0]) : 0;
}

/* Adding a zero that a test chose is how code without branches adds nothing. */
static bool skips_sum(Lane *lane)
{
    for (uint32_t i = lane->step->operation == OPERATION_SUB; i < 2; i++) {
        const uint32_t size = lane->step->from[i].size;
        const uint32_t zero = node_with(lane, lane->from[i], size, NODE_ZERO);
        const bool is_padding =
            is_zero(lane, i) && (tag_node(lane->from[i][0]) == NODE_PADDING ||
                                 (lane->step->is_lane && lane->step->operation == OPERATION_SUB));
        if (zero || is_padding) {
            pass_on(lane, 1 - i, true);
            operand_choose(lane->machine, lane->result, lane->step->to.size, zero);
            return true;
        }
    }
    return false;
}

/* Negating an outcome of 0 or 1 only makes it a mask, and so does subtracting 1 from it. */
static bool makes_mask(Lane *lane)
{
    const bool is_sub = lane->step->operation == OPERATION_SUB;
    const uint32_t input = is_sub && is_zero(lane, 0);
    const Tag *bit = lane->from[input];
    const bool subtracts_one =
        is_sub ? is_one(lane, 1)
               : lane->from[1][0] == UINT8_MAX && lane->from[1][lane->size - 1] == UINT8_MAX;
    return (input || subtracts_one) && lane->size > 1 && tag_byte(bit[0]) == 0 &&
           !tag_is_sign(bit[0]) && tags_are_zero(bit + 1, lane->size - 1) &&
           nodes_have(lane->machine->nodes, tag_node(bit[0]), NODE_TEST) &&
           fill(lane, tag_sign_of(bit[0]));
}

static uint32_t wide_product(const Lane *lane, const Tag *tags, uint32_t count)
{
    return tag_byte(tags[0]) == 0 ? node_with(lane, tags, count, NODE_WIDE_PRODUCT) : 0;
}

/* Vector units that lack a product of 64 bits add that of the low halves to the two cross products,
 * shifted by 32 bits. All that is one multiplication. */
static bool completes_product(Lane *lane)
{
    Nodes *nodes = lane->machine->nodes;
    for (uint32_t i = 0; lane->step->is_lane && lane->size == 8 && i < 2; i++) {
        const uint32_t low = wide_product(lane, lane->from[i], 8);
        const uint32_t cross = wide_product(lane, lane->from[1 - i] + 4, 4);
        if (!low || !cross || !tags_are_zero(lane->from[1 - i], 4) ||
            nodes_kind(nodes, low)->key.operation != OPERATION_MUL)
            continue;
        const NodeKind kind = *nodes_kind(nodes, low);
        const bool is_narrow = nodes_have(nodes, cross, NODE_OF_SIGN);
        const KindKey key = {FORM_OPERATION, OPERATION_MUL, TYPE_I64, .is_truncatable = true};
        const uint32_t *inputs = nodes->all[low].inputs;
        const uint32_t bytes = is_narrow ? 4 : 8;
        const uint32_t node = operation_add(lane->machine, kind.site, &key, 8, bytes,
                                            (NodeInput[3]){{inputs[0], bytes}, {inputs[1], bytes}});
        nodes_mark(nodes, node, NODE_LANE);
        nodes_mark(nodes, low, NODE_USED);
        nodes_mark(nodes, cross, NODE_USED);
        tags_number(lane->result, 8, node);
        return true;
    }
    return false;
}

/* Compilers widen lanes, and multiply only every other one, with factors of 1 and 0. */
static bool skips_product(Lane *lane)
{
    if (!lane->step->is_lane || lane->step->variant == VARIANT_HIGH)
        return false;
    if (is_zero(lane, 0) || is_zero(lane, 1))
        return fill(lane, tag_make(NODE_PADDING, 0));
    return (is_one(lane, 0) || is_one(lane, 1)) &&
           pass_on(lane, is_one(lane, 0), !lane->step->is_unsigned);
}

static bool fits_without_clamping(const Lane *lane)
{
    const uint32_t size = lane->step->to.size;
    const Tag extension = lane->step->is_unsigned ? 0 : tag_sign_of(lane->from[0][size - 1]);
    for (uint32_t i = size; i < lane->size; i++)
        if (lane->from[0][i] != extension && !nodes_have(lane->machine->nodes, tag_node(lane->from[0][i]), NODE_CHOSEN_CONSTANT))
            return false;
    return lane->size > size;
}

/* Returns false unless the shift is by a constant number of whole bytes, or spreads the sign. */
static bool moves_bytes(Lane *lane)
{
    const MicroOperation *step = lane->step;
    const uint32_t size = lane->size;
    uint8_t count = 0;
    if (!step->from[1].size || !tags_are_constant(lane->from[1], step->from[1].size) ||
        !operand_byte_value(lane->machine, step->from[1].start, &count) || size != step->to.size)
        return false;
    const Tag sign = tag_sign_of(lane->from[0][size - 1]);
    if (step->variant == VARIANT_RIGHT_SIGNED && count >= 8 * size - 1)
        return fill(lane, sign);
    /* Shifts only move the one bit of a comparison's outcome, or spread it. */
    if (node_with(lane, lane->from[0], size, NODE_TEST) && tag_byte(lane->from[0][0]) != BYTE_ANY &&
        (count + 1) % 8 == 0 && step->variant != VARIANT_OTHER) {
        fill(lane, step->variant == VARIANT_LEFT ? tag_sign_of(lane->from[0][0]) : 0);
        lane->result[0] =
            step->variant == VARIANT_LEFT ? lane->result[0] : lane->from[0][0] & ~TAG_SIGN;
        return true;
    }
    if (count % 8 != 0 || step->variant == VARIANT_OTHER || step->variant > VARIANT_ROTATE_RIGHT)
        return false;
    const bool is_left = step->variant == VARIANT_LEFT || step->variant == VARIANT_ROTATE_LEFT;
    for (uint32_t i = 0; i < size; i++) {
        const uint32_t from = is_left ? i - count / 8U : i + count / 8U;
        lane->result[i] = from < size || step->variant >= VARIANT_ROTATE_LEFT
                              ? lane->from[0][from % size]
                          : step->variant == VARIANT_RIGHT_SIGNED ? sign
                                                                  : 0;
    }
    return true;
}

/* Returns true, with the result, if the step does no work of the algorithm's. */
static bool is_wiring(Lane *lane)
{
    const MicroOperation *step = lane->step;
    const bool is_binary = step->from[1].size == lane->size && !step->from[2].size;
    if (!is_integer(step))
        return false;
    switch (step->operation) {
    case OPERATION_ADD:
        return is_binary && (skips_sum(lane) || makes_mask(lane) || completes_product(lane));
    case OPERATION_SUB:
        return is_binary && (skips_sum(lane) || makes_mask(lane) ||
                             absolute_by_sign(lane->machine, lane->from[0], lane->from[1],
                                              lane->size, lane->result));
    case OPERATION_MUL:
        return is_binary && skips_product(lane);
    case OPERATION_SHIFT:
        return moves_bytes(lane);
    case OPERATION_COMPARE:
        return step->variant == VARIANT_LESS && is_zero(lane, 1) &&
               fill(lane, tag_sign_of(lane->from[0][lane->size - 1]));
    case OPERATION_CONVERT:
        return step->variant == VARIANT_SATURATING && fits_without_clamping(lane) &&
               pass_on(lane, 0, false);
    case OPERATION_ABS:
        return step->is_lane && tag_is_zero(lane->from[0][lane->size - 1]) &&
               pass_on(lane, 0, false);
    default:
        return false;
    }
}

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

static void write_result(Lane *lane, uint32_t node)
{
    const MicroOperation *step = lane->step;
    if (step->operation == OPERATION_COMPARE) {
        tags_outcome(lane->result, step->to.size, node, step->variant == VARIANT_BIT);
        return;
    }
    tags_number(lane->result, step->to.size, node);
    for (uint32_t i = 0; step->variant == VARIANT_HIGH && i < step->to.size; i++)
        lane->result[i] += step->to.size;
}

static void add_operation(Lane *lane)
{
    Machine *machine = lane->machine;
    const MicroOperation *step = lane->step;
    Operand operands[3] = {0};
    NodeInput inputs[3] = {0};
    bool is_negated = false;
    for (uint32_t i = 0; i < 3 && step->from[i].size; i++) {
        /* The type of a conversion is that of its result. */
        const Reading reading = step->operation == OPERATION_CONVERT && is_integer(step)
                                    ? READ_FLOAT
                                    : reading_of(step);
        operands[i] =
            operand_read(machine, i < 2 ? lane->from[i] : machine_tags(machine, step->from[i]),
                         step->from[i].size, reading);
        is_negated ^= takes_negation(lane, &operands[i], i);
        inputs[i] = operands[i].input;
    }
    RecentNode *half = NULL;
    const bool is_half =
        step->operation == OPERATION_MUL && is_integer(step) && step->to.size == lane->size;
    uint32_t node = is_half ? other_half(lane, operands, &half) : 0;
    if (!node) {
        const KindKey key = key_of(lane, operands, is_negated);
        node = operation_add(machine, machine->site, &key,
                             step->to.size << (step->variant == VARIANT_HIGH),
                             input_width(step, operands), inputs);
        nodes_mark(machine->nodes, node,
                   flags_of(lane, operands) |
                       (is_negated && step->operation == OPERATION_MUL ? NODE_NEGATED : 0));
    } else {
        machine->nodes->facts[node].size = (uint8_t)(2 * lane->size);
    }
    if (half)
        half->node = node;
    flags_note_operation(machine, step, node);
    write_result(lane, node);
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

/* Some instruction sets need several operations to build one constant. */
static bool builds_constant(Lane *lane)
{
    const MicroOperation *step = lane->step;
    if (lane->machine->site->role.changes || !tags_are_constant(lane->from[0], lane->size) ||
        !tags_are_constant(lane->from[1], step->from[1].size) || step->from[2].size ||
        (step->operation > OPERATION_SUB && step->operation != OPERATION_SHIFT) ||
        !is_integer(step))
        return false;
    return fill(lane, tag_make(NODE_LITERAL, 0));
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
    if (!is_wiring(&lane) && !builds_constant(&lane))
        (is_scalar_test ? compare : compute)(&lane);
    operand_choose(machine, lane.result, step->to.size, test);
    memcpy(machine_tags(machine, step->to), lane.result, step->to.size * sizeof(Tag));
}
