#include "driver/symbols/elf/x86_references.h"

#include <stdbool.h>
#include <string.h>

enum {
    REX_W = 0x48,
    REX_R = 0x04,
    OPCODE_LEA = 0x8d,
    OPCODE_MOVE = 0xb8,
    OPCODE_CALL = 0xe8,
    OPCODE_JUMP = 0xe9,
    OPCODE_INDIRECT = 0xff,
    REGISTER_BITS = 0x07,
    MODRM_MEMORY_BITS = 0xc7,
    MODRM_RIP = 0x05,
};

uint64_t reference_target(const uint8_t *operand, uint64_t address)
{
    int32_t value = 0;
    memcpy(&value, operand, sizeof value);
    const bool is_lea = (operand[-3] & ~REX_R) == REX_W && operand[-2] == OPCODE_LEA;
    if (operand[-1] == OPCODE_CALL || operand[-1] == OPCODE_JUMP ||
        ((is_lea || operand[-2] == OPCODE_INDIRECT) &&
         (operand[-1] & MODRM_MEMORY_BITS) == MODRM_RIP))
        return address + sizeof value + (uint64_t)value;
    return (operand[-1] & ~REGISTER_BITS) == OPCODE_MOVE ? (uint32_t)value : 0;
}
