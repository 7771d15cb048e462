/* Describes the memory that an instruction accesses, and what makes that vary: masks, vector
 * indices and repeat counts. Zydis lists the operands as the manuals write them; here they become
 * the addresses that the processor really uses. */
#include <glib.h>

#include "driver/decode/x86/decoded.h"

enum { PREFIX_REPNE = 0xf2, PREFIX_REP = 0xf3, DIRECTION_FLAG_BIT = 10 };

static bool is_relative(ZydisRegister base)
{
    return base == ZYDIS_REGISTER_RIP || base == ZYDIS_REGISTER_EIP;
}

static bool is_stack_slot(const ZydisDecodedOperand *operand)
{
    const uint8_t base = x86_general_register(operand->mem.base);
    return operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
           (base == X86_RSP || base == X86_RBP);
}

static void correct_address(const X86Decoded *decoded, const ZydisDecodedOperand *source,
                            MemoryOperand *operand)
{
    /* No prefix changes the segment or the address size of the stack. */
    if (is_stack_slot(source)) {
        operand->segment = REGISTER_NONE;
        operand->displacement = operand->writes ? -(int64_t)operand->size : 0;
        return;
    }

    const bool wraps = decoded->info.address_width == 32;
    const ZydisDecodedOperand *second = &decoded->operands[1];
    operand->form = wraps ? ADDRESS_WRAP32 : ADDRESS_PLAIN;
    if (decoded->info.mnemonic == ZYDIS_MNEMONIC_POP && operand->base == X86_RSP) {
        operand->displacement += operand->size;
    } else if (decoded->info.mnemonic == ZYDIS_MNEMONIC_XLAT) {
        operand->form = wraps ? ADDRESS_BYTE_INDEX_WRAP32 : ADDRESS_BYTE_INDEX;
        operand->index = X86_RAX;
        operand->scale = 1;
    } else if (x86_has_trait(decoded, TRAIT_BIT_STRING) &&
               second->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        operand->form = wraps ? ADDRESS_BIT_STRING_WRAP32 : ADDRESS_BIT_STRING;
        operand->bit_offset = x86_general_register(second->reg.value);
    }
}

static MemoryOperand convert_operand(const X86Decoded *decoded, const ZydisDecodedOperand *source)
{
    const ZydisDecodedOperandMem *address = &source->mem;
    MemoryOperand operand = {
        .displacement = address->disp.value,
        .size = source->size / 8,
        .base = is_relative(address->base) ? REGISTER_PC : x86_general_register(address->base),
        .index = x86_general_register(address->index),
        .scale = address->scale ? address->scale : 1,
        .segment = x86_segment_base(address->segment),
        .bit_offset = REGISTER_NONE,
        .reads = (source->actions & ZYDIS_OPERAND_ACTION_MASK_READ) &&
                 !x86_has_trait(decoded, TRAIT_WRITE_ONLY),
        .writes = (source->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0,
    };
    correct_address(decoded, source, &operand);
    return operand;
}

static WideRegister wide_register(ZydisRegister name, uint32_t bytes)
{
    WideRegister wide = {WIDE_VECTOR, (uint8_t)ZydisRegisterGetId(name), (uint8_t)bytes};
    if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_MASK)
        wide.kind = WIDE_PREDICATE;
    else if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_MMX)
        wide.kind = WIDE_MMX;
    return wide;
}

static bool has_predicate(const X86Decoded *decoded)
{
    return decoded->info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && decoded->info.raw.evex.aaa;
}

/* A predicate is at least two bytes, which is the least that every AVX-512 processor can store. */
static WideRegister predicate(const X86Decoded *decoded, uint32_t lanes)
{
    return wide_register(decoded->info.avx.mask.reg, MAX(2, lanes / 8));
}

static void describe_gather(const X86Decoded *decoded, ZydisRegister index,
                            Instruction *instruction)
{
    const uint32_t lanes = x86_lane_count(decoded);
    instruction->shape = SHAPE_GATHER;
    instruction->lanes = (uint8_t)lanes;
    instruction->gather_index_size = decoded->info.opcode & 1 ? 8 : 4;
    instruction->gather_index = wide_register(index, lanes * instruction->gather_index_size);
    instruction->mask = has_predicate(decoded)
                            ? predicate(decoded, lanes)
                            : wide_register(x86_last_operand(decoded)->reg.value,
                                            lanes * instruction->operands[0].size);
}

/* The manuals call this "no fault suppression": memory is read whatever the mask says. */
static bool ignores_mask_for_loads(const X86Decoded *decoded)
{
    switch (decoded->info.meta.exception_class) {
    case ZYDIS_EXCEPTION_CLASS_E1NF:
    case ZYDIS_EXCEPTION_CLASS_E2NF:
    case ZYDIS_EXCEPTION_CLASS_E3NF:
    case ZYDIS_EXCEPTION_CLASS_E4NF:
    case ZYDIS_EXCEPTION_CLASS_E5NF:
    case ZYDIS_EXCEPTION_CLASS_E6NF:
    case ZYDIS_EXCEPTION_CLASS_E9NF:
    case ZYDIS_EXCEPTION_CLASS_E10NF:
    case ZYDIS_EXCEPTION_CLASS_E11NF:
        return true;
    default:
        return x86_has_trait(decoded, TRAIT_READS_ALL);
    }
}

static uint32_t element_size(const X86Decoded *decoded, const MemoryOperand *operand,
                             uint32_t lanes)
{
    if (decoded->rule->class == CLASS_UNCLASSIFIED ||
        (!operand->writes && ignores_mask_for_loads(decoded)))
        return 0;
    if (x86_has_trait(decoded, TRAIT_BROADCASTS))
        return decoded->rule->lane_bytes;
    if (has_predicate(decoded) && decoded->info.raw.evex.b)
        return operand->size;
    return operand->size / lanes;
}

static void describe_mask(const X86Decoded *decoded, Instruction *instruction)
{
    const uint32_t lanes = x86_lane_count(decoded);
    MemoryOperand *operand = &instruction->operands[0];
    instruction->shape = x86_has_trait(decoded, TRAIT_PACKS) ? SHAPE_PACKED : SHAPE_MASKED;
    instruction->lanes = (uint8_t)lanes;
    instruction->mask = has_predicate(decoded)
                            ? predicate(decoded, lanes)
                            : wide_register(decoded->operands[1].reg.value, operand->size);
    if (instruction->operand_count)
        operand->element_size = (uint8_t)element_size(decoded, operand, lanes);
}

/* Either prefix repeats any string instruction, whether or not the manuals list the pair. */
static bool is_repeated(const X86Decoded *decoded)
{
    if (decoded->rule->class != CLASS_STRING)
        return false;
    for (uint32_t i = 0; i < decoded->info.raw.prefix_count; i++) {
        const uint8_t prefix = decoded->info.raw.prefixes[i].value;
        if (prefix == PREFIX_REP || prefix == PREFIX_REPNE)
            return true;
    }
    return false;
}

static void describe_repeat(Instruction *instruction)
{
    instruction->shape = SHAPE_REPEATED;
    instruction->repeat.counter = X86_RCX;
    instruction->repeat.flags = X86_FLAGS;
    instruction->repeat.downwards_bit = DIRECTION_FLAG_BIT;
    instruction->needs |= X86_BIT(X86_RCX) | X86_BIT(X86_FLAGS);
}

static RegisterSet address_registers(const MemoryOperand *operand)
{
    const uint8_t parts[] = {operand->base, operand->index, operand->segment, operand->bit_offset};
    RegisterSet set = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i] < X86_REGISTER_COUNT)
            set |= X86_BIT(parts[i]);
    return set;
}

/* Loads go first, as they do in the processor. Returns false if the operand cannot be described. */
static bool add_operand(Instruction *instruction, MemoryOperand operand)
{
    if (!operand.size || instruction->operand_count == INSTRUCTION_MAX_OPERANDS)
        return false;
    uint32_t at = instruction->operand_count++;
    for (; at > 0 && !instruction->operands[at - 1].reads && operand.reads; at--)
        instruction->operands[at] = instruction->operands[at - 1];
    instruction->operands[at] = operand;
    instruction->needs |= address_registers(&operand);
    return true;
}

/* A nested `enter` copies a chain of frame pointers, and a tile's rows are set at run time. */
static bool has_variable_accesses(const X86Decoded *decoded)
{
    if (decoded->info.mnemonic == ZYDIS_MNEMONIC_ENTER)
        return decoded->operands[1].imm.value.u % 32 != 0;
    return decoded->info.meta.category == ZYDIS_CATEGORY_AMX_TILE ||
           decoded->info.meta.category == ZYDIS_CATEGORY_PADLOCK;
}

void x86_describe_memory(const X86Decoded *decoded, Instruction *instruction)
{
    bool described = !has_variable_accesses(decoded);
    ZydisRegister vector_index = ZYDIS_REGISTER_NONE;
    for (uint32_t i = 0; i < decoded->info.operand_count; i++) {
        const ZydisDecodedOperand *source = &decoded->operands[i];
        if (source->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        if (is_relative(source->mem.base))
            instruction->relative_at = decoded->info.raw.disp.offset;
        if (x86_has_trait(decoded, TRAIT_NO_ACCESS) || source->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
            continue;
        if (source->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
            vector_index = source->mem.index;
        described &= add_operand(instruction, convert_operand(decoded, source));
    }

    if (!described) {
        instruction->class = CLASS_UNCLASSIFIED;
        instruction->operand_count = instruction->operation_count = 0;
        instruction->needs = 0;
    } else if (vector_index != ZYDIS_REGISTER_NONE) {
        describe_gather(decoded, vector_index, instruction);
    } else if (has_predicate(decoded) || x86_has_trait(decoded, TRAIT_SIGN_MASKED)) {
        describe_mask(decoded, instruction);
    } else if (is_repeated(decoded)) {
        describe_repeat(instruction);
    }
}
