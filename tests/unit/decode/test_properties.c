/* Checks what must hold of every instruction, on the whole opcode space and on random bytes. */
#include <string.h>

#include "tests/unit/decode/support.h"

enum { SEED = 1, RANDOM_CASES = 300000 };

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail_msg("'%s' breaks %s", instruction->text, #condition);                             \
    } while (0)

typedef struct {
    GRand *random;
    uint32_t shapes[SHAPE_REPEATED + 1]; /* This counts the instructions of each shape. */
} Checker;

static void randomise(GRand *random, void *memory, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        const uint32_t bits = g_rand_int(random);
        memcpy((uint8_t *)memory + at, &bits, MIN(sizeof bits, size - at));
    }
}

static void check_storable(const Instruction *instruction, const WideRegister *wide)
{
    uint8_t code[INSTRUCTION_MAX_BYTES];
    REQUIRE(wide->bytes >= 2 && wide->bytes <= WIDE_REGISTER_MAX_BYTES);
    REQUIRE(x86_encode_wide_store(wide, X86_RSP, -256, code) > 0);
}

static void check_description(const Instruction *instruction)
{
    const bool masked = instruction->shape != SHAPE_REGULAR && instruction->shape != SHAPE_REPEATED;
    REQUIRE(instruction->opcode[0] && g_str_has_prefix(instruction->text, instruction->opcode));
    REQUIRE(!(instruction->needs & ~instruction->reads));
    REQUIRE(!(instruction->overwrites & ~instruction->writes));
    REQUIRE(!((instruction->reads | instruction->writes) >> X86_REGISTER_COUNT));
    REQUIRE(instruction->operand_count || !instruction->needs);
    REQUIRE(!instruction->relative_at || instruction->relative_at + 4 <= instruction->length);
    REQUIRE(instruction->class > CLASS_UNCLASSIFIED || !instruction->operation_count);
    REQUIRE(instruction_value_count(instruction, true) <= INSTRUCTION_MAX_VALUES);
    REQUIRE(masked == (instruction->lanes != 0) && masked == (instruction->mask.kind != WIDE_NONE));
    if (masked)
        check_storable(instruction, &instruction->mask);
    if (instruction->shape == SHAPE_GATHER)
        check_storable(instruction, &instruction->gather_index);

    for (uint32_t i = 0; i < instruction->operation_count; i++) {
        const Operation *operation = &instruction->operations[i];
        REQUIRE(operation->kind < OPERATION_COUNT && operation->type < TYPE_COUNT);
        REQUIRE(operation->count && operation->count % MAX(instruction->lanes, 1) == 0);
    }
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const MemoryOperand *operand = &instruction->operands[i];
        REQUIRE(operand->size && (operand->reads || operand->writes));
        REQUIRE(operand->base != REGISTER_PC || instruction->relative_at);
        REQUIRE(!masked || !(operand->reads && operand->writes));
        if (operand->element_size)
            REQUIRE(operand->size <= 64 && operand->size % operand->element_size == 0 &&
                    operand->size / operand->element_size <= instruction->lanes);
    }
}

static void check_execution(const Instruction *instruction, GRand *random)
{
    Registers registers;
    randomise(random, &registers, sizeof registers);
    uint64_t values[INSTRUCTION_MAX_VALUES] = {0}, again[INSTRUCTION_MAX_VALUES] = {0};
    instruction_capture(instruction, CODE_ADDRESS, &registers, values);

    /* Only the state that the instruction names may matter. */
    Registers named = {0};
    for (uint32_t i = 0; i < REGISTER_COUNT; i++)
        named.general[i] = instruction->needs >> i & 1 ? registers.general[i] : 0;
    memcpy(named.mask, registers.mask, instruction->mask.bytes);
    memcpy(named.gather_index, registers.gather_index, instruction->gather_index.bytes);
    instruction_capture(instruction, CODE_ADDRESS, &named, again);
    REQUIRE(memcmp(values, again, sizeof values) == 0);
    REQUIRE(!instruction->lanes || values[0] >> (instruction->lanes - 1) <= 1);

    /* Leaving the addresses out changes no count. The copy is as short as promised. */
    g_autofree uint64_t *extent =
        g_memdup2(values, instruction_value_count(instruction, false) * sizeof *values);
    Access with[INSTRUCTION_MAX_ACCESSES], without[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count = instruction_accesses(instruction, values, true, with);
    REQUIRE(instruction_accesses(instruction, extent, false, without) == count);
    for (uint32_t i = 0; i < count; i++)
        REQUIRE(with[i].count && with[i].size &&
                access_bytes(&with[i]) == access_bytes(&without[i]));
}

static void check(const Instruction *instruction, void *context)
{
    Checker *checker = context;
    check_description(instruction);
    check_execution(instruction, checker->random);
    checker->shapes[instruction->shape]++;
}

static void test_opcode_space(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    Checker checker = {.random = random};
    sweep_encodings(*state, check, &checker);
    for (size_t shape = 0; shape < G_N_ELEMENTS(checker.shapes); shape++)
        assert_true(checker.shapes[shape] > 0);
}

static void test_random_bytes(void **state)
{
    /* Left to chance, few cases would get past the one-byte opcodes. */
    static const uint8_t leads[] = {0x0f, 0x62, 0xc4, 0xc5, 0x8f, 0x66, 0x67, 0xf3, 0x64, 0xf0};
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    Checker checker = {.random = random};
    for (uint32_t i = 0; i < RANDOM_CASES; i++) {
        const size_t size = (size_t)g_rand_int_range(random, 1, INSTRUCTION_MAX_BYTES + 5);
        g_autofree uint8_t *bytes = g_malloc(size);
        randomise(random, bytes, size);
        if (i % 2)
            bytes[0] = leads[g_rand_int_range(random, 0, sizeof leads)];

        Instruction instruction;
        decoder_decode(*state, bytes, size, CODE_ADDRESS, &instruction);
        assert_in_range(instruction.length, 1, MIN(size, INSTRUCTION_MAX_BYTES));
        assert_memory_equal(instruction.bytes, bytes, instruction.length);
        check(&instruction, &checker);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_opcode_space),
        cmocka_unit_test(test_random_bytes),
    };
    return cmocka_run_group_tests(tests, open_decoder, close_decoder);
}
