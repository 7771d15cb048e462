/* Lifts the instructions on general registers, and those of the x87 that need a rule. */
#include "driver/decode/x86/lift/lifting.h"

static Slice source_at(X86Lifting *lifting, uint32_t operand, uint32_t size)
{
    return lifting->has_immediate ? lift_number(lifting->lifter, lifting->immediate, size)
                                  : x86_read(lifting, operand);
}

static Slice result_of(X86Lifting *lifting, OperationKind kind, Slice first, Slice second)
{
    const Slice result = lift_temporary(lifting->lifter, first.size);
    MicroOperation *step = lift_operation(lifting->lifter, kind, integer_type_of_size(first.size),
                                          result, first, second);
    step->variant = lifting->rule->variant;
    step->is_unsigned = lifting->rule->is_unsigned;
    return result;
}

static void set_flags(X86Lifting *lifting, Slice first, Slice second)
{
    if (x86_flags_changed(lifting))
        lift_set_flags(lifting->lifter, x86_flags_changed(lifting),
                       integer_type_of_size(first.size), first, second);
}

static void finish(X86Lifting *lifting, Slice result)
{
    set_flags(lifting, result, NO_SLICE);
    x86_write(lifting, 0, result);
}

static void lift_move(X86Lifting *lifting)
{
    const Slice from = source_at(lifting, 1, x86_width(lifting));
    if (!from.size) {
        x86_lift_by_operands(lifting);
        return;
    }
    x86_write(lifting, 0,
              lift_resized(lifting->lifter, from, x86_width(lifting), !lifting->rule->is_unsigned));
}

static void lift_sign_fill(X86Lifting *lifting)
{
    const Slice result = lift_temporary(lifting->lifter, x86_width(lifting));
    lift_sign(lifting->lifter, result, x86_read(lifting, 1));
    x86_write(lifting, 0, result);
}

static void lift_reversal(X86Lifting *lifting)
{
    const Slice from = x86_last(lifting), result = lift_temporary(lifting->lifter, from.size);
    for (uint32_t i = 0; i < from.size; i++)
        lift_copy(lifting->lifter, slice_lane(result, i, 1),
                  slice_lane(from, from.size - 1 - i, 1));
    x86_write(lifting, 0, result);
}

static void lift_exchange(X86Lifting *lifting)
{
    const Slice first = lift_saved(lifting->lifter, x86_read(lifting, 0));
    x86_write(lifting, 0, x86_read(lifting, 1));
    x86_write(lifting, 1, first);
}

static void lift_push(X86Lifting *lifting)
{
    const uint32_t size = lifting->instruction->operands[0].size;
    lift_store(lifting->lifter, lifting->instruction->operand_count - 1U, 0,
               lift_resized(lifting->lifter, source_at(lifting, 0, size), size, false));
}

static void lift_pop(X86Lifting *lifting)
{
    x86_write(lifting, 0, slice_memory(0, lifting->instruction->operands[0].size));
}

static void lift_leave(X86Lifting *lifting)
{
    lift_derive(lifting->lifter, slice_general(X86_RSP, 8), NO_SLICE, NO_SLICE);
    lift_resize(lifting->lifter, slice_general(X86_RBP, 8),
                slice_memory(0, lifting->instruction->operands[0].size), false);
}

static void lift_set(X86Lifting *lifting)
{
    const Slice bit = lift_temporary(lifting->lifter, 1);
    lift_add(lifting->lifter, (MicroOperation){MICRO_CONDITION, VARIANT_BIT,
                                               .flags = x86_flags_tested(lifting), .to = bit});
    x86_write(lifting, 0, bit);
}

static void lift_choice(X86Lifting *lifting)
{
    Lifter *lifter = lifting->lifter;
    const Slice mask = lift_condition(lifter, x86_flags_tested(lifting));
    const Slice result = lift_temporary(lifter, x86_width(lifting));
    lift_select(lifter, result, x86_read(lifting, 1), x86_read(lifting, 0), mask);
    x86_write(lifting, 0, result);
}

static OperationKind kind_of(const X86Lifting *lifting)
{
    return lifting->instruction->operations[0].kind;
}

static void lift_binary(X86Lifting *lifting)
{
    const Slice first = x86_read(lifting, 0);
    finish(lifting, result_of(lifting, kind_of(lifting), first, source_at(lifting, 1, first.size)));
}

static void lift_compare(X86Lifting *lifting)
{
    const Slice first = x86_read(lifting, 0);
    set_flags(lifting, first, source_at(lifting, 1, first.size));
}

static void lift_subtraction(X86Lifting *lifting)
{
    const Slice first = x86_read(lifting, 0), second = source_at(lifting, 1, first.size);
    set_flags(lifting, first, second);
    x86_write(lifting, 0, result_of(lifting, OPERATION_SUB, first, second));
}

static void lift_with_carry(X86Lifting *lifting)
{
    Lifter *lifter = lifting->lifter;
    const Slice first = x86_read(lifting, 0), second = source_at(lifting, 1, first.size);
    const Slice result = lift_temporary(lifter, first.size);
    /* Subtracting a register from itself only spreads the carry. */
    if (kind_of(lifting) == OPERATION_SUB && first.start == second.start) {
        lift_sign(lifter, result, lift_condition(lifter, FLAGS_CARRY));
    } else {
        const Slice carry = lift_carry(lifter);
        lift_operation(lifter, kind_of(lifting), integer_type_of_size(first.size), result, first,
                       second)
            ->from[2] = carry;
    }
    finish(lifting, result);
}

static void lift_step(X86Lifting *lifting)
{
    const Slice value = x86_read(lifting, 0);
    finish(lifting, result_of(lifting, kind_of(lifting), value,
                              lift_number(lifting->lifter, 1, value.size)));
}

static void lift_negation(X86Lifting *lifting)
{
    const Slice value = x86_read(lifting, 0);
    finish(lifting,
           result_of(lifting, OPERATION_SUB, lift_number(lifting->lifter, 0, value.size), value));
}

static void lift_not(X86Lifting *lifting)
{
    finish(lifting, result_of(lifting, OPERATION_LOGIC, x86_read(lifting, 0), NO_SLICE));
}

static void lift_and_not(X86Lifting *lifting)
{
    finish(lifting,
           result_of(lifting, OPERATION_LOGIC, x86_read(lifting, 2), x86_read(lifting, 1)));
}

static void lift_test(X86Lifting *lifting)
{
    const Slice first = x86_read(lifting, 0), second = source_at(lifting, 1, first.size);
    set_flags(lifting,
              first.start == second.start ? first
                                          : result_of(lifting, OPERATION_LOGIC, first, second),
              NO_SLICE);
}

/* The forms of BMI2 have a source apart from their destination. */
static void lift_shift(X86Lifting *lifting)
{
    const uint32_t source = !lifting->is_legacy;
    const Slice value = x86_read(lifting, source);
    const Slice count =
        lifting->has_immediate
            ? lift_number(lifting->lifter, lifting->immediate % (value.size == 8 ? 64 : 32), 1)
            : slice_part(x86_read(lifting, source + 1), 0, 1);
    finish(lifting, result_of(lifting, OPERATION_SHIFT, value, count));
}

static Slice address_term(X86Lifting *lifting, ZydisRegister name)
{
    const Slice whole = x86_register(name);
    return whole.size ? lift_resized(lifting->lifter, whole, x86_width(lifting), false) : NO_SLICE;
}

static void lift_address(X86Lifting *lifting)
{
    Lifter *lifter = lifting->lifter;
    const ZydisDecodedOperandMem *address = &lifting->operands[1]->mem;
    const uint32_t size = x86_width(lifting);
    const OperandType type = integer_type_of_size(size);
    Slice terms[] = {address_term(lifting, address->base), address_term(lifting, address->index),
                     NO_SLICE};
    if (terms[1].size && address->scale > 1) {
        const Slice scaled = lift_temporary(lifter, size);
        const Slice count = lift_number(lifter, (uint64_t)__builtin_ctz(address->scale), 1);
        lift_operation(lifter, OPERATION_SHIFT, type, scaled, terms[1], count)->variant =
            VARIANT_LEFT;
        terms[1] = scaled;
    }
    if (address->disp.value && (terms[0].size || terms[1].size))
        terms[2] = lift_number(lifter, (uint64_t)address->disp.value, size);
    Slice sum = NO_SLICE;
    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++)
        if (terms[i].size)
            sum = sum.size ? result_of(lifting, OPERATION_ADD, sum, terms[i]) : terms[i];
    if (!sum.size)
        lift_derive(lifter, sum = lift_temporary(lifter, size), NO_SLICE, NO_SLICE);
    x86_write(lifting, 0, sum);
}

static void write_general(X86Lifting *lifting, X86Register number, Slice value)
{
    lift_resize(lifting->lifter, slice_general(number, value.size == 4 ? 8 : value.size), value,
                false);
}

static Slice whole_product(X86Lifting *lifting, Slice first, Slice second)
{
    const Slice product = lift_temporary(lifting->lifter, 2U * first.size);
    lift_operation(lifting->lifter, OPERATION_MUL, integer_type_of_size(first.size), product, first,
                   second)
        ->is_unsigned = lifting->rule->is_unsigned;
    return product;
}

static void lift_product(X86Lifting *lifting)
{
    const uint32_t size = x86_width(lifting);
    if (lifting->visible == 2) {
        const Slice first = x86_read(lifting, lifting->has_immediate);
        finish(lifting, result_of(lifting, OPERATION_MUL, first, source_at(lifting, 1, size)));
        return;
    }
    const Slice product =
        whole_product(lifting, slice_general(X86_RAX, size), x86_read(lifting, 0));
    set_flags(lifting, slice_lane(product, 0, size), NO_SLICE);
    write_general(lifting, X86_RAX, size == 1 ? product : slice_lane(product, 0, size));
    if (size > 1)
        write_general(lifting, X86_RDX, slice_lane(product, 1, size));
}

static void lift_mulx(X86Lifting *lifting)
{
    const uint32_t size = x86_width(lifting);
    const Slice product =
        whole_product(lifting, slice_general(X86_RDX, size), x86_read(lifting, 2));
    x86_write(lifting, 1, slice_lane(product, 0, size));
    x86_write(lifting, 0, slice_lane(product, 1, size));
}

/* One division gives the quotient and the remainder. */
static void lift_division(X86Lifting *lifting)
{
    Lifter *lifter = lifting->lifter;
    const uint32_t size = x86_width(lifting);
    const Slice high =
        size == 1 ? slice_lane(slice_general(X86_RAX, 2), 1, 1) : slice_general(X86_RDX, size);
    const Slice quotient = lift_temporary(lifter, size), remainder = lift_temporary(lifter, size);
    MicroOperation *step =
        lift_operation(lifter, OPERATION_DIV, integer_type_of_size(size), quotient,
                       slice_general(X86_RAX, size), x86_read(lifting, 0));
    step->is_unsigned = lifting->rule->is_unsigned;
    lift_derive(lifter, remainder, quotient, high);
    write_general(lifting, X86_RAX, quotient);
    lift_resize(lifter, slice_part(high, 0, size == 4 ? 8 : size), remainder, false);
}

static void lift_string_move(X86Lifting *lifting)
{
    lift_store(lifting->lifter, 1, 0, slice_memory(0, lifting->instruction->operands[0].size));
}

static void lift_string_store(X86Lifting *lifting)
{
    lift_store(lifting->lifter, 0, 0,
               slice_general(X86_RAX, lifting->instruction->operands[0].size));
}

static void lift_string_compare(X86Lifting *lifting)
{
    const uint32_t size = lifting->instruction->operands[0].size;
    set_flags(lifting, slice_memory(0, size),
              lifting->instruction->operand_count == 2 ? slice_memory(1, size)
                                                       : slice_general(X86_RAX, size));
}

static void lift_x87_compare(X86Lifting *lifting)
{
    Lifter *lifter = lifting->lifter;
    lift_set_flags(lifter, FLAGS_CARRY | FLAGS_OTHER, TYPE_F80, x86_read(lifting, 0),
                   x86_read(lifting, 1));
    if (g_str_has_suffix(lifting->name, "p"))
        lift_copy(lifter, (Slice){FILE_X87, 7 * 16}, (Slice){FILE_X87 + 16, 7 * 16});
}

static void lift_zero_upper(X86Lifting *lifting)
{
    const uint32_t kept = g_str_equal(lifting->name, "zeroall") ? 0 : XMM_BYTES;
    for (uint32_t i = 0; i < 16; i++)
        lift_constant(lifting->lifter,
                      slice_part(slice_vector(i, 0), kept, WIDE_REGISTER_MAX_BYTES - kept), 0);
}

const X86LiftRule x86_scalar_lifts[] = {
    {" mov movzx movnti ", lift_move, .is_unsigned = true},
    {" movsx movsxd cbw cwde cdqe ", lift_move},
    {" cwd cdq cqo ", lift_sign_fill},
    {" bswap movbe ", lift_reversal},
    {" xchg fxch ", lift_exchange},
    {" push ", lift_push},
    {" pop ", lift_pop},
    {" leave ", lift_leave},
    {" seto setno setb setnb setz setnz setbe setnbe sets setns setp setnp setl setnl setle "
     "setnle ",
     lift_set},
    {" cmov* fcmov* ", lift_choice},
    {" add ", lift_binary},
    {" sub ", lift_subtraction},
    {" adc adcx adox sbb ", lift_with_carry},
    {" inc dec ", lift_step},
    {" neg ", lift_negation},
    {" cmp ", lift_compare},
    {" lea ", lift_address},
    {" imul ", lift_product},
    {" mul ", lift_product, .is_unsigned = true},
    {" mulx ", lift_mulx, .is_unsigned = true},
    {" idiv ", lift_division},
    {" div ", lift_division, .is_unsigned = true},
    {" and ", lift_binary, VARIANT_AND},
    {" or ", lift_binary, VARIANT_OR},
    {" xor ", lift_binary, VARIANT_XOR},
    {" not ", lift_not, VARIANT_NOT},
    {" andn ", lift_and_not, VARIANT_AND_NOT},
    {" test ", lift_test, VARIANT_AND},
    {" shl shlx ", lift_shift, VARIANT_LEFT},
    {" shr shrx ", lift_shift, VARIANT_RIGHT},
    {" sar sarx ", lift_shift, VARIANT_RIGHT_SIGNED},
    {" rol ", lift_shift, VARIANT_ROTATE_LEFT},
    {" ror rorx ", lift_shift, VARIANT_ROTATE_RIGHT},
    {" movsb movsw movsd movsq ", lift_string_move},
    {" stos* ", lift_string_store},
    {" cmpsb cmpsw cmpsd cmpsq scas* ", lift_string_compare},
    {" fcomi fcomip fucomi fucomip ", lift_x87_compare},
    {" zeroupper zeroall ", lift_zero_upper},
    {0},
};
