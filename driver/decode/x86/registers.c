/* Finds the registers that an instruction reads and writes. Engines rely on these sets to skip work
 * and reuse registers, so each errs on its safe side: `reads` and `writes` may hold too much, and
 * `overwrites` too little. */
#include "driver/decode/x86/decoded.h"

#define STATUS_FLAGS                                                                               \
    (ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF |                   \
     ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF)

uint8_t x86_general_register(ZydisRegister name)
{
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
        return REGISTER_NONE;
    return (uint8_t)(whole - ZYDIS_REGISTER_RAX);
}

uint8_t x86_segment_base(ZydisRegister name)
{
    if (name == ZYDIS_REGISTER_FS)
        return X86_FS_BASE;
    return name == ZYDIS_REGISTER_GS ? X86_GS_BASE : REGISTER_NONE;
}

/* Loading a segment register changes its base, so the two count as one. */
static RegisterSet set_of(ZydisRegister name)
{
    uint8_t number = x86_general_register(name);
    if (number == REGISTER_NONE)
        number = x86_segment_base(name);
    return number == REGISTER_NONE ? 0 : X86_BIT(number);
}

static void add_register(const X86Decoded *decoded, const ZydisDecodedOperand *operand,
                         Instruction *instruction)
{
    const RegisterSet set = set_of(operand->reg.value);
    if ((operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) && !x86_is_constant(decoded))
        instruction->reads |= set;
    if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
        return;

    instruction->writes |= set;
    const ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);
    if ((class == ZYDIS_REGCLASS_GPR32 || class == ZYDIS_REGCLASS_GPR64) &&
        (operand->actions & ZYDIS_OPERAND_ACTION_WRITE) && !x86_has_trait(decoded, TRAIT_MAY_KEEP))
        instruction->overwrites |= set;
    else
        instruction->reads |= set; /* Some or all of the old value may survive. */
}

static void add_address(const X86Decoded *decoded, const ZydisDecodedOperandMem *address,
                        Instruction *instruction)
{
    instruction->reads |= set_of(address->base) | set_of(address->index) | set_of(address->segment);
    /* Zydis 4.0 does not say that every string instruction moves its pointers. */
    if (decoded->rule->class == CLASS_STRING)
        instruction->writes |= set_of(address->base);
}

static void add_flags(const X86Decoded *decoded, Instruction *instruction)
{
    const ZydisAccessedFlags *flags = decoded->info.cpu_flags;
    if (!flags)
        return;
    /* Some processors keep a flag that is undefined, as AMD's do in a multiplication. All clear
     * the auxiliary carry in and, or, xor and test. */
    const bool is_logic = decoded->info.meta.category == ZYDIS_CATEGORY_LOGICAL;
    const uint32_t replaced = flags->modified | flags->set_0 | flags->set_1 |
                              (is_logic ? flags->undefined & ZYDIS_CPUFLAG_AF : 0);
    if (flags->tested)
        instruction->reads |= X86_BIT(X86_FLAGS);
    if (replaced || flags->undefined)
        instruction->writes |= X86_BIT(X86_FLAGS);
    if ((replaced & STATUS_FLAGS) == STATUS_FLAGS && instruction->shape != SHAPE_REPEATED)
        instruction->overwrites |= X86_BIT(X86_FLAGS);
}

static void add_stack_shift(const X86Decoded *decoded, Instruction *instruction)
{
    const ZydisDecodedOperand *operand = &decoded->operands[0];
    if (decoded->info.operand_width != 64 || operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
        operand->reg.value == ZYDIS_REGISTER_RSP)
        return;
    instruction->shifts.which = X86_RSP;
    instruction->shifts.by = decoded->info.mnemonic == ZYDIS_MNEMONIC_PUSH ? -8 : 8;
}

/* Adds the registers that Zydis's lists of operands leave out. */
static void add_unlisted(const X86Decoded *decoded, Instruction *instruction)
{
    switch (decoded->info.mnemonic) {
    case ZYDIS_MNEMONIC_RDFSBASE:
        instruction->reads |= X86_BIT(X86_FS_BASE);
        break;
    case ZYDIS_MNEMONIC_RDGSBASE:
        instruction->reads |= X86_BIT(X86_GS_BASE);
        break;
    case ZYDIS_MNEMONIC_WRFSBASE:
        instruction->writes |= X86_BIT(X86_FS_BASE);
        break;
    case ZYDIS_MNEMONIC_WRGSBASE:
        instruction->writes |= X86_BIT(X86_GS_BASE);
        break;
    case ZYDIS_MNEMONIC_PUSHF:
    case ZYDIS_MNEMONIC_PUSHFQ:
        instruction->reads |= X86_BIT(X86_FLAGS);
        instruction->stores_flags = true;
        break;
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFQ:
        instruction->loads_flags = true;
        break;
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_POP:
        add_stack_shift(decoded, instruction);
        break;
    default:
        break;
    }
    if (instruction->shape == SHAPE_REPEATED)
        instruction->writes |= X86_BIT(X86_RCX);
    instruction->reads |= instruction->needs;
}

void x86_describe_registers(const X86Decoded *decoded, Instruction *instruction)
{
    /* A system call uses all registers too: clone copies them, and rt_sigreturn replaces them. */
    if (instruction->class == CLASS_UNCLASSIFIED || instruction->flow == FLOW_TRAP ||
        instruction->flow == FLOW_SYSCALL) {
        instruction->reads = instruction->writes = X86_ALL_REGISTERS;
        return;
    }
    if (decoded->info.mnemonic == ZYDIS_MNEMONIC_NOP)
        return;

    for (uint32_t i = 0; i < decoded->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            add_register(decoded, operand, instruction);
        else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_address(decoded, &operand->mem, instruction);
    }
    add_flags(decoded, instruction);
    add_unlisted(decoded, instruction);
}
