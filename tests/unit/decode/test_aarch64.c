/* Tests the AArch64 decoder. GNU as encodes the examples, and what they do is worked out from the
 * manual. */
#include <inttypes.h>
#include <string.h>

#include "tests/unit/decode/rows.h"

#define TRIPLE "aarch64-linux-gnu"

enum { LINK = 30, SP, FLAGS, RANDOM_CASES = 150000 };

static const Assembler assembler = {TRIPLE "-as", "-march=armv8.6-a+fp16+crypto+sha3+sm4+sve", ""};

#define CHECK(format, ...)                                                                         \
    (skip_without(assembler.program), check_rows(*state, &assembler, format, ROWS(__VA_ARGS__)))

static int open_aarch64(void **state)
{
    *state = decoder_new("aarch64", NULL);
    return *state ? 0 : -1;
}

static void test_addressing(void **state)
{
    CHECK(accesses_of, {"ldr x0, [x1]", "R 0x1000 8"}, {"ldrsb x0, [x1, 4095]", "R 0x1fff 1"},
          {"ldurh w0, [x1, -255]", "R 0xf01 2"}, {"ldrsw x0, [sp, 8]", "R 0x1f008 4"},
          {"str q0, [x1, -16]!", "W 0xff0 16"}, {"str h0, [x1], -16", "W 0x1000 2"},
          {"strb wzr, [x1, x2]", "W 0x3000 1"}, {"ldr d0, [x1, x2, lsl 3]", "R 0x11000 8"},
          {"ldr w0, [x1, xzr]", "R 0x1000 4"}, {"ldr w0, .-8", "R 0x3ffff8 4"},
          {"ldr q0, .+32", "R 0x400020 16"}, {"ldrsw x0, .", "R 0x400000 4"},
          {"stp x29, x30, [sp, -32]!", "W 0x1efe0 16"}, {"ldp q0, q1, [x2], 32", "R 0x2000 32"},
          {"ldpsw x0, x1, [x2, 8]", "R 0x2008 8"}, {"stnp wzr, wzr, [x2]", "W 0x2000 8"},
          {"prfm pldl1keep, [x1, 64]", ""}, {"dc civac, x1", ""}, {"adr x0, .", ""});
}

/* x1 holds 0x10028, and x2 has -2 in its low half alone. x3 is a signed pointer. */
static char *odd_accesses_of(Decoder *decoder, const Instruction *instruction)
{
    const Registers registers = {.general = {0, 0x10028, 0x7fffffffe, 0x5a000000003000}};
    uint64_t values[INSTRUCTION_MAX_VALUES];
    instruction_capture(instruction, CODE_ADDRESS, &registers, values);
    return format_accesses(instruction, values);
}

static void test_parts_of_registers_in_addresses(void **state)
{
    CHECK(odd_accesses_of, {"ldr w0, [x1, w2, sxtw 2]", "R 0x10020 4"},
          {"ldrb w0, [x1, w2, uxtw]", "R 0x100010026 1"},
          {"strh w0, [x1, x2, sxtx]", "W 0x800010026 2"}, {"dc zva, x1", "W 0x10000 64"},
          {"ldrab x0, [x3, -8]!", "R 0x2ff8 8"});
}

static void test_structures_and_atomics(void **state)
{
    CHECK(accesses_of, {"ld1 {v0.16b-v3.16b}, [x1], 64", "R 0x1000 64"},
          {"ld3 {v0.4h-v2.4h}, [x1], x2", "R 0x1000 24"},
          {"st2 {v31.2d, v0.2d}, [x1]", "W 0x1000 32"}, {"st1 {v0.s}[3], [x1]", "W 0x1000 4"},
          {"ld4 {v0.b-v3.b}[15], [x1]", "R 0x1000 4"}, {"ld2r {v0.8h, v1.8h}, [x1]", "R 0x1000 4"},
          {"ldaxrh w0, [x1]", "R 0x1000 2 reserving"},
          {"ldxp x0, x2, [x1]", "R 0x1000 16 reserving"},
          {"stlxr w0, x2, [x1]", "W 0x1000 8 if reserved"},
          {"stxrb w0, w2, [x1]", "W 0x1000 1 if reserved"},
          {"stxp w0, w2, w3, [x1]", "W 0x1000 8 if reserved"}, {"ldar x0, [x1]", "R 0x1000 8"},
          {"stlrb w0, [x1]", "W 0x1000 1"}, {"ldaprh w0, [x1]", "R 0x1000 2"},
          {"ldapursw x0, [x1, -4]", "R 0xffc 4"}, {"ldaddal x0, x2, [x1]", "RW 0x1000 8"},
          {"ldsetab w0, wzr, [x1]", "RW 0x1000 1"}, {"stumaxlh w0, [sp]", "RW 0x1f000 2"},
          {"swp w0, w2, [x1]", "RW 0x1000 4"}, {"casal w0, w2, [x1]", "RW 0x1000 4"},
          {"casp x2, x3, x4, x5, [x1]", "RW 0x1000 16"});
}

static void test_scalar_operations(void **state)
{
    CHECK(operations_of, {"add w0, w1, 1, lsl 12", "integer: 1 add i32"},
          {"subs x0, x1, x2, asr 3", "integer: 1 shift i64, 1 sub i64"},
          {"add x0, x1, w2, sxtw", "integer: 1 add i64"},
          {"madd w0, w1, w2, w3", "integer: 1 mul i32, 1 add i32"},
          {"umsubl x0, w1, w2, x3", "integer: 1 mul i32, 1 sub i64"},
          {"smulh x0, x1, x2", "integer: 1 mul i64"}, {"udiv w0, w1, w2", "integer: 1 div i32"},
          {"bic x0, x1, x2", "logic: 1 logic i64"}, {"ubfx w0, w1, 3, 4", "logic: 1 logic i32"},
          {"sbfiz x0, x1, 2, 32", "logic: 1 shift i64"}, {"clz w0, w1", "logic: 1 bitcount i32"},
          {"tst w0, 1", "compare: 1 compare i32"}, {"ccmp x0, 1, 0, ne", "compare: 1 compare i64"},
          {"cbz x0, .", "branch: 1 compare i64"}, {"b.ne .", "branch"},
          {"csel w0, w1, w2, lt", "move: 1 select i32"}, {"cset w0, eq", "move"},
          {"cinc x0, x1, hi", "integer: 1 add i64, 1 select i64"}, {"eor w0, w1, w1", "move"},
          {"eor w0, w1, w1, ror 7", "logic: 1 shift i32, 1 logic i32"}, {"mov x0, sp", "move"},
          {"mov w0, 0x55555555", "move"}, {"movk x0, 1, lsl 16", "move"}, {"sxtb x0, w1", "move"},
          {"uxtb w0, w1", "move"}, {"rev x0, x1", "shuffle"}, {"ldp x0, x1, [sp], 16", "stack"},
          {"ldp x0, x1, [sp, 16]", "move"}, {"crc32ch w0, w1, w2", "crypto: 1 crypto i16"},
          {"ldeorh w0, w1, [x2]", "atomic: 1 logic i16"}, {"dmb ish", "atomic"},
          {"casb w0, w1, [x2]", "atomic: 1 compare i8"}, {"mrs x0, tpidr_el0", "system"},
          {"paciasp", "nop"}, {"bti jc", "nop"}, {"autda x0, sp", "system"});
}

static void test_floating_operations(void **state)
{
    CHECK(operations_of, {"fadd h0, h1, h2", "float: 1 add f16"},
          {"fnmsub d0, d1, d2, d3", "float: 1 fma f64"}, {"fnmul s0, s1, s2", "float: 1 mul f32"},
          {"fmul s0, s1, v2.s[3]", "float: 1 mul f32"}, {"fcmp d0, 0.0", "compare: 1 compare f64"},
          {"fcsel s0, s1, s2, gt", "move: 1 select f32"}, {"fmov x0, d1", "move"},
          {"fcvt h0, d1", "convert: 1 convert f16"}, {"fcvtzs x0, s1", "convert: 1 convert i64"},
          {"ucvtf d0, w1, 4", "convert: 1 convert f64"}, {"frintm d0, d1", "float: 1 round f64"},
          {"fdiv v0.2s, v1.2s, v2.2s", "vector float: 2 div f32"},
          {"fmla v0.8h, v1.8h, v2.h[7]", "vector float: 8 fma f16"},
          {"faddp v0.4s, v1.4s, v2.4s", "vector float: 4 add f32"},
          {"faddp d0, v1.2d", "vector float: 1 add f64"},
          {"fmaxnmv s0, v1.4s", "vector float: 3 minmax f32"},
          {"fabd v0.2d, v1.2d, v2.2d", "vector float: 2 sub f64, 2 abs f64"},
          {"fcvtn2 v0.4s, v1.2d", "convert: 2 convert f32"},
          {"fmlal2 v0.4s, v1.4h, v2.4h", "vector float: 4 fma f16"},
          {"bfmmla v0.4s, v1.8h, v2.8h", "vector float: 16 fma bf16"},
          {"fcmla v0.4s, v1.4s, v2.4s, 90", "vector float: 4 fma f32"},
          {"fcadd v0.4s, v1.4s, v2.4s, 90", "vector float: 2 add f32, 2 sub f32"});
}

static void test_vector_operations(void **state)
{
    CHECK(operations_of, {"add v0.16b, v1.16b, v2.16b", "vector integer: 16 add i8"},
          {"sub d0, d1, d2", "vector integer: 1 sub i64"},
          {"orr v0.4s, 1, lsl 8", "vector integer: 2 logic i64"},
          {"bsl v0.8b, v1.8b, v2.8b", "vector integer: 1 select i64"},
          {"smlal2 v0.4s, v1.8h, v2.8h", "vector integer: 4 mul i16, 4 add i32"},
          {"sqrdmlsh v0.4h, v1.4h, v2.h[1]", "vector integer: 4 mul i16, 4 sub i16"},
          {"udot v0.4s, v1.16b, v2.4b[1]", "vector integer: 16 mul i8, 16 add i32"},
          {"smmla v0.4s, v1.16b, v2.16b", "vector integer: 32 mul i8, 32 add i32"},
          {"uabal v0.8h, v1.8b, v2.8b", "vector integer: 8 sub i8, 8 abs i8, 8 add i16"},
          {"uaddlv h0, v1.16b", "vector integer: 15 add i16"},
          {"uadalp v0.4s, v1.8h", "vector integer: 8 add i32"},
          {"urhadd v0.8b, v1.8b, v2.8b", "vector integer: 8 add i8, 8 shift i8"},
          {"shrn v0.8b, v1.8h, 4", "vector integer: 8 shift i16"},
          {"cnt v0.8b, v1.8b", "vector integer: 8 bitcount i8"},
          {"sqxtun2 v0.16b, v1.8h", "convert: 8 convert i8"}, {"uxtl v0.8h, v1.8b", "move"},
          {"cmeq v0.4s, v1.4s, v1.4s", "move"}, {"movi v0.4s, 1, msl 8", "move"},
          {"mov v0.16b, v1.16b", "move"}, {"mov v0.d[1], x0", "shuffle"},
          {"tbl v0.8b, {v1.16b, v2.16b}, v3.8b", "shuffle"},
          {"aese v0.16b, v1.16b", "crypto: 1 crypto i128"},
          {"sha512h q0, q1, v2.2d", "crypto: 1 crypto i128"},
          {"pmull2 v0.1q, v1.2d, v2.2d", "crypto: 1 crypto i64"});
}

static char *is_known(Decoder *decoder, const Instruction *instruction)
{
    return g_strdup(instruction->class > CLASS_UNCLASSIFIED ? "known" : "unknown");
}

static void test_scalable_vectors_are_not_guessed(void **state)
{
    CHECK(is_known, {"fadd z0.s, z1.s, z2.s", "unknown"}, {"ldr z0, [x0]", "unknown"},
          {"mov z0.d, x0", "unknown"}, {"cntb x0", "unknown"}, {"fadd s0, s1, s2", "known"});
}

static void test_flow(void **state)
{
    CHECK(flow_of, {"b .-0x1000", "jump -4096: b #0x3ff000"}, {"bl .+8", "call 8: bl #0x400008"},
          {"b.hi .-4", "branch -4: b.hi #0x3ffffc"},
          {"tbnz w0, 3, .+64", "branch 64: tbnz w0, #3, #0x400040"},
          {"br x17", "indirect jump 0: br x17"}, {"blr x1", "indirect call 0: blr x1"},
          {"blraa x1, sp", "indirect call 0: blraa x1, sp"},
          {"brabz x16", "indirect jump 0: brabz x16"}, {"ret", "return 0: ret"},
          {"retab", "return 0: retab"}, {"svc 0", "syscall 0: svc #0"},
          {"brk 1000", "trap 0: brk #0x3e8"}, {"udf 0", "trap 0: udf #0"},
          {".inst 0xffffffff", "trap 0: (undecoded)"});
}

static char *text_of(Decoder *decoder, const Instruction *instruction)
{
    return g_strdup(instruction->text);
}

/* Capstone 4 has other names for these, or none. */
static void test_text_is_what_was_assembled(void **state)
{
#define SAME(text) {text, text}
    CHECK(text_of, SAME("mov x0, #0x10000"), SAME("mov w0, #-2"), SAME("mov x0, #0xff00ff00ff00ff"),
          SAME("mov v0.s[1], w2"), SAME("ldsminalh w1, wzr, [sp]"), SAME("staddl x1, [x2]"),
          SAME("caspa w2, w3, w30, wzr, [x0]"), SAME("stlurb w0, [x1, #-256]"),
          SAME("ldraa x0, [x1, #-4096]!"), SAME("pacdzb x3"), SAME("autib1716"), SAME("bti c"),
          SAME("fmov h0, #-0.12500000"), SAME("fmov v0.4h, #31.00000000"),
          SAME("fccmpe h1, h2, #9, le"), SAME("fcvtzu w0, h1, #32"), SAME("scvtf h0, h1, #3"),
          SAME("fcmle v0.8h, v1.8h, #0.0"), SAME("fminnmv h0, v1.4h"),
          SAME("fmulx v0.4h, v1.4h, v15.h[6]"), SAME("sqrdmlah s0, s1, v31.s[2]"),
          SAME("sudot v0.2s, v1.8b, v2.4b[3]"), SAME("fcmla v0.8h, v1.8h, v2.h[3], #270"),
          SAME("frint64x v0.2d, v1.2d"), SAME("xar v0.2d, v1.2d, v2.2d, #63"));
}

/* Tells whether the branch is taken with the flags at none, N, Z, C, V, NV and ZC, and with x0 at
 * 0, 1, 2, 1 << 32 and then 0. */
static char *outcomes_of(Decoder *decoder, const Instruction *instruction)
{
    static const uint64_t states[][2] = {{0}, {8, 1}, {4, 2}, {2, UINT64_C(1) << 32},
                                         {1}, {9},    {6}};
    GString *outcomes = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        const Registers registers = {{states[i][1], [SP] = 1, [FLAGS] = states[i][0] << 28}};
        g_string_append_c(outcomes,
                          "ny"[decoder_condition_holds(decoder, instruction, &registers)]);
    }
    return g_string_free(outcomes, false);
}

static void test_conditions(void **state)
{
    CHECK(outcomes_of, {"b.eq .", "nnynnny"}, {"b.lo .", "yyynyyn"}, {"b.mi .", "nynnnyn"},
          {"b.vc .", "yyyynny"}, {"b.hi .", "nnnynnn"}, {"b.ge .", "ynyynyy"},
          {"b.le .", "nyynyny"}, {"b.nv .", "yyyyyyy"}, {"cbz x0, .", "ynnnyyy"},
          {"cbnz w0, .", "nyynnnn"}, {"cbz xzr, .", "yyyyyyy"}, {"tbz w0, 1, .", "yynyyyy"},
          {"tbnz x0, 32, .", "nnnynnn"});
}

static void test_moves(void **state)
{
    CHECK(moves_of, {"ldr x0, [x1], 8", "x0 = copy memory 0 0, x1 = copy x1 0 8"},
          {"stp x29, xzr, [sp, -32]!",
           "memory = copy x29 0 0, memory = copy 0 0 0, sp = copy sp 0 -32"},
          {"ldr x0, .", "x0 = copy memory 0 0"}, {"ldp xzr, x1, [x2]", ""},
          {"ldpsw x0, x1, [x2]", ""}, {"ldr d0, [x1]", ""}, {"mov x29, sp", "x29 = copy sp 0 0"},
          {"mov w0, -16", "x0 = copy 0 0 4294967280"}, {"mov w0, w1", ""},
          {"sub sp, sp, 2, lsl 12", "sp = copy sp 0 -8192"},
          {"adr x0, .+20", "x0 = copy next 0 16"},
          {".inst 0xb0000000" /* adrp x0, the next page */, "x0 = copy next 0 4092"},
          {"add x0, x1, x2", "x0 = sum x1 x2 0"}, {"add x0, x1, w2, sxtw", "x0 = index x1 x2 0"},
          {"sub x0, x1, x2", "x0 = difference x1 x2 0"},
          {"smaddl x0, w1, w2, x3", "x0 = index x3 x1 0"},
          {"and sp, x9, -64", "sp = mask x9 0 -64"}, {"cmp x0, 0", "cpsr = test x0 0 0"},
          {"csel x0, x1, xzr, ne", "x0 = choice x1 0 0 if cpsr is not 0"}, {"b.eq .", "cpsr is 0"},
          {"cbnz x3, .", "x3 is not 0"}, {"paciasp", "x30 = copy x30 0 0"});
}

static char *registers_of(Decoder *decoder, const Instruction *instruction)
{
    return g_strdup_printf("%" PRIx64 " > %" PRIx64 " %+d", instruction->reads, instruction->writes,
                           instruction->shifts.by);
}

static void test_registers(void **state)
{
    CHECK(registers_of, {"adcs x0, x1, x2", "100000006 > 100000001 +0"}, {"movk w1, 1", "2 > 2 +0"},
          {"cmp x1, x2", "6 > 100000000 +0"}, {"ldp x0, x1, [x2], -16", "4 > 7 -16"},
          {"str x0, [sp, -256]!", "80000001 > 80000000 +0"}, {"ld1 {v0.4s}, [x1], x2", "6 > 2 +0"},
          {"stxr w0, x1, [x2]", "6 > 1 +0"}, {"ldadd x0, x1, [x2]", "5 > 2 +0"},
          {"casp x0, x1, x2, x3, [x4]", "1f > 3 +0"}, {"blr x1", "2 > 40000000 +0"},
          {"ret", "40000000 > 0 +0"}, {"autiasp", "c0000000 > 40000000 +0"},
          {"pacia1716", "30000 > 20000 +0"}, {"msr nzcv, x0", "1 > 100000000 +0"},
          {"mrs x0, nzcv", "100000000 > 1 +0"}, {"svc 0", "1ffffffff > 1ffffffff +0"});
}

/* A general register has two cells, a vector four, and the flags one. */
static char *cells_of(Decoder *decoder, const Instruction *instruction)
{
    const Dependences cells = decoder_dependences(decoder, instruction);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < cells.output_count; i++)
        kept += memchr(cells.inputs, cells.outputs[i], cells.input_count) != NULL;
    return g_strdup_printf("%d in, %d at, %d out, %u both, %d updated, parts %d:%d",
                           cells.input_count, cells.address_count, cells.output_count, kept,
                           cells.update_count, cells.part_size, cells.part_cells);
}

static void test_dependences(void **state)
{
    CHECK(cells_of, {"fadd s0, s1, s2", "2 in, 0 at, 4 out, 0 both, 0 updated, parts 0:0"},
          {"fmla v0.2d, v1.2d, v2.d[1]", "10 in, 0 at, 4 out, 4 both, 0 updated, parts 0:0"},
          {"mov v0.s[1], v0.s[2]", "1 in, 0 at, 1 out, 0 both, 0 updated, parts 0:0"},
          {"mov v0.b[1], w0", "3 in, 0 at, 1 out, 1 both, 0 updated, parts 0:0"},
          {"xtn2 v0.4s, v1.2d", "4 in, 0 at, 2 out, 0 both, 0 updated, parts 0:0"},
          {"eor v0.8b, v0.8b, v0.8b", "0 in, 0 at, 4 out, 0 both, 0 updated, parts 0:0"},
          {"ldr x0, [x1, x2]", "0 in, 4 at, 2 out, 0 both, 0 updated, parts 0:0"},
          {"ldp s0, s1, [x0], 8", "0 in, 2 at, 8 out, 0 both, 2 updated, parts 4:4"},
          {"stp xzr, x1, [sp, -16]!", "4 in, 0 at, 0 out, 0 both, 0 updated, parts 8:2"},
          {"st1 {v0.2s-v2.2s}, [x0]", "6 in, 2 at, 0 out, 0 both, 0 updated, parts 8:2"},
          {"st2 {v0.2s, v1.2s}, [x0]", "4 in, 2 at, 0 out, 0 both, 0 updated, parts 0:0"},
          {"dc zva, x0", "0 in, 2 at, 0 out, 0 both, 0 updated, parts 0:0"});
}

static void check_cells(const Instruction *instruction, const Dependences *cells)
{
    assert_true(cells->input_count <= MAX_DEPENDENCES && cells->output_count <= MAX_DEPENDENCES);
    for (uint32_t i = 0; i < cells->output_count; i++)
        assert_true(cells->outputs[i] >= CELL_OWN ||
                    instruction->writes >> cells->outputs[i] / CELLS_PER_REGISTER & 1);
    const MemoryOperand *memory = &instruction->operands[0];
    if (cells->part_size)
        assert_int_equal(memory->size / cells->part_size * cells->part_cells,
                         memory->reads ? cells->output_count : cells->input_count);
}

static void test_any_word(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint32_t classes = 0;
    for (uint32_t i = 0; i < RANDOM_CASES; i++) {
        const uint32_t word = g_rand_int(random);
        Instruction instruction;
        decoder_decode(*state, (const uint8_t *)&word, sizeof word, CODE_ADDRESS, &instruction);
        classes |= 1U << instruction.class;
        assert_int_equal(instruction.length, sizeof word);
        assert_int_equal(instruction.needs & ~instruction.reads, 0);
        assert_int_equal((instruction.reads | instruction.writes) >> (FLAGS + 1), 0);
        assert_true(instruction.flow != FLOW_CALL || instruction.writes == 1U << LINK);
        assert_in_range(instruction.move_count, 0, INSTRUCTION_MAX_MOVES);
        if (instruction.operand_count)
            assert_in_range(instruction.operands[0].size, 1, 64);
        else if (instruction.class > CLASS_UNCLASSIFIED && instruction.class != CLASS_NOP)
            assert_null(strstr(instruction.text, ", ["));
        for (uint32_t k = 0; k < instruction.operation_count; k++) {
            assert_in_range(instruction.operations[k].count, 1, 32);
            assert_in_range(instruction.operations[k].type, TYPE_I8, TYPE_F64);
        }
        const Dependences cells = decoder_dependences(*state, &instruction);
        check_cells(&instruction, &cells);
        decoder_decode(*state, (const uint8_t *)&word, i % sizeof word, 0, &instruction);
        assert_int_equal(instruction.class, CLASS_UNDECODED);
    }
    /* Returns are too rare to occur by chance, and AArch64 has no string instructions. */
    assert_int_equal(classes | 1U << CLASS_RETURN | 1U << CLASS_STRING, (1U << CLASS_COUNT) - 1);
}

/* tests/unit/cpu/test_lifting.c checks the values. */
static void test_lifting(void **state)
{
    CHECK(lifted_of, {"add x0, x1, w2, sxtw 2", "shift i64, add i64"},
          {"subs w0, w0, 1", "flags i32>3, sub i32"}, {"adds w0, w0, w1", "add i32, result i32>3"},
          {"adds w0, w0, 1", "flags i32>3, sub i32"}, {"bic w0, w1, w1, asr 31", "select"},
          {"tst w0, 4", "logic i32, result i32>3"}, {"sbc x0, x1, x2", "carry, sub i64"},
          {"smsubl x0, w1, w2, x3", "mul i32, sub i64"}, {"movk x0, 1, lsl 32", ""},
          {"ubfx w0, w1, 8, 8", ""}, {"sbfx w0, w1, 15, 16", "shift i32"},
          {"ubfx w0, w1, 3, 4", "shift i32, logic i32"}, {"bfi w0, w1, 16, 8", ""},
          {"adrp x0, .", "derive"}, {"cset w0, gt", "condition<2"},
          {"cneg w0, w1, mi", "sub i32, condition<2, select"},
          {"csinc w0, w1, wzr, lt", "condition<2, select"},
          {"fccmp s0, s1, 0, gt", "compare f32, condition<2, select, result i32>3"},
          {"b.hi .", "condition<2, branch"}, {"tbz w0, 31, .", "compare i32, branch"},
          {"tbnz w0, 2, .", "logic i32, compare i32, branch"}, {"blr x1", "branch, derive"},
          {"ret", ""}, {"stp q0, q1, [x0], 32", "2 store, derive"},
          {"st3 {v0.2s-v2.2s}, [x0]", "6 store"}, {"ld2r {v0.8h, v1.8h}, [x1]", ""},
          {"fmsub d0, d1, d2, d3", "fused mul f64, fused sub f64"},
          {"fmla v0.4s, v1.4s, v2.s[1]", "4 fused mul f32, 4 fused add f32"},
          {"smlal2 v0.4s, v1.8h, v2.8h", "4 mul i16, 4 add i32"},
          {"sdot v0.2s, v1.8b, v2.4b[3]", "8 mul i8, 8 add i32"},
          {"uadalp v0.4s, v1.8h", "8 add i32"}, {"saddlv s0, v1.8h", "7 add i32"},
          {"faddp s0, v1.2s", "add f32"}, {"fmaxnmv s0, v1.4s", "3 minmax f32"},
          {"uabal v0.8h, v1.8b, v2.8b", "8 sub i16, 8 abs i16, 8 add i16"},
          {"sqrshrn v0.4h, v1.4s, 15", "4 add i32, 4 shift i32, 4 convert i16"},
          {"sxtl v0.4s, v1.4h", ""}, {"xtn2 v0.8h, v1.4s", ""}, {"cmeq v0.4s, v1.4s, v1.4s", ""},
          {"fcmgt v0.2d, v1.2d, 0", "2 compare f64"}, {"bit v0.16b, v1.16b, v2.16b", "3 logic i64"},
          {"tbx v0.8b, {v1.16b, v2.16b}, v3.8b", "8 lookup"},
          {"scvtf s0, w0, 15", "convert f32, mul f32"}, {"fcvtms w0, d0", "round f64, convert i32"},
          {"fcvtl2 v0.2d, v1.4s", "2 convert f64"}, {"fcvtzs v0.4s, v1.4s", "4 convert i32"});
}

static void test_census(void **state)
{
    take_cross_census(*state, TRIPLE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_addressing),
        cmocka_unit_test(test_parts_of_registers_in_addresses),
        cmocka_unit_test(test_structures_and_atomics),
        cmocka_unit_test(test_scalar_operations),
        cmocka_unit_test(test_floating_operations),
        cmocka_unit_test(test_vector_operations),
        cmocka_unit_test(test_scalable_vectors_are_not_guessed),
        cmocka_unit_test(test_flow),
        cmocka_unit_test(test_text_is_what_was_assembled),
        cmocka_unit_test(test_conditions),
        cmocka_unit_test(test_moves),
        cmocka_unit_test(test_registers),
        cmocka_unit_test(test_dependences),
        cmocka_unit_test(test_any_word),
        cmocka_unit_test(test_lifting),
        cmocka_unit_test(test_census),
    };
    return cmocka_run_group_tests(tests, open_aarch64, close_decoder);
}
