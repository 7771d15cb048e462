/* Checks whether one instruction depends on another, by the manuals' description of both. */
#include "tests/unit/decode/support.h"

#include <string.h>

typedef enum { NO, VALUE, ADDRESS } Dependence;

static Dependences describe(Decoder *decoder, const char *source)
{
    const Instruction instruction = assemble(decoder, source);
    return decoder_dependences(decoder, &instruction);
}

static Dependence between(const Dependences *first, const Dependences *second)
{
    Dependence found = NO;
    for (uint32_t i = 0; i < first->output_count; i++) {
        if (memchr(second->inputs, first->outputs[i], second->input_count))
            return VALUE;
        found =
            memchr(second->addresses, first->outputs[i], second->address_count) ? ADDRESS : found;
    }
    return found;
}

static void test_pairs(void **state)
{
    static const struct {
        const char *first, *second;
        Dependence expected;
    } rows[] = {
        {"mov eax, 1", "add ebx, eax", VALUE},
        {"mov eax, 1", "mov ebx, [rax]", ADDRESS},
        {"mov eax, 1", "lea ebx, [rcx+rax*4]", VALUE},
        {"mov eax, 1", "xor eax, eax", NO},
        {"mov eax, 1", "sete al", NO},
        {"mov eax, 1", "cmovz eax, ebx", VALUE},
        {"mov eax, 1", "nop dword ptr [rax]", NO},
        {"mov ah, 1", "movzx ebx, al", NO},
        {"mov al, 1", "mov ebx, eax", VALUE},
        {"mul rbx", "mov rcx, rdx", VALUE},
        {"push rax", "pop rbx", NO},
        {"inc ecx", "adc eax, ebx", NO},
        {"inc ecx", "jnz .", VALUE},
        {"cmp ecx, 1", "sbb eax, eax", VALUE},
        {"mov ecx, 1", "rep movsb", VALUE},
        {"addss xmm0, xmm1", "mulss xmm0, xmm2", VALUE},
        {"addss xmm0, xmm1", "cvtsi2ss xmm0, eax", NO},
        {"addsd xmm0, xmm1", "sqrtsd xmm0, xmm2", NO},
        {"addsd xmm0, xmm1", "vsqrtsd xmm3, xmm0, xmm2", NO},
        {"addsd xmm2, xmm1", "vsqrtsd xmm3, xmm0, xmm2", VALUE},
        {"addsd xmm0, xmm1", "vcvtsi2sd xmm3, xmm0, rax", NO},
        {"addsd xmm0, xmm1", "vaddsd xmm3, xmm0, xmm2", VALUE},
        {"addsd xmm0, xmm1", "vfmadd231sd xmm0, xmm3, xmm2", VALUE},
        {"addsd xmm0, xmm1", "vpxor xmm0, xmm0, xmm0", NO},
        {"addps xmm0, xmm1", "movhlps xmm0, xmm2", NO},
        {"addps xmm0, xmm1", "movss xmm0, [rdi]", NO},
        {"movhps xmm0, [rdi]", "addsd xmm1, xmm0", NO},
        {"movhps xmm0, [rdi]", "vaddsd xmm1, xmm0, xmm2", NO},
        {"movhps xmm0, [rdi]", "movhps [rsi], xmm0", VALUE},
        {"movhps xmm0, [rdi]", "movhlps xmm1, xmm0", VALUE},
        {"movhps xmm0, [rdi]", "unpckhpd xmm1, xmm0", VALUE},
        {"movhps xmm0, [rdi]", "pextrq rax, xmm0, 1", VALUE},
        {"movss xmm0, [rdi]", "movhps [rsi], xmm0", VALUE}, /* The load clears the rest of xmm0. */
        {"addps xmm0, xmm1", "pinsrd xmm0, eax, 1", VALUE},
        {"addps xmm0, xmm1", "vaddps zmm0{k1}, zmm2, zmm3", VALUE},
        {"addps xmm0, xmm1", "vaddps zmm0{k1}{z}, zmm2, zmm3", NO},
        {"kmovw k1, eax", "vaddps zmm0{k1}{z}, zmm2, zmm3", VALUE},
        {"kmovw k0, eax", "vaddps zmm0, zmm2, zmm3", NO},
        {"addps xmm1, xmm2", "vgatherdps xmm0, [rdi+xmm1*4], xmm3", ADDRESS},
        {"fsqrt", "fadd st(1), st", VALUE},
        {"fsqrt", "fld1", NO},
        {"fld1", "fstp tbyte ptr [rdi]", VALUE},
        {"fcomi st, st(1)", "jb .", VALUE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Dependences first = describe(*state, rows[i].first),
                          second = describe(*state, rows[i].second);
        if (between(&first, &second) != rows[i].expected)
            fail_msg("'%s' then '%s' gives %d", rows[i].first, rows[i].second,
                     between(&first, &second));
    }
}

static void test_the_x87_stack(void **state)
{
    assert_int_equal(describe(*state, "fild dword ptr [rdi]").pushes, 1);
    assert_int_equal(describe(*state, "fmulp st(1), st").pops, 1);
    assert_int_equal(describe(*state, "fucomip st, st(1)").pops, 1);
    assert_int_equal(describe(*state, "fcompp").pops, 2);
    assert_int_equal(describe(*state, "fxch st(3)").swaps, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_pairs),
                                       cmocka_unit_test(test_the_x87_stack)};
    return cmocka_run_group_tests(tests, open_decoder, close_decoder);
}
