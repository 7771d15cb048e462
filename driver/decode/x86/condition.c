/* Evaluates the condition of a conditional branch or move. */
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

uint8_t x86_move_condition(const Instruction *instruction)
{
    enum { BELOW = 2, EQUAL = 4, BELOW_OR_EQUAL = 6, UNORDERED = 10, FCMOV = 0xda };
    static const uint8_t of_fcmov[] = {BELOW, EQUAL, BELOW_OR_EQUAL, UNORDERED};
    const uint8_t *byte = instruction->bytes;
    while (*byte != 0x0f && (*byte & 0xfe) != FCMOV)
        byte++;
    return *byte == 0x0f ? byte[1] & 15 : of_fcmov[byte[1] >> 3 & 3] | (*byte & 1);
}

bool x86_branch_was_taken(const Instruction *instruction, const Registers *registers)
{
    const uint64_t flags = registers->general[X86_FLAGS];
    const bool carry = flags >> CARRY & 1;
    const bool zero = flags >> ZERO & 1;
    const bool less = (flags >> SIGN ^ flags >> OVERFLOW) & 1;
    const uint8_t opcode = instruction->flow == FLOW_BRANCH
                               ? x86_branch_opcode(instruction)
                               : X86_JCC | x86_move_condition(instruction);
    if (opcode < X86_LOOPNE) {
        const bool conditions[] = {
            flags >> OVERFLOW & 1, carry, zero,        carry || zero, flags >> SIGN & 1,
            flags >> PARITY & 1,   less,  less || zero};
        return conditions[(opcode & 15) >> 1] != (opcode & 1);
    }
    const uint64_t rcx = registers->general[X86_RCX];
    const bool counting = (instruction->bytes[0] == X86_ADDRESS_SIZE ? (uint32_t)rcx : rcx) != 0;
    const bool outcomes[] = {counting && !zero, counting && zero, counting, !counting};
    return outcomes[opcode - X86_LOOPNE];
}
