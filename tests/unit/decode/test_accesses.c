/* Tests the accesses that depend on the processor's state: odd addresses, masks, gathers and
 * repeats. */
#include <string.h>

#include "tests/unit/decode/support.h"

enum { DOWNWARDS = 1 << 10 };

static void expect(const Instruction *instruction, const Registers *before, const char *accesses,
                   const char *operations)
{
    uint64_t values[INSTRUCTION_MAX_VALUES];
    instruction_capture(instruction, CODE_ADDRESS, before, values);
    expect_text(instruction->text, format_accesses(instruction, values), accesses);
    if (operations)
        expect_text(instruction->text, format_operations(instruction, values), operations);
}

static void test_addresses(void **state)
{
    static const struct {
        const char *source;
        uint64_t rax, rbx;
        const char *accesses;
    } rows[] = {
        {"bt [rbx], eax", 31, 0x1000, "R 0x1000 4"},
        {"bt [rbx], eax", 32, 0x1000, "R 0x1004 4"},
        {"bt [rbx], eax", 0xffffffff, 0x1000, "R 0xffc 4"},
        {"bts [rbx], rax", -65, 0x1000, "RW 0xff0 8"},
        {"btr [rbx], ax", 0x7fff0, 0x1000, "RW 0xffe 2"},
        {"bt dword ptr [rbx], 100", 0, 0x1000, "R 0x1000 4"},
        {"bt [ebx], eax", 64, 0xfffffffc, "R 0x4 4"},
        {"xlat", 0x12f0, 0x1000, "R 0x10f0 1"},
        {"addr32 xlat", 0x1202, 0xffffffff, "R 0x1 1"},
        {"mov ecx, [eax+ebx]", 0x5ffffffff, 2, "R 0x1 4"},
        {"mov ecx, fs:[eax-8]", 0, 0, "R 0x7001fffffff8 4"},
        {"mov ecx, fs:[rax-8]", 0, 0, "R 0x7000fffffff8 4"},
        {"mov ecx, [rax+rbx*8]", 0x1000, -2, "R 0xff0 4"},
        {"push qword ptr [rsp]", 0, 0, "R 0x7ffc00000000 8, W 0x7ffbfffffff8 8"},
        {"pop qword ptr [rsp]", 0, 0, "R 0x7ffc00000000 8, W 0x7ffc00000008 8"},
        {"pop qword ptr fs:[rax]", 8, 0, "R 0x7ffc00000000 8, W 0x700100000008 8"},
        /* A linker pads a call in this way. */
        {".byte 0x67, 0xe8, 0, 0, 0, 0", 0, 0, "W 0x7ffbfffffff8 8"},
        {".byte 0x66, 0x66, 0x48, 0xe8, 0, 0, 0, 0", 0, 0, "W 0x7ffbfffffff8 8"},
        {"movs byte ptr es:[rdi], fs:[rsi]", 0, 0, "R 0x700100000000 1, W 0x0 1"},
        {"xsave [rbx]", 0, 0x1000, "W 0x1000 576"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Instruction instruction = assemble(*state, rows[i].source);
        const Registers before = {.general = {[X86_RAX] = rows[i].rax,
                                              [X86_RBX] = rows[i].rbx,
                                              [X86_RSP] = 0x7ffc00000000,
                                              [X86_FS_BASE] = 0x700100000000}};
        assert_int_equal(instruction.shape, SHAPE_REGULAR);
        expect(&instruction, &before, rows[i].accesses, NULL);
    }
}

static void test_predicates(void **state)
{
    static const struct {
        const char *source;
        uint64_t k1;
        const char *accesses, *operations;
    } rows[] = {
        {"vaddps zmm0{k1}, zmm1, zmm2", 0x8101, "", "3 add f32"},
        {"vaddpd ymm0{k1}, ymm1, [rax]", 0xf5, "R 0x1000 32 &0xff00ff", "2 add f64"},
        {"vaddpd ymm0{k1}, ymm1, [rax]", 0xff, "R 0x1000 32", "4 add f64"},
        {"vaddpd ymm0{k1}{z}, ymm1, [rax]", 0xf0, "", "0 add f64"},
        {"vmovdqu8 [rax]{k1}, zmm0", 0x8000000000000001, "W 0x1000 64 &0x8000000000000001", ""},
        {"vmovdqu8 [rax]{k1}, zmm0", UINT64_MAX, "W 0x1000 64", ""},
        {"vpcmpeqb k2{k1}, ymm0, [rax]", 0x700000007, "R 0x1000 32 &0x7", "3 compare i8"},
        /* Scalars */
        {"vmulsd xmm0{k1}, xmm1, [rax]", 1, "R 0x1000 8", "1 mul f64"},
        {"vmulsd xmm0{k1}, xmm1, [rax]", 2, "", "0 mul f64"},
        {"vmovss [rax]{k1}, xmm0", 0xe, "", ""},
        /* Broadcasts: an element is read if any lane takes it. */
        {"vmulps zmm0{k1}, zmm1, dword ptr [rax]{1to16}", 0x8400, "R 0x1000 4", "2 mul f32"},
        {"vmulps zmm0{k1}, zmm1, dword ptr [rax]{1to16}", 0, "", "0 mul f32"},
        {"vpbroadcastw zmm0{k1}, [rax]", 0x80000000, "R 0x1000 2", ""},
        {"vbroadcastf32x4 zmm0{k1}, [rax]", 0x2028, "R 0x1000 16 &0xf0f0", ""},
        /* Elements that are narrower in memory */
        {"vpmovqb [rax]{k1}, zmm0", 0x81, "W 0x1000 8 &0x81", ""},
        {"vcvtps2ph [rax]{k1}, zmm0, 0", 0x6, "W 0x1000 32 &0x3c", "2 convert f16"},
        {"vpmovzxwq zmm0{k1}, [rax]", 0x3, "R 0x1000 16 &0xf", ""},
        {"vcvtpd2ps ymm0{k1}, [rax]", 0x2, "R 0x1000 64 &0xff00", "1 convert f32"},
        {"vextractf32x4 [rax]{k1}, zmm0, 1", 0xf2, "W 0x1000 16 &0xf0", ""},
        /* Several operations in a lane */
        {"vpdpbusd zmm0{k1}, zmm1, [rax]", 0x5, "R 0x1000 64 &0xf0f", "8 mul i8, 8 add i32"},
        {"vpmaddwd zmm0{k1}, zmm1, [rax]", 0x7, "R 0x1000 64", "6 mul i16, 3 add i32"},
        /* Packed */
        {"vcompresspd [rax]{k1}, zmm0", 0xa4, "W 0x1000 24", ""},
        {"vpexpandb zmm0{k1}, [rax]", 0xf000000000000000, "R 0x1000 4", ""},
        {"vpcompressd [rax]{k1}, xmm0", 0xf0, "", ""},
        {"vcompresspd [rax], zmm0", 0, "W 0x1000 64", ""},
        /* No fault suppression */
        {"vpermd zmm0{k1}, zmm1, [rax]", 0x1, "R 0x1000 64", ""},
        {"vpshufb ymm0{k1}, ymm1, [rax]", 0, "R 0x1000 32", ""},
        {"vpsllq zmm0{k1}, zmm1, xmmword ptr [rax]", 0x4, "R 0x1000 16", "1 shift i64"},
        {"vpsllq zmm0{k1}, zmmword ptr [rax], 3", 0x4, "R 0x1000 64 &0xff0000", "1 shift i64"},
        {"vcvtne2ps2bf16 zmm0{k1}, zmm1, [rax]", 0x1, "R 0x1000 64", "1 convert bf16"},
        {"vgf2p8affineqb xmm0{k1}, xmm1, [rax], 0", 0x1, "R 0x1000 16", "1 crypto i8"},
        {"vdbpsadbw xmm0{k1}, xmm1, [rax], 0", 0x1, "R 0x1000 16", "4 sub i8, 4 abs i8, 3 add i16"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Instruction instruction = assemble(*state, rows[i].source);
        Registers before = {.general = {[X86_RAX] = 0x1000}};
        memcpy(before.mask, &rows[i].k1, sizeof rows[i].k1);
        expect(&instruction, &before, rows[i].accesses, rows[i].operations);
    }
}

static void expect_wide(WideRegister wide, uint32_t kind, uint32_t number, uint32_t bytes)
{
    assert_int_equal(wide.kind, kind);
    assert_int_equal(wide.number, number);
    assert_int_equal(wide.bytes, bytes);
}

static void test_sign_masks(void **state)
{
    Registers before = {.general = {[X86_RAX] = 0x1000, [X86_RDI] = 0x2000}};
    memset(before.mask, 0x7f, sizeof before.mask);
    before.mask[0] = before.mask[3] = before.mask[15] = before.mask[31] = 0x80;

    Instruction instruction = assemble(*state, "vmaskmovps ymm0, ymm9, [rax]");
    expect_wide(instruction.mask, WIDE_VECTOR, 9, 32);
    expect(&instruction, &before, "R 0x1000 32 &0xf000f00f", "");
    instruction = assemble(*state, "vpmaskmovq [rax], xmm3, xmm4");
    expect_wide(instruction.mask, WIDE_VECTOR, 3, 16);
    expect(&instruction, &before, "W 0x1000 16 &0xff00", "");
    instruction = assemble(*state, "maskmovdqu xmm1, xmm2");
    expect_wide(instruction.mask, WIDE_VECTOR, 2, 16);
    expect(&instruction, &before, "W 0x2000 16 &0x8009", "");
    instruction = assemble(*state, "maskmovq mm1, mm5");
    expect_wide(instruction.mask, WIDE_MMX, 5, 8);
    expect(&instruction, &before, "W 0x2000 8 &0x9", "");
}

static void test_gather_with_vector_mask(void **state)
{
    const Instruction instruction = assemble(*state, "vgatherdpd ymm0, [rax+xmm1*8+16], ymm2");
    expect_wide(instruction.mask, WIDE_VECTOR, 2, 32);
    expect_wide(instruction.gather_index, WIDE_VECTOR, 1, 16);
    assert_int_equal(instruction_value_count(&instruction, true), 5);
    assert_int_equal(instruction_value_count(&instruction, false), 1);

    Registers before = {.general = {[X86_RAX] = 0x1000}};
    memcpy(before.gather_index, (const int32_t[]){3, 100, -4, 3}, 16);
    memcpy(before.mask, (const int64_t[]){-1, INT64_MAX, INT64_MIN, -1}, 32);
    expect(&instruction, &before, "R 0x1028 8, R 0xff0 8, R 0x1028 8", "");
}

static void test_scatter_with_predicate(void **state)
{
    Instruction instruction = assemble(*state, "vpscatterqd [rax+zmm20*4]{k3}, ymm0");
    expect_wide(instruction.mask, WIDE_PREDICATE, 3, 2);
    expect_wide(instruction.gather_index, WIDE_VECTOR, 20, 64);
    Registers before = {.general = {[X86_RAX] = 0x1000}, .mask = {0x81, 0xff}};
    memcpy(before.gather_index, (const int64_t[]){0x100000000, 1, 2, 3, 4, 5, 6, -1}, 64);
    expect(&instruction, &before, "W 0x400001000 4, W 0xffc 4", "");

    /* With no base, the indices are the addresses. Index 4 is a vector, and not rsp. */
    instruction = assemble(*state, "vpgatherqq xmm0{k3}, [xmm4*1]");
    assert_int_equal(instruction.needs, 0);
    expect(&instruction, &before, "R 0x100000000 8", "");
}

static void test_repeats(void **state)
{
    static const struct {
        const char *source;
        uint64_t rcx, flags;
        const char *accesses, *operations;
    } rows[] = {
        {"rep movsq", 3, 0x202, "R 0x1000 3x8, W 0x2000 3x8", ""},
        {"rep movsq", 3, DOWNWARDS, "R 0xff0 3x8 down, W 0x1ff0 3x8 down", ""},
        {"rep stosb", 0, 0, "", ""},
        {"rep stosb", 0, DOWNWARDS, "", ""},
        {"rep stosb", 0x100000002, 0, "W 0x2000 4294967298x1", ""},
        {"addr32 rep stosb", 0x100000002, 0, "W 0x2000 2x1", ""},
        {"repe cmpsw", 5, 0, "R 0x1000 5x2, R 0x2000 5x2", "5 compare i16"},
        {".byte 0xf2, 0xa4", 2, 0, "R 0x1000 2x1, W 0x2000 2x1", ""}, /* repne movsb */
        {"movsb", 9, DOWNWARDS, "R 0x1000 1, W 0x2000 1", ""},
        {"rep ret", 9, 0, "R 0x0 8", ""},
        {"pause", 9, 0, "", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Instruction instruction = assemble(*state, rows[i].source);
        const Registers before = {.general = {[X86_RCX] = rows[i].rcx,
                                              [X86_FLAGS] = rows[i].flags,
                                              [X86_RSI] = 0x1000,
                                              [X86_RDI] = 0x2000}};
        expect(&instruction, &before, rows[i].accesses, rows[i].operations);
    }
}

static void test_repeats_that_end_early(void **state)
{
    static const struct {
        const char *source;
        uint64_t rcx, flags, done, rdi_after;
        const char *accesses, *operations;
    } rows[] = {
        {"repne scasb", UINT64_MAX, 0, 6, 0x2006, "R 0x2000 6x1", "6 compare i8"},
        {"repne scasb", UINT64_MAX, DOWNWARDS, 6, 0x1ffa, "R 0x1ffb 6x1 down", "6 compare i8"},
        {"addr32 repne scasb", UINT64_MAX, 0, 2, 0x2002, "R 0x2000 2x1", "2 compare i8"},
        {"repe scasd", 10, DOWNWARDS, 2, 0x1ff8, "R 0x1ffc 2x4 down", "2 compare i32"},
        {"rep stosq", 10, 0, 10, 0x2050, "W 0x2000 10x8", ""},
        {"rep stosq", 10, 0, 0, 0x2000, "", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Instruction instruction = assemble(*state, rows[i].source);
        Registers registers = {
            .general = {[X86_RCX] = rows[i].rcx, [X86_FLAGS] = rows[i].flags, [X86_RDI] = 0x2000}};
        uint64_t values[INSTRUCTION_MAX_VALUES];
        instruction_capture(&instruction, CODE_ADDRESS, &registers, values);
        assert_int_equal((int64_t)values[0] < 0, rows[i].flags == DOWNWARDS);

        registers.general[X86_RCX] -= rows[i].done;
        registers.general[X86_RDI] = rows[i].rdi_after;
        instruction_capture_end(&instruction, &registers, values);
        expect_text(rows[i].source, format_accesses(&instruction, values), rows[i].accesses);
        expect_text(rows[i].source, format_operations(&instruction, values), rows[i].operations);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_addresses),
        cmocka_unit_test(test_predicates),
        cmocka_unit_test(test_sign_masks),
        cmocka_unit_test(test_gather_with_vector_mask),
        cmocka_unit_test(test_scatter_with_predicate),
        cmocka_unit_test(test_repeats),
        cmocka_unit_test(test_repeats_that_end_early),
    };
    return cmocka_run_group_tests(tests, open_decoder, close_decoder);
}
