/* Checks the sets of registers, by the manuals' description of each instruction. */
#include "tests/unit/decode/support.h"

#define ALL "all"

static char *format_set(RegisterSet set)
{
    static const char *const names[X86_REGISTER_COUNT] = {
        "rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi",   "rdi", "r8", "r9",
        "r10", "r11", "r12", "r13", "r14", "r15", "flags", "fs",  "gs"};
    if (set == (UINT64_C(1) << X86_REGISTER_COUNT) - 1)
        return g_strdup(ALL);
    GString *text = g_string_new("");
    for (uint32_t i = 0; i < X86_REGISTER_COUNT; i++)
        if (set >> i & 1)
            g_string_append_printf(text, "%s%s", text->len ? " " : "", names[i]);
    return g_string_free(text, false);
}

static void test_sets(void **state)
{
    static const struct {
        const char *source, *needs, *reads, *writes, *overwrites;
    } rows[] = {
        {"mov eax, r9d", "", "r9", "rax", "rax"},
        {"mov ah, bl", "", "rax rbx", "rax", ""},
        {"mov r8w, [rsi+r12]", "rsi r12", "rsi r8 r12", "r8", ""},
        {"mov rax, fs:[0x28]", "fs", "fs", "rax", "rax"},
        {"mov rax, [rip+8]", "", "", "rax", "rax"},
        {"lea rax, [rbx+rcx]", "", "rcx rbx", "rax", "rax"},
        {"nop dword ptr [rax+rax]", "", "", "", ""},
        {"xor eax, eax", "", "", "rax flags", "rax flags"},
        {"xor al, al", "", "rax", "rax flags", "flags"},
        {"adc rax, rbx", "", "rax rbx flags", "rax flags", "rax flags"},
        {"inc ecx", "", "rcx", "rcx flags", "rcx"},
        {"mul rbx", "", "rax rbx", "rax rdx flags", "rax rdx"},
        {"cmovz eax, ebx", "", "rax rbx flags", "rax", ""},
        {"bsf eax, ebx", "", "rax rbx", "rax flags", ""},
        {"cmpxchg ebx, ecx", "", "rax rcx rbx", "rax rbx flags", "flags"},
        {"shl eax, 1", "", "rax", "rax flags", "rax"},
        {"shl eax, cl", "", "rax rcx", "rax flags", "rax"},
        {"shl eax, 32", "", "rax", "rax flags", "rax"},
        {"shl rax, 32", "", "rax", "rax flags", "rax"},
        {"shld rax, rbx, 0", "", "rax rbx", "rax flags", ""},
        {"rol eax, 3", "", "rax", "rax flags", "rax"},
        {"bt [rdi], rax", "rax rdi", "rax rdi", "flags", ""},
        {"sahf", "", "rax", "flags", ""},
        {"cld", "", "", "flags", ""},
        {"ucomisd xmm0, xmm1", "", "", "flags", "flags"},
        {"push rbx", "rsp", "rbx rsp", "rsp", "rsp"},
        {"pop rbx", "rsp", "rsp", "rbx rsp", "rbx rsp"},
        {"pushfq", "rsp", "rsp flags", "rsp", "rsp"},
        {"call rax", "rsp", "rax rsp", "rsp", "rsp"},
        {"ret 8", "rsp", "rsp", "rsp", "rsp"},
        {"leave", "rbp", "rsp rbp", "rsp rbp", "rsp rbp"},
        {"enter 8, 0", "rsp", "rsp rbp", "rsp rbp", "rsp rbp"},
        {"xlat", "rax rbx", "rax rbx", "rax", ""},
        {"loope .", "", "rcx flags", "rcx", "rcx"},
        {"scasb", "rdi", "rax rdi flags", "rdi flags", "flags"},
        {"repe cmpsb", "rcx rsi rdi flags", "rcx rsi rdi flags", "rcx rsi rdi flags", ""},
        {"rep lodsq", "rcx rsi flags", "rax rcx rsi flags", "rax rcx rsi", ""},
        {".byte 0xf2, 0xad", "rcx rsi flags", "rax rcx rsi flags", "rax rcx rsi", ""},
        {"rdsspq rax", "", "rax", "rax", ""}, /* It does nothing without a shadow stack. */
        {"wrfsbase rax", "", "rax", "fs", ""},
        {"wrgsbase rax", "", "rax", "gs", ""},
        {"mov gs, eax", "", "rax gs", "gs", ""},
        {"syscall", "", ALL, ALL, ""},
        {"int 0x80", "", ALL, ALL, ""},
        {"enter 8, 2", "", ALL, ALL, ""},
        {".byte 0x06", "", ALL, ALL, ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const char *source = rows[i].source;
        const Instruction instruction = assemble(*state, source);
        expect_text(source, format_set(instruction.needs), rows[i].needs);
        expect_text(source, format_set(instruction.reads), rows[i].reads);
        expect_text(source, format_set(instruction.writes), rows[i].writes);
        expect_text(source, format_set(instruction.overwrites), rows[i].overwrites);
        assert_int_equal(instruction.stores_flags, g_str_equal(source, "pushfq"));
    }
}

/* Each store must equal what the assembler makes of it. */
static void test_wide_stores(void **state)
{
    static const struct {
        WideRegister wide;
        X86Register base;
        int32_t displacement;
        const char *source;
    } rows[] = {
        {{WIDE_PREDICATE, 1, 2}, X86_RAX, 0, "kmovw [rax], k1"},
        {{WIDE_PREDICATE, 7, 4}, X86_RSP, -256, "kmovd [rsp-256], k7"},
        {{WIDE_PREDICATE, 2, 8}, X86_R13, 0, "kmovq [r13], k2"},
        {{WIDE_MMX, 5, 8}, X86_RBX, 8, "movq [rbx+8], mm5"},
        {{WIDE_VECTOR, 3, 8}, X86_RBX, 8, "movq [rbx+8], xmm3"},
        {{WIDE_VECTOR, 19, 8}, X86_RBX, 8, "vmovq [rbx+8], xmm19"},
        {{WIDE_VECTOR, 15, 16}, X86_R12, 100, "movdqu [r12+100], xmm15"},
        {{WIDE_VECTOR, 16, 16}, X86_RDI, 32, "vextracti32x4 [rdi+32], zmm16, 0"},
        {{WIDE_VECTOR, 0, 32}, X86_RSP, -200, "vmovdqu [rsp-200], ymm0"},
        {{WIDE_VECTOR, 31, 32}, X86_RDI, 8, "vextracti64x4 [rdi+8], zmm31, 0"},
        {{WIDE_VECTOR, 4, 64}, X86_RSP, -256, "vmovdqu64 [rsp-256], zmm4"},
        {{WIDE_VECTOR, 30, 64}, X86_R15, INT32_MIN, "vmovdqu64 [r15-0x80000000], zmm30"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        uint8_t code[INSTRUCTION_MAX_BYTES];
        const uint32_t length =
            x86_encode_wide_store(&rows[i].wide, rows[i].base, rows[i].displacement, code);
        Instruction store;
        decoder_decode(*state, code, length, CODE_ADDRESS, &store);
        const Instruction expected = assemble(*state, rows[i].source);
        assert_int_equal(store.length, length);
        assert_string_equal(store.text, expected.text);
        assert_int_equal(store.shape, SHAPE_REGULAR);
        assert_int_equal(store.operands[0].size, rows[i].wide.bytes);
        assert_int_equal(store.operands[0].displacement, rows[i].displacement);
        assert_int_equal(store.writes, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sets),
        cmocka_unit_test(test_wide_stores),
    };
    return cmocka_run_group_tests(tests, open_decoder, close_decoder);
}
