#include "driver/analysis/ranges/lanes.h"

#include <string.h>

#include "driver/decode/bits.h"
#include "driver/decode/lifter.h"

/* Where one byte of the register file comes from. */
typedef struct {
    uint8_t kind;    /* This is as in a LaneInput. */
    bool is_sign;    /* The byte only repeats the top bit of that byte. */
    uint16_t offset; /* A constant has its value here. */
    uint16_t lane;
} Origin;

typedef struct {
    GArray *lanes;
    bool counts_wrap; /* A shift only looks at the low five or six bits of its count. */
    Origin origins[FILE_SIZE];
} Finder;

bool step_is_modular(const MicroOperation *step)
{
    if (step_is_real(step) || step->from[2].size)
        return false;
    if (step->operation == OPERATION_SHIFT)
        return step->variant == VARIANT_LEFT;
    return step->operation <= OPERATION_MUL && step->variant != VARIANT_HIGH &&
           step->variant != VARIANT_SATURATING;
}

/* Vectors have unsigned products of 32 bits where the source has signed ones, for want of others.
 */
bool step_reads_unsigned(const MicroOperation *step)
{
    const uint32_t size = step->from[0].size;
    const bool widens =
        step->operation == OPERATION_MUL && (step->to.size > size || step->variant == VARIANT_HIGH);
    return step->is_unsigned && (size < 4 || (size == 4 && widens && !step->is_lane));
}

bool step_has_long_product(const MicroOperation *step)
{
    return !step_is_real(step) && step->operation == OPERATION_MUL && step->from[0].size == 8 &&
           (step->to.size > 8 || step->variant == VARIANT_HIGH);
}

static bool is_same(Origin a, Origin b)
{
    return a.kind == b.kind && a.is_sign == b.is_sign && a.offset == b.offset && a.lane == b.lane;
}

static Origin sign_of(Origin origin)
{
    if (origin.kind == INPUT_CONSTANT)
        return (Origin){INPUT_CONSTANT, .offset = origin.offset >> 7 ? UINT8_MAX : 0};
    origin.is_sign = true;
    return origin;
}

static LaneInput find_constant(const Origin *bytes, uint32_t size, bool is_signed)
{
    uint64_t value = 0;
    for (uint32_t i = 0; i < size; i++) {
        if (bytes[i].kind != INPUT_CONSTANT)
            return (LaneInput){INPUT_UNKNOWN};
        value |= (uint64_t)bytes[i].offset << 8 * i;
    }
    return (LaneInput){INPUT_CONSTANT,
                       .mask = is_signed ? (uint64_t)bits_signed(value, 8 * size) : value};
}

/* The value is known if it is adjacent bytes of one source, followed by zeros or their sign. */
static LaneInput find_adjacent(const Finder *finder, Slice slice, bool is_signed)
{
    const Origin *bytes = &finder->origins[slice.start], first = *bytes;
    if (slice.size > sizeof(uint64_t) || first.kind == INPUT_UNKNOWN || first.is_sign)
        return (LaneInput){INPUT_UNKNOWN};
    if (first.kind == INPUT_CONSTANT)
        return find_constant(bytes, slice.size, is_signed);
    uint8_t size = 1;
    while (size < slice.size &&
           is_same(bytes[size], (Origin){first.kind, false, first.offset + size, first.lane}))
        size++;
    const bool has_sign = size == slice.size ? is_signed : bytes[size].is_sign;
    const Origin rest = has_sign ? sign_of(bytes[size - 1]) : (Origin){INPUT_CONSTANT};
    for (uint32_t i = size; i < slice.size; i++)
        if (!is_same(bytes[i], rest))
            return (LaneInput){INPUT_UNKNOWN};
    return (LaneInput){size & (size - 1) ? INPUT_UNKNOWN : first.kind,
                       size,
                       has_sign,
                       first.lane,
                       first.offset,
                       .mask = is_signed ? UINT64_MAX : bits_low(8U * slice.size)};
}

/* A 32-bit processor has a 64-bit accumulator in two registers. */
static LaneInput find_input(const Finder *finder, Slice slice, bool is_signed)
{
    const LaneInput whole = find_adjacent(finder, slice, is_signed);
    if (whole.kind != INPUT_UNKNOWN || slice.size != 8)
        return whole;
    const LaneInput low = find_adjacent(finder, slice_lane(slice, 0, 4), false);
    const LaneInput high = find_adjacent(finder, slice_lane(slice, 1, 4), false);
    if (low.kind != INPUT_CAPTURED || high.kind != INPUT_CAPTURED || low.size != 4 ||
        high.size != 4)
        return whole;
    return (LaneInput){INPUT_PAIR, 4, .offset = low.offset, high.offset, UINT64_MAX};
}

/* Tells whether there is a rule for the result. */
static bool can_compute(const MicroOperation *step)
{
    const MicroVariant variant = step->variant;
    const bool is_binary = step->from[1].size > 0;
    if (step->from[2].size)
        return false;
    switch (step->operation) {
    case OPERATION_ADD:
    case OPERATION_SUB:
    case OPERATION_MUL:
    case OPERATION_DIV:
        return is_binary;
    case OPERATION_MINMAX:
        return is_binary && (variant == VARIANT_MIN || variant == VARIANT_MAX);
    case OPERATION_SHIFT:
        return is_binary && variant >= VARIANT_LEFT && variant <= VARIANT_ROTATE_RIGHT;
    case OPERATION_LOGIC:
        return variant >= VARIANT_AND && variant <= VARIANT_NOT;
    default:
        return !is_binary;
    }
}

static Lane make_lane(const Finder *finder, const MicroOperation *step, uint32_t position)
{
    Lane lane = {*step,    (uint16_t)position,        1 + (step->from[1].size > 0),
                 UNMASKED, micro_is_arithmetic(step), .has_inputs = step->from[0].size > 0};
    /* A bitwise operation is on integers, whatever they stand for. */
    if (step->operation == OPERATION_LOGIC)
        lane.step.type = integer_type_of_size(step->to.size);
    const bool is_real = step_is_real(&lane.step);
    for (uint32_t i = 0; i < lane.input_count; i++) {
        const bool is_count = i == 1 && step->operation == OPERATION_SHIFT;
        lane.inputs[i] =
            find_input(finder, step->from[i], !is_real && (is_count || !step_reads_unsigned(step)));
        if (is_count && finder->counts_wrap)
            lane.inputs[i].mask &= step->from[0].size == 8 ? 63 : 31;
        lane.has_inputs &= lane.inputs[i].kind != INPUT_UNKNOWN &&
                           (!is_real || step->from[i].size == operand_type_size(step->type));
        lane.operands[i] = observed_make(is_real);
    }
    lane.has_result = lane.has_inputs && can_compute(step);
    lane.result = observed_make(is_real || step_has_long_product(step));
    return lane;
}

static void add_operation(Finder *finder, const MicroOperation *step, uint32_t position)
{
    const Lane lane = make_lane(finder, step, position);
    const bool is_known = lane.has_result && !step_has_long_product(step) && step->to.size <= 8;
    const uint16_t index = (uint16_t)finder->lanes->len;
    const uint32_t skipped = step->variant == VARIANT_HIGH ? step->to.size : 0;
    g_array_append_val(finder->lanes, lane);
    for (uint32_t i = 0; i < step->to.size; i++)
        finder->origins[step->to.start + i] = (Origin){is_known ? INPUT_RESULT : INPUT_UNKNOWN,
                                                       false, (uint16_t)(skipped + i), index};
}

/* Makes a lane, and those that it reads, depend on a bit of the extent. */
static void mask_lane(GArray *lanes, uint32_t index, uint8_t bit)
{
    Lane *lane = &g_array_index(lanes, Lane, index);
    lane->mask_bit = bit;
    for (uint32_t i = 0; i < lane->input_count; i++)
        if (lane->inputs[i].kind == INPUT_RESULT)
            mask_lane(lanes, lane->inputs[i].lane, bit);
}

static void follow(Finder *finder, const MicroOperation *step, uint32_t position)
{
    Origin *to = &finder->origins[step->to.start];
    const Origin from = finder->origins[step->from[0].start];
    if (step->is_masked && from.kind == INPUT_RESULT)
        mask_lane(finder->lanes, from.lane, step->lane);
    if (step->kind == MICRO_COPY) {
        memmove(to, &finder->origins[step->from[0].start], step->to.size * sizeof *to);
    } else if (micro_is_arithmetic(step) ||
               (step->kind == MICRO_OPERATION && step->operation == OPERATION_LOGIC)) {
        add_operation(finder, step, position);
    } else if (step->kind != MICRO_KEEP) {
        for (uint32_t i = 0; i < step->to.size; i++)
            to[i] = step->kind == MICRO_SIGN ? sign_of(from)
                    : step->kind == MICRO_CONSTANT
                        ? (Origin){INPUT_CONSTANT, .offset = (uint8_t)(step->constant >> i % 8 * 8)}
                        : (Origin){INPUT_UNKNOWN};
    }
}

static void begin(Finder *finder, const CapturePlan *plan)
{
    memset(finder->origins, 0, sizeof finder->origins);
    for (uint32_t p = 0; plan && p < plan->part_count; p++) {
        const CapturedPart *part = &plan->parts[p];
        for (uint32_t i = 0; part->wide.kind != WIDE_PREDICATE && i < part->slice.size; i++)
            finder->origins[part->slice.start + i] =
                (Origin){INPUT_CAPTURED, .offset = (uint16_t)(8U * part->word + i)};
    }
}

static void mark_reads(GArray *lanes)
{
    for (uint32_t i = lanes->len; i-- > 0;) {
        const Lane *lane = &g_array_index(lanes, Lane, i);
        for (uint32_t k = 0; (lane->is_recorded || lane->is_read) && k < lane->input_count; k++)
            if (lane->inputs[k].kind == INPUT_RESULT)
                g_array_index(lanes, Lane, lane->inputs[k].lane).is_read = true;
    }
}

/* The source has no arithmetic on the stack pointer, nor on the stack protector's random word. That
 * lies after the thread pointer, and variables lie before it. */
static bool is_bookkeeping(const Instruction *instruction, uint8_t sp)
{
    const MemoryOperand *operand = instruction->operands;
    return instruction->writes & REGISTER_BIT(sp) ||
           (instruction->operand_count > 0 && operand->segment != REGISTER_NONE &&
            operand->base == REGISTER_NONE && operand->index == REGISTER_NONE &&
            operand->displacement >= 0);
}

GArray *lanes_find(const Site *site, const GArray *steps, const Decoder *decoder)
{
    const MicroOperation *all = (const MicroOperation *)(const void *)steps->data;
    bool has_arithmetic = false;
    for (uint32_t i = 0; i < steps->len; i++)
        has_arithmetic |= micro_is_arithmetic(&all[i]);
    if (!has_arithmetic || is_bookkeeping(&site->instruction, decoder_convention(decoder)->sp))
        return NULL;
    Finder finder;
    finder.lanes = g_array_new(FALSE, FALSE, sizeof(Lane));
    finder.counts_wrap =
        site->instruction.class == CLASS_LOGIC && !g_str_equal(decoder_arch(decoder), "arm");
    begin(&finder, site->captures);
    for (uint32_t i = 0; i < steps->len; i++)
        follow(&finder, &all[i], i);
    mark_reads(finder.lanes);
    return finder.lanes;
}
