/* Evaluates the condition of a conditional branch. */
#include "driver/decode/x86/x86.h"

enum { CARRY = 0, PARITY = 2, ZERO = 6, SIGN = 7, OVERFLOW = 11 };

uint8_t x86_branch_opcode(const Instruction *instruction)
{
    /* No prefix looks like one of these opcodes. */
    const uint8_t *byte = instruction->bytes;
    while (*byte != 0x0f && (*byte & 0xf0) != X86_JCC && (*byte & 0xfc) != X86_LOOPNE)
        byte++;
    return *byte == 0x0f ? X86_JCC | (byte[1] & 15) : *byte;
}

bool x86_branch_was_taken(const Instruction *instruction, const Registers *after)
{
    const uint64_t flags = after->general[X86_FLAGS];
    const bool carry = flags >> CARRY & 1;
    const bool zero = flags >> ZERO & 1;
    const bool less = (flags >> SIGN ^ flags >> OVERFLOW) & 1;
    const uint8_t opcode = x86_branch_opcode(instruction);
    if (opcode < X86_LOOPNE) {
        const bool conditions[] = {
            flags >> OVERFLOW & 1, carry, zero,        carry || zero, flags >> SIGN & 1,
            flags >> PARITY & 1,   less,  less || zero};
        return conditions[(opcode & 15) >> 1] != (opcode & 1);
    }
    const uint64_t rcx = after->general[X86_RCX];
    const bool counting = (instruction->bytes[0] == X86_ADDRESS_SIZE ? (uint32_t)rcx : rcx) != 0;
    const bool outcomes[] = {counting && !zero, counting && zero, counting, !counting};
    return outcomes[opcode - X86_LOOPNE];
}
