#include "driver/analysis/dataflow/data_path/replay/operations/idioms.h"

#include "driver/analysis/dataflow/data_path/replay/operands.h"
#include "driver/analysis/dataflow/data_path/replay/operations/absolute_value.h"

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
        /* A counter that was reset is zero too, but it takes its step. */
        const uint32_t zero =
            is_one(lane, 1 - i) ? 0 : node_with(lane, lane->from[i], size, NODE_ZERO);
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
        if (lane->from[0][i] != extension &&
            !nodes_have(lane->machine->nodes, tag_node(lane->from[0][i]), NODE_CHOSEN_CONSTANT))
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

static bool read_constant(const Lane *lane, uint32_t input, uint64_t *value)
{
    const uint32_t size = lane->step->from[input].size;
    for (uint32_t i = size; i-- > 0;) {
        if (lane->from[input][i] > UINT8_MAX)
            return false;
        *value = *value << 8 | lane->from[input][i];
    }
    return size <= sizeof *value;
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
    uint64_t a = 0, b = 0;
    const bool is_sum = step->operation <= OPERATION_SUB && step->variant == VARIANT_OTHER;
    if (!read_constant(lane, 0, &a) || !read_constant(lane, 1, &b) || step->to.size != lane->size ||
        !(is_sum || step->variant == VARIANT_LEFT || step->variant == VARIANT_RIGHT))
        return fill(lane, tag_make(NODE_LITERAL, 0));
    const uint64_t shifted = b >= 64 ? 0 : step->variant == VARIANT_LEFT ? a << b : a >> b;
    const uint64_t value = !is_sum ? shifted : step->operation == OPERATION_ADD ? a + b : a - b;
    tags_constant(lane->result, lane->size, value);
    return true;
}

static bool is_idiom(Lane *lane)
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

bool idioms_replace(Lane *lane)
{
    return is_idiom(lane) || builds_constant(lane);
}
