/* Describes how an instruction moves whole pointers, for the instructions that compilers use to do
 * so. */
#include "driver/decode/arm/decoded.h"

enum { CONDITION_EQUAL = 0, CONDITION_NOT_EQUAL = 1 };

static uint8_t move_operand(uint8_t number)
{
    return number == ARM_PC ? REGISTER_PC : number;
}

static void add_move(Instruction *instruction, MoveKind kind, uint8_t to, uint8_t from,
                     uint8_t other, int64_t constant)
{
    if (to != ARM_PC)
        instruction->moves[instruction->move_count++] =
            (Move){constant, kind, to, move_operand(from), other};
}

static void add_copy(Instruction *instruction, uint8_t to, uint8_t from, int64_t constant)
{
    add_move(instruction, MOVE_COPY, to, from, REGISTER_NONE, constant);
}

/* Adds the move to = from + other or to = from - other, where `other` may be shifted. */
static void add_sum(const ArmDecoded *decoded, uint8_t to, uint8_t from, uint8_t other,
                    bool subtracts, Instruction *instruction)
{
    const bool is_shifted = decoded->syntax.shift.is_present;
    if (other == ARM_PC && (subtracts || is_shifted || from == ARM_PC))
        return;
    if (other == ARM_PC) {
        other = from;
        from = ARM_PC;
    }
    add_move(instruction,
             is_shifted  ? MOVE_INDEX
             : subtracts ? MOVE_DIFFERENCE
                         : MOVE_SUM,
             to, from, other, from == ARM_PC ? arm_pc_distance(decoded, false) : 0);
}

static void describe_transfer(const ArmDecoded *decoded, Instruction *instruction)
{
    const ArmSyntax *syntax = &decoded->syntax;
    const ArmOperand *offset = &syntax->address.offset;
    const bool stores = arm_has(decoded, ARM_STORES);
    const bool moves_words = syntax->operands[0].kind == ARM_CORE && !decoded->rule->size &&
                             stores != arm_has(decoded, ARM_LOADS);
    for (uint32_t i = stores ? decoded->results : 0; moves_words && i < syntax->count; i++) {
        const uint8_t number = syntax->operands[i].number;
        if (number == ARM_PC)
            break;
        if (arm_has(decoded, ARM_LIST))
            instruction->listed |= ARM_BIT(number);
        else
            add_copy(instruction, stores ? REGISTER_MEMORY : number,
                     stores ? number : REGISTER_MEMORY, 0);
    }
    const uint8_t base = syntax->address.base;
    if (!syntax->writes_back || arm_writes_register(decoded, base))
        return;
    if (offset->kind == ARM_CORE)
        add_sum(decoded, base, base, offset->number, offset->is_negated, instruction);
    else
        add_copy(instruction, base, base, arm_base_step(decoded));
}

static void describe_with_constant(const ArmDecoded *decoded, uint32_t value,
                                   Instruction *instruction)
{
    const uint8_t to = decoded->syntax.operands[0].number;
    const uint8_t from = decoded->syntax.operands[1].number;
    const int64_t pc = arm_pc_distance(decoded, true), bias = from == ARM_PC ? pc : 0;
    if (arm_is_among(decoded, " mov movw "))
        add_copy(instruction, to, REGISTER_NONE, (int32_t)value);
    else if (arm_is_among(decoded, " mvn "))
        add_copy(instruction, to, REGISTER_NONE, (int32_t)~value);
    else if (arm_is_among(decoded, " movt "))
        add_move(instruction, MOVE_TOP, to, to, REGISTER_NONE, (int32_t)(value << 16));
    else if (arm_is_among(decoded, " adr "))
        add_copy(instruction, to, ARM_PC, pc + (int32_t)value);
    else if (arm_is_among(decoded, " add addw "))
        add_copy(instruction, to, from, bias + (int32_t)value);
    else if (arm_is_among(decoded, " sub subw "))
        add_copy(instruction, to, from, bias - (int32_t)value);
    else if (arm_is_among(decoded, " and bic "))
        add_move(instruction, MOVE_MASK, to, from, REGISTER_NONE,
                 (int32_t)(arm_is_among(decoded, " bic ") ? ~value : value));
    else if (arm_is_among(decoded, " bfc ") && decoded->syntax.operands[1].value == 0 && value < 32)
        add_move(instruction, MOVE_MASK, to, to, REGISTER_NONE, -((int64_t)1 << value));
    else if (arm_is_among(decoded, " cmp ") && value == 0)
        add_move(instruction, MOVE_TEST, ARM_FLAGS, to, REGISTER_NONE, 0);
}

static void describe_with_registers(const ArmDecoded *decoded, Instruction *instruction)
{
    const ArmOperand *operands = decoded->syntax.operands;
    const uint8_t to = operands[0].number, from = operands[1].number;
    if (arm_is_among(decoded, " mov ") && !decoded->syntax.shift.is_present)
        add_copy(instruction, to, from, from == ARM_PC ? arm_pc_distance(decoded, false) : 0);
    else if (arm_is_among(decoded, " add sub ") && !decoded->is_constant)
        add_sum(decoded, to, from, operands[2].number, arm_is_among(decoded, " sub "), instruction);
    else if (arm_is_among(decoded, " mla ") && operands[3].number != ARM_PC && from != ARM_PC)
        add_move(instruction, MOVE_INDEX, to, operands[3].number, from, 0);
}

static void describe_taken(const ArmDecoded *decoded, Instruction *instruction)
{
    const uint8_t condition = decoded->encoding.condition;
    const bool tests_register = arm_is_among(decoded, " cbz cbnz ");
    instruction->taken.which = tests_register ? decoded->syntax.operands[0].number : ARM_FLAGS;
    if (tests_register ? arm_is_among(decoded, " cbz ") : condition == CONDITION_EQUAL)
        instruction->taken.when = TAKEN_IF_ZERO;
    else if (tests_register || condition == CONDITION_NOT_EQUAL)
        instruction->taken.when = TAKEN_UNLESS_ZERO;
}

void arm_describe_moves(const ArmDecoded *decoded, Instruction *instruction)
{
    const ArmSyntax *syntax = &decoded->syntax;
    describe_taken(decoded, instruction);
    if (instruction->operand_count) {
        describe_transfer(decoded, instruction);
        return;
    }
    if (instruction->flow != FLOW_NEXT || syntax->count < 2 || syntax->operands[0].kind != ARM_CORE)
        return;
    const ArmOperand *last = &syntax->operands[syntax->count - 1];
    if (last->kind == ARM_CONSTANT)
        describe_with_constant(decoded, last->value, instruction);
    else
        describe_with_registers(decoded, instruction);

    /* A copy that sets the flags tests what it copies. */
    const Move move = instruction->moves[0];
    if (decoded->sets_flags && instruction->move_count && move.kind == MOVE_COPY &&
        move.constant == 0 && move.from < ARM_PC)
        add_move(instruction, MOVE_TEST, ARM_FLAGS, move.from, REGISTER_NONE, 0);
}
