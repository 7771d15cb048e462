#include "driver/decode/riscv/lift.h"

#include "driver/decode/lift/arithmetic.h"
#include "driver/decode/riscv/encoding.h"
#include "driver/decode/riscv/rules.h"

enum { ADD, SLL, SLT, SLTU, XOR, SRL, OR, AND }; /* These are values of funct3. */
enum { MUL, MULH, MULHSU, MULHU };
enum { FLOAT_REGISTER_SIZE = 8 };

typedef struct {
    Lifter *lifter;
    const Instruction *instruction;
    const RiscvRule *rule;
    uint32_t word, funct3;
    uint32_t register_size;
} Lifting;

/* Returns the low bytes of rs1, rs2 or rs3, in the file that the rule names. */
static Slice source(const Lifting *at, uint32_t index, uint32_t size)
{
    const uint8_t number = riscv_source(at->word, index);
    if (at->rule->registers[1 + index] == 'f')
        return slice_vector(number, size);
    return number == RISCV_ZERO ? lift_number(at->lifter, 0, size) : slice_general(number, size);
}

/* A narrow floating-point number has ones above it. */
static void write_result(const Lifting *at, Slice value, bool is_signed)
{
    const uint8_t number = riscv_rd(at->word);
    if (at->rule->registers[0] == 'f') {
        const Slice whole = slice_vector(number, FLOAT_REGISTER_SIZE);
        lift_assign(at->lifter, slice_part(whole, 0, value.size), value, false);
        lift_constant(at->lifter, slice_part(whole, value.size, whole.size - value.size),
                      UINT64_MAX);
    } else if (number != RISCV_ZERO) {
        lift_assign(at->lifter, slice_general(number, at->register_size), value, is_signed);
    }
}

static void write_unknown(const Lifting *at, uint8_t number)
{
    if (number != RISCV_ZERO)
        lift_derive(at->lifter, slice_general(number, at->register_size), NO_SLICE, NO_SLICE);
}

static Slice comparison_bit(const Lifting *at, Slice first, Slice second, bool is_unsigned)
{
    return lift_value(at->lifter, 1,
                      (MicroOperation){.variant = VARIANT_BIT,
                                       .operation = OPERATION_COMPARE,
                                       .type = at->instruction->operations[0].type,
                                       .is_unsigned = is_unsigned,
                                       .from = {first, second}});
}

static Slice multiply_or_divide(const Lifting *at, Slice first, Slice second)
{
    if (at->funct3 == MUL)
        return lift_product(at->lifter, first.size, first, second, false);
    if (at->funct3 <= MULHU)
        return lift_high_product(at->lifter, first, second, at->funct3 == MULHU);
    return lift_division(at->lifter, at->funct3 & 2 ? VARIANT_REMAINDER : VARIANT_OTHER, first,
                         second, at->funct3 & 1);
}

static Slice compute(const Lifting *at, Slice first, Slice second, bool subtracts)
{
    static const MicroVariant variants[] = {[SLL] = VARIANT_LEFT,
                                            [XOR] = VARIANT_XOR,
                                            [SRL] = VARIANT_RIGHT,
                                            [OR] = VARIANT_OR,
                                            [AND] = VARIANT_AND};
    switch (at->funct3) {
    case ADD:
        return lift_sum(at->lifter, first, second, subtracts);
    case SLT:
    case SLTU:
        return comparison_bit(at, first, second, at->funct3 == SLTU);
    case SLL:
    case SRL:
        return lift_shift(at->lifter,
                          at->word >> 30 & 1 ? VARIANT_RIGHT_SIGNED : variants[at->funct3], first,
                          second);
    default:
        return lift_logic(at->lifter, variants[at->funct3], first, second);
    }
}

static Slice compute_with_constant(const Lifting *at, uint32_t size)
{
    Lifter *lifter = at->lifter;
    const int64_t constant = riscv_immediate(at->word);
    if (at->instruction->class == CLASS_MOVE)
        return constant ? lift_number(lifter, (uint64_t)constant, size) : source(at, 0, size);
    const Slice first = source(at, 0, size);
    if (at->funct3 == SLL || at->funct3 == SRL)
        return compute(at, first, lift_number(lifter, (uint64_t)constant & 63, 1), false);
    if (at->funct3 == AND && constant == UINT8_MAX)
        return slice_part(first, 0, 1);
    if (at->funct3 == XOR && constant == -1)
        return lift_logic(lifter, VARIANT_NOT, first, NO_SLICE);
    if (at->funct3 == SLTU && constant == 1) /* This is seqz. */
        return comparison_bit(at, first, lift_number(lifter, 0, size), false);
    return compute(at, first, lift_number(lifter, (uint64_t)constant, size), false);
}

static Slice compute_with_register(const Lifting *at, uint32_t size)
{
    if (at->instruction->class == CLASS_MOVE)
        return source(at, riscv_source(at->word, 0) == RISCV_ZERO, size);
    const Slice first = source(at, 0, size), second = source(at, 1, size);
    return at->word >> 25 == 1 ? multiply_or_divide(at, first, second)
                               : compute(at, first, second, at->word >> 30 & 1);
}

static void lift_integer(const Lifting *at)
{
    const uint32_t major = riscv_major(at->word);
    const uint32_t size = major == RISCV_OP_32 || major == RISCV_OPIMM_32 ? 4 : at->register_size;
    const Slice value = major == RISCV_OP || major == RISCV_OP_32 ? compute_with_register(at, size)
                                                                  : compute_with_constant(at, size);
    write_result(at, value, value.size > 1);
}

/* A floating-point source has the type in bits 26 and 25, unless the instruction converts it. */
static Slice convert(const Lifting *at, uint32_t size)
{
    const uint8_t other = riscv_source(at->word, 1);
    const char *files = at->rule->registers;
    const uint32_t from_size = files[1] == 'x'   ? 4U << (other >> 1)
                               : files[0] == 'x' ? size
                                                 : 4U << other;
    return lift_typed(at->lifter, OPERATION_CONVERT, at->instruction->operations[0].type,
                      source(at, 0, from_size), NO_SLICE);
}

static Slice compute_float(const Lifting *at)
{
    const uint32_t size = at->word >> 25 & 1 ? 8 : 4;
    const OperandType type = float_type_of_size(size);
    if (at->rule->kind == OPERATION_CONVERT)
        return convert(at, size);
    const Slice first = source(at, 0, size);
    const Slice second = at->rule->registers[2] ? source(at, 1, size) : NO_SLICE;
    switch (at->rule->kind) {
    case RISCV_NO_OPERATION:
        return first;
    case OPERATION_FMA: {
        const MultiplyAdd form = {at->word >> 3 & 1, at->word >> 2 & 1, .is_fused = true};
        return lift_float_multiply_add(at->lifter, form, first, second, source(at, 2, size));
    }
    case OPERATION_MINMAX:
        return lift_extreme(at->lifter, at->funct3 ? VARIANT_MAX : VARIANT_MIN, type, first, second,
                            false);
    case OPERATION_COMPARE:
        if (second.size)
            return comparison_bit(at, first, second, false);
        const Slice class = lift_temporary(at->lifter, 2);
        lift_derive(at->lifter, class,
                    lift_typed(at->lifter, OPERATION_COMPARE, type, first, NO_SLICE), NO_SLICE);
        return class;
    default:
        return at->rule->kind == OPERATION_LOGIC && !second.size
                   ? lift_float_negation(at->lifter, first)
                   : lift_typed(at->lifter, at->rule->kind, type, first, second);
    }
}

static void lift_atomic(const Lifting *at)
{
    const MemoryOperand *operand = &at->instruction->operands[0];
    const Slice old = slice_memory(0, operand->size);
    if (operand->writes) {
        Slice value = source(at, 1, operand->size);
        if (at->instruction->operation_count) {
            const Slice inputs[] = {old, value};
            value = lift_temporary(at->lifter, operand->size);
            lift_opaque(at->lifter, at->instruction, value, inputs, G_N_ELEMENTS(inputs));
        }
        lift_store(at->lifter, 0, 0, value);
    }
    if (operand->reads)
        write_result(at, old, true);
    else
        write_unknown(at, riscv_rd(at->word));
}

static void lift_conditional_branch(const Lifting *at)
{
    const Slice first = source(at, 0, at->register_size), second = source(at, 1, at->register_size);
    lift_branch(at->lifter, lift_value(at->lifter, at->register_size,
                                       (MicroOperation){.operation = OPERATION_COMPARE,
                                                        .type = at->instruction->operations[0].type,
                                                        .is_unsigned = at->funct3 >> 1 == 3,
                                                        .from = {first, second}}));
}

void riscv_lift(uint32_t word, const Instruction *instruction, Lifter *lifter)
{
    const Lifting at = {lifter, instruction,        riscv_rule(word),
                        word,   riscv_funct3(word), instruction->is_32_bit ? 4 : 8};
    const uint32_t size = instruction->operands[0].size;
    if (instruction->class == CLASS_NOP)
        return;
    switch (riscv_major(word)) {
    case RISCV_LOAD:
    case RISCV_LOAD_FP:
        write_result(&at, slice_memory(0, size), at.funct3 < 4);
        break;
    case RISCV_STORE:
    case RISCV_STORE_FP:
        lift_store(lifter, 0, 0, source(&at, 1, size));
        break;
    case RISCV_AMO:
        lift_atomic(&at);
        break;
    case RISCV_LUI:
        lift_constant(lifter, slice_general(riscv_rd(word), riscv_rd(word) ? at.register_size : 0),
                      (uint64_t)riscv_immediate(word));
        break;
    case RISCV_OP:
    case RISCV_OP_32:
    case RISCV_OPIMM:
    case RISCV_OPIMM_32:
        lift_integer(&at);
        break;
    case RISCV_BRANCH:
        lift_conditional_branch(&at);
        break;
    default:
        if (instruction->indirect)
            lift_branch(lifter, source(&at, 0, at.register_size));
        if (at.rule->registers[0] == 'f' || at.rule->registers[1] == 'f') {
            const Slice value = compute_float(&at);
            write_result(&at, value, value.size >= 4);
        } else if (at.rule->registers[0] == 'x' || instruction->flow == FLOW_SYSCALL) {
            write_unknown(&at, instruction->flow == FLOW_SYSCALL ? RISCV_A0 : riscv_rd(word));
        }
    }
}
