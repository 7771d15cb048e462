/* Tests classes and operations. The counts follow from each instruction's definition in the Intel
 * and AMD manuals and from the conventions of docs/operations.md; they are model-labelled. */
#include "driver/decode/x86/rules.h"
#include "tests/unit/decode/support.h"

typedef struct {
    const char *source, *class, *operations;
} Row;

static void check_rows(Decoder *decoder, const Row *rows, size_t count)
{
    for (const Row *row = rows; row < rows + count; row++) {
        const Instruction instruction = assemble(decoder, row->source);
        expect_text(row->source, g_strdup(instruction_class_name(instruction.class)), row->class);
        expect_text(row->source, format_operations(&instruction, NULL), row->operations);
    }
}

static void test_integers(void **state)
{
    static const Row rows[] = {
        {"add al, bl", "integer", "1 add i8"},
        {"adc word ptr [rdi], 1", "integer", "1 add i16"},
        {"add rax, -1", "integer", "1 add i64"},
        {"inc dword ptr [rax]", "integer", "1 add i32"},
        {"dec rcx", "integer", "1 sub i64"},
        {"neg eax", "integer", "1 sub i32"},
        {"sbb eax, eax", "integer", "1 sub i32"},
        {"imul rax, rbx, 10", "integer", "1 mul i64"},
        {"mul bl", "integer", "1 mul i8"},
        {"mulx rax, rbx, [rsi]", "integer", "1 mul i64"},
        {"idiv dword ptr [rsi]", "integer", "1 div i32"},
        {"cmp byte ptr [rdi], 0", "compare", "1 compare i8"},
        {"test eax, eax", "compare", "1 compare i32"},
        {"xor eax, ebx", "logic", "1 logic i32"},
        {"xor al, ah", "logic", "1 logic i8"},
        {"bt eax, 3", "logic", "1 logic i32"},
        {"sar rax, cl", "logic", "1 shift i64"},
        {"rorx eax, ebx, 7", "logic", "1 shift i32"},
        {"popcnt rax, rbx", "logic", "1 bitcount i64"},
        {"cmovl eax, ebx", "move", "1 select i32"},
        {"setg al", "move", ""},
        {"movsx eax, byte ptr [rsi]", "move", ""},
        {"cqo", "move", ""},
        {"xchg rax, rbx", "move", ""},
        {"bswap eax", "shuffle", ""},
        {"crc32 eax, word ptr [rsi]", "crypto", "1 crypto i16"},
        {"xchg [rdi], rax", "atomic", ""},
        {"lock xadd [rdi], eax", "atomic", "1 add i32"},
        {"lock cmpxchg16b [rdi]", "atomic", "1 compare i128"},
        {"mfence", "atomic", ""},
        {"push rbp", "stack", ""},
        {"leave", "stack", ""},
        {"call rax", "call", ""},
        {"ret", "return", ""},
        {"movsd", "string", ""},
        {"cmpsd", "string", "1 compare i32"},
        {"repne scasb", "string", "1 compare i8"},
        {"endbr64", "nop", ""},
        {"prefetcht0 [rsi]", "nop", ""},
        {"cpuid", "system", ""},
        {"kaddw k1, k2, k3", "integer", "1 add i16"},
        {"kortestq k1, k2", "compare", "1 compare i64"},
    };
    check_rows(*state, rows, G_N_ELEMENTS(rows));
}

static void test_lea(void **state)
{
    static const Row rows[] = {
        {"lea rax, [rbx+rcx*4+8]", "integer", "2 add i64"},
        {"lea eax, [rbx+rcx]", "integer", "1 add i32"},
        {"lea eax, [rbx-1]", "integer", "1 add i32"},
        {"lea rax, [rcx*8+16]", "integer", "1 add i64"},
        /* This is encoded with a displacement of 0. */
        {"lea rax, [rbp+rcx]", "integer", "1 add i64"},
        {"lea rax, [rcx*8]", "logic", "1 shift i64"},
        {"lea rax, [rcx*1]", "move", ""},
        {"lea rax, [r13]", "move", ""},
        {"lea rax, [rip+0x100]", "move", ""},
        {"lea rax, [0x100]", "move", ""},
    };
    check_rows(*state, rows, G_N_ELEMENTS(rows));
}

static void test_constants(void **state)
{
    static const Row rows[] = {
        {"xor eax, eax", "move", ""},
        {"sub rcx, rcx", "move", ""},
        {"pxor xmm1, xmm1", "move", ""},
        {"xorps xmm1, xmm1", "move", ""},
        {"vpxor xmm0, xmm1, xmm1", "move", ""},
        {"vpxord zmm16, zmm16, zmm16", "move", ""},
        {"pcmpeqd xmm0, xmm0", "move", ""},
        {"kxnorw k1, k0, k0", "move", ""},
        {"vpternlogd zmm0, zmm0, zmm0, 0xff", "move", ""},
        {"vpxor xmm0, xmm0, xmm1", "vector integer", "2 logic i64"},
        {"vpternlogd zmm0, zmm0, zmm0, 0x55", "vector integer", "16 logic i32"},
        /* The result is not 0 for an infinity. */
        {"subps xmm0, xmm0", "vector float", "4 sub f32"},
    };
    check_rows(*state, rows, G_N_ELEMENTS(rows));
}

static void test_x87(void **state)
{
    static const Row rows[] = {
        {"fadd dword ptr [rax]", "float", "1 add f80"},
        {"fsubrp st(1), st", "float", "1 sub f80"},
        {"fimul word ptr [rax]", "float", "1 mul f80, 1 convert f80"},
        {"fdiv st, st(2)", "float", "1 div f80"},
        {"fsqrt", "float", "1 sqrt f80"},
        {"fchs", "float", "1 logic f80"},
        {"fsincos", "float", "2 transcendental f80"},
        {"fucomip st, st(1)", "compare", "1 compare f80"},
        {"fild qword ptr [rax]", "convert", "1 convert f80"},
        {"fistp word ptr [rax]", "convert", "1 convert i16"},
        {"fld qword ptr [rax]", "move", ""},
    };
    check_rows(*state, rows, G_N_ELEMENTS(rows));
}

static void test_floats(void **state)
{
    static const Row rows[] = {
        {"addss xmm0, xmm1", "float", "1 add f32"},
        {"vmulsd xmm0, xmm1, [rax]", "float", "1 mul f64"},
        {"vdivsh xmm0, xmm1, xmm2", "float", "1 div f16"},
        {"vaddsd xmm0, xmm1, xmm2, {rz-sae}", "float", "1 add f64"},
        {"cmpltsd xmm0, xmm1", "float", "1 compare f64"},
        {"movsd xmm0, [rax]", "move", ""},
        {"ucomisd xmm0, xmm1", "compare", "1 compare f64"},
        {"andps xmm0, xmm1", "logic", "4 logic f32"},
        {"subpd xmm0, [rax]", "vector float", "2 sub f64"},
        {"vdivps ymm0, ymm1, ymm2", "vector float", "8 div f32"},
        {"vsqrtpd zmm0, zmm1", "vector float", "8 sqrt f64"},
        {"vaddps zmm0, zmm1, zmm2, {rn-sae}", "vector float", "16 add f32"},
        {"vmulps ymm0, ymm1, dword ptr [rax]{1to8}", "vector float", "8 mul f32"},
        {"vaddph zmm0, zmm1, zmm2", "vector float", "32 add f16"},
        {"vfmadd231sd xmm0, xmm1, xmm2", "float", "1 fma f64"},
        {"vfnmsub132ps ymm0, ymm1, ymm2", "vector float", "8 fma f32"},
        {"vfmaddsub213pd zmm0, zmm1, zmm2", "vector float", "8 fma f64"},
        {"vfmaddpd ymm0, ymm1, ymm2, ymm3", "vector float", "4 fma f64"},
        {"vcmpps k1, zmm0, zmm1, 1", "vector float", "16 compare f32"},
        {"vfpclasspd k1, ymmword ptr [rax], 1", "vector float", "4 compare f64"},
        {"maxps xmm0, xmm1", "vector float", "4 minmax f32"},
        {"roundsd xmm0, xmm1, 9", "float", "1 round f64"},
        {"vrsqrtps ymm0, ymm1", "vector float", "8 estimate f32"},
        {"vhaddps ymm0, ymm1, ymm2", "vector float", "8 add f32"},
        {"addsubpd xmm0, xmm1", "vector float", "1 add f64, 1 sub f64"},
        {"vaddsubps ymm0, ymm1, ymm2", "vector float", "4 add f32, 4 sub f32"},
        {"dpps xmm0, xmm1, 0xf1", "vector float", "4 mul f32, 3 add f32"},
        {"vdpps ymm0, ymm1, ymm2, 0x71", "vector float", "6 mul f32, 4 add f32"},
        {"dppd xmm0, xmm1, 0xd1", "vector float", "1 mul f64"}, /* Bits 6 and 7 are unused. */
        {"dpps xmm0, xmm1, 0x0f", "vector float", ""},
        {"vdpbf16ps zmm0, zmm1, zmm2", "vector float", "32 fma bf16"},
        {"vfmulcph xmm0, xmm1, xmm2", "vector float", "8 mul f16, 8 fma f16"},
        {"vblendvpd ymm0, ymm1, ymm2, ymm3", "shuffle", "4 select f64"},
        {"vbroadcastss ymm0, [rax]", "shuffle", ""},
        {"vgatherdps ymm0, [rax+ymm1*4], ymm2", "move", ""},
    };
    check_rows(*state, rows, G_N_ELEMENTS(rows));
}

static void test_conversions(void **state)
{
    static const Row rows[] = {
        {"cvtsi2sd xmm0, eax", "convert", "1 convert f64"},
        {"cvttsd2si eax, xmm0", "convert", "1 convert i32"},
        {"cvttss2si rax, xmm0", "convert", "1 convert i64"},
        {"cvtsd2ss xmm0, xmm1", "convert", "1 convert f32"},
        {"cvtps2pd xmm0, xmm1", "convert", "2 convert f64"},
        {"cvtpd2ps xmm0, xmm1", "convert", "2 convert f32"},
        {"vcvtpd2ps xmm0, ymmword ptr [rax]", "convert", "4 convert f32"},
        {"vcvtdq2pd zmm0, ymm1", "convert", "8 convert f64"},
        {"cvtpi2ps xmm0, mm1", "convert", "2 convert f32"},
        {"cvttps2pi mm0, [rax]", "convert", "2 convert i32"},
        {"vcvtps2ph [rax], ymm0, 0", "convert", "8 convert f16"},
        {"vcvtph2pd zmm0, xmm1", "convert", "8 convert f64"},
        {"vcvtneps2bf16 ymm0, zmm1", "convert", "16 convert bf16"},
        {"vcvtne2ps2bf16 zmm0, zmm1, zmm2", "convert", "32 convert bf16"},
        {"packuswb xmm0, xmm1", "convert", "16 convert i8"},
        {"vpmovsqw xmm0, zmm1", "convert", "8 convert i16"},
        {"vpmovqw xmm0, zmm1", "move", ""},
        {"vpmovzxbd ymm0, xmm1", "move", ""},
    };
    check_rows(*state, rows, G_N_ELEMENTS(rows));
}

static void test_integer_vectors(void **state)
{
    static const Row rows[] = {
        {"paddb mm0, mm1", "vector integer", "8 add i8"},
        {"paddq mm0, [rax]", "vector integer", "1 add i64"},
        {"paddusw xmm0, xmm1", "vector integer", "8 add i16"},
        {"vpsubb zmm0, zmm1, zmm2", "vector integer", "64 sub i8"},
        {"vphaddd ymm0, ymm1, ymm2", "vector integer", "8 add i32"},
        {"vpmulld ymm0, ymm1, ymm2", "vector integer", "8 mul i32"},
        {"pmulhrsw xmm0, xmm1", "vector integer", "8 mul i16"},
        {"pmuludq xmm0, xmm1", "vector integer", "2 mul i32"},
        {"pmaddwd xmm0, xmm1", "vector integer", "8 mul i16, 4 add i32"},
        {"vpmaddubsw ymm0, ymm1, ymm2", "vector integer", "32 mul i8, 16 add i16"},
        {"vpdpbusd zmm0, zmm1, zmm2", "vector integer", "64 mul i8, 64 add i32"},
        {"{vex} vpdpwssd ymm0, ymm1, ymm2", "vector integer", "16 mul i16, 16 add i32"},
        {"vpmadd52luq zmm0, zmm1, zmm2", "vector integer", "8 mul i64, 8 add i64"},
        {"psadbw xmm0, xmm1", "vector integer", "16 sub i8, 16 abs i8, 14 add i16"},
        {"mpsadbw xmm0, xmm1, 0", "vector integer", "32 sub i8, 32 abs i8, 24 add i16"},
        {"pavgb xmm0, xmm1", "vector integer", "16 add i8, 16 shift i8"},
        {"pminsd xmm0, xmm1", "vector integer", "4 minmax i32"},
        {"phminposuw xmm0, xmm1", "vector integer", "7 minmax i16"},
        {"vpabsq zmm0, zmm1", "vector integer", "8 abs i64"},
        {"vpcmpeqb ymm0, ymm1, [rdi]", "vector integer", "32 compare i8"},
        {"vpcmpuw k1, zmm0, zmm1, 1", "vector integer", "32 compare i16"},
        {"pcmpistri xmm0, xmm1, 0x1a", "vector integer", "16 compare i8"},
        {"pcmpistri xmm0, xmm1, 0x1b", "vector integer", "8 compare i16"},
        {"vpand ymm0, ymm1, ymm2", "vector integer", "4 logic i64"},
        {"vpsllw ymm0, ymm1, xmm2", "vector integer", "16 shift i16"},
        {"vpshldq zmm0, zmm1, zmm2, 3", "vector integer", "8 shift i64"},
        {"vpopcntb xmm0, xmm1", "vector integer", "16 bitcount i8"},
        {"vptest ymm0, ymm1", "compare", "4 compare i64"},
        {"pblendw xmm0, xmm1, 3", "shuffle", "8 select i16"},
        {"pslldq xmm0, 4", "shuffle", ""},
        {"pshufb xmm0, xmm1", "shuffle", ""},
        {"pmovmskb eax, xmm0", "move", ""},
        {"vaesenc ymm0, ymm1, ymm2", "crypto", "2 crypto i128"},
        {"pclmulqdq xmm0, xmm1, 0", "crypto", "1 crypto i64"},
    };
    check_rows(*state, rows, G_N_ELEMENTS(rows));
}

static void test_unknown_is_not_guessed(void **state)
{
    static const Row rows[] = {
        {"enter 16, 0", "stack", ""},
        {"enter 16, 1", "unclassified", ""},
        {"pfadd mm0, mm1", "unclassified", ""},
        {"vprotd xmm0, xmm1, 3", "unclassified", ""},
        {"tdpbssd tmm0, tmm1, tmm2", "unclassified", ""},
        {"tileloadd tmm0, [rax+rbx]", "unclassified", ""},
    };
    check_rows(*state, rows, G_N_ELEMENTS(rows));
}

static void test_flops(void **state)
{
    static const struct {
        Operation operation;
        uint32_t flops;
    } rows[] = {
        {{OPERATION_ADD, TYPE_F16, 1}, 1},      {{OPERATION_SUB, TYPE_F80, 1}, 1},
        {{OPERATION_MUL, TYPE_F32, 8}, 1},      {{OPERATION_DIV, TYPE_F64, 1}, 1},
        {{OPERATION_SQRT, TYPE_F64, 1}, 1},     {{OPERATION_FMA, TYPE_BF16, 1}, 2},
        {{OPERATION_MUL, TYPE_I128, 1}, 0},     {{OPERATION_COMPARE, TYPE_F64, 1}, 0},
        {{OPERATION_ESTIMATE, TYPE_F32, 1}, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_int_equal(operation_flops(&rows[i].operation), rows[i].flops);
}

static void test_everything_has_a_name(void **state)
{
    for (int number = 0; number < CLASS_COUNT; number++)
        assert_non_null(instruction_class_name((InstructionClass)number));
    for (OperationKind kind = 0; kind < OPERATION_COUNT; kind++)
        assert_non_null(operation_kind_name(kind));
    for (OperandType type = 0; type < TYPE_COUNT; type++)
        assert_non_null(operand_type_name(type));
}

static void test_tables_have_no_slips(void **state)
{
    g_autofree X86Rules *rules = g_new(X86Rules, 1);
    assert_int_equal(x86_rules_init(rules), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_integers),
        cmocka_unit_test(test_lea),
        cmocka_unit_test(test_constants),
        cmocka_unit_test(test_x87),
        cmocka_unit_test(test_floats),
        cmocka_unit_test(test_conversions),
        cmocka_unit_test(test_integer_vectors),
        cmocka_unit_test(test_unknown_is_not_guessed),
        cmocka_unit_test(test_flops),
        cmocka_unit_test(test_everything_has_a_name),
        cmocka_unit_test(test_tables_have_no_slips),
    };
    return cmocka_run_group_tests(tests, open_decoder, close_decoder);
}
