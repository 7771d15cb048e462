/* Fits a rule's class and operations to the types and lanes of one instruction. */
#include "driver/decode/arm/decoded.h"

static OperandType type_of(uint32_t bytes, bool is_float)
{
    const uint32_t order = (uint32_t)__builtin_ctz(MAX(bytes, 1));
    return (OperandType)(is_float ? TYPE_F16 + order - 1 : TYPE_I8 + order);
}

/* NEON has no double precision and no single registers, so either shows a scalar VFP
 * instruction. */
static bool is_scalar(const ArmSyntax *syntax)
{
    for (uint32_t i = 0; i < 2; i++)
        if (syntax->operands[i].kind == ARM_SINGLE ||
            (syntax->types[i].letter == 'f' && syntax->types[i].bytes == 8))
            return true;
    return false;
}

static uint32_t element_bytes(const ArmDecoded *decoded)
{
    return arm_has(decoded, ARM_BITWISE) ? 8 : MAX(decoded->syntax.types[0].bytes, 1);
}

static uint32_t lane_count(const ArmDecoded *decoded)
{
    const ArmOperand *result = &decoded->syntax.operands[0];
    if (!arm_is_vector(result) || is_scalar(&decoded->syntax) ||
        decoded->rule->class == CLASS_CRYPTO)
        return 1;
    const uint32_t lanes = arm_register_bytes(result) * (arm_has(decoded, ARM_NARROWS) ? 2 : 1) /
                           element_bytes(decoded);
    return arm_has(decoded, ARM_WIDENS) ? lanes / 2 : lanes;
}

static Operation fit(const ArmDecoded *decoded, Operation operation)
{
    const char letter = decoded->syntax.types[0].letter;
    const uint32_t bytes = element_bytes(decoded);
    if (operation.type == ARM_SAME)
        operation.type = type_of(bytes, letter == 'f');
    else if (operation.type > ARM_SAME)
        operation.type = type_of(operation.type == ARM_TWICE ? bytes * 2 : bytes / 2, false);
    operation.count *= lane_count(decoded);
    if (letter == 'p')
        operation.kind = OPERATION_CRYPTO;
    else if (letter == 'f' && arm_is_among(decoded, " vneg "))
        operation.kind = OPERATION_LOGIC; /* Negation only flips the sign, and is no FLOP. */
    return operation;
}

static InstructionClass class_of(const ArmDecoded *decoded)
{
    const ArmSyntax *syntax = &decoded->syntax;
    const bool has_lane = syntax->operands[0].lane >= 0 || syntax->operands[1].lane >= 0;
    if (arm_is_among(decoded, " vmov ") && has_lane && syntax->operands[1].kind != ARM_CONSTANT)
        return CLASS_SHUFFLE;
    if (arm_is_among(decoded, " vmrs ") && syntax->operands[0].is_flags)
        return CLASS_MOVE;
    if (decoded->rule->class != CLASS_FLOAT)
        return decoded->rule->class;
    if (syntax->types[0].letter == 'p')
        return CLASS_CRYPTO;
    if (syntax->types[0].letter != 'f')
        return CLASS_VECTOR_INTEGER;
    return is_scalar(syntax) ? CLASS_FLOAT : CLASS_VECTOR_FLOAT;
}

/* Recognises other ways to write a copy, a constant, or an address in the code. */
static bool is_move(const ArmDecoded *decoded)
{
    const ArmOperand *operands = decoded->syntax.operands;
    if (arm_is_among(decoded, " mvn vmvn "))
        return operands[1].kind == ARM_CONSTANT;
    if (arm_is_among(decoded, " vorr "))
        return operands[2].kind != ARM_CONSTANT && operands[1].number == operands[2].number;
    return decoded->is_constant ||
           (arm_is_among(decoded, " add addw sub subw ") && arm_is_core(&operands[1], ARM_PC) &&
            operands[2].kind == ARM_CONSTANT);
}

static void add_operation(Instruction *instruction, Operation operation)
{
    instruction->operations[instruction->operation_count++] = operation;
}

void arm_describe_operations(const ArmDecoded *decoded, Instruction *instruction)
{
    if (is_move(decoded)) {
        instruction->class = CLASS_MOVE;
        return;
    }
    instruction->class = class_of(decoded);
    if (decoded->syntax.shift.is_present && decoded->syntax.address.base == REGISTER_NONE)
        add_operation(instruction, (Operation){OPERATION_SHIFT, TYPE_I32, 1});
    const Operation *operations = decoded->rule->operations;
    for (uint32_t i = 0; i < INSTRUCTION_MAX_OPERATIONS && operations[i].count; i++)
        add_operation(instruction, fit(decoded, operations[i]));
}
