/* An instruction's class and operations are its mnemonic's rule times its lanes, with a few
 * corrections that depend on the operands. */
#include <string.h>

#include "driver/decode/bits.h"
#include "driver/decode/x86/decoded.h"

bool x86_is_among(const X86Decoded *decoded, const char *names)
{
    const char *name = ZydisMnemonicGetString(decoded->info.mnemonic);
    name += *name == 'v';
    for (const char *each = names + 1; *each; each = strchr(each, ' ') + 1) {
        if (*each != *name)
            continue;
        const size_t length = strcspn(each, " *");
        if (strncmp(each, name, length) == 0 && (each[length] == '*' || !name[length]))
            return true;
    }
    return false;
}

static uint32_t vector_bytes(const X86Decoded *decoded)
{
    if (decoded->info.avx.vector_length)
        return decoded->info.avx.vector_length / 8U;
    /* MMX and SSE share mnemonics, so the registers tell them apart. The operands' sizes cannot, as
     * they cover only the part in use. */
    for (uint32_t i = 0; i < decoded->info.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_MMX)
            return 8;
    }
    return 16;
}

uint32_t x86_lane_count(const X86Decoded *decoded)
{
    const X86Rule *rule = decoded->rule;
    if (rule->lanes)
        return rule->lanes;
    return rule->lane_bytes ? vector_bytes(decoded) / rule->lane_bytes : 1;
}

bool x86_is_constant(const X86Decoded *decoded)
{
    const ZydisMnemonic mnemonic = decoded->info.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_VPTERNLOGD || mnemonic == ZYDIS_MNEMONIC_VPTERNLOGQ) {
        const uint8_t truth_table = (uint8_t)x86_last_operand(decoded)->imm.value.u;
        return truth_table == 0 || truth_table == UINT8_MAX;
    }
    if (!x86_has_trait(decoded, TRAIT_CANCELS))
        return false;
    const ZydisDecodedOperand *second = x86_last_operand(decoded), *first = second - 1;
    return first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           second->type == ZYDIS_OPERAND_TYPE_REGISTER && first->reg.value == second->reg.value;
}

static uint8_t resolve_type(const X86Decoded *decoded, uint8_t type)
{
    if (type < TYPE_COUNT)
        return type;
    switch (decoded->operands[type == TYPE_OF_FIRST_OPERAND ? 0 : 1].size) {
    case 8:
        return TYPE_I8;
    case 16:
        return TYPE_I16;
    case 32:
        return TYPE_I32;
    case 64:
        return TYPE_I64;
    default:
        return TYPE_I128;
    }
}

static void make_move(Instruction *instruction)
{
    instruction->class = CLASS_MOVE;
    instruction->operation_count = 0;
}

static void refine_lea(const ZydisDecodedOperandMem *address, Instruction *instruction)
{
    const bool indexed = address->index != ZYDIS_REGISTER_NONE;
    /* With the instruction pointer left out, a relative address is one term: a constant. */
    const int terms = (x86_general_register(address->base) != REGISTER_NONE) + indexed +
                      (address->disp.value != 0);
    if (terms > 1) {
        instruction->operations[0].count = (uint16_t)(terms - 1);
    } else if (indexed && address->scale > 1) {
        instruction->class = CLASS_LOGIC;
        instruction->operations[0].kind = OPERATION_SHIFT;
    } else {
        make_move(instruction);
    }
}

/* The immediate's high half picks the products, and n products take n - 1 additions. */
static void refine_dot_product(const X86Decoded *decoded, Instruction *instruction)
{
    const uint64_t picked = x86_last_operand(decoded)->imm.value.u >> 4;
    const uint32_t products = bits_count(picked & bits_low(decoded->rule->operations[0].count));
    const uint32_t lanes = x86_lane_count(decoded);
    instruction->operation_count = (uint8_t)(products < 2 ? products : 2);
    instruction->operations[0].count = (uint16_t)(products * lanes);
    instruction->operations[1].count = (uint16_t)(products ? (products - 1) * lanes : 0);
}

static void refine(const X86Decoded *decoded, Instruction *instruction)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    switch (decoded->info.mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
        refine_lea(&operands[1].mem, instruction);
        break;
    case ZYDIS_MNEMONIC_XCHG: /* xchg locks memory without a prefix. */
        if (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ||
            operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY)
            instruction->class = CLASS_ATOMIC;
        break;
    case ZYDIS_MNEMONIC_DPPS:
    case ZYDIS_MNEMONIC_DPPD:
    case ZYDIS_MNEMONIC_VDPPS:
    case ZYDIS_MNEMONIC_VDPPD:
        refine_dot_product(decoded, instruction);
        break;
    case ZYDIS_MNEMONIC_PCMPESTRI:
    case ZYDIS_MNEMONIC_PCMPESTRM:
    case ZYDIS_MNEMONIC_PCMPISTRI:
    case ZYDIS_MNEMONIC_PCMPISTRM:
    case ZYDIS_MNEMONIC_VPCMPESTRI:
    case ZYDIS_MNEMONIC_VPCMPESTRM:
    case ZYDIS_MNEMONIC_VPCMPISTRI:
    case ZYDIS_MNEMONIC_VPCMPISTRM: /* Bit 0 of the immediate makes the characters words. */
        if (x86_last_operand(decoded)->imm.value.u & 1)
            instruction->operations[0] = (Operation){OPERATION_COMPARE, TYPE_I16, 8};
        break;
    default:
        break;
    }
}

void x86_describe_operations(const X86Decoded *decoded, Instruction *instruction)
{
    if (x86_is_constant(decoded)) {
        make_move(instruction);
        return;
    }
    const X86Rule *rule = decoded->rule;
    const uint32_t lanes = x86_lane_count(decoded);
    instruction->class = rule->class;
    for (uint32_t i = 0; i < X86_RULE_OPERATIONS && rule->operations[i].count; i++) {
        const Operation *each = &rule->operations[i];
        instruction->operations[instruction->operation_count++] = (Operation){
            each->kind, resolve_type(decoded, each->type), (uint16_t)(each->count * lanes)};
    }
    refine(decoded, instruction);
    if (rule->class != CLASS_UNCLASSIFIED && (decoded->info.attributes & ZYDIS_ATTRIB_HAS_LOCK))
        instruction->class = CLASS_ATOMIC;
}
