/* Describes how an instruction moves whole pointers, for the instructions that compilers use to do
 * so. */
#include "driver/decode/aarch64/decoded.h"

enum { WORD_SIZE = 8, EQUAL = 0, NOT_EQUAL = 1 };

static void add_move(Instruction *instruction, MoveKind kind, uint8_t to, uint8_t from,
                     uint8_t other, int64_t constant)
{
    if (to != REGISTER_NONE)
        instruction->moves[instruction->move_count++] = (Move){constant, kind, to, from, other};
}

static void add_copy(Instruction *instruction, uint8_t to, uint8_t from, int64_t constant)
{
    add_move(instruction, MOVE_COPY, to, from, REGISTER_NONE, constant);
}

static bool is_pointer(const A64Operand *operand)
{
    return operand->kind == A64_GENERAL && operand->size == WORD_SIZE;
}

static void describe_transfer(const A64Decoded *decoded, Instruction *instruction)
{
    const MemoryOperand *memory = &instruction->operands[0];
    const A64Operand *first = &decoded->operands[instruction->exclusive == EXCLUSIVE_STORE];
    const A64Operand *end = decoded->operands + decoded->count - !decoded->memory.is_present;
    const bool moves_words = memory->reads != memory->writes && is_pointer(first) &&
                             memory->size == WORD_SIZE * (end - first);
    for (const A64Operand *at = first; moves_words && at < end; at++) {
        if (memory->writes)
            add_copy(instruction, REGISTER_MEMORY, at->number, 0);
        /* If the first load is discarded, the second is left out too, as it would be taken for the
         * first. */
        else if (first->number != REGISTER_NONE)
            add_copy(instruction, at->number, REGISTER_MEMORY, 0);
    }
    const A64Address *address = &decoded->memory;
    if (address->mode != A64_OFFSET)
        add_move(instruction, address->offset.kind == A64_GENERAL ? MOVE_INDEX : MOVE_COPY,
                 address->base, address->base, address->offset.number, address->offset.value);
}

static void describe_sum(const A64Decoded *decoded, bool subtracts, Instruction *instruction)
{
    const uint8_t to = decoded->operands[0].number, from = decoded->operands[1].number;
    const A64Operand *term = &decoded->operands[2];
    if (term->kind == A64_IMMEDIATE)
        add_copy(instruction, to, from, subtracts ? -term->value : term->value);
    else if (term->shift || !is_pointer(term))
        add_move(instruction, MOVE_INDEX, to, from, term->number, 0);
    else
        add_move(instruction, subtracts ? MOVE_DIFFERENCE : MOVE_SUM, to, from, term->number, 0);
}

static void describe_computation(const A64Decoded *decoded, Instruction *instruction)
{
    const A64Operand *operands = decoded->operands, *last = &operands[decoded->count - 1];
    const uint8_t to = operands[0].number, from = operands[1].number;
    const bool has_constant = last->kind == A64_IMMEDIATE;
    if (a64_is_among(decoded, " mov ") && last->kind != A64_VECTOR)
        add_copy(instruction, to, from, last->value);
    else if (a64_is_among(decoded, " adr adrp "))
        add_copy(instruction, to, REGISTER_PC,
                 (int64_t)((uint64_t)last->value - decoded->address - A64_LENGTH));
    else if (a64_is_among(decoded, " add adds sub subs ") && instruction->class != CLASS_MOVE)
        describe_sum(decoded, decoded->name[0] == 's', instruction);
    else if (a64_is_among(decoded, " madd msub smaddl smsubl umaddl umsubl "))
        add_move(instruction, MOVE_INDEX, to, last->number, from, 0);
    else if (a64_is_among(decoded, " and ") && has_constant)
        add_move(instruction, MOVE_MASK, to, from, REGISTER_NONE, last->value);
    else if (a64_is_among(decoded, " csel "))
        add_move(instruction, MOVE_CHOICE, to, from, operands[2].number, 0);
    else if (a64_is_among(decoded, " cmp ") && has_constant && last->value == 0)
        add_move(instruction, MOVE_TEST, A64_FLAGS, to, REGISTER_NONE, 0);
}

static void describe_taken(const A64Decoded *decoded, Instruction *instruction)
{
    const A64Operand *first = &decoded->operands[0];
    uint32_t condition = UINT32_MAX;
    instruction->taken.which = A64_FLAGS;
    if (a64_is_among(decoded, " cbz cbnz ") && is_pointer(first) && a64_bit(first->number)) {
        instruction->taken.which = first->number;
        condition = decoded->word >> 24 & 1;
    } else if (a64_is_among(decoded, " b.eq b.ne ")) {
        condition = decoded->word % 16;
    } else if (a64_is_among(decoded, " csel ")) {
        condition = decoded->word >> 12 & 15;
    }
    if (condition == EQUAL || condition == NOT_EQUAL)
        instruction->taken.when = condition == EQUAL ? TAKEN_IF_ZERO : TAKEN_UNLESS_ZERO;
}

void a64_describe_moves(const A64Decoded *decoded, Instruction *instruction)
{
    describe_taken(decoded, instruction);
    const A64Operand *first = &decoded->operands[0], *second = &decoded->operands[1];
    if (instruction->flow != FLOW_NEXT || instruction->class == CLASS_UNCLASSIFIED)
        return;
    if (instruction->operand_count)
        describe_transfer(decoded, instruction);
    else if (is_pointer(first))
        describe_computation(decoded, instruction);
    else if (a64_has_trait(decoded, A64_SIGNS_LINK))
        add_copy(instruction, A64_LINK, A64_LINK, 0);
    else if (a64_is_among(decoded, " mov ") && second->kind == A64_IMMEDIATE)
        add_copy(instruction, first->number, REGISTER_NONE, (uint32_t)second->value);
}
