/* The decoder of 32-bit Arm: A32 and Thumb, for the A, R and M profiles. Capstone turns the bits
 * into assembly language; a rule for the mnemonic then says what the operands are for, and the
 * steps of decoded.h describe the instruction. */
#include "driver/decode/architecture.h"
#include "driver/decode/arm/decoded.h"
#include "driver/decode/arm/encoding.h"
#include "driver/decode/arm/lift/lift.h"
#include "driver/decode/instruction_text.h"

typedef struct {
    ArmText text;
    GHashTable *rules; /* This maps a mnemonic to its ArmRule. */
} ArmDecoder;

static void add_rules(GHashTable *table, const ArmRule *rules)
{
    for (const ArmRule *rule = rules; rule->names; rule++) {
        g_autofree char **names = g_strsplit(rule->names, " ", 0);
        for (char **name = names; *name; name++)
            g_hash_table_insert(table, *name, (void *)rule);
    }
}

static void *open_decoder(GError **error)
{
    ArmText text;
    if (!arm_text_open(&text, error))
        return NULL;
    ArmDecoder *decoder = g_new(ArmDecoder, 1);
    *decoder = (ArmDecoder){text, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    add_rules(decoder->rules, arm_core_rules);
    add_rules(decoder->rules, arm_vector_rules);
    return decoder;
}

static void close_decoder(void *state)
{
    ArmDecoder *decoder = state;
    arm_text_close(&decoder->text);
    g_hash_table_unref(decoder->rules);
    g_free(decoder);
}

static void find_rule(const ArmDecoder *decoder, ArmDecoded *decoded)
{
    char *name = decoded->syntax.name;
    decoded->rule = g_hash_table_lookup(decoder->rules, name);
    decoded->sets_flags = decoded->rule && arm_has(decoded, ARM_SETS);
    if (decoded->rule || !g_str_has_suffix(name, "s"))
        return;
    name[strlen(name) - 1] = '\0';
    const ArmRule *rule = g_hash_table_lookup(decoder->rules, name);
    decoded->rule = rule && rule->traits & ARM_MAY_SET ? rule : NULL;
    decoded->sets_flags = true;
}

static void drop_operands(ArmSyntax *syntax, uint32_t count)
{
    syntax->count -= count;
    memmove(syntax->operands, syntax->operands + count, syntax->count * sizeof *syntax->operands);
}

/* Brings the several ways to write one instruction into one form. */
static void normalise(ArmDecoded *decoded)
{
    ArmSyntax *syntax = &decoded->syntax;
    ArmOperand *operands = syntax->operands;
    if (arm_is_among(decoded, " push pop vpush vpop ")) {
        syntax->address.base = ARM_SP;
        syntax->writes_back = true;
    } else if (arm_has(decoded, ARM_LIST)) {
        syntax->address.base = operands[0].number;
        drop_operands(syntax, 1);
    } else if (arm_is_among(decoded, " mrc mrrc ")) {
        drop_operands(syntax, 2);
    }
    /* A32 may give a constant as a byte and its rotation. */
    ArmOperand *last = &operands[MAX(syntax->count, 2) - 1];
    if (arm_has(decoded, ARM_MAY_SET | ARM_SETS) && last->kind == ARM_CONSTANT &&
        last[-1].kind == ARM_CONSTANT) {
        const uint32_t byte = last[-1].value, rotation = last->value % 32;
        last[-1].value = byte >> rotation | byte << (-rotation % 32);
        syntax->count--;
    }
    if (arm_has(decoded, ARM_BINARY) && syntax->count == 2) {
        operands[syntax->count++] = operands[1];
        operands[1] = operands[0];
    }
}

static uint8_t result_count(const ArmDecoded *decoded)
{
    const ArmSyntax *syntax = &decoded->syntax;
    if (arm_has(decoded, ARM_STORES))
        return arm_has(decoded, ARM_LOADS | ARM_EXCLUSIVE);
    if (arm_has(decoded, ARM_LOADS))
        return syntax->count;
    if (arm_has(decoded, ARM_TWO_IF_PAIR))
        return syntax->count > 2 && syntax->operands[0].kind == syntax->operands[1].kind ? 2 : 1;
    return arm_has(decoded, ARM_NO_RESULT) ? 0 : arm_has(decoded, ARM_TWO_RESULTS) ? 2 : 1;
}

static bool cancels_itself(const ArmDecoded *decoded)
{
    const ArmSyntax *syntax = &decoded->syntax;
    const ArmOperand *first = &syntax->operands[1], *second = &syntax->operands[2];
    return arm_has(decoded, ARM_SELF_CANCELS) && syntax->types[0].letter != 'f' &&
           first->kind == second->kind && first->number == second->number &&
           !syntax->shift.is_present;
}

/* Recognises what the architecture leaves unpredictable, and what an Instruction cannot describe.
 * Coprocessors other than the system's are specific to each chip. */
static bool is_beyond_rules(const ArmDecoded *decoded)
{
    const ArmSyntax *syntax = &decoded->syntax;
    const bool writes_pc = arm_writes_register(decoded, ARM_PC);
    if (arm_is_among(decoded, " mrc mcr mrrc mcrr ") &&
        !g_str_has_prefix(decoded->words.operands, "p15") &&
        !g_str_has_prefix(decoded->words.operands, "p14"))
        return true;
    /* Capstone continues a list past d31 with the names of system registers. */
    for (uint32_t i = 1; i < syntax->count; i++)
        if (syntax->operands[i - 1].kind == ARM_DOUBLE && syntax->operands[i].kind == ARM_OTHER)
            return true;
    if (!arm_has(decoded, ARM_LOADS | ARM_STORES))
        return writes_pc && !arm_has(decoded, ARM_MAY_SET);
    return syntax->address.base > ARM_PC || syntax->shift.through_carry ||
           (!syntax->count && !decoded->rule->size) ||
           (syntax->count && syntax->operands[0].kind == ARM_OTHER) ||
           arm_is_core(&syntax->address.offset, ARM_PC) ||
           (syntax->writes_back && syntax->address.base == ARM_PC) ||
           (writes_pc && !arm_is_among(decoded, " ldr ") && !arm_has(decoded, ARM_LIST));
}

/* Disassembles the instruction without its condition, which would otherwise have to be told from
 * the end of the mnemonic. */
static bool read_words(ArmDecoder *decoder, ArmDecoded *decoded)
{
    ArmEncoding plain = decoded->encoding;
    plain.condition = ARM_ALWAYS;
    if (arm_is_misread(&plain) ||
        !arm_text_read(&decoder->text, &plain, decoded->address, &decoded->words))
        return false;
    if (arm_is_thumb_branch(&plain))
        g_strlcpy(decoded->words.mnemonic, "b", sizeof decoded->words.mnemonic);
    else if (arm_is_it(&plain))
        g_strlcpy(decoded->words.mnemonic, "it", sizeof decoded->words.mnemonic);
    return true;
}

/* `decoded` must have its encoding and address. */
static bool take_apart(ArmDecoder *decoder, ArmDecoded *decoded)
{
    if (!read_words(decoder, decoded))
        return false;
    arm_parse(decoded->words.mnemonic, decoded->words.operands, &decoded->syntax);
    find_rule(decoder, decoded);
    if (!decoded->rule)
        return true;
    normalise(decoded);
    decoded->results = result_count(decoded);
    decoded->is_constant = cancels_itself(decoded);
    if (is_beyond_rules(decoded))
        decoded->rule = NULL;
    return true;
}

static void describe_text(ArmDecoder *decoder, const ArmDecoded *decoded, GStringChunk *strings,
                          Instruction *instruction)
{
    ArmWords words = decoded->words;
    if (decoded->encoding.condition != ARM_ALWAYS || arm_is_it(&decoded->encoding))
        arm_text_read(&decoder->text, &decoded->encoding, decoded->address, &words);
    instruction_set_opcode(instruction, strings,
                           instruction->flow == FLOW_BRANCH ? words.mnemonic
                                                            : decoded->words.mnemonic);
    instruction_set_text(instruction, strings, words.mnemonic, words.operands);
}

static void describe_unclassified(const ArmDecoded *decoded, Instruction *instruction)
{
    instruction->class = CLASS_UNCLASSIFIED;
    instruction->reads = instruction->writes = ARM_ALL_REGISTERS;
    if (arm_is_core(&decoded->syntax.operands[0], ARM_PC) || arm_writes_register(decoded, ARM_PC) ||
        g_str_has_prefix(decoded->syntax.name, "rfe"))
        instruction->flow = FLOW_TRAP;
}

static void describe(const ArmDecoded *decoded, Instruction *instruction)
{
    instruction->is_32_bit = true;
    instruction->is_predicated = decoded->encoding.condition != ARM_ALWAYS;
    if (!decoded->rule) {
        describe_unclassified(decoded, instruction);
        return;
    }
    arm_describe_operations(decoded, instruction);
    arm_describe_memory(decoded, instruction);
    arm_describe_flow(decoded, instruction);
    arm_describe_registers(decoded, instruction);
    arm_describe_moves(decoded, instruction);
}

static bool decode(void *state, const uint8_t *bytes, size_t size, uint64_t address,
                   GStringChunk *strings, Instruction *instruction)
{
    ArmDecoded decoded = {.address = (uint32_t)address};
    const bool is_whole = arm_read_encoding(bytes, size, instruction->mode, &decoded.encoding);
    instruction->length = decoded.encoding.length;
    instruction->next_mode = arm_next_mode(&decoded.encoding, instruction->mode);
    if (!is_whole || !take_apart(state, &decoded))
        return false;

    describe(&decoded, instruction);
    describe_text(state, &decoded, strings, instruction);
    return true;
}

/* Returns false if the instruction is unclassified. */
static bool take_apart_again(ArmDecoder *decoder, const Instruction *instruction,
                             ArmDecoded *decoded)
{
    *decoded = (ArmDecoded){0};
    arm_read_encoding(instruction->bytes, instruction->length, instruction->mode,
                      &decoded->encoding);
    return take_apart(decoder, decoded) && decoded->rule;
}

static void find_dependences(void *state, const Instruction *instruction, Dependences *dependences)
{
    ArmDecoded decoded;
    if (take_apart_again(state, instruction, &decoded))
        arm_describe_dependences(&decoded, instruction, dependences);
}

/* A skipped instruction has lost its description, which tells what it would have written. */
static void lift(void *state, const Instruction *instruction, Lifter *lifter)
{
    ArmDecoded decoded;
    if (!take_apart_again(state, instruction, &decoded)) {
        lifter->is_opaque = true;
        return;
    }
    Instruction whole = {.is_skipped = instruction->is_skipped};
    describe(&decoded, &whole);
    arm_lift(&decoded, &whole, lifter);
}

/* This is the AAPCS. Its frame pointer is r11, but compilers use r7 for Thumb. */
static const Convention convention = {
    .pointer_size = 4,
    .float_control = "fpscr",
    .denormals_are_zero = 1 << 24,
    .sp = ARM_SP,
    .fp = ARM_R11,
    .result = ARM_R0,
    .second_result = ARM_R0 + 1,
    .link = ARM_LR,
    .status = ARM_FLAGS,
    .system_call = ARM_R7,
    .argument_count = 4,
    .arguments = {0, 1, 2, 3},
    .preserved = (ARM_BIT(ARM_R11 + 1) - ARM_BIT(4)) | ARM_BIT(ARM_SP),
    .stack_alignment = 8,
    .dwarf_count = 15,
    .from_dwarf = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, ARM_SP, ARM_LR},
    .names = {"r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "sp",
              "lr", [ARM_FLAGS] = "cpsr|xpsr|xPSR"},
};

const Architecture arm_architecture = {
    "arm",  ARM_ALL_REGISTERS, &convention,         open_decoder, close_decoder,
    decode, find_dependences,  arm_condition_holds, arm_mode_of,  lift};
