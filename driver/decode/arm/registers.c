/* Finds the core registers that an instruction reads and writes. */
#include "driver/decode/arm/decoded.h"

static RegisterSet set_of(uint8_t number)
{
    return number < ARM_PC ? ARM_BIT(number) : 0;
}

bool arm_writes_register(const ArmDecoded *decoded, uint8_t number)
{
    for (uint32_t i = 0; i < decoded->results; i++)
        if (arm_is_core(&decoded->syntax.operands[i], number))
            return true;
    return false;
}

bool arm_reads_flags(const ArmDecoded *decoded)
{
    return decoded->encoding.condition != ARM_ALWAYS ||
           g_str_has_prefix(decoded->syntax.name, "vsel") ||
           (decoded->results && decoded->syntax.operands[1].is_flags);
}

static void add_flags(const ArmDecoded *decoded, Instruction *instruction)
{
    const RegisterSet flags = ARM_BIT(ARM_FLAGS);
    if (arm_reads_flags(decoded) || decoded->syntax.shift.through_carry ||
        arm_has(decoded, ARM_USES_CARRY | ARM_USES_GE))
        instruction->reads |= flags;
    if (decoded->sets_flags || arm_has(decoded, ARM_SETS_Q | ARM_SETS_GE) ||
        decoded->syntax.operands[0].is_flags)
        instruction->writes |= flags;
    if (decoded->sets_flags && arm_has(decoded, ARM_ARITHMETIC))
        instruction->overwrites |= flags;
}

static void add_address(const ArmDecoded *decoded, Instruction *instruction)
{
    const ArmSyntax *syntax = &decoded->syntax;
    const uint8_t base = syntax->address.base;
    instruction->reads |= set_of(base);
    if (syntax->address.offset.kind == ARM_CORE)
        instruction->reads |= set_of(syntax->address.offset.number);
    if (!syntax->writes_back)
        return;
    instruction->writes |= set_of(base);
    const int32_t step = arm_base_step(decoded);
    if (syntax->address.offset.kind != ARM_CORE && !arm_writes_register(decoded, base) &&
        step >= INT8_MIN && step <= INT8_MAX) {
        instruction->shifts.which = base;
        instruction->shifts.by = (int8_t)step;
    }
}

/* A change of mode, or of the M profile's stack, brings in other copies of some registers. */
static bool may_switch_registers(const ArmDecoded *decoded)
{
    return arm_is_among(decoded, " msr cps cpsid cpsie ");
}

void arm_describe_registers(const ArmDecoded *decoded, Instruction *instruction)
{
    const ArmSyntax *syntax = &decoded->syntax;
    if (instruction->flow == FLOW_TRAP || instruction->flow == FLOW_SYSCALL) {
        instruction->reads = instruction->writes = ARM_ALL_REGISTERS;
        return;
    }
    for (uint32_t i = 0; i < syntax->count; i++) {
        if (syntax->operands[i].kind != ARM_CORE)
            continue;
        const RegisterSet set = set_of(syntax->operands[i].number);
        if (i < decoded->results)
            instruction->writes |= set;
        if (i < decoded->results ? arm_has(decoded, ARM_ACCUMULATES) : !decoded->is_constant)
            instruction->reads |= set;
    }
    instruction->reads |= set_of(syntax->shift.by);
    if (instruction->flow == FLOW_CALL)
        instruction->writes |= ARM_BIT(ARM_LR);
    if (!arm_has(decoded, ARM_ACCUMULATES))
        instruction->overwrites = instruction->writes;
    if (may_switch_registers(decoded))
        instruction->writes |= ARM_ALL_REGISTERS & ~(ARM_BIT(8) - 1);
    add_address(decoded, instruction);
    add_flags(decoded, instruction);
}
