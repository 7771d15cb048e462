/* Finds where control goes after an instruction. Nearly any instruction may write the pc. */
#include "driver/decode/arm/decoded.h"

static void transfer(Instruction *instruction, InstructionClass class, Flow flow)
{
    instruction->class = class;
    instruction->flow = flow;
}

/* A frame of the old procedure call standard is left by loading sp and the pc together. */
static bool returns(const ArmDecoded *decoded)
{
    const ArmSyntax *syntax = &decoded->syntax;
    if (arm_has(decoded, ARM_LOADS))
        return (syntax->address.base == ARM_SP &&
                (syntax->writes_back || arm_has(decoded, ARM_LIST))) ||
               arm_writes_register(decoded, ARM_SP);
    return arm_is_among(decoded, " bx bxj bxns mov ") && !syntax->shift.is_present &&
           arm_is_core(&syntax->operands[syntax->count - 1], ARM_LR);
}

static void describe_direct(const ArmDecoded *decoded, Instruction *instruction)
{
    const ArmSyntax *syntax = &decoded->syntax;
    instruction->target = (int32_t)(syntax->operands[syntax->count - 1].value - decoded->address);
    if (instruction->class == CLASS_CALL) {
        instruction->flow = FLOW_CALL;
    } else if (instruction->class == CLASS_BRANCH || instruction->is_predicated) {
        transfer(instruction, CLASS_BRANCH, FLOW_BRANCH);
        instruction->is_predicated = false;
    } else {
        instruction->flow = FLOW_JUMP;
    }
}

void arm_describe_flow(const ArmDecoded *decoded, Instruction *instruction)
{
    const ArmSyntax *syntax = &decoded->syntax;
    const bool is_transfer = instruction->class >= CLASS_BRANCH && instruction->class <= CLASS_CALL;
    const bool writes_pc = arm_writes_register(decoded, ARM_PC);
    if (arm_is_among(decoded, " svc ")) {
        instruction->flow = FLOW_SYSCALL;
    } else if (arm_is_among(decoded, " udf trap bkpt hlt hvc smc eret ") ||
               (writes_pc && (decoded->sets_flags || syntax->uses_other_mode))) {
        /* A write of the pc that sets the flags or has a ^ returns from an exception. */
        transfer(instruction, CLASS_SYSTEM, FLOW_TRAP);
    } else if (is_transfer && syntax->count &&
               syntax->operands[syntax->count - 1].kind == ARM_CONSTANT) {
        describe_direct(decoded, instruction);
    } else if (instruction->class == CLASS_CALL) {
        instruction->flow = FLOW_CALL;
        instruction->indirect = true;
    } else if ((is_transfer || writes_pc) && returns(decoded)) {
        transfer(instruction, CLASS_RETURN, FLOW_RETURN);
    } else if (is_transfer || writes_pc) {
        transfer(instruction, CLASS_JUMP, FLOW_JUMP);
        instruction->indirect = true;
    }
}
