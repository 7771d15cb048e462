/* Describes the one memory operand that an instruction may have. */
#include <string.h>

#include "driver/decode/aarch64/decoded.h"

/* The processor chooses how many bytes dc zva zeroes, and nearly all choose this size. */
enum { ZEROED_BLOCK = 64 };

/* Returns how many bytes of memory one register of the operand transfers. */
static uint32_t element_size(const A64Decoded *decoded, const A64Operand *operand)
{
    if (operand->kind == A64_VECTOR)
        return operand->size * (a64_has_trait(decoded, A64_REPLICATES) ? 1U : operand->lanes);
    if (g_str_has_suffix(decoded->name, "sw"))
        return 4;
    if (g_str_has_suffix(decoded->name, "h"))
        return 2;
    const bool is_byte =
        g_str_has_suffix(decoded->name, "b") && strcmp(decoded->name, "ldrab") != 0;
    return is_byte ? 1 : operand->size;
}

/* The size is that of the registers loaded or, if there are none, of the registers stored. */
static uint16_t transfer_size(const A64Decoded *decoded)
{
    uint32_t loaded = 0, stored = 0;
    for (const A64Operand *at = decoded->operands; at < decoded->operands + decoded->count; at++) {
        loaded += at->is_written ? at->count * element_size(decoded, at) : 0;
        stored += at->is_read ? at->count * element_size(decoded, at) : 0;
    }
    return (uint16_t)(loaded && a64_has_trait(decoded, A64_LOADS) ? loaded : stored);
}

static void describe_address(const A64Decoded *decoded, MemoryOperand *operand)
{
    static const uint8_t forms[] = {[A64_WHOLE] = ADDRESS_PLAIN,
                                    [A64_UNSIGNED] = ADDRESS_UNSIGNED_INDEX32,
                                    [A64_SIGNED] = ADDRESS_SIGNED_INDEX32};
    const A64Address *address = &decoded->memory;
    operand->base = address->base;
    if (address->mode == A64_POST_INDEX)
        return;
    operand->displacement = address->offset.value;
    operand->index = address->offset.number;
    operand->scale = (uint8_t)(1 << address->offset.shift);
    operand->form =
        a64_is_among(decoded, " ldraa ldrab ") ? ADDRESS_WRAP48 : forms[address->offset.extension];
}

void a64_describe_memory(const A64Decoded *decoded, Instruction *instruction)
{
    if (!a64_has_trait(decoded, A64_LOADS | A64_STORES))
        return;
    MemoryOperand *operand = &instruction->operands[instruction->operand_count++];
    *operand = (MemoryOperand){.size = transfer_size(decoded),
                               .index = REGISTER_NONE,
                               .scale = 1,
                               .segment = REGISTER_NONE,
                               .reads = a64_has_trait(decoded, A64_LOADS),
                               .writes = a64_has_trait(decoded, A64_STORES)};
    const A64Operand *second = &decoded->operands[1];
    if (decoded->memory.is_present) {
        describe_address(decoded, operand);
    } else if (operand->reads) { /* This is a load of a literal. */
        operand->base = REGISTER_PC;
        operand->displacement = (int64_t)((uint64_t)second->value - decoded->address - A64_LENGTH);
    } else { /* This is dc zva. */
        operand->base = second->number;
        operand->size = ZEROED_BLOCK;
        operand->form = ADDRESS_ALIGNED;
    }
    instruction->needs = a64_bit(operand->base) | a64_bit(operand->index);
    if (a64_has_trait(decoded, A64_EXCLUSIVE))
        instruction->exclusive = operand->reads ? EXCLUSIVE_LOAD : EXCLUSIVE_STORE;
}
