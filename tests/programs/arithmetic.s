# Integer, x87 and SSE2 arithmetic, which every x86-64 processor has.
    .include "cases.inc"

variable floats, .float 1, 2, 3, 4
variable doubles, .double 1, 4
variable extended, .zero 16
variable result, .zero 16

case integers
    mov eax, 100
    mov ecx, 7
    xor edx, edx
    div ecx
    imul rax, rcx
    imul eax, eax, 3
    add al, 1
    sub ax, 2
    neg rax
    shl rax, 3
    and eax, 15
    lea rax, [rax + rcx * 4]
    cmp rax, rcx
    cmovb rax, rcx
    ret
end integers

case x87
    fld qword ptr [rip + doubles]
    fld dword ptr [rip + floats]
    fmul st, st(1)
    fadd qword ptr [rip + doubles + 8]
    fsqrt
    fdivp
    fstp tbyte ptr [rip + extended]
    ret
end x87

case sse
    movaps xmm0, [rip + floats]
    movsd xmm1, [rip + doubles]
    pxor xmm2, xmm2
    addps xmm0, xmm0
    mulss xmm0, [rip + floats]
    subpd xmm1, [rip + doubles]
    divsd xmm1, [rip + doubles + 8]
    sqrtps xmm0, xmm0
    maxps xmm0, xmm2
    paddb xmm2, xmm0
    cvttps2dq xmm0, xmm0
    movups [rip + result], xmm0
    ret
end sse
