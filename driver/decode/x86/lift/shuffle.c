/* Lifts the vector instructions that only move, rearrange or choose elements. Most of them work on
 * each "block" of 16 bytes by itself. */
#include <string.h>

#include "driver/decode/x86/lift/lifting.h"

/* The result, as far as it has been put together. */
typedef struct {
    X86Lifting *lifting;
    Slice whole;
    uint32_t at;
} Result;

static Result begin(X86Lifting *lifting)
{
    return (Result){lifting, lift_temporary(lifting->lifter, x86_width(lifting))};
}

static bool goes_on(const Result *result)
{
    return result->at < result->whole.size;
}

static Slice next(Result *result, uint32_t size)
{
    result->at += size;
    return slice_part(result->whole, result->at - size, size);
}

static void append(Result *result, Slice value)
{
    lift_copy(result->lifting->lifter, next(result, value.size), value);
}

static void append_zeros(Result *result, uint32_t size)
{
    lift_constant(result->lifting->lifter, next(result, size), 0);
}

static void end(const Result *result)
{
    x86_write_vector(result->lifting, result->whole);
}

/* Returns the block of a source that lies where the result has got to. */
static Slice block_of(const Result *result, Slice source)
{
    const uint32_t size = MIN(result->whole.size, XMM_BYTES);
    return slice_lane(source, result->at / size, size);
}

static uint32_t field(const X86Lifting *lifting, uint32_t index, uint32_t bits)
{
    return (uint32_t)(lifting->immediate >> (index * bits % 8)) & ((1U << bits) - 1);
}

static bool reads_memory(const X86Lifting *lifting)
{
    return lifting->instruction->operand_count > 0 && lifting->instruction->operands[0].reads;
}

static bool writes_memory(const X86Lifting *lifting)
{
    return lifting->instruction->operand_count > 0 && lifting->instruction->operands[0].writes;
}

static void lift_move(X86Lifting *lifting)
{
    Slice value = x86_last(lifting);
    value.size = lifting->rule->size ? lifting->rule->size : value.size;
    x86_write_vector(lifting, value);
}

static void lift_scalar_move(X86Lifting *lifting)
{
    const Slice value = slice_part(x86_last(lifting), 0, x86_element(lifting));
    (lifting->instruction->operand_count ? x86_write_vector : x86_write_low)(lifting, value);
}

static void lift_half_move(X86Lifting *lifting)
{
    const bool is_high = lifting->name[3] == 'h';
    const Slice last = x86_last(lifting);
    if (writes_memory(lifting)) {
        x86_write_vector(lifting, slice_lane(last, is_high, 8));
        return;
    }
    /* Between registers, the name has the source's half and then the destination's. */
    const Slice moved = slice_lane(last, is_high && !reads_memory(lifting), 8);
    const bool to_high = is_high == reads_memory(lifting);
    Result result = begin(lifting);
    for (uint32_t half = 0; half < 2; half++)
        append(&result, half == to_high ? moved : slice_lane(x86_first(lifting), half, 8));
    end(&result);
}

/* The name ends in the letters of the two sizes. */
static void lift_resizing(X86Lifting *lifting)
{
    const char *letters = lifting->name + strlen(lifting->name) - 2;
    const uint32_t from = x86_size_of_letter(letters[0]), to = x86_size_of_letter(letters[1]);
    const Slice source = x86_last(lifting);
    const uint32_t lanes = x86_lane_count(lifting->decoded);
    const Slice result = lift_temporary(lifting->lifter, lanes * to);
    for (uint32_t i = 0; i < lanes; i++)
        lift_resize(lifting->lifter, slice_lane(result, i, to), slice_lane(source, i, from),
                    !lifting->rule->is_unsigned);
    x86_write_vector(lifting, result);
}

static void lift_gather(X86Lifting *lifting)
{
    const Instruction *instruction = lifting->instruction;
    const uint32_t size = instruction->lanes * instruction->operands[0].size;
    x86_write_vector(lifting, writes_memory(lifting) ? slice_part(x86_last(lifting), 0, size)
                                                     : slice_memory(0, size));
    if (instruction->mask.kind == WIDE_VECTOR)
        lift_constant(lifting->lifter,
                      slice_vector(instruction->mask.number, WIDE_REGISTER_MAX_BYTES), 0);
}

static void lift_broadcast(X86Lifting *lifting)
{
    Slice value = x86_last(lifting);
    if (!reads_memory(lifting))
        value.size = (uint16_t)(strstr(lifting->name, "32x2") ? 8 : x86_element(lifting));
    Result result = begin(lifting);
    while (goes_on(&result))
        append(&result, value);
    end(&result);
}

static void lift_duplication(X86Lifting *lifting)
{
    const uint32_t size = x86_element(lifting), odd = g_str_equal(lifting->name, "movshdup");
    Result result = begin(lifting);
    for (uint32_t i = 0; goes_on(&result); i++)
        append(&result, slice_lane(x86_last(lifting), (i & ~1U) + odd, size));
    end(&result);
}

static void lift_unpacking(X86Lifting *lifting)
{
    const Slice sources[] = {x86_first(lifting), x86_last(lifting)};
    const uint32_t size = x86_element(lifting);
    const bool is_high = strstr(lifting->name, "pckh") != NULL;
    Result result = begin(lifting);
    const uint32_t lanes = block_of(&result, sources[0]).size / size;
    for (uint32_t i = 0; goes_on(&result); i = (i + 1) % lanes)
        append(&result,
               slice_lane(block_of(&result, sources[i % 2]), is_high * lanes / 2 + i / 2, size));
    end(&result);
}

/* In each block, the immediate picks the low half from one source and the high half from the
 * other. */
static void pick_in_blocks(X86Lifting *lifting, Slice first, Slice last)
{
    const uint32_t size = x86_element(lifting);
    Result result = begin(lifting);
    const uint32_t lanes = block_of(&result, first).size / size;
    for (uint32_t i = 0; goes_on(&result); i++)
        append(&result, slice_lane(block_of(&result, i % lanes < lanes / 2 ? first : last),
                                   field(lifting, i, lanes / 2), size));
    end(&result);
}

static void lift_shuffle_two(X86Lifting *lifting)
{
    pick_in_blocks(lifting, x86_first(lifting), x86_last(lifting));
}

static void lift_shuffle_words(X86Lifting *lifting)
{
    const Slice source = x86_last(lifting);
    const uint32_t moved = lifting->name[5] == 'h' ? 4 : 0;
    Result result = begin(lifting);
    for (uint32_t i = 0; goes_on(&result); i = (i + 1) % 8)
        append(&result, slice_lane(block_of(&result, source),
                                   (i & 4) == moved ? moved + field(lifting, i, 2) : i, 2));
    end(&result);
}

static void look_up(Result *result, Slice table, Slice rest, Slice indexes, uint32_t size)
{
    const Slice index = slice_part(indexes, result->at, 1);
    lift_add(result->lifting->lifter,
             (MicroOperation){MICRO_LOOKUP, result->lifting->rule->variant,
                              .to = next(result, size), .from = {table, index, rest}});
}

static void lift_shuffle_one(X86Lifting *lifting)
{
    const Slice last = x86_last(lifting);
    if (lifting->has_immediate) {
        pick_in_blocks(lifting, last, last);
        return;
    }
    /* This one has its index in the second bit. */
    if (g_str_equal(lifting->name, "permilpd")) {
        x86_lift_by_operands(lifting);
        return;
    }
    Result result = begin(lifting);
    while (goes_on(&result))
        look_up(&result, block_of(&result, x86_first(lifting)), NO_SLICE, last,
                x86_element(lifting));
    end(&result);
}

static void lift_permutation(X86Lifting *lifting)
{
    const Slice table = x86_last(lifting);
    const uint32_t size = x86_element(lifting);
    Result result = begin(lifting);
    for (uint32_t i = 0; goes_on(&result); i++) {
        if (lifting->has_immediate)
            append(&result, slice_lane(table, (i & ~3U) + field(lifting, i, 2), size));
        else
            look_up(&result, table, NO_SLICE, x86_first(lifting), size);
    }
    end(&result);
}

static void lift_two_tables(X86Lifting *lifting)
{
    const uint32_t indexes = lifting->name[4] == 't';
    const Slice rest = x86_last(lifting);
    Result result = begin(lifting);
    while (goes_on(&result))
        look_up(&result, x86_read(lifting, !indexes), rest, x86_read(lifting, indexes),
                x86_element(lifting));
    end(&result);
}

static void lift_two_blocks(X86Lifting *lifting)
{
    Result result = begin(lifting);
    for (uint32_t i = 0; i < 2; i++) {
        const uint32_t choice = field(lifting, i, 4);
        if (choice & 8)
            append_zeros(&result, XMM_BYTES);
        else
            append(&result, slice_lane(choice & 2 ? x86_last(lifting) : x86_first(lifting),
                                       choice & 1, XMM_BYTES));
    }
    end(&result);
}

static void lift_shuffle_blocks(X86Lifting *lifting)
{
    const Slice sources[] = {x86_first(lifting), x86_last(lifting)};
    Result result = begin(lifting);
    const uint32_t blocks = result.whole.size / XMM_BYTES;
    for (uint32_t i = 0; i < blocks; i++)
        append(&result,
               slice_lane(sources[i >= blocks / 2], field(lifting, i, blocks / 2), XMM_BYTES));
    end(&result);
}

/* Appends the bytes that begin `shift` bytes into `low`, which `high` and then zeros follow. */
static void append_shifted(Result *result, Slice low, Slice high, uint32_t shift)
{
    const uint32_t end = result->at + low.size;
    if (shift < low.size)
        append(result, slice_part(low, shift, low.size - shift));
    const uint32_t skipped = shift - MIN(shift, low.size);
    if (skipped < high.size)
        append(result, slice_part(high, skipped, MIN(end - result->at, high.size - skipped)));
    append_zeros(result, end - result->at);
}

static void lift_byte_shift(X86Lifting *lifting)
{
    const Slice source = x86_last(lifting);
    const uint32_t shift = (uint32_t)MIN(lifting->immediate, XMM_BYTES);
    Result result = begin(lifting);
    while (goes_on(&result)) {
        const Slice block = block_of(&result, source);
        if (lifting->name[2] == 'r') {
            append_shifted(&result, block, NO_SLICE, shift);
        } else {
            append_zeros(&result, shift);
            append(&result, slice_part(block, 0, XMM_BYTES - shift));
        }
    }
    end(&result);
}

static void lift_byte_alignment(X86Lifting *lifting)
{
    const Slice high = x86_first(lifting), low = x86_last(lifting);
    Result result = begin(lifting);
    while (goes_on(&result))
        append_shifted(&result, block_of(&result, low), block_of(&result, high),
                       (uint8_t)lifting->immediate);
    end(&result);
}

static void lift_alignment(X86Lifting *lifting)
{
    Result result = begin(lifting);
    append_shifted(&result, x86_last(lifting), x86_first(lifting),
                   (uint32_t)lifting->immediate * x86_element(lifting) % result.whole.size);
    end(&result);
}

static Slice chosen_part(const X86Lifting *lifting, Slice whole, uint32_t size)
{
    return slice_lane(whole, (uint32_t)lifting->immediate % (whole.size / size), size);
}

static void lift_insertion(X86Lifting *lifting)
{
    const Slice result = lift_saved(lifting->lifter, x86_first(lifting)), value = x86_last(lifting);
    const uint32_t size = *lifting->name == 'p' ? x86_element(lifting) : value.size;
    lift_copy(lifting->lifter, chosen_part(lifting, result, size), value);
    x86_write_vector(lifting, result);
}

static void lift_extraction(X86Lifting *lifting)
{
    const bool is_element = *lifting->name == 'p' || lifting->rule->size;
    x86_write_vector(lifting, chosen_part(lifting, x86_last(lifting),
                                          is_element ? x86_element(lifting) : x86_width(lifting)));
}

static void lift_insertps(X86Lifting *lifting)
{
    const Slice value =
        slice_lane(x86_last(lifting), reads_memory(lifting) ? 0 : field(lifting, 3, 2), 4);
    Result result = begin(lifting);
    for (uint32_t i = 0; i < 4; i++) {
        if (field(lifting, i, 1))
            append_zeros(&result, 4);
        else
            append(&result,
                   i == field(lifting, 2, 2) ? value : slice_lane(x86_first(lifting), i, 4));
    }
    end(&result);
}

static void lift_blend(X86Lifting *lifting)
{
    const Slice sources[] = {x86_first(lifting), x86_last(lifting)};
    Result result = begin(lifting);
    for (uint32_t i = 0; goes_on(&result); i++)
        append(&result, slice_lane(sources[field(lifting, i, 1)], i, x86_element(lifting)));
    end(&result);
}

static void lift_blend_by_vector(X86Lifting *lifting)
{
    const uint32_t size = x86_element(lifting);
    const Slice second = x86_read(lifting, lifting->is_legacy ? 1 : 2);
    const Slice mask = lifting->is_legacy ? slice_vector(0, XMM_BYTES) : x86_last(lifting);
    Result result = begin(lifting);
    for (uint32_t i = 0; goes_on(&result); i++)
        lift_select(lifting->lifter, next(&result, size), slice_lane(second, i, size),
                    slice_lane(x86_first(lifting), i, size), slice_lane(mask, i, size));
    end(&result);
}

static void lift_blend_by_predicate(X86Lifting *lifting)
{
    const uint32_t size = x86_element(lifting);
    const Slice second = x86_last(lifting);
    const bool is_masked = lifting->instruction->shape == SHAPE_MASKED;
    const Slice first = lifting->decoded->info.avx.mask.mode == ZYDIS_MASK_MODE_CONTROL_ZEROING
                            ? lift_number(lifting->lifter, 0, second.size)
                            : x86_first(lifting);
    const Slice to = x86_read(lifting, 0),
                mask = slice_predicate(lifting->instruction->mask.number, 0);
    for (uint32_t i = 0; is_masked && i < to.size / size; i++)
        lift_add(lifting->lifter,
                 (MicroOperation){MICRO_SELECT, .is_masked = true, .lane = (uint8_t)i,
                                  .to = slice_lane(to, i, size),
                                  .from = {slice_lane(second, i, size), slice_lane(first, i, size),
                                           slice_lane(mask, i, 1)}});
    lift_resize(lifting->lifter, slice_part(to, 0, WIDE_REGISTER_MAX_BYTES),
                is_masked ? to : second, false);
}

static void lift_mask_to_vector(X86Lifting *lifting)
{
    Result result = begin(lifting);
    for (uint32_t i = 0; goes_on(&result); i++)
        lift_sign(lifting->lifter, next(&result, x86_element(lifting)),
                  slice_lane(x86_last(lifting), i, 1));
    end(&result);
}

static void lift_vector_to_mask(X86Lifting *lifting)
{
    const Slice source = x86_last(lifting);
    const uint32_t size = x86_size_of_letter(lifting->name[4]);
    const Slice result = lift_temporary(lifting->lifter, source.size / size);
    for (uint32_t i = 0; i < result.size; i++)
        lift_sign(lifting->lifter, slice_lane(result, i, 1), slice_lane(source, i, size));
    x86_write_vector(lifting, result);
}

/* Each bit of the result depends on the same bit of the sources. */
static void lift_mask_logic(X86Lifting *lifting)
{
    const Slice result = lift_temporary(lifting->lifter, 8 * x86_element(lifting));
    for (uint32_t i = 0; i < result.size; i++)
        lift_derive(lifting->lifter, slice_lane(result, i, 1), slice_lane(x86_first(lifting), i, 1),
                    slice_lane(x86_last(lifting), i, 1));
    x86_write_vector(lifting, result);
}

static void lift_mask_shift(X86Lifting *lifting)
{
    const uint32_t bits = 8 * x86_element(lifting), shift = (uint32_t)MIN(lifting->immediate, bits);
    const bool is_left = lifting->name[6] == 'l';
    const Slice result = lift_number(lifting->lifter, 0, bits);
    lift_copy(lifting->lifter, slice_part(result, is_left ? shift : 0, bits - shift),
              slice_part(x86_last(lifting), is_left ? 0 : shift, bits - shift));
    x86_write_vector(lifting, result);
}

static void lift_mask_move(X86Lifting *lifting)
{
    const bool is_between_masks = x86_width(lifting) == 64 && x86_last(lifting).size == 64;
    (is_between_masks ? lift_mask_logic : x86_lift_by_operands)(lifting);
}

const X86LiftRule x86_shuffle_lifts[] = {
    {" movap* movup* movdqa* movdqu* lddqu movntp* movntdq* movntq maskmovp* pmaskmov* ",
     lift_move},
    {" movw ", lift_move, .size = 2},
    {" movd ", lift_move, .size = 4},
    {" movq movq2dq movdq2q ", lift_move, .size = 8},
    {" movss movsd movsh ", lift_scalar_move},
    {" movlp* movhp* movlhps movhlps ", lift_half_move},
    {" pmovsx* ", lift_resizing},
    {" pmovzx* pmovwb pmovdb pmovdw pmovqb pmovqw pmovqd ", lift_resizing, .is_unsigned = true},
    {" gather* pgather* scatter* pscatter* ", lift_gather},
    {" broadcast* pbroadcastb pbroadcastw pbroadcastd pbroadcastq ", lift_broadcast},
    {" movsldup movshdup ", lift_duplication, .size = 4},
    {" movddup ", lift_duplication, .size = 8},
    {" punpcklbw punpckhbw ", lift_unpacking, .size = 1},
    {" punpcklwd punpckhwd ", lift_unpacking, .size = 2},
    {" punpckldq punpckhdq ", lift_unpacking, .size = 4},
    {" punpck* unpck* ", lift_unpacking},
    {" shufps shufpd ", lift_shuffle_two},
    {" pshuflw pshufhw ", lift_shuffle_words},
    {" pshufb ", lift_shuffle_one, VARIANT_WRAPS_OR_ZERO},
    {" pshufw pshufd permilp* ", lift_shuffle_one, VARIANT_WRAPS},
    {" permb permw permd permq permps permpd ", lift_permutation, VARIANT_WRAPS},
    {" permi2* permt2* ", lift_two_tables, VARIANT_WRAPS},
    {" perm2f128 perm2i128 ", lift_two_blocks},
    {" shuff* shufi* ", lift_shuffle_blocks},
    {" pslldq psrldq ", lift_byte_shift},
    {" palignr ", lift_byte_alignment},
    {" alignd alignq ", lift_alignment},
    {" insertps ", lift_insertps},
    {" pinsr* insertf* inserti* ", lift_insertion},
    {" extractps ", lift_extraction, .size = 4},
    {" pextr* extractf* extracti* ", lift_extraction},
    {" blendv* pblendv* ", lift_blend_by_vector},
    {" blendm* pblendm* ", lift_blend_by_predicate},
    {" blend* pblend* ", lift_blend},
    {" pmovm2* ", lift_mask_to_vector},
    {" pmovb2m pmovw2m pmovd2m pmovq2m ", lift_vector_to_mask},
    {" kand* korb korw kord korq kxor* kxnor* knot* ", lift_mask_logic},
    {" kshift* ", lift_mask_shift},
    {" kmov* ", lift_mask_move},
    {0},
};
