/* The decoder of RV32GC and RV64GC. The disassembler in text.c says whether an instruction is valid
 * and names it; the rest comes from its bits and its rule. */
#include "driver/decode/architecture.h"
#include "driver/decode/riscv/encoding.h"
#include "driver/decode/riscv/lift.h"
#include "driver/decode/riscv/rules.h"
#include "driver/decode/riscv/text.h"

#define ALL_REGISTERS UINT64_C(0xfffffffe)

enum { ECALL = RISCV_SYSTEM, WFI = 0x10500073, SFENCE_VMA_FUNCT7 = 0x09 };
enum { AMO_LR = 2, AMO_SC = 3 };
enum { SOURCE_COUNT = 3, SYSTEM_CALL_ARGUMENTS = 3, CELL_FLOATS = CELL_OWN };

typedef struct {
    bool is_32_bit;
} RiscvDecoder;

static void *open_32(GError **error)
{
    return g_memdup2(&(RiscvDecoder){.is_32_bit = true}, sizeof(RiscvDecoder));
}

static void *open_64(GError **error)
{
    return g_new0(RiscvDecoder, 1);
}

/* Returns the 32-bit form of an instruction of 2 or 4 bytes. */
static uint32_t word_of(const uint8_t *bytes, uint32_t length, bool is_32_bit)
{
    const uint16_t first = (uint16_t)(bytes[0] | bytes[1] << 8);
    if (length == 2)
        return riscv_expand(first, is_32_bit);
    return first | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static uint8_t general(uint8_t number)
{
    return number == RISCV_ZERO ? REGISTER_NONE : number;
}

static RegisterSet set_of(uint8_t number)
{
    return (UINT64_C(1) << number) & ALL_REGISTERS;
}

static uint32_t register_size(const Instruction *instruction)
{
    return instruction->is_32_bit ? 4 : 8;
}

static void describe_memory(uint32_t word, Instruction *instruction)
{
    const uint32_t major = riscv_major(word);
    bool reads = major == RISCV_LOAD || major == RISCV_LOAD_FP;
    bool writes = major == RISCV_STORE || major == RISCV_STORE_FP;
    if (major == RISCV_AMO) {
        reads = word >> 27 != AMO_SC;
        writes = word >> 27 != AMO_LR;
        if (reads != writes)
            instruction->exclusive = reads ? EXCLUSIVE_LOAD : EXCLUSIVE_STORE;
    }
    if (!reads && !writes)
        return;
    instruction->needs = set_of(riscv_source(word, 0));
    instruction->operands[instruction->operand_count++] = (MemoryOperand){
        .displacement = riscv_immediate(word),
        .size = (uint16_t)(1U << (riscv_funct3(word) & 3)),
        .base = general(riscv_source(word, 0)),
        .index = REGISTER_NONE,
        .scale = 1,
        .segment = REGISTER_NONE,
        .bit_offset = REGISTER_NONE,
        .reads = reads,
        .writes = writes,
    };
}

static uint8_t type_of(const RiscvRule *rule, uint32_t word, const Instruction *instruction)
{
    const bool is_narrow = riscv_major(word) == RISCV_OP_32 || riscv_major(word) == RISCV_OPIMM_32;
    switch (rule->type) {
    case RISCV_TYPE_XLEN:
        return instruction->is_32_bit || is_narrow ? TYPE_I32 : TYPE_I64;
    case RISCV_TYPE_FORMAT:
        return word >> 25 & 1 ? TYPE_F64 : TYPE_F32;
    case RISCV_TYPE_ACCESS:
        return instruction->operands[0].size == 4 ? TYPE_I32 : TYPE_I64;
    default:
        return rule->type;
    }
}

static Flow flow_of(uint32_t word, InstructionClass class)
{
    static const Flow transfers[CLASS_COUNT] = {
        [CLASS_BRANCH] = FLOW_BRANCH,
        [CLASS_JUMP] = FLOW_JUMP,
        [CLASS_CALL] = FLOW_CALL,
        [CLASS_RETURN] = FLOW_RETURN,
    };
    if (word == ECALL)
        return FLOW_SYSCALL;
    /* The system instructions that remain are ebreak and the returns from traps. */
    const bool leaves = class == CLASS_SYSTEM && riscv_funct3(word) == 0 && word != WFI &&
                        word >> 25 != SFENCE_VMA_FUNCT7;
    return leaves || word == RISCV_UNIMP ? FLOW_TRAP : transfers[class];
}

static void describe_flow(uint32_t word, Instruction *instruction)
{
    const uint32_t major = riscv_major(word);
    instruction->flow = flow_of(word, instruction->class);
    instruction->indirect = major == RISCV_JALR && instruction->flow != FLOW_RETURN;
    if (major == RISCV_BRANCH || major == RISCV_JAL || instruction->indirect)
        instruction->target = riscv_immediate(word);

    const uint8_t left = riscv_source(word, 0), right = riscv_source(word, 1);
    if (major == RISCV_BRANCH && riscv_funct3(word) < 2 && !left != !right) {
        instruction->taken.when = riscv_funct3(word) ? TAKEN_UNLESS_ZERO : TAKEN_IF_ZERO;
        instruction->taken.which = left | right;
    }
}

static void describe_registers(const RiscvRule *rule, uint32_t word, Instruction *instruction)
{
    /* clone copies every register, and rt_sigreturn replaces them. */
    if (instruction->flow == FLOW_SYSCALL || instruction->flow == FLOW_TRAP) {
        instruction->reads = instruction->writes = ALL_REGISTERS;
        return;
    }
    if (rule->registers[0] == 'x')
        instruction->writes = instruction->overwrites = set_of(riscv_rd(word));
    for (uint32_t i = 0; i < SOURCE_COUNT; i++)
        if (rule->registers[1 + i] == 'x')
            instruction->reads |= set_of(riscv_source(word, i));
}

/* The move's `to` is REGISTER_NONE if the instruction moves no pointer. */
static Move move_of(uint32_t word, const Instruction *instruction)
{
    const uint8_t to = general(riscv_rd(word)), none = REGISTER_NONE;
    const uint8_t first = general(riscv_source(word, 0)), second = general(riscv_source(word, 1));
    const uint32_t funct3 = riscv_funct3(word), funct7 = word >> 25;
    const int64_t constant = riscv_immediate(word);
    const bool is_whole = instruction->operands[0].size == register_size(instruction);
    const uint32_t major = riscv_major(word);

    if (major == RISCV_LOAD && is_whole)
        return (Move){0, MOVE_COPY, to, REGISTER_MEMORY, none};
    if (major == RISCV_STORE && is_whole)
        return (Move){0, MOVE_COPY, REGISTER_MEMORY, second, none};
    if (major == RISCV_LUI)
        return (Move){instruction->is_32_bit ? (uint32_t)constant : constant, MOVE_COPY, to, none,
                      none};
    if (major == RISCV_AUIPC)
        return (Move){constant - instruction->length, MOVE_COPY, to, REGISTER_PC, none};
    if (major == RISCV_OPIMM && (funct3 == 0 || funct3 == 7))
        return (Move){constant, funct3 ? MOVE_MASK : MOVE_COPY, to, first, none};
    /* Clang finishes a constant with addiw, which is exact for the sizes of frames. */
    if (major == RISCV_OPIMM_32 && funct3 == 0 && constant && to == first)
        return (Move){constant, MOVE_COPY, to, first, none};
    if (major == RISCV_OP && instruction->class == CLASS_MOVE)
        return (Move){0, MOVE_COPY, to, first == none ? second : first, none};
    if (major == RISCV_OP && funct3 == 0 && funct7 != 1)
        return (Move){0, funct7 ? MOVE_DIFFERENCE : MOVE_SUM, to, first, second};
    return (Move){.to = none};
}

/* The disassembler accepts shifts by 32 or more, which are invalid on RV32. */
static bool shifts_too_far(const RiscvRule *rule, uint32_t word, bool is_32_bit)
{
    return is_32_bit && rule->kind == OPERATION_SHIFT && word >> 25 & 1;
}

static bool decode(void *state, const uint8_t *bytes, size_t size, uint64_t address,
                   GStringChunk *strings, Instruction *instruction)
{
    const RiscvDecoder *decoder = state;
    instruction->length = (uint8_t)riscv_length(bytes[0]);
    if (instruction->length > MIN(size, 4))
        return false;
    const uint32_t word = word_of(bytes, instruction->length, decoder->is_32_bit);
    const RiscvRule *rule = riscv_rule(word);
    if (!rule || shifts_too_far(rule, word, decoder->is_32_bit) ||
        !riscv_describe_text(word, decoder->is_32_bit, address, strings, instruction))
        return false;

    instruction->class = rule->class;
    instruction->is_32_bit = decoder->is_32_bit;
    describe_memory(word, instruction);
    if (rule->kind != RISCV_NO_OPERATION)
        instruction->operations[instruction->operation_count++] =
            (Operation){rule->kind, type_of(rule, word, instruction), 1};
    describe_flow(word, instruction);
    describe_registers(rule, word, instruction);
    const Move move = move_of(word, instruction);
    if (move.to != REGISTER_NONE)
        instruction->moves[instruction->move_count++] = move;
    return true;
}

/* `file` is a letter of RiscvRule.registers. */
static void add_cells(char file, uint8_t number, uint8_t *cells, uint8_t *count)
{
    if (file == 'f')
        cells[(*count)++] = (uint8_t)(CELL_FLOATS + number);
    if (file == 'x' && number != RISCV_ZERO && number != RISCV_SP)
        for (uint32_t i = 0; i < CELLS_PER_REGISTER; i++)
            cells[(*count)++] = (uint8_t)(CELLS_PER_REGISTER * number + i);
}

static void add_input(char file, uint8_t number, uint32_t operand, Dependences *dependences)
{
    uint32_t next = dependences->input_count;
    add_cells(file, number, dependences->inputs, &dependences->input_count);
    while (next < dependences->input_count)
        dependences->operands[next++] = (uint8_t)operand;
}

static void find_dependences(void *state, const Instruction *instruction, Dependences *dependences)
{
    if (instruction->flow == FLOW_SYSCALL) {
        add_input('x', RISCV_A7, 0, dependences);
        for (uint32_t i = 0; i < SYSTEM_CALL_ARGUMENTS; i++)
            add_input('x', (uint8_t)(RISCV_A0 + i), 1 + i, dependences);
        add_cells('x', RISCV_A0, dependences->outputs, &dependences->output_count);
        return;
    }
    const uint32_t word = word_of(instruction->bytes, instruction->length, instruction->is_32_bit);
    const char *files = riscv_rule(word)->registers;
    add_cells(files[0], riscv_rd(word), dependences->outputs, &dependences->output_count);
    dependences->uses_sp = files[0] == 'x' && riscv_rd(word) == RISCV_SP;
    for (uint32_t i = 0; i < SOURCE_COUNT; i++) {
        const uint8_t number = riscv_source(word, i);
        if (i == 0 && instruction->operand_count) {
            add_cells('x', number, dependences->addresses, &dependences->address_count);
            continue;
        }
        add_input(files[1 + i], number, i, dependences);
        dependences->uses_sp |= files[1 + i] == 'x' && number == RISCV_SP;
    }
}

static bool condition_holds(const Instruction *instruction, const Registers *registers)
{
    const uint32_t word = word_of(instruction->bytes, instruction->length, instruction->is_32_bit);
    /* Extending the sign keeps the order of unsigned numbers too. */
    int64_t values[2];
    for (uint32_t i = 0; i < G_N_ELEMENTS(values); i++) {
        const uint8_t number = riscv_source(word, i);
        values[i] =
            number ? bits_signed(registers->general[number], 8 * register_size(instruction)) : 0;
    }
    const uint32_t test = riscv_funct3(word) >> 1, is_negated = riscv_funct3(word) & 1;
    const bool holds = test == 0   ? values[0] == values[1]
                       : test == 2 ? values[0] < values[1]
                                   : (uint64_t)values[0] < (uint64_t)values[1];
    return holds != is_negated;
}

static void lift(void *state, const Instruction *instruction, Lifter *lifter)
{
    riscv_lift(word_of(instruction->bytes, instruction->length, instruction->is_32_bit),
               instruction, lifter);
}

/* A call preserves sp, gp, tp, s0 and s1 (x8, x9), and s2 to s11 (x18 to x27). */
#define CONVENTION(size)                                                                           \
    {                                                                                              \
        .pointer_size = (size), .sp = RISCV_SP, .fp = RISCV_FP, .result = RISCV_A0,                \
        .second_result = RISCV_A0 + 1, .float_result = 10, .link = RISCV_RA,                       \
        .status = REGISTER_NONE, .system_call = RISCV_A7, .argument_count = 8,                     \
        .arguments = {10, 11, 12, 13, 14, 15, 16, 17}, .preserved = 0x0ffc031c,                    \
        .stack_alignment = 16, .dwarf_count = RISCV_REGISTER_COUNT,                                \
        .from_dwarf = {REGISTER_NONE, DWARF_NUMBERS}, .names = {NULL, NAMES},                      \
    }
#define DWARF_NUMBERS                                                                              \
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, \
        27, 28, 29, 30, 31
#define NAMES                                                                                      \
    "ra", "sp", "gp", "tp", "t0", "t1", "t2", "fp|s0", "s1", "a0", "a1", "a2", "a3", "a4", "a5",   \
        "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4",      \
        "t5", "t6"

static const Convention convention_32 = CONVENTION(4), convention_64 = CONVENTION(8);

const Architecture riscv32_architecture = {"riscv32",        ALL_REGISTERS,   &convention_32,
                                           open_32,          g_free,          decode,
                                           find_dependences, condition_holds, .lift = lift};
const Architecture riscv64_architecture = {"riscv64",        ALL_REGISTERS,   &convention_64,
                                           open_64,          g_free,          decode,
                                           find_dependences, condition_holds, .lift = lift};
