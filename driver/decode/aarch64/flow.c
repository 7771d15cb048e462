/* Finds where control goes after an instruction, and evaluates the conditions. */
#include <string.h>

#include "driver/decode/aarch64/decoded.h"

void a64_describe_flow(const A64Decoded *decoded, Instruction *instruction)
{
    static const Flow transfers[CLASS_COUNT] = {[CLASS_BRANCH] = FLOW_BRANCH,
                                                [CLASS_JUMP] = FLOW_JUMP,
                                                [CLASS_CALL] = FLOW_CALL,
                                                [CLASS_RETURN] = FLOW_RETURN};
    const Flow transfer = transfers[instruction->class];
    instruction->flow = a64_has_trait(decoded, A64_TRAPS)   ? FLOW_TRAP
                        : strcmp(decoded->name, "svc") == 0 ? FLOW_SYSCALL
                                                            : transfer;
    if (transfer == FLOW_NEXT || transfer == FLOW_RETURN)
        return;
    const A64Operand *last = &decoded->operands[decoded->count - 1];
    if (last->kind == A64_IMMEDIATE)
        instruction->target = (int64_t)((uint64_t)last->value - decoded->address);
    else
        instruction->indirect = true;
}

static bool flags_satisfy(uint64_t status, uint32_t condition)
{
    const bool n = status >> 31 & 1, z = status >> 30 & 1, c = status >> 29 & 1,
               v = status >> 28 & 1;
    const bool holds[] = {z, c, n, v, c && !z, n == v, n == v && !z};
    return condition / 2 == G_N_ELEMENTS(holds) || holds[condition / 2] != condition % 2;
}

bool a64_condition_holds(const Instruction *instruction, const Registers *registers)
{
    const uint32_t word = a64_word(instruction->bytes);
    if (word >> 24 == 0x54)
        return flags_satisfy(registers->general[A64_FLAGS], word % 16);
    /* A select or a conditional comparison has its condition in bits 15 to 12. cset and csetm are
     * selects between two zero registers, with the opposite condition. */
    if (instruction->flow != FLOW_BRANCH)
        return flags_satisfy(registers->general[A64_FLAGS], word >> 12 & 15) !=
               g_str_has_prefix(instruction->opcode, "cset");
    /* What is left is cbz, cbnz, tbz and tbnz. */
    const uint64_t value = word % 32 == 31 ? 0 : registers->general[word % 32];
    const uint64_t whole = word >> 31 ? UINT64_MAX : UINT32_MAX;
    const uint64_t bit = UINT64_C(1) << (word >> 31 << 5 | (word >> 19 & 31));
    const bool is_set = value & (word >> 25 & 1 ? bit : whole);
    return is_set == (word >> 24 & 1);
}
