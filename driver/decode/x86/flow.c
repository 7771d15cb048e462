/* Finds where control goes after an instruction. Any doubtful case is FLOW_TRAP, which promises
 * nothing. */
#include "driver/decode/x86/decoded.h"

static const Flow transfers[CLASS_COUNT] = {
    [CLASS_BRANCH] = FLOW_BRANCH,
    [CLASS_JUMP] = FLOW_JUMP,
    [CLASS_CALL] = FLOW_CALL,
    [CLASS_RETURN] = FLOW_RETURN,
};

static bool writes_instruction_pointer(const X86Decoded *decoded)
{
    for (uint32_t i = 0; i < decoded->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
            ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_IP)
            return true;
    }
    return false;
}

/* Intel ignores an operand-size prefix on a near transfer, while AMD cuts its target to 16 bits.
 * REX.W overrides the prefix on both, as in the padded calls of thread-local storage. */
static bool depends_on_vendor(const ZydisDecodedInstruction *info)
{
    const bool wide = (info->attributes & ZYDIS_ATTRIB_HAS_REX) && info->raw.rex.W;
    return (info->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) && !wide;
}

static void describe_transfer(const X86Decoded *decoded, Flow flow, Instruction *instruction)
{
    if (decoded->info.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
        depends_on_vendor(&decoded->info)) {
        instruction->class = CLASS_UNCLASSIFIED;
        instruction->flow = FLOW_TRAP;
        return;
    }
    instruction->flow = flow;
    if (flow == FLOW_RETURN)
        return;
    const ZydisDecodedOperand *target = &decoded->operands[0];
    if (target->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        instruction->target = decoded->info.length + target->imm.value.s;
    else
        instruction->indirect = true;
}

void x86_describe_flow(const X86Decoded *decoded, Instruction *instruction)
{
    const Flow transfer = transfers[instruction->class];
    if (transfer != FLOW_NEXT)
        describe_transfer(decoded, transfer, instruction);
    else if (decoded->info.mnemonic == ZYDIS_MNEMONIC_SYSCALL)
        instruction->flow = FLOW_SYSCALL;
    else if (x86_has_trait(decoded, TRAIT_TRAPS) || writes_instruction_pointer(decoded) ||
             (decoded->info.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED))
        instruction->flow = FLOW_TRAP;
}
