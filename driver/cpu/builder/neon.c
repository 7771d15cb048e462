#include "driver/cpu/builder/neon.h"

/* These are sets of lane sizes, which are powers of two. */
enum { BYTES = 1, MIDDLE = 2 | 4, NOT_LONG = 1 | 2 | 4, ANY = 1 | 2 | 4 | 8 };
/* These extend the LaneFlags in the rules below. */
enum {
    HALVES = 1 << 8,
    HIGH_HALF = 1 << 9,
    PAIRWISE = 1 << 10,
    WIDE_FIRST = 1 << 11,
    ALWAYS_SIGNED = 1 << 12,
    RULE_FLAGS = 0xff00,
};

typedef struct {
    uint8_t kind, sizes;
    uint16_t flags;
} LaneRule;

static uint32_t flags_of(const LaneRule *rule, bool u)
{
    return (rule->flags & ~(uint32_t)RULE_FLAGS) |
           (!u || rule->flags & ALWAYS_SIGNED ? LANES_SIGNED : 0);
}

bool neon_same_length(Translator *t, uint32_t opcode, bool u, const Vectors *v)
{
    enum { DOUBLING = HIGH_HALF | ALWAYS_SIGNED | LANES_SATURATE };
    /* The second rule is for `u`, where that makes another instruction. */
    static const LaneRule rules[32][2] = {
        {{LANE_ADD, NOT_LONG, HALVES}},
        {{LANE_ADD, ANY, LANES_SATURATE}},
        {{LANE_ADD, NOT_LONG, HALVES | LANES_ROUND}},
        [4] = {{LANE_SUBTRACT, NOT_LONG, HALVES}},
        {{LANE_SUBTRACT, ANY, LANES_SATURATE}},
        {{LANE_GREATER, ANY}},
        {{LANE_NOT_LESS, ANY}},
        {{LANE_SHIFT, ANY}},
        {{LANE_SHIFT, ANY, LANES_SATURATE}},
        {{LANE_SHIFT, ANY, LANES_ROUND}},
        {{LANE_SHIFT, ANY, LANES_SATURATE | LANES_ROUND}},
        {{LANE_MAXIMUM, NOT_LONG}},
        {{LANE_MINIMUM, NOT_LONG}},
        {{LANE_DISTANCE, NOT_LONG}},
        {{LANE_DISTANCE, NOT_LONG, LANES_ADD_TO}},
        {{LANE_ADD, ANY}, {LANE_SUBTRACT, ANY}},
        {{LANE_TEST, ANY}, {LANE_EQUAL, ANY}},
        {{LANE_MULTIPLY, NOT_LONG, LANES_ADD_TO}, {LANE_MULTIPLY, NOT_LONG, LANES_SUBTRACT_FROM}},
        {{LANE_MULTIPLY, NOT_LONG}, {LANE_POLYNOMIAL_PRODUCT, BYTES}},
        {{LANE_MAXIMUM, NOT_LONG, PAIRWISE}},
        {{LANE_MINIMUM, NOT_LONG, PAIRWISE}},
        {{LANE_DOUBLED_PRODUCT, MIDDLE, DOUBLING},
         {LANE_DOUBLED_PRODUCT, MIDDLE, DOUBLING | LANES_ROUND}},
        {{LANE_ADD, ANY, PAIRWISE}, {LANE_ADD, 0}},
    };
    const LaneRule *rule = &rules[opcode][u && rules[opcode][1].kind];
    if (!(rule->sizes & v->size))
        return false;
    const Vectors operands = rule->flags & PAIRWISE ? append_joined(t, v) : *v;
    Op *op = append_lanes(t, rule->kind, flags_of(rule, u), &operands);
    op->shift = (uint8_t)(rule->flags & HIGH_HALF ? 8 * v->size : rule->flags & HALVES ? 1 : 0);
    if (rule->flags & PAIRWISE)
        make_pairwise(op);
    return true;
}

static void append_blend(Translator *t, const Vectors *v, uint32_t mask, uint32_t ones,
                         uint32_t zeros)
{
    Op *op = append_whole(t, op_vector_blend, v);
    op->a = (uint16_t)ones;
    op->b = (uint16_t)mask;
    op->c = (uint16_t)zeros;
}

void neon_logic(Translator *t, uint32_t opcode, const Vectors *v)
{
    static OpFunction *const plain[] = {op_vector_and, op_vector_and_not, op_vector_or,
                                        op_vector_or_not, op_vector_xor};
    if (opcode < G_N_ELEMENTS(plain))
        append_whole(t, plain[opcode], v);
    else if (opcode == 5)
        append_blend(t, v, v->d, v->a, v->b);
    else
        append_blend(t, v, v->b, opcode == 6 ? v->a : v->d, opcode == 6 ? v->d : v->a);
}

bool neon_different_lengths(Translator *t, uint32_t opcode, bool u, const Vectors *v)
{
    static const LaneRule rules[16] = {
        {LANE_ADD, NOT_LONG},
        {LANE_ADD, NOT_LONG, WIDE_FIRST},
        {LANE_SUBTRACT, NOT_LONG},
        {LANE_SUBTRACT, NOT_LONG, WIDE_FIRST},
        {LANE_ADD, NOT_LONG, HIGH_HALF},
        {LANE_DISTANCE, NOT_LONG, LANES_ADD_TO},
        {LANE_SUBTRACT, NOT_LONG, HIGH_HALF},
        {LANE_DISTANCE, NOT_LONG},
        {LANE_MULTIPLY, NOT_LONG, LANES_ADD_TO},
        {LANE_DOUBLED_PRODUCT, MIDDLE, LANES_SATURATE | LANES_ADD_TO},
        {LANE_MULTIPLY, NOT_LONG, LANES_SUBTRACT_FROM},
        {LANE_DOUBLED_PRODUCT, MIDDLE, LANES_SATURATE | LANES_SUBTRACT_FROM},
        {LANE_MULTIPLY, NOT_LONG},
        {LANE_DOUBLED_PRODUCT, MIDDLE, LANES_SATURATE},
        {LANE_POLYNOMIAL_PRODUCT, 1 | 8},
    };
    const LaneRule *rule = &rules[opcode];
    const bool is_polynomial = rule->kind == LANE_POLYNOMIAL_PRODUCT;
    if (!(rule->sizes & v->size) || (u && (is_polynomial || rule->flags & LANES_SATURATE)))
        return false;
    t->features |= v->size == 8 ? FEATURE_CRYPTO : 0;
    Op *op = append_lanes(t, rule->kind, flags_of(rule, u || is_polynomial), v);
    if (rule->flags & HIGH_HALF) {
        make_narrowing(op, v)->shift = (uint8_t)(8 * v->size);
        op->flags = u ? LANES_ROUND : 0;
        return true;
    }
    make_widening(op, v);
    if (rule->flags & WIDE_FIRST) {
        op->a = (uint16_t)v->a;
        op->size = op->a_stride = op->d_size;
    }
    /* The product saturates by itself, before it is accumulated. */
    if (rule->flags & LANES_SATURATE && rule->flags != LANES_SATURATE) {
        op->d = V_T1;
        op->flags = LANES_SIGNED | LANES_SATURATE;
        append_lanes(t, rule->flags & LANES_ADD_TO ? LANE_ADD : LANE_SUBTRACT, op->flags,
                     &(Vectors){v->d, v->d, V_T1, 2 * v->size, v->count, v->clears});
    }
    return true;
}

bool neon_by_element(Translator *t, uint32_t opcode, bool u, const Vectors *v)
{
    static const uint8_t long_opcodes[16] = {[2] = 8, 9, [6] = 10, 11, [10] = 12, 13};
    if (!(v->size & MIDDLE))
        return false;
    if (long_opcodes[opcode])
        return neon_different_lengths(t, long_opcodes[opcode], u, v);
    if (opcode == 0 || opcode == 4)
        return neon_same_length(t, 18, opcode == 4, v);
    if (opcode == 8)
        return neon_same_length(t, 19, false, v);
    return opcode / 2 == 6 && neon_same_length(t, 22, opcode == 13, v);
}

void neon_rounding_doubling(Translator *t, bool subtracts, const Vectors *v)
{
    t->features |= FEATURE_ROUNDING_DOUBLING;
    append_lanes(t, subtracts ? LANE_NEGATED_DOUBLED_PRODUCT : LANE_DOUBLED_PRODUCT,
                 LANES_SIGNED | LANES_ROUND | LANES_ADD_TO | LANES_SATURATE, v)
        ->shift = (uint8_t)(8 * v->size);
}

void neon_dot_product(Translator *t, bool u, const Vectors *v)
{
    t->features |= FEATURE_DOT_PRODUCT;
    append_lanes(t, LANE_NONE, u ? 0 : LANES_SIGNED, v)->run = op_dot_product;
}

/* Takes from the result of the last Op only the bits in `kept`. */
static void insert_shifted(Translator *t, const Vectors *v, uint64_t kept)
{
    t->ops[t->count - 1].d = V_T1;
    Op *op = append_whole_constant(t, op_vector_blend, v, repeat_lane(kept, v->size));
    op->a = V_T1;
    op->c = (uint16_t)v->d;
}

static bool shift_and_convert(Translator *t, uint32_t opcode, bool u, uint32_t right,
                              const Vectors *v)
{
    const FloatKind kind = (opcode == 31 ? FLOAT_TO_SIGNED : FLOAT_FROM_SIGNED) + u;
    if (v->size < 4 || (opcode != 28 && opcode != 31))
        return false;
    Op *op = append_floats(t, kind, 0, v);
    op->shift = (uint8_t)right;
    op->rounding = opcode == 31 ? ROUND_TO_ZERO : ROUND_CURRENT;
    return true;
}

bool neon_shift(Translator *t, uint32_t opcode, bool u, uint32_t encoded, const Vectors *v)
{
    const uint32_t bits = 8 * v->size, left = encoded - bits, right = 2 * bits - encoded;
    const uint32_t sign = u ? 0 : LANES_SIGNED;
    if (opcode >= 16 && opcode < 20 && v->size < 8) {
        static const uint32_t narrowings[] = {0, LANES_SIGNED | LANES_SATURATE_UNSIGNED,
                                              LANES_SIGNED | LANES_SATURATE, LANES_SATURATE};
        const uint32_t flags = narrowings[(opcode & 2) + u] | (opcode & 1 ? LANES_ROUND : 0);
        make_narrowing(append_lanes_constant(t, LANE_ADD, flags, v, 0), v)->shift = (uint8_t)right;
    } else if (opcode == 20 && v->size < 8) {
        make_widening(append_lanes_constant(t, LANE_SHIFT, sign, v, left), v);
    } else if (opcode >= 16 || opcode % 2 || (!u && (opcode == 8 || opcode == 12))) {
        return shift_and_convert(t, opcode, u, right, v);
    } else if (opcode <= 8) {
        const uint32_t flags =
            sign | (opcode & 2 ? LANES_ADD_TO : 0) | (opcode & 4 ? LANES_ROUND : 0);
        append_lanes_constant(t, LANE_ADD, flags, v, 0)->shift = (uint8_t)right;
        if (opcode == 8)
            insert_shifted(t, v, bits_low(bits - right));
    } else {
        const uint32_t flags = opcode == 12   ? LANES_SIGNED | LANES_SATURATE_UNSIGNED
                               : opcode == 14 ? sign | LANES_SATURATE
                                              : 0;
        append_lanes_constant(t, LANE_SHIFT, flags, v, left);
        if (opcode == 10 && u)
            insert_shifted(t, v, ~bits_low(left));
    }
    return true;
}

static uint64_t expand_immediate(uint32_t cmode, bool op, uint64_t bits)
{
    if (cmode < 8)
        return repeat_lane(bits << 8 * (cmode / 2), 4);
    if (cmode < 12)
        return repeat_lane(bits << 8 * (cmode / 2 % 2), 2);
    if (cmode < 14)
        return repeat_lane(((bits + 1) << 8 * (cmode - 11)) - 1, 4);
    if (cmode == 15)
        return op ? expand_float((uint32_t)bits, 8)
                  : repeat_lane(expand_float((uint32_t)bits, 4), 4);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < 8; i++)
        bytes |= bits >> i & 1 ? UINT64_C(0xff) << 8 * i : 0;
    return op ? bytes : repeat_lane(bits, 1);
}

bool neon_immediate(Translator *t, uint32_t cmode, bool op, uint32_t bits, const Vectors *v)
{
    const uint64_t value = expand_immediate(cmode, op, bits);
    if (cmode < 12 && cmode % 2)
        append_whole_constant(t, op ? op_vector_and_not : op_vector_or, v, value)->a =
            (uint16_t)v->d;
    else
        append_whole_constant(t, op_vector_or, v, op && cmode < 14 ? ~value : value)->a = V_ZERO;
    return true;
}

void neon_compare_with_zero(Translator *t, uint32_t opcode, bool is_float, const Vectors *v)
{
    Vectors operands = *v;
    operands.a = opcode > 2 ? V_ZERO : v->a;
    operands.b = opcode > 2 ? v->a : V_ZERO;
    const uint32_t distance = opcode > 2 ? opcode - 2 : 2 - opcode;
    if (is_float)
        append_floats(t, FLOAT_EQUAL + distance, 0, &operands);
    else
        append_lanes(t, LANE_EQUAL + distance, LANES_SIGNED, &operands);
}

static bool reverse(Translator *t, uint32_t container, const Vectors *v)
{
    append_whole(t, op_reverse_lanes, v)->shift = (uint8_t)(container - v->size);
    return v->size < container;
}

static bool add_pairs(Translator *t, uint32_t flags, const Vectors *v)
{
    Vectors pairs = *v;
    pairs.count /= 2;
    pairs.half = 0;
    make_widening(make_pairwise(append_lanes(t, LANE_ADD, flags, &pairs)), &pairs);
    return v->size < 8;
}

static void negate(Translator *t, uint32_t flags, const Vectors *v)
{
    Op *op = append_lanes(t, LANE_SUBTRACT, flags, v);
    op->b = op->a;
    op->a = V_ZERO;
}

bool neon_unary(Translator *t, uint32_t opcode, bool u, const Vectors *v)
{
    const uint32_t sign = u ? 0 : LANES_SIGNED;
    const uint32_t saturation = LANES_SIGNED | (opcode == 7 ? LANES_SATURATE : 0);
    switch (opcode) {
    case 0 ... 1:
        return reverse(t, 8U >> (2 * opcode + u), v);
    case 2:
    case 6:
        return add_pairs(t, sign | (opcode == 6 ? LANES_ADD_TO : 0), v);
    case 4:
        append_lanes_constant(t, u ? LANE_LEADING_ZEROS : LANE_LEADING_SIGNS, sign, v, 0);
        return v->size < 8;
    case 5:
        if (u)
            append_whole_constant(t, op_vector_xor, v, UINT64_MAX);
        else
            append_lanes_constant(t, LANE_COUNT_ONES, 0, v, 0);
        return v->size == 1;
    case 7:
    case 11:
        if (u)
            negate(t, saturation, v);
        else
            append_lanes_constant(t, LANE_DISTANCE, saturation, v, 0);
        return true;
    case 18:
        make_narrowing(append_lanes_constant(t, LANE_ADD,
                                             u ? LANES_SIGNED | LANES_SATURATE_UNSIGNED : 0, v, 0),
                       v);
        return v->size < 8;
    case 19:
        make_widening(append_lanes_constant(t, LANE_SHIFT, 0, v, 8 * v->size), v);
        return u && v->size < 8;
    case 20:
        make_narrowing(append_lanes_constant(t, LANE_ADD, sign | LANES_SATURATE, v, 0), v);
        return v->size < 8;
    default:
        return false;
    }
}

void neon_permute(Translator *t, Permutation kind, uint32_t part, uint32_t d, const Vectors *v)
{
    const uint32_t size = v->size, bytes = vectors_bytes(v);
    const Vectors halves = {.size = size, v->count / 2};
    if (kind == PERMUTE_UNZIP)
        append_copy_lanes(t, V_T1, size, v->a + part * size, 2 * size, v);
    for (uint32_t i = 0; kind != PERMUTE_UNZIP && i < 2; i++)
        append_copy_lanes(t, V_T1 + i * size, 2 * size,
                          v->a + i * bytes + part * (kind == PERMUTE_ZIP ? bytes / 2 : size),
                          kind == PERMUTE_ZIP ? size : 2 * size, &halves);
    append_result(t, &(Vectors){d, .size = bytes, 1, v->clears}, V_T1);
}

/* Fills a register from lanes at `from`. */
static void append_gather(Translator *t, uint32_t d, uint32_t from, uint32_t stride, Vectors v)
{
    const bool clears = v.clears > vectors_bytes(&v);
    v.d = v.a = d;
    append_copy_lanes(t, d, v.size, from, stride, &v);
    if (clears)
        append_result(t, &v, d);
}

uint32_t neon_whole_structures(Translator *t, const Structures *s)
{
    const uint32_t bytes = vectors_bytes(&s->v), total = bytes * s->register_count;
    const uint32_t stride = s->members * s->v.size;
    if (s->loads && s->members > 1)
        append_vector_load(t, V_T0, s->address, total, total);
    Address address = s->address;
    for (uint32_t i = 0; i < s->register_count; i++) {
        const uint32_t own = s->registers[i];
        const uint32_t place = V_T0 + (i - i % s->members) * bytes + i % s->members * s->v.size;
        if (s->members > 1 && s->loads)
            append_gather(t, own, place, stride, s->v);
        else if (s->members > 1)
            append_copy_lanes(t, place, stride, own, s->v.size, &s->v);
        else if (s->loads)
            append_vector_load(t, own, address, bytes, MAX(bytes, s->v.clears));
        else
            append_vector_store(t, own, address, bytes);
        address = address_at(address.base, address.offset + bytes);
    }
    if (!s->loads && s->members > 1)
        append_vector_store(t, V_T0, s->address, total);
    return total;
}

uint32_t neon_one_structure(Translator *t, const Structures *s, uint32_t lane)
{
    const uint32_t size = s->v.size;
    for (uint32_t i = 0; i < s->register_count; i++) {
        const Address address = i ? address_at(s->address.base, i * size) : s->address;
        if (s->loads)
            append_vector_load(t, s->registers[i] + lane * size, address, size, size);
        else
            append_vector_store(t, s->registers[i] + lane * size, address, size);
    }
    return s->register_count * size;
}

uint32_t neon_repeated_structure(Translator *t, const Structures *s)
{
    const uint32_t total = s->members * s->v.size;
    append_vector_load(t, V_T0, s->address, total, total);
    for (uint32_t i = 0; i < s->register_count; i++)
        append_gather(t, s->registers[i], V_T0 + i % s->members * s->v.size, 0, s->v);
    return total;
}
