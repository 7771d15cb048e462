/* Tests the decoder of 32-bit Arm. What is expected comes from the architecture's reference
 * manuals. */
#include <inttypes.h>
#include <string.h>

#include "driver/decode/arm/arm.h"
#include "tests/unit/decode/rows.h"

#define TRIPLE "arm-linux-gnueabihf"
#define PREAMBLE ".syntax unified\n.fpu crypto-neon-fp-armv8\n.balign 4\n"

enum { A32 = 1, THUMB = 2, BOTH = A32 | THUMB, CORTEX_M = 4 };

static int open_arm(void **state)
{
    *state = decoder_new("arm", NULL);
    return *state ? 0 : -1;
}

static void check(Decoder *decoder, uint32_t sets, Formatter format, const Row *rows, size_t count)
{
    static const Assembler assemblers[] = {
        {TRIPLE "-as", "-march=armv8-a+crc", PREAMBLE ".arm"},
        {TRIPLE "-as", "-march=armv8-a+crc", PREAMBLE ".thumb", DECODE_THUMB},
        {TRIPLE "-as", "-march=armv8.1-m.main+mve", ".syntax unified\n.thumb", DECODE_THUMB},
    };
    skip_without(TRIPLE "-as");
    for (size_t i = 0; i < G_N_ELEMENTS(assemblers); i++)
        if (sets >> i & 1)
            check_rows(decoder, &assemblers[i], format, rows, count);
}

#define CHECK(sets, format, ...) check(*state, sets, format, ROWS(__VA_ARGS__))

static Instruction decode_word(Decoder *decoder, DecodeMode mode, uint32_t word, uint64_t address)
{
    const uint32_t stored = GUINT32_TO_LE(word);
    Instruction instruction;
    decoder_decode_in(decoder, mode, (const uint8_t *)&stored, sizeof stored, address,
                      &instruction);
    return instruction;
}

static void test_accesses(void **state)
{
    CHECK(BOTH, accesses_of, {"ldr r0, [r1, #4]", "R 0x1004 4"},
          {"ldrsb r0, [r1, r2]", "R 0x3000 1"}, {"strh r0, [r1, #-2]!", "W 0xffe 2"},
          {"ldrb r0, [r1], #1", "R 0x1000 1"}, {"str r0, [r1, r2, lsl #2]", "W 0x9000 4"},
          {"ldr r1, [r0, #-4]", "R 0xfffffffc 4"}, {"ldrd r2, r3, [r1, #-8]", "R 0xff8 8"},
          {"strd r2, r3, [r1], #8", "W 0x1000 8"}, {"push {r4, r5, lr}", "W 0xcff4 12"},
          {"pop {r4-r11, pc}", "R 0xd000 36"}, {"push {r8}", "W 0xcffc 4"},
          {"pop {r8}", "R 0xd000 4"}, {"ldm r1!, {r2, r3}", "R 0x1000 8"},
          {"stmdb r1, {r2-r5}", "W 0xff0 16"}, {"ldrexh r0, [r1]", "R 0x1000 2 reserving"},
          {"strex r0, r2, [r1]", "W 0x1000 4 if reserved"},
          {"strexd r0, r2, r3, [r1]", "W 0x1000 8 if reserved"}, {"stlb r0, [r1]", "W 0x1000 1"},
          {"vldr s1, [r1, #8]", "R 0x1008 4"}, {"vstr d1, [r1, #-8]", "W 0xff8 8"},
          {"vpush {d8-d15}", "W 0xcfc0 64"}, {"vldmia r1!, {s0-s31}", "R 0x1000 128"},
          {"vld1.8 {d0-d3}, [r1:128]!", "R 0x1000 32"},
          {"vst3.16 {d0, d2, d4}, [r1], r2", "W 0x1000 24"},
          {"vld4.16 {d0[1], d1[1], d2[1], d3[1]}, [r1]", "R 0x1000 8"},
          {"vld1.32 {d0[], d1[]}, [r1]", "R 0x1000 4"}, {"pld [r1, #64]", ""});
    /* The pc reads 8 ahead in A32, and 4 in Thumb. */
    CHECK(A32, accesses_of, {"ldr r0, [pc, #4]", "R 0x40000c 4"},
          {"ldr r0, [pc, r1]", "R 0x401008 4"}, {"ldr r0, [r3, -r1, lsl #1]", "R 0x1000 4"},
          {"ldr r0, [r1, r2, lsr #4]", "R 0x1200 4"}, {"ldr r0, [r1, r2, lsl #8]", "R 0x201000 4"},
          {"ldr r0, [r1, r2, asr #32]", "R 0x1000 4"},
          {"ldr r0, [r1, r2, ror #16]", "R 0x20001000 4"}, {"ldr r0, [r1], -r2", "R 0x1000 4"},
          {"ldmib r1, {r2, r3}", "R 0x1004 8"}, {"stmda r1!, {r2, r3, r4}", "W 0xff8 12"},
          {".inst 0xe1010092", "RW 0x1000 4"} /* swp r0, r2, [r1] */);
    CHECK(THUMB, accesses_of, {"ldr r0, [pc, #8]", "R 0x40000c 4"},
          {"vldr d0, [pc, #-8]", "R 0x3ffffc 8"}, {"tbb [pc, r1]", "R 0x401004 1"},
          {"tbh [r2, r1, lsl #1]", "R 0x4000 2"});
}

/* A literal is found from the pc rounded down, but a branch table from the pc itself. */
static void test_unaligned_pc(void **state)
{
    static const struct {
        uint32_t word;
        uint64_t address;
    } rows[] = {{0x4802, 0x100c}, {0x0008f8df, 0x100c}, {0xf000e8df, 0x1006}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Instruction instruction = decode_word(*state, DECODE_THUMB, rows[i].word, 0x1002);
        uint64_t values[INSTRUCTION_MAX_VALUES];
        instruction_capture(&instruction, 0x1002, &(Registers){0}, values);
        assert_int_equal(values[0], rows[i].address);
    }
    assert_int_equal(decode_word(*state, DECODE_THUMB, 0xe804f000, 0x1002).target, 10); /* blx */
}

static void test_core_operations(void **state)
{
    CHECK(BOTH, operations_of, {"adds r0, #1", "integer: 1 add i32"},
          {"rsb r0, r1, r2, lsl #3", "integer: 1 shift i32, 1 sub i32"},
          {"lsrs r0, r1, #2", "logic: 1 shift i32"}, {"bics r0, r1", "logic: 1 logic i32"},
          {"teq r0, r1", "compare: 1 compare i32"}, {"eors r0, r0", "move"}, {"mvn r0, #1", "move"},
          {"mvn r0, r1", "logic: 1 logic i32"}, {"movt r0, #1", "move"}, {"adr r0, .", "move"},
          {"uxtb r0, r1, ror #8", "move: 1 shift i32"},
          {"ubfx r0, r1, #2, #3", "logic: 1 logic i32"}, {"clz r0, r1", "logic: 1 bitcount i32"},
          {"rev r0, r1", "shuffle"}, {"sdiv r0, r1, r2", "integer: 1 div i32"},
          {"mls r0, r1, r2, r3", "integer: 1 mul i32, 1 sub i32"},
          {"umlal r0, r1, r2, r3", "integer: 1 mul i32, 1 add i64"},
          {"smlabt r0, r1, r2, r3", "integer: 1 mul i16, 1 add i32"},
          {"smlad r0, r1, r2, r3", "vector integer: 2 mul i16, 2 add i32"},
          {"smlsld r0, r1, r2, r3", "vector integer: 2 mul i16, 1 sub i64, 1 add i64"},
          {"qadd r0, r1, r2", "integer: 1 add i32"},
          {"uqsub8 r0, r1, r2", "vector integer: 4 sub i8"},
          {"shadd16 r0, r1, r2", "vector integer: 2 add i16, 2 shift i16"},
          {"usada8 r0, r1, r2, r3", "vector integer: 4 sub i8, 4 abs i8, 4 add i32"},
          {"ssat r0, #16, r1, asr #15", "convert: 1 shift i32, 1 convert i32"},
          {"sel r0, r1, r2", "shuffle: 4 select i8"}, {"crc32w r0, r1, r2", "crypto: 1 crypto i32"},
          {"ldr r0, [r1, r2, lsl #2]", "move"}, {"push {r8}", "stack"}, {"vpop {d8}", "stack"},
          {"ldr r0, [sp, #4]!", "move"}, {"dmb ish", "atomic"},
          {"mrc p15, 0, r0, c13, c0, 3", "system"});
    CHECK(CORTEX_M, operations_of, {"cbz r0, .+4", "branch: 1 compare i32"},
          {"mrs r0, primask", "system"}, {"msr basepri, r0", "system"}, {"cpsid i", "system"},
          {"wfi", "system"}, {"csel r0, r1, r2, eq", "undecoded"}, {"lsll r0, r1, #3", "undecoded"},
          {"sg", "undecoded"}, {"vldrw.u32 q0, [r0]", "unclassified"},
          {".inst.w 0xed902f80", "unclassified"}, /* vldr fpscr, [r0] */
          {"mcr p0, 0, r0, c0, c0, 0", "unclassified"});
}

static void test_vector_operations(void **state)
{
    CHECK(BOTH, operations_of, {"vadd.f32 s0, s1, s2", "float: 1 add f32"},
          {"vadd.f32 d0, d1, d2", "vector float: 2 add f32"},
          {"vdiv.f64 d0, d1, d2", "float: 1 div f64"},
          {"vmla.f64 d0, d1, d2", "float: 1 mul f64, 1 add f64"},
          {"vmls.f32 q0, q1, d4[1]", "vector float: 4 mul f32, 4 sub f32"},
          {"vfma.f32 q0, q1, q2", "vector float: 4 fma f32"},
          {"vneg.f64 d0, d1", "float: 1 logic f64"},
          {"vneg.s16 d0, d1", "vector integer: 4 sub i16"},
          {"vcmpe.f32 s0, #0", "compare: 1 compare f32"}, {"vmrs APSR_nzcv, fpscr", "move"},
          {"vcvt.f64.s32 d0, s0", "convert: 1 convert f64"},
          {"vcvt.s32.f64 d0, d0, #4", "convert: 1 convert i32"},
          {"vcvt.f16.f32 d0, q1", "convert: 4 convert f16"},
          {"vmlal.s16 q0, d2, d3", "vector integer: 4 mul i16, 4 add i32"},
          {"vaddw.u8 q0, q1, d4", "vector integer: 8 add i16"},
          {"vpadal.u8 q0, q1", "vector integer: 16 add i16"},
          {"vqrshrn.s32 d0, q1, #4", "vector integer: 4 shift i32"},
          {"vqmovn.s32 d0, q1", "convert: 4 convert i16"},
          {"vand q0, q1, q2", "vector integer: 2 logic i64"}, {"veor q0, q1, q1", "move"},
          {"vbsl d0, d1, d2", "vector integer: 1 select i64"}, {"vmov q0, q1", "move"},
          {"vmov.32 r0, d0[1]", "shuffle"}, {"vzip.8 q0, q1", "shuffle"},
          {"vmull.p64 q0, d2, d3", "crypto: 1 crypto i64"},
          {"aese.8 q0, q1", "crypto: 1 crypto i128"});
}

static void test_flow(void **state)
{
    CHECK(BOTH, flow_of, {"b .+16", "jump 16: b #0x400010"},
          {"bls .-8", "branch -8: bls #0x3ffff8"}, {"bl .+64", "call 64: bl #0x400040"},
          {"blx r3", "indirect call 0: blx r3"}, {"bx r3", "indirect jump 0: bx r3"},
          {"bx lr", "return 0: bx lr"}, {"mov pc, lr", "return 0: mov pc, lr"},
          {"pop {r4, pc}", "return 0: pop {r4, pc}"},
          {"ldr pc, [r0, #4]", "indirect jump 0: ldr pc, [r0, #4]"},
          {"subs pc, lr, #4", "trap 0: subs pc, lr, #4"}, {"svc 0", "syscall 0: svc #0"},
          {"bkpt 1", "trap 0: bkpt #1"}, {"udf 1", "trap 0: udf #1"});
    CHECK(A32, flow_of, {"addls pc, pc, r0, lsl #2", "indirect jump 0: addls pc, pc, r0, lsl #2"},
          {"ldmdb r11, {r11, sp, pc}", "return 0: ldmdb r11, {r11, sp, pc}"});
    CHECK(THUMB, flow_of, {"cbnz r1, .+8", "branch 8: cbnz r1, #0x400008"},
          {"bgt.w .+4096", "branch 4096: bgt #0x401000"},
          {"tbb [pc, r0]", "indirect jump 0: tbb [pc, r0]"});
}

static char *registers_of(Decoder *decoder, const Instruction *instruction)
{
    return g_strdup_printf("%s%s %" PRIx64 " > %" PRIx64, instruction->opcode,
                           instruction->is_predicated ? "?" : "", instruction->reads,
                           instruction->writes);
}

static void test_registers(void **state)
{
    CHECK(BOTH, registers_of, {"adcs r0, r1", "adcs 10003 > 10001"}, {"movt r2, #1", "movt 4 > 4"},
          {"smull r0, r1, r2, r3", "smull c > 3"}, {"umaal r0, r1, r2, r3", "umaal f > 3"},
          {"ldr r0, [r1, #4]!", "ldr 2 > 3"}, {"strex r0, r1, [r2]", "strex 6 > 1"},
          {"vmov r0, r1, d0", "vmov 0 > 3"}, {"vmov s0, s1, r0, r1", "vmov 3 > 0"},
          {"vld1.8 {d0}, [r0], r1", "vld1.8 3 > 1"}, {"blx r3", "blx 8 > 4000"},
          {"uadd8 r0, r1, r2", "uadd8 6 > 10001"}, {"mrs r0, apsr", "mrs 10000 > 1"},
          {"vmrs APSR_nzcv, fpscr", "vmrs 0 > 10000"}, {"mrc p15, 0, r2, c13, c0, 3", "mrc 0 > 4"});
    CHECK(A32, registers_of, {"addsvs r0, r1, r2, lsl r3", "adds? 1000e > 10001"},
          {"bxeq lr", "bx? 14000 > 0"}, {"bne .", "bne 10000 > 0"}, {"blls .", "bl? 10000 > 4000"});
    /* In an IT block, a narrow instruction leaves the flags alone. */
    CHECK(THUMB, registers_of, {"itete ge", "it 0 > 0"}, {"addge r0, r1, r2", "add? 10006 > 1"},
          {"vaddlt.f32 s0, s0, s1", "vadd.f32? 10000 > 0"}, {"ldrge.w r0, [r1]", "ldr? 10002 > 1"},
          {"blt .", "blt 10000 > 0"}, {"adds r0, r1, r2", "adds 6 > 10001"},
          {"cbz r2, .+4", "cbz 4 > 0"});
    CHECK(CORTEX_M, registers_of, {"msr msp, r0", "msr 1 > 17f00"});
}

static void test_moves(void **state)
{
    CHECK(
        BOTH, moves_of, {"mov r0, r8", "r0 = copy r8 0 0"}, {"sub sp, #16", "sp = copy sp 0 -16"},
        {"movw r0, #300", "r0 = copy 0 0 300"}, {"movt r0, #1", "r0 = top r0 0 65536"},
        {"add r0, r1, r2, lsl #2", "r0 = index r1 r2 0"},
        {"mla r0, r1, r2, r3", "r0 = index r3 r1 0"}, {"bic r0, r1, #7", "r0 = mask r1 0 -8"},
        {"bfc r4, #0, #6", "r4 = mask r4 0 -64"}, {"ldrh r0, [r1], #2", "r1 = copy r1 0 2"},
        {"push {r4, lr}", "sp = copy sp 0 -8"},
        {"ldrd r2, r3, [r1, #8]!", "r2 = copy memory 0 0, r3 = copy memory 0 0, r1 = copy r1 0 8"});
    CHECK(A32, moves_of, {"add r0, pc, r0", "r0 = sum next r0 4"},
          {"add r12, pc, #1, 12", "r12 = copy next 0 1048580"});
    CHECK(THUMB, moves_of, {"add r0, pc", "r0 = sum next r0 2"}, {"cbz r1, .+4", "r1 is 0"});
    assert_int_equal(decode_word(*state, DECODE_THUMB, 0xbd30, 0).listed,
                     0x30); /* pop r4, r5, pc */
}

/* Formats the counts of cells as "inputs, addresses > outputs, updates", and the size of a part. */
static char *dependences_of(Decoder *decoder, const Instruction *instruction)
{
    const Dependences found = decoder_dependences(decoder, instruction);
    return g_strdup_printf("%d %d > %d %d by %d", found.input_count, found.address_count,
                           found.output_count, found.update_count, found.part_size);
}

static void test_dependences(void **state)
{
    CHECK(BOTH, dependences_of, {"adcs r0, r1", "5 0 > 5 0 by 0"},
          {"eor r0, r1, r1", "0 0 > 2 0 by 0"}, {"ldm r0!, {r1-r3}", "0 2 > 6 2 by 4"},
          {"push {r4, lr}", "4 0 > 0 0 by 4"}, {"vld2.8 {d0, d1}, [r0]", "0 2 > 4 0 by 0"},
          {"vmla.f32 q0, q1, d4[1]", "9 0 > 4 0 by 0"},
          {"vmul.f32 d0, d1, d1[1]", "2 0 > 2 0 by 0"}, {"vmov.8 d0[5], r0", "3 0 > 1 0 by 0"});

    /* This is addgt r0, r1, r2, whose condition reads NZ and V. */
    const Instruction done = decode_word(*state, 0, 0xc0810002, 0);
    const Instruction skipped = instruction_skipped(&done);
    expect_text("done", dependences_of(*state, &done), "4 0 > 2 0 by 0");
    expect_text("skipped", dependences_of(*state, &skipped), "0 0 > 0 0 by 0");
    assert_int_equal(decoder_dependences(*state, &done).condition_count, 2);
    assert_int_equal(decoder_dependences(*state, &skipped).condition_count, 2);
}

static void test_conditions(void **state)
{
    /* Bit n is for NZCV = n; the odd conditions are the opposites. */
    static const uint16_t truths[] = {0xf0f0, 0xcccc, 0xff00, 0xaaaa, 0x0c0c, 0xaa55, 0x0a05};
    for (uint32_t condition = 0; condition < 14; condition++) {
        const Instruction forms[] = {
            decode_word(*state, 0, condition << 28 | 0x01a00001, 0),
            decode_word(*state, (DecodeMode)(condition << 12 | 0x800 | DECODE_THUMB), 0x4608, 0),
            decode_word(*state, DECODE_THUMB, 0xd000 | condition << 8, 0),
            decode_word(*state, DECODE_THUMB, 0x8000f000 | condition << 6, 0)};
        for (uint32_t i = 0; i < 16 * G_N_ELEMENTS(forms); i++) {
            const Registers registers = {.general[ARM_FLAGS] = i % 16 << 28};
            assert_int_equal(decoder_condition_holds(*state, &forms[i / 16], &registers),
                             (truths[condition / 2] >> i % 16 ^ condition) & 1);
        }
    }
    const Instruction cbz = decode_word(*state, DECODE_THUMB, 0xb102, 0);
    assert_true(decoder_condition_holds(*state, &cbz, &(Registers){{1, 1, 0}}));
    assert_false(decoder_condition_holds(*state, &cbz, &(Registers){{0, 0, 1}}));
}

static void test_modes(void **state)
{
    assert_int_equal(decoder_mode(*state, 0x60000010), 0);
    assert_int_equal(decoder_mode(*state, 0x60000030), DECODE_THUMB);
    /* The processor is in SysTick. */
    assert_int_equal(decoder_mode(*state, 0x0100000f), DECODE_THUMB);
    assert_int_equal(decoder_mode(*state, 0x01005000), DECODE_THUMB); /* An ldm was interrupted. */
    assert_int_equal(decoder_mode(*state, 0x0600a830), 0xab00 | DECODE_THUMB);
    /* After itete ge, the conditions are ge, lt, ge and lt, as the mask moves up. */
    Instruction instruction = decode_word(*state, DECODE_THUMB, 0xbfab, 0);
    static const uint8_t states[] = {0xab, 0xb6, 0xac, 0xb8, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        assert_int_equal(instruction.next_mode, states[i] << 8 | DECODE_THUMB);
        instruction = decode_word(*state, instruction.next_mode, 0xffffffff, 0);
        assert_int_equal(instruction.length, 4);
    }
}

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail_msg("'%s' breaks %s", instruction->text, #condition);                             \
    } while (0)

static bool is_place(uint8_t number, RegisterSet set)
{
    return number >= REGISTER_MEMORY || (set >> number & 1);
}

static void check_invariants(Decoder *decoder, const Instruction *instruction)
{
    const MemoryOperand *operand = &instruction->operands[0];
    const RegisterSet reads = instruction->reads, writes = instruction->writes;
    REQUIRE(!((reads | writes) & ~ARM_ALL_REGISTERS));
    REQUIRE(!(instruction->needs & ~reads) && !(instruction->overwrites & ~writes));
    REQUIRE(!instruction->is_predicated ||
            (reads >> ARM_FLAGS && instruction->flow != FLOW_BRANCH));
    REQUIRE(instruction->flow != FLOW_CALL || writes >> ARM_LR & 1);
    REQUIRE(!(instruction->listed & ~(operand->reads ? writes : reads)));
    REQUIRE(!instruction->operand_count ||
            (operand->size && operand->size <= 128 && is_place(operand->base, instruction->needs) &&
             is_place(operand->index, instruction->needs)));
    REQUIRE(instruction->operation_count <= INSTRUCTION_MAX_OPERATIONS);
    for (uint32_t i = 0; i < instruction->operation_count; i++)
        REQUIRE(instruction->operations[i].count && instruction->operations[i].type < TYPE_COUNT);
    REQUIRE(instruction->move_count <= INSTRUCTION_MAX_MOVES);
    for (const Move *move = instruction->moves; move < instruction->moves + instruction->move_count;
         move++)
        REQUIRE(is_place(move->to, writes) && is_place(move->from, reads) &&
                is_place(move->other, reads));
    const Dependences dependences = decoder_dependences(decoder, instruction);
    REQUIRE(dependences.update_count <= CELLS_PER_REGISTER);
}

/* What was decoded in between, an IT above all, must make no difference. */
static void test_random_bytes(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t i = 0; i < 150000; i++) {
        const uint32_t bits = g_rand_int(random);
        const DecodeMode modes[] = {0, DECODE_THUMB,
                                    (DecodeMode)(bits >> 16 & 0xff00) | DECODE_THUMB};
        const DecodeMode mode = modes[i % 3];
        const uint32_t word = g_rand_int(random) | (mode && bits % 4 ? 0xe800 : 0);
        const Instruction first = decode_word(*state, mode, word, CODE_ADDRESS);
        check_invariants(*state, &first);
        decode_word(*state, DECODE_THUMB, 0xbf00 | (bits & 0xff), 0);
        const Instruction again = decode_word(*state, mode, word, CODE_ADDRESS);
        assert_string_equal(first.text, again.text);
        assert_int_equal(first.writes, again.writes);
    }
    Instruction cut;
    decoder_decode_in(*state, DECODE_THUMB, (const uint8_t[]){0x00, 0xf0}, 2, 0, &cut);
    assert_int_equal(cut.class, CLASS_UNDECODED);
}

/* The shared libraries are stripped, so only the archives tell objdump what is code. */
static char *skipped_lifted_of(Decoder *decoder, const Instruction *instruction)
{
    const Instruction skipped = instruction_skipped(instruction);
    return lifted_of(decoder, &skipped);
}

/* tests/unit/cpu/test_lifting.c checks the values. */
static void test_lifting(void **state)
{
    CHECK(BOTH, lifted_of, {"add r0, r1, r2, asr #15", "shift i32, add i32"},
          {"rsbs r0, r1, #0", "flags i32>3, sub i32"}, {"movs r0, #1", "result i32>2"},
          {"lsls r0, r1, #1", "shift i32, result i32>3"}, {"adc r0, r1, r2", "carry, add i32"},
          {"movt r0, #1", ""}, {"add r0, pc", "2 derive"}, {"and r0, r1, r2, asr #31", "select"},
          {"mvn r0, #1", ""}, {"uxtb r0, r1, ror #8", ""}, {"pkhbt r0, r1, r2, lsl #16", ""},
          {"sxtb16 r0, r1, ror #8", ""}, {"smlal r0, r1, r2, r3", "mul i32, add i64"},
          {"smlatb r0, r1, r2, r3", "mul i16, add i32"},
          {"smlad r0, r1, r2, r3", "2 mul i16, 2 add i32"}, {"qadd16 r0, r1, r2", "2 add i16"},
          {"ssat r0, #16, r1, asr #15", "shift i32, 2 minmax i32"},
          {"usub8 r0, r1, r2", "4 sub i8, 4 compare i8"}, {"sel r0, r1, r2", "3 logic i32"},
          {"strd r0, r1, [r2]", "store"}, {"push {r4, r5, lr}", "3 store, derive"},
          {"pop {r4, pc}", "derive"}, {"ldr pc, [r0]", "branch"}, {"blx r3", "branch, derive"},
          {"bx lr", ""}, {"bcs .", "condition<1, branch"}, {"bls .", "condition<3, branch"},
          {"vcmpe.f32 s0, #0", "flags f32>4"},
          {"vmrs APSR_nzcv, fpscr", "condition<4, result i8>3"},
          {"vselgt.f32 s0, s1, s2", "condition<2, select"},
          {"vmla.f32 s0, s1, s2", "mul f32, add f32"},
          {"vfnms.f64 d0, d1, d2", "fused mul f64, fused sub f64"},
          {"vcvt.s32.f32 s0, s1", "convert i32"}, {"vcvtt.f32.f16 s0, s1", "convert f32"},
          {"vcvt.f32.s32 q0, q1, #15", "4 convert f32, 4 mul f32"},
          {"vmlal.s16 q0, d2, d3[1]", "4 mul i16, 4 add i32"},
          {"vpadd.f32 d0, d1, d2", "2 add f32"}, {"vqmovun.s16 d0, q1", "8 convert i8"},
          {"vzip.16 q0, q1", ""}, {"vst2.32 {d0, d1}, [r0]!", "4 store, derive"});
    CHECK(THUMB, lifted_of, {"cbz r0, .+8", "compare i32, branch"}, {"tbb [r0, r1]", "branch"},
          {"ite gt", ""}, {"addgt r0, #1", "select, condition<2, add i32, keep"},
          {"cmple r0, r1", "2 condition<2, compare i32, keep, result i32>3"});
    CHECK(A32, skipped_lifted_of, {"ldrdgt r0, r1, [r2]", "condition<2, 2 keep"},
          {"strgt r0, [r2]", "select, condition<2"},
          {"addgt r0, r0, r1", "select, condition<2, keep"}, {"bxeq lr", "2 condition<2, branch"});
}

static void test_census(void **state)
{
    skip_without(TRIPLE "-gcc");
    g_autofree char *listing = NULL;
    g_spawn_command_line_sync("sh -c 'cd /usr/" TRIPLE "/lib && " TRIPLE
                              "-objdump -d libc.a libm.a | "
                              "grep -P \":\\t[0-9a-f ]+\\t[a-z]\" | cut -f2'",
                              &listing, NULL, NULL, NULL);
    uint32_t total = 0, unknown = 0;
    Instruction instruction = {0};
    for (char *line = listing, *end; line && *line; line = strchr(line, '\n') + 1, total++) {
        uint32_t word = (uint32_t)g_ascii_strtoull(line, &end, 16);
        const bool is_thumb = end - line == 4, is_narrow = is_thumb && !g_ascii_isxdigit(end[1]);
        if (is_thumb && !is_narrow)
            word |= (uint32_t)g_ascii_strtoull(end, NULL, 16) << 16;
        instruction =
            decode_word(*state, is_thumb ? instruction.next_mode | DECODE_THUMB : 0, word, 0);
        assert_int_equal(instruction.length, is_narrow ? 2 : 4);
        unknown += instruction.class <= CLASS_UNCLASSIFIED;
    }
    print_message("%u instructions, %u unclassified or undecoded\n", total, unknown);
    assert_true(total > 50000 && unknown * 1000 < total);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_accesses),
        cmocka_unit_test(test_unaligned_pc),
        cmocka_unit_test(test_core_operations),
        cmocka_unit_test(test_vector_operations),
        cmocka_unit_test(test_flow),
        cmocka_unit_test(test_registers),
        cmocka_unit_test(test_moves),
        cmocka_unit_test(test_dependences),
        cmocka_unit_test(test_conditions),
        cmocka_unit_test(test_modes),
        cmocka_unit_test(test_random_bytes),
        cmocka_unit_test(test_lifting),
        cmocka_unit_test(test_census),
    };
    return cmocka_run_group_tests(tests, open_arm, close_decoder);
}
