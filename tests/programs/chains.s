# Loops of 1,000 rounds whose chains of dependences can be read off. The counter's own chain is
# mov, 1,000 times dec, and the last jnz: 1,002 instructions.
    .intel_syntax noprefix

    .macro begin name
    .globl \name
    .type \name, @function
\name:
    mov ecx, 1000
1:
    .endm

    .macro end name
    dec ecx
    jnz 1b
    ret
    .size \name, . - \name
    .endm

    .text
    begin one_chain
    add rax, rdi
    add rax, rdi
    add rax, rdi
    add rax, rdi
    end one_chain

    begin four_chains
    add rax, rdi
    add rdx, rdi
    add r8, rdi
    add r9, rdi
    end four_chains

    begin multiplies
    imul rax, rdi
    imul rax, rdi
    imul rax, rdi
    imul rax, rdi
    end multiplies

# The second byte is not written, and the third is not read.
    begin through_memory
    movzx eax, byte ptr [rip + bytes]
    add eax, 1
    mov byte ptr [rip + bytes], al
    movzx edx, byte ptr [rip + bytes + 1]
    imul edx, eax
    mov byte ptr [rip + bytes + 2], dl
    end through_memory

# dec leaves the carry alone.
    begin through_flags
    mov eax, 0
    adc eax, edi
    mov edx, 0
    adc edx, edi
    end through_flags

# The sum stays on the x87 stack, below what is added to it.
    .globl on_x87
    .type on_x87, @function
on_x87:
    fldz
    mov ecx, 1000
1:  fld1
    fxch
    fsqrt
    faddp
    dec ecx
    jnz 1b
    fstp st(0)
    ret
    .size on_x87, . - on_x87

    .type helper, @function
helper:
    add rax, rdi
    ret
    .size helper, . - helper

    begin through_calls
    add rax, rdi
    call helper
    add rax, rdi
    end through_calls

    # rdi steps as the pointer rsi does, and nothing uses it.
    begin unused_pointer
    lea rdx, [r8 + r8]
    add rsi, rdx
    add rdi, rdx
    mov al, [rsi]
    end unused_pointer

    .globl main
    .type main, @function
main:
    .irp name, one_chain, four_chains, multiplies, through_memory, through_flags, on_x87, through_calls
    call \name
    .endr
    call four_chains
    mov rsi, rsp
    xor r8d, r8d
    call unused_pointer
    xor eax, eax
    ret
    .size main, . - main

    .data
bytes: .zero 8
    .section .note.GNU-stack, "", @progbits
