/* Tests the decoder's interface: failures, flow and text. */
#include "tests/unit/decode/support.h"

static void test_unknown_architecture(void **state)
{
    g_autoptr(GError) error = NULL;
    assert_null(decoder_new("vax", &error));
    assert_int_equal(error->domain, DECODER_ERROR);
    assert_string_equal(error->message, "cannot decode instructions for 'vax'");
}

static void test_undecoded(void **state)
{
    static const uint8_t call[] = {0xe8, 0, 0, 0, 0};
    for (size_t size = 0; size < sizeof call; size++) {
        Instruction instruction;
        decoder_decode(*state, call, size, CODE_ADDRESS, &instruction);
        assert_int_equal(instruction.class, CLASS_UNDECODED);
        assert_int_equal(instruction.flow, FLOW_TRAP);
        assert_int_equal(instruction.length, 1);
        assert_int_equal(instruction.operand_count, 0);
        assert_string_equal(instruction.opcode, "(undecoded)");
    }
}

static void test_flow(void **state)
{
    static const struct {
        const char *source;
        Flow flow;
        bool indirect;
        int64_t target;
    } rows[] = {
        {"add eax, 1", FLOW_NEXT, false, 0},
        {"rep movsb", FLOW_NEXT, false, 0},
        {"jne .-10", FLOW_BRANCH, false, -10},
        {"jg .+1000", FLOW_BRANCH, false, 1000},
        {"jrcxz .+4", FLOW_BRANCH, false, 4},
        {"loopne .", FLOW_BRANCH, false, 0},
        {"jmp .-1000", FLOW_JUMP, false, -1000},
        {"notrack jmp rax", FLOW_JUMP, true, 0},
        /* Newer assemblers refuse the prefix bnd. */
        {".byte 0xf2; jmp [rip+8]", FLOW_JUMP, true, 0},
        {"call .+64", FLOW_CALL, false, 64},
        {".byte 0x66, 0x66, 0x48, 0xe8, 1, 0, 0, 0", FLOW_CALL, false, 9},
        {"call [rax]", FLOW_CALL, true, 0},
        {"ret 16", FLOW_RETURN, false, 0},
        {"rep ret", FLOW_RETURN, false, 0},
        {"syscall", FLOW_SYSCALL, false, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Instruction instruction = assemble(*state, rows[i].source);
        if (instruction.flow != rows[i].flow || instruction.indirect != rows[i].indirect ||
            instruction.target != rows[i].target)
            fail_msg("wrong flow for '%s'", rows[i].source);
    }
}

static void test_traps(void **state)
{
    static const char *const sources[] = {
        "int3",  "int 0x80", "ud2",      "ud1 eax, [rax]",      "hlt",
        "iretq", "retfq",    "sysenter", "jmp fword ptr [rax]", "call fword ptr [rax]",
        "xend",  "xbegin .", "wrmsr",    ".byte 0x66, 0xc3",    "in al, dx",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        if (assemble(*state, sources[i]).flow != FLOW_TRAP)
            fail_msg("'%s' is not a trap", sources[i]);
}

static void test_text(void **state)
{
    static const struct {
        const char *source, *opcode, *text;
    } rows[] = {
        {"imul eax, [rsi+16]", "imul", "imul eax, dword ptr [rsi + 0x10]"},
        {"jz .+16", "je", "je 0x400010"},
        {"lock xadd [rdi], eax", "lock xadd", "lock xadd dword ptr [rdi], eax"},
        {"xacquire lock or [rdi], eax", "lock or", "lock or dword ptr [rdi], eax"},
        {"rep movsb", "rep movsb", "rep movsb byte ptr [rdi], byte ptr [rsi]"},
        {"rep stosw", "rep stosw", NULL},
        {"repe cmpsb", "repe cmpsb", NULL},
        {"repne scasb", "repne scasb", NULL},
        {"rep ret", "ret", "ret"},
        {"notrack jmp rax", "jmp", "jmp rax"},
        {".byte 0xf2; call .+15", "call", "call 0x400010"},
        {"cmpltsd xmm0, xmm1", "cmpltsd", "cmpltsd xmm0, xmm1"},
        /* One version of Capstone or another rejects or misreads these. */
        {"vaddph zmm0, zmm1, zmm2", "vaddph", "vaddph zmm0, zmm1, zmm2"},
        {"kmovd eax, k0", "kmovd", "kmovd eax, k0"},
        {"rdpid rax", "rdpid", "rdpid rax"},
        {"incsspq rax", "incsspq", "incsspq rax"},
        {"movq rax, xmm0", "movq", "movq rax, xmm0"},
        {"vfmadd213pd zmm4, zmm1, zmm2, {rz-sae}", "vfmadd213pd", NULL},
        {"vmulss xmm1, xmm16, [rcx+rsi*4]", "vmulss", "vmulss xmm1, xmm16, dword ptr [rcx+rsi*4]"},
        {"vcmpltps k1, zmm16, [rcx+rsi*4]", "vcmpltps",
         "vcmpltps k1, zmm16, zmmword ptr [rcx+rsi*4]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Instruction instruction = assemble(*state, rows[i].source);
        assert_string_equal(instruction.opcode, rows[i].opcode);
        if (rows[i].text)
            assert_string_equal(instruction.text, rows[i].text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_unknown_architecture),
        cmocka_unit_test(test_undecoded),
        cmocka_unit_test(test_flow),
        cmocka_unit_test(test_traps),
        cmocka_unit_test(test_text),
    };
    return cmocka_run_group_tests(tests, open_decoder, close_decoder);
}
