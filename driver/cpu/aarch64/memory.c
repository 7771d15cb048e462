#include "driver/cpu/aarch64/memory.h"

#include "driver/cpu/aarch64/operands.h"
#include "driver/cpu/builder/neon.h"
#include "driver/cpu/ops/integer.h"

enum { SP = 31 };

/* What is done with each register of a load or store. */
typedef struct {
    uint32_t size;
    bool loads, is_signed;
    bool is_word; /* A signed load extends to 32 bits only. */
} Transfer;

static uint32_t base_of(const Translator *t)
{
    return a64_or_sp(t, A64_RN);
}

static bool is_vector(const Translator *t)
{
    return bit(t, 26);
}

/* Returns whether the field names the general register that is the base. */
static bool is_base(const Translator *t, uint32_t low)
{
    return !is_vector(t) && base_of(t) != SP && a64_or_sp(t, low) == base_of(t);
}

static bool append_transfer(Translator *t, const Transfer *transfer, uint32_t low, Address address)
{
    t->features |= is_vector(t) ? FEATURE_SINGLE : 0;
    t->bits = transfer->is_word ? 32 : 64;
    if (is_vector(t) && transfer->loads)
        append_vector_load(t, a64_vector(t, low), address, transfer->size, A64_VECTOR_SIZE);
    else if (is_vector(t))
        append_vector_store(t, a64_vector(t, low), address, transfer->size);
    else if (transfer->loads)
        append_load(t, a64_destination(t, low), address, transfer->size, transfer->is_signed);
    else
        append_store(t, a64_source(t, low), address, transfer->size);
    t->bits = 64;
    return true;
}

static bool is_prefetch(const Translator *t)
{
    return pattern_matches(t->word, "11 xxx 0 xx 10");
}

/* Returns a size of 0 if the instruction is not a load or store. */
static Transfer single_transfer(const Translator *t)
{
    const uint32_t size = 1U << field(t, 31, 30), opcode = field(t, 23, 22);
    if (is_vector(t))
        return (Transfer){opcode < 2 ? size : size == 1 ? 16 : 0, opcode % 2};
    const bool fits = opcode < 2 || size < (opcode == 2 ? 8 : 4);
    return (Transfer){fits ? size : 0, opcode > 0, opcode > 1, opcode == 3};
}

static bool scaled_offset(Translator *t)
{
    const Transfer transfer = single_transfer(t);
    const Address address = address_at(base_of(t), field(t, 21, 10) * transfer.size);
    return transfer.size ? append_transfer(t, &transfer, A64_RD, address) : is_prefetch(t);
}

static bool unscaled_offset(Translator *t)
{
    enum { PLAIN, AFTER, UNPRIVILEGED };
    const Transfer transfer = single_transfer(t);
    const uint32_t mode = field(t, 11, 10);
    const uint64_t offset = signed_field(t, 20, 12);
    if (!transfer.size || mode == UNPRIVILEGED)
        return mode == PLAIN && is_prefetch(t);
    append_transfer(t, &transfer, A64_RD, address_at(base_of(t), mode == AFTER ? 0 : offset));
    return mode == PLAIN ||
           (!is_base(t, A64_RD) && append_immediate(t, op_add, base_of(t), base_of(t), offset));
}

static bool register_offset(Translator *t)
{
    const Transfer transfer = single_transfer(t);
    if (!transfer.size)
        return is_prefetch(t);
    Address address = {base_of(t), a64_source(t, A64_RM), 0,
                       bit(t, 12) ? (uint32_t)__builtin_ctz(transfer.size) : 0};
    if (!bit(t, 13))
        address.index = append_field(t, T0, address.index, 0, 32, bit(t, 15))->d;
    return append_transfer(t, &transfer, A64_RD, address);
}

static bool literal(Translator *t)
{
    const uint32_t opcode = field(t, 31, 30);
    const bool is_signed = opcode == 2 && !is_vector(t);
    if (opcode == 3)
        return !is_vector(t);
    return append_transfer(t, &(Transfer){is_signed ? 4 : 4U << opcode, true, is_signed}, A64_RD,
                           address_at(X_ZERO, t->address + 4 * signed_field(t, 23, 5)));
}

static bool pair(Translator *t)
{
    enum { STREAMING, AFTER };
    const uint32_t opcode = field(t, 31, 30), mode = field(t, 24, 23);
    const bool loads = bit(t, 22), is_signed = opcode == 1 && !is_vector(t), writes_back = mode % 2;
    const Transfer transfer = {4U << (is_vector(t) ? opcode : opcode / 2), loads, is_signed};
    const uint64_t offset = signed_field(t, 21, 15) * transfer.size;
    if (opcode == 3 || (is_signed && (!loads || mode == STREAMING)) ||
        (loads && a64_or_sp(t, A64_RD) == a64_or_sp(t, A64_RA)) ||
        (writes_back && (is_base(t, A64_RD) || is_base(t, A64_RA))))
        return false;
    const Address address = address_at(base_of(t), mode == AFTER ? 0 : offset);
    /* A register that is also the base is loaded last. */
    for (uint32_t i = 0; i < 2; i++) {
        const bool is_second = i != is_base(t, A64_RD);
        append_transfer(t, &transfer, is_second ? A64_RA : A64_RD,
                        address_plus(address, is_second * transfer.size));
    }
    return !writes_back || append_immediate(t, op_add, base_of(t), base_of(t), offset);
}

static bool ordered(Translator *t)
{
    const uint32_t size = 1U << field(t, 31, 30);
    return append_transfer(t, &(Transfer){size, field(t, 23, 22) == 3 || bit(t, 21)}, A64_RD,
                           (Address){base_of(t), X_ZERO, .alignment = size});
}

static bool exclusive(Translator *t)
{
    const bool loads = bit(t, 22), is_pair = bit(t, 21);
    uint32_t (*const number)(const Translator *, uint32_t) = loads ? a64_destination : a64_source;
    const ExclusiveAccess access = {
        base_of(t), 0, 1U << field(t, 31, 30), number(t, A64_RD), number(t, A64_RA), is_pair};
    if (loads)
        append_load_exclusive(t, &access);
    else
        append_store_exclusive(t, &access, a64_destination(t, A64_RM));
    return !is_pair || !loads || access.low != access.high;
}

/* Loads the old value into T0. */
static uint32_t begin_atomic(Translator *t)
{
    const uint32_t size = 1U << field(t, 31, 30);
    append_atomic_check(t, base_of(t), size);
    append_load(t, T0, address_at(base_of(t), 0), size, false);
    t->bits = 8 * size;
    return size;
}

/* Stores T1, and gives the old value to the register in the field. */
static bool end_atomic(Translator *t, uint32_t size, uint32_t low)
{
    append_store(t, T1, address_at(base_of(t), 0), size);
    return append_move(t, a64_destination(t, low), T0);
}

static bool compare_and_swap(Translator *t)
{
    const uint32_t size = begin_atomic(t);
    append(t, op_replace_equal, T1, T0, a64_source(t, A64_RM))->c = (uint16_t)a64_source(t, A64_RD);
    return end_atomic(t, size, A64_RM);
}

static bool atomic(Translator *t)
{
    enum { CLEAR = 1, SWAP = 8 };
    static OpFunction *const operations[16] = {
        op_add,     op_and,     op_xor, op_or, op_maximum_signed, op_minimum_signed,
        op_maximum, op_minimum, op_add};
    const uint32_t opcode = field(t, 15, 12), size = begin_atomic(t);
    uint32_t value = a64_source(t, A64_RM);
    if (opcode == CLEAR)
        value = append_immediate(t, op_xor, T1, value, UINT64_MAX)->d;
    return operations[opcode] &&
           append(t, operations[opcode], T1, opcode == SWAP ? X_ZERO : T0, value) &&
           end_atomic(t, size, A64_RD);
}

static Structures structures_of(const Translator *t, uint32_t count, uint32_t members,
                                uint32_t size)
{
    Structures s = {bit(t, 22), address_at(base_of(t), 0),
                    {0},        count,
                    members,    {.size = size, (8U << bit(t, 30)) / size, A64_VECTOR_SIZE}};
    for (uint32_t i = 0; i < count; i++)
        s.registers[i] = (a64_vector(t, A64_RD) + i * A64_VECTOR_SIZE) % V_REGISTER_BYTES;
    return s;
}

static bool advance_base(Translator *t, uint32_t bytes)
{
    const uint32_t step = a64_source(t, A64_RM);
    if (!bit(t, 23))
        return step == 0;
    append(t, op_add, base_of(t), base_of(t), step)->constant = step == X_ZERO ? bytes : 0;
    return true;
}

static bool whole_structures(Translator *t)
{
    static const struct {
        uint8_t count, members;
    } shapes[16] = {{4, 4}, [2] = {4, 1}, [4] = {3, 3}, [6] = {3, 1},
                    {1, 1}, {2, 2},       [10] = {2, 1}};
    const uint32_t opcode = field(t, 15, 12);
    const Structures s =
        structures_of(t, shapes[opcode].count, shapes[opcode].members, 1U << field(t, 11, 10));
    return s.members && (s.members == 1 || s.v.count > 1) &&
           advance_base(t, neon_whole_structures(t, &s));
}

static bool one_structure(Translator *t)
{
    const uint32_t count = 1U + bit(t, 21) + 2 * bit(t, 13), scale = field(t, 15, 14);
    if (scale == 3) {
        const Structures s = structures_of(t, count, count, 1U << field(t, 11, 10));
        return s.loads && !bit(t, 12) && advance_base(t, neon_repeated_structure(t, &s));
    }
    const bool is_double = scale == 2 && bit(t, 10);
    const uint32_t size = is_double ? 8 : 1U << scale;
    const uint32_t place = 8U * bit(t, 30) + field(t, 12, 10) - is_double;
    const Structures s = structures_of(t, count, count, size);
    return place % size == 0 && advance_base(t, neon_one_structure(t, &s, place / size));
}

static const Encoding encodings[] = {
    {"ss 111 v 01", scaled_offset},
    {"ss 111 v 00 oo 0", unscaled_offset},
    {"ss 111 v 00 oo 1 mmmmm x1x s 10", register_offset},
    {"oo 101 v 0", pair},
    {"oo 011 v 00", literal},
    {"ss 001000 1 l 0 11111 1 11111", ordered},
    {"ss 001000 0 1 0 11111 a 11111", exclusive},
    {"ss 001000 0 0 0 sssss r 11111", exclusive},
    {"1s 001000 0 1 1 11111", exclusive},
    {"1s 001000 0 0 1", exclusive},
    {"ss 001000 1 a 1 sssss r 11111", compare_and_swap, FEATURE_ATOMICS},
    {"ss 111000 1 0 1 11111 1100 00", ordered, FEATURE_ACQUIRE},
    {"ss 111000 a r 1 sssss oooo 00", atomic, FEATURE_ATOMICS},
    {"0q 001100 p l 0", whole_structures, FEATURE_SIMD},
    {"0q 001101", one_structure, FEATURE_SIMD},
    {NULL},
};

bool a64_translate_memory(Translator *t)
{
    return translate_by(t, encodings);
}
