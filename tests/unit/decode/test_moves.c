/* Checks how instructions move pointers, by the manuals' description of each. */
#include "tests/unit/decode/support.h"

#include <inttypes.h>

static const char *place_name(uint8_t place)
{
    static const char *const names[] = {"rax", "rcx", "rdx", "rbx", "rsp",  "rbp",
                                        "rsi", "rdi", "r8",  "r9",  "r10",  "r11",
                                        "r12", "r13", "r14", "r15", "flags"};
    if (place < G_N_ELEMENTS(names))
        return names[place];
    if (place == REGISTER_MEMORY)
        return "memory";
    return place == REGISTER_PC ? "pc" : "0";
}

static char *format_moves(const Instruction *instruction)
{
    static const char *const signs[] = {
        [MOVE_COPY] = "",          [MOVE_SUM] = " + ",     [MOVE_INDEX] = " + n ",
        [MOVE_DIFFERENCE] = " - ", [MOVE_CHOICE] = " or ", [MOVE_MASK] = " &",
        [MOVE_TEST] = " is 0"};
    GString *text = g_string_new("");
    for (uint32_t i = 0; i < instruction->move_count; i++) {
        const Move *move = &instruction->moves[i];
        g_string_append_printf(text, "%s%s = %s%s%s", i ? ", " : "", place_name(move->to),
                               place_name(move->from), signs[move->kind],
                               move->other == REGISTER_NONE ? "" : place_name(move->other));
        if (move->constant)
            g_string_append_printf(text, " %+" PRId64, move->constant);
    }
    return g_string_free(text, false);
}

static void test_moves(void **state)
{
    static const char *const rows[][2] = {
        {"mov rax, r9", "rax = r9"},
        {"mov eax, r9d", ""},
        {"mov edi, 0x80404000", "rdi = 0 +2151694336"},
        {"mov rdi, -2", "rdi = 0 -2"},
        {"mov di, 2", ""},
        {"mov rax, [rbx+8]", "rax = memory"},
        {"mov [rbx+rcx*8], rdx", "memory = rdx"},
        {"mov qword ptr [rbx], 4096", "memory = 0 +4096"},
        {"mov dword ptr [rbx], 4096", ""},
        {"movq rax, xmm0", ""},
        {"lea rax, [rbx-8]", "rax = rbx -8"},
        {"lea rax, [rip+64]", "rax = pc +64"},
        {"lea rax, [rbx+rcx+4]", "rax = rbx + rcx +4"},
        {"lea rax, [rbx+rcx*4]", "rax = rbx + n rcx"},
        {"lea rax, [rcx*8+32]", "rax = 0 + n rcx +32"},
        {"lea eax, [rbx+8]", ""},
        {"lea rax, [ebx+8]", ""},
        {"add rsp, -128", "rsp = rsp -128"},
        {"sub rsp, 24", "rsp = rsp -24"},
        {"inc rsi", "rsi = rsi +1"},
        {"dec qword ptr [rsi]", "memory = memory -1"},
        {"add rax, [rbp-8]", "rax = rax + memory"},
        {"sub rsp, rax", "rsp = rsp - rax"},
        {"and rsp, -64", "rsp = rsp & -64"},
        {"and rax, rbx", ""},
        {"cmovz rax, rbx", "rax = rbx or rax"},
        {"cmovz eax, ebx", ""},
        {"xchg rbx, rcx", "rbx = rcx, rcx = rbx"},
        {"push rbx", "memory = rbx, rsp = rsp -8"},
        {"push 7", "rsp = rsp -8"},
        {"push [r10-8]", "memory = memory, rsp = rsp -8"},
        {"push ax", ""},
        {"pushfq", "rsp = rsp -8"},
        {"pop r12", "r12 = memory, rsp = rsp +8"},
        {"pop rsp", "rsp = memory"},
        {"leave", "rbp = memory, rsp = rbp +8"},
        {"test rax, rax", "flags = rax is 0"},
        {"test rax, rbx", ""},
        {"cmp qword ptr [rbp-8], 0", "flags = memory is 0"},
        {"cmp rax, 1", ""},
        {"call rax", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Instruction instruction = assemble(*state, rows[i][0]);
        expect_text(rows[i][0], format_moves(&instruction), rows[i][1]);
    }
}

static void test_branches_on_zero(void **state)
{
    assert_int_equal(assemble(*state, "je .").taken.when, TAKEN_IF_ZERO);
    assert_int_equal(assemble(*state, "jne .").taken.when, TAKEN_UNLESS_ZERO);
    assert_int_equal(assemble(*state, "jne .").taken.which, X86_FLAGS);
    assert_int_equal(assemble(*state, "cmovne rax, rbx").taken.when, TAKEN_UNLESS_ZERO);
    assert_int_equal(assemble(*state, "jbe .").taken.when, TAKEN_OTHERWISE);
}

static void check_places(const Instruction *instruction, void *count)
{
    for (uint32_t i = 0; i < instruction->move_count; i++) {
        const Move *move = &instruction->moves[i];
        if (move->to == REGISTER_MEMORY)
            assert_true(instruction->operand_count &&
                        instruction->operands[instruction->operand_count - 1].writes);
        else
            assert_true(move->to < REGISTER_COUNT && (instruction->writes >> move->to & 1));
        if (move->from == REGISTER_MEMORY || move->other == REGISTER_MEMORY)
            assert_true(instruction->operand_count && instruction->operands[0].reads);
        ++*(uint32_t *)count;
    }
}

static void test_moves_agree_with_accesses(void **state)
{
    uint32_t count = 0;
    sweep_encodings(*state, check_places, &count);
    assert_true(count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_moves),
        cmocka_unit_test(test_branches_on_zero),
        cmocka_unit_test(test_moves_agree_with_accesses),
    };
    return cmocka_run_group_tests(tests, open_decoder, close_decoder);
}
