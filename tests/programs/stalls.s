# Loads that follow stores, and arithmetic on the least numbers.
    .include "cases.inc"

    variable buffer, .zero 256
    variable tiny_double, .quad 0x000fffffffffffff
    variable tiny_floats, .long 0x3f800000, 0x3f800000, 0x80000001, 0x3f800000
    variable least_normal, .quad 0x0010000000000000
    variable one, .double 1

.macro rounds name
    case \name
    lea rdi, [rip + buffer]
    mov ecx, 20
1:
.endm

.macro done name
    dec ecx
    jnz 1b
    ret
    end \name
.endm

    rounds contained
    mov [rdi], rcx
    mov eax, [rdi + 4]
    done contained

# The second load comes after the first has waited for the store.
    rounds wider
    mov [rdi], cl
    mov rax, [rdi]
    mov rax, [rdi]
    done wider

    rounds two_halves
    mov [rdi], ecx
    mov [rdi + 4], ecx
    mov rax, [rdi]
    done two_halves

    rounds overwritten
    mov [rdi], cl
    mov [rdi], rcx
    mov rax, [rdi]
    done overwritten

    rounds beside
    mov [rdi + 8], cl
    mov rax, [rdi]
    done beside

    case just_in_time
    mov [rip + buffer], cl
    .rept 31
    nop
    .endr
    mov rax, [rip + buffer]
    ret
    end just_in_time

    case too_late
    mov [rip + buffer], cl
    .rept 32
    nop
    .endr
    mov rax, [rip + buffer]
    ret
    end too_late

    rounds tiny_factor
    movsd xmm0, [rip + one]
    mulsd xmm0, [rip + tiny_double]
    divsd xmm0, [rip + one]
    addsd xmm0, xmm0
    done tiny_factor

# The scalar product does not read the lane that is denormal.
    rounds tiny_lane
    movaps xmm0, [rip + tiny_floats]
    mulss xmm0, xmm0
    mulps xmm0, xmm0
    done tiny_lane

# The bit 0x40 of the MXCSR makes denormal operands count as zero. Only the last product lacks it.
    rounds taken_for_zero
    stmxcsr [rdi + 128]
    or dword ptr [rdi + 128], 0x40
    ldmxcsr [rdi + 128]
    movsd xmm0, [rip + tiny_double]
    mulsd xmm0, [rip + one]
    movsd xmm0, [rip + tiny_double]
    divsd xmm0, [rip + one]
    xor dword ptr [rdi + 128], 0x40
    ldmxcsr [rdi + 128]
    movsd xmm0, [rip + tiny_double]
    mulsd xmm0, [rip + one]
    done taken_for_zero

    rounds not_tiny
    movsd xmm0, [rip + least_normal]
    mulsd xmm0, [rip + one]
    xorps xmm1, xmm1
    mulsd xmm1, xmm1
    done not_tiny
