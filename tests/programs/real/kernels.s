# Functions whose costs can be read off. They have unwinding tables, so exceptions pass through.
    .include "cases.inc"

# 1 + ... + turns, in 3 * turns + 2 instructions.
.macro summing name
function \name
    .cfi_startproc
    xor eax, eax
1:  add rax, rdi
    dec rdi
    jnz 1b
    ret
    .cfi_endproc
end \name
.endm

summing spin
summing unchosen

# 2 instructions.
function tiny
    .cfi_startproc
    lea rax, [rdi + 1]
    ret
    .cfi_endproc
end tiny

# 4 instructions before the callback, and 2 after it.
function around
    .cfi_startproc
    push rax
    .cfi_adjust_cfa_offset 8
    mov rax, rdi
    mov rdi, rsi
    call rax
    pop rcx
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_endproc
end around

# 4 instructions.
function system_call
    .cfi_startproc
    mov r10, rcx
    mov eax, r8d
    syscall
    ret
    .cfi_endproc
end system_call

# Stores 1 ... words, in 3 * words + 1 instructions.
function fill
    .cfi_startproc
1:  mov [rdi + 8 * rsi - 8], rsi
    dec rsi
    jnz 1b
    ret
    .cfi_endproc
end fill

# Sums them, in 3 * words + 2 instructions.
function drain
    .cfi_startproc
    xor eax, eax
1:  add rax, [rdi + 8 * rsi - 8]
    dec rsi
    jnz 1b
    ret
    .cfi_endproc
end drain
