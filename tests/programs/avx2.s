# AVX2 and FMA.
    .include "cases.inc"

variable floats, .float 1, 2, 3, 4, 5, 6, 7, 8
variable result, .zero 32

case packed
    vmovaps ymm0, [rip + floats]
    vaddps ymm1, ymm0, ymm0
    vmulpd ymm2, ymm0, ymm0
    vdivps xmm3, xmm0, xmm0
    vpaddw ymm4, ymm0, ymm0
    vpmulld ymm4, ymm0, [rip + floats]
    vbroadcastss ymm5, [rip + floats]
    vmovaps [rip + result], ymm1
    vzeroupper
    ret
end packed

case fused
    vxorps ymm0, ymm0, ymm0
    mov ecx, 5
1:  vfmadd231ps ymm0, ymm0, [rip + floats]
    vfnmadd213sd xmm0, xmm0, xmm0
    dec ecx
    jnz 1b
    vzeroupper
    ret
end fused

# Only the top bit of a lane matters.
variable three_lanes, .long -1, 0, 0x80000000, 0x7fffffff, 0, 0, 0, -1
variable loaded, .zero 32
variable stored, .zero 32
variable unreached, .zero 32

case masked_moves
    vmovdqa ymm1, [rip + three_lanes]
    vmaskmovps ymm0, ymm1, [rip + loaded]
    vmaskmovps [rip + stored], xmm1, xmm0
    vpxor xmm1, xmm1, xmm1
    vmaskmovps ymm0, ymm1, [rip + unreached]
    vpmaskmovd [rip + unreached], ymm1, ymm0
    vzeroupper
    ret
end masked_moves

variable below, .fill 16, 4, 1
variable table, .fill 16, 4, 2
variable above, .fill 16, 4, 3
variable beyond, .fill 16, 4, 4
# The lanes of three_lanes point below, into and above the table, and the others beyond it.
variable indices, .long -16, 32, 1, 32, 32, 32, 32, 16
variable gathered, .long 1, 0, 2, 0, 0, 0, 0, 3

case gather_partial
    lea rax, [rip + table]
    vmovdqa ymm1, [rip + three_lanes]
    vmovdqa ymm2, [rip + indices]
    vpxor xmm0, xmm0, xmm0
    vpgatherdd ymm0, [rax + ymm2 * 4], ymm1
    vpgatherdd ymm0, [rax + ymm2 * 4], ymm1     # the first has cleared the mask
    vpxor ymm0, ymm0, [rip + gathered]
    vptest ymm0, ymm0
    jnz 1f
    vzeroupper
    ret
1:  ud2
end gather_partial

variable pointers, .quad below, above, above + 8, beyond
case gather_pointers
    vmovdqa ymm14, [rip + pointers]
    vpcmpeqd ymm9, ymm9, ymm9
    vgatherqpd ymm0, [ymm14], ymm9
    vzeroupper
    ret
end gather_pointers

# GDB 13 runs such an instruction wrongly if it is under a breakpoint.
variable answer, .quad 0x1122334455667788
case vex_at_entry
    vmovq xmm0, [rip + answer]
    vmovq rax, xmm0
    cmp rax, [rip + answer]
    jne 1f
    ret
1:  ud2
end vex_at_entry

# The same under a breakpoint that ends a rep, and under one where malloc returns.
case vex_after_stops
    push rax
    mov ecx, 0
    rep stosb
    vpbroadcastq xmm0, [rip + answer]
    vmovq rax, xmm0
    cmp rax, [rip + answer]
    jne 1f
    mov edi, 8
    call malloc@PLT
    vpbroadcastq xmm0, [rip + answer]
    vmovq rax, xmm0
    cmp rax, [rip + answer]
    jne 1f
    pop rax
    ret
1:  ud2
end vex_after_stops
