/* Describes how an instruction moves whole pointers, for the instructions that compilers use to do
 * so. */
#include "driver/decode/x86/decoded.h"

enum { WORD_SIZE = 8 };

static void add_move(Instruction *instruction, MoveKind kind, uint8_t to, uint8_t from,
                     uint8_t other, int64_t constant)
{
    instruction->moves[instruction->move_count++] = (Move){constant, kind, to, from, other};
}

static void add_copy(Instruction *instruction, uint8_t to, uint8_t from, int64_t constant)
{
    add_move(instruction, MOVE_COPY, to, from, REGISTER_NONE, constant);
}

/* Returns REGISTER_NONE unless the operand is a whole general register, or memory of that size. */
static uint8_t move_operand(const ZydisDecodedOperand *operand)
{
    if (operand->size != 8 * WORD_SIZE)
        return REGISTER_NONE;
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return REGISTER_MEMORY;
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? x86_general_register(operand->reg.value)
                                                        : REGISTER_NONE;
}

static void describe_lea(uint8_t to, const ZydisDecodedOperandMem *address,
                         Instruction *instruction)
{
    const uint8_t base =
        address->base == ZYDIS_REGISTER_RIP ? REGISTER_PC : x86_general_register(address->base);
    const uint8_t index = x86_general_register(address->index);
    const MoveKind indexed = address->scale > 1 ? MOVE_INDEX : MOVE_SUM;
    add_move(instruction, index == REGISTER_NONE ? MOVE_COPY : indexed, to, base, index,
             address->disp.value);
}

static void describe_with_constant(ZydisMnemonic mnemonic, uint8_t to, int64_t constant,
                                   Instruction *instruction)
{
    if (mnemonic == ZYDIS_MNEMONIC_MOV)
        add_copy(instruction, to, REGISTER_NONE, constant);
    else if (mnemonic == ZYDIS_MNEMONIC_ADD)
        add_copy(instruction, to, to, constant);
    else if (mnemonic == ZYDIS_MNEMONIC_SUB)
        add_copy(instruction, to, to, -constant);
    else if (mnemonic == ZYDIS_MNEMONIC_AND)
        add_move(instruction, MOVE_MASK, to, to, REGISTER_NONE, constant);
    else if (mnemonic == ZYDIS_MNEMONIC_CMP && constant == 0)
        add_move(instruction, MOVE_TEST, X86_FLAGS, to, REGISTER_NONE, 0);
}

static void describe_with_operand(const ZydisDecodedInstruction *info, uint8_t to, uint8_t from,
                                  Instruction *instruction)
{
    if (info->mnemonic == ZYDIS_MNEMONIC_MOV) {
        add_copy(instruction, to, from, 0);
    } else if (info->mnemonic == ZYDIS_MNEMONIC_XCHG) {
        add_copy(instruction, to, from, 0);
        add_copy(instruction, from, to, 0);
    } else if (info->mnemonic == ZYDIS_MNEMONIC_ADD) {
        add_move(instruction, MOVE_SUM, to, to, from, 0);
    } else if (info->mnemonic == ZYDIS_MNEMONIC_SUB) {
        add_move(instruction, MOVE_DIFFERENCE, to, to, from, 0);
    } else if (info->meta.category == ZYDIS_CATEGORY_CMOV) {
        add_move(instruction, MOVE_CHOICE, to, from, to, 0);
    } else if (info->mnemonic == ZYDIS_MNEMONIC_TEST && to == from) {
        add_move(instruction, MOVE_TEST, X86_FLAGS, from, REGISTER_NONE, 0);
    }
}

/* GCC aligns a frame to 256 or 65,536 bytes in this way. */
static bool clears_low_bits_of_sp(const X86Decoded *decoded)
{
    const ZydisDecodedOperand *first = &decoded->operands[0], *second = &decoded->operands[1];
    if (first->type != ZYDIS_OPERAND_TYPE_REGISTER ||
        (first->reg.value != ZYDIS_REGISTER_SPL && first->reg.value != ZYDIS_REGISTER_SP))
        return false;
    if (second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return decoded->info.mnemonic == ZYDIS_MNEMONIC_MOV && second->imm.value.u == 0;
    return decoded->info.mnemonic == ZYDIS_MNEMONIC_XOR && second->type == first->type &&
           second->reg.value == first->reg.value;
}

static void describe_pair(const X86Decoded *decoded, Instruction *instruction)
{
    const ZydisDecodedInstruction *info = &decoded->info;
    const ZydisDecodedOperand *first = &decoded->operands[0], *second = &decoded->operands[1];
    const uint8_t to = move_operand(first);
    const bool has_constant = second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if (clears_low_bits_of_sp(decoded)) {
        add_move(instruction, MOVE_MASK, X86_RSP, X86_RSP, REGISTER_NONE,
                 first->size == 8 ? -0x100 : -0x10000);
    } else if (to == REGISTER_NONE) {
        /* Position-dependent code loads an address into half a register, which clears the rest. */
        if (info->mnemonic == ZYDIS_MNEMONIC_MOV && has_constant && first->size == 32 &&
            first->type == ZYDIS_OPERAND_TYPE_REGISTER)
            add_copy(instruction, x86_general_register(first->reg.value), REGISTER_NONE,
                     (uint32_t)second->imm.value.u);
    } else if (info->mnemonic == ZYDIS_MNEMONIC_LEA) {
        if (info->address_width == 64)
            describe_lea(to, &second->mem, instruction);
    } else if (has_constant) {
        describe_with_constant(info->mnemonic, to, second->imm.value.s, instruction);
    } else if (move_operand(second) != REGISTER_NONE) {
        describe_with_operand(info, to, move_operand(second), instruction);
    }
}

/* Describes an instruction with one operand or none. */
static void describe_single(const X86Decoded *decoded, Instruction *instruction)
{
    const ZydisDecodedOperand *operand = &decoded->operands[0];
    const uint8_t place =
        decoded->info.operand_count_visible ? move_operand(operand) : REGISTER_NONE;
    switch (decoded->info.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFQ:
        if (place != REGISTER_NONE)
            add_copy(instruction, REGISTER_MEMORY, place, 0);
        add_copy(instruction, X86_RSP, X86_RSP, -WORD_SIZE);
        break;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_POPFQ:
        if (place != REGISTER_NONE)
            add_copy(instruction, place, REGISTER_MEMORY, 0);
        if (place != X86_RSP)
            add_copy(instruction, X86_RSP, X86_RSP, WORD_SIZE);
        break;
    case ZYDIS_MNEMONIC_LEAVE:
        add_copy(instruction, X86_RBP, REGISTER_MEMORY, 0);
        add_copy(instruction, X86_RSP, X86_RBP, WORD_SIZE);
        break;
    case ZYDIS_MNEMONIC_INC:
        add_copy(instruction, place, place, 1);
        break;
    case ZYDIS_MNEMONIC_DEC:
        add_copy(instruction, place, place, -1);
        break;
    default:
        break;
    }
}

void x86_describe_moves(const X86Decoded *decoded, Instruction *instruction)
{
    const ZydisDecodedInstruction *info = &decoded->info;
    instruction->taken.which = X86_FLAGS;
    if (info->mnemonic == ZYDIS_MNEMONIC_JZ || info->mnemonic == ZYDIS_MNEMONIC_CMOVZ)
        instruction->taken.when = TAKEN_IF_ZERO;
    else if (info->mnemonic == ZYDIS_MNEMONIC_JNZ || info->mnemonic == ZYDIS_MNEMONIC_CMOVNZ)
        instruction->taken.when = TAKEN_UNLESS_ZERO;
    if (instruction->flow != FLOW_NEXT || instruction->class == CLASS_UNCLASSIFIED)
        return;
    if (info->operand_count_visible == 2)
        describe_pair(decoded, instruction);
    else if (info->operand_width == 64)
        describe_single(decoded, instruction);
}
