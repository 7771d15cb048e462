# Functions that call malloc. With OUTERMOST, the code is the same, but the unwinding tables say that
# `plain` has no caller.
    .intel_syntax noprefix
    .section .note.GNU-stack, "", @progbits
    .text

.macro function name
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

function plain
.ifdef OUTERMOST
    .cfi_undefined rip
.endif
    sub rsp, 8
    .cfi_adjust_cfa_offset 8
    mov edi, 8
    call malloc@PLT
    add rsp, 8
    .cfi_adjust_cfa_offset -8
    ret
end plain

# Calls malloc with the stack pointer that it is given, and leaves the stack in between as it was.
function at_stack_pointer
    push rbp
    .cfi_adjust_cfa_offset 8
    .cfi_offset rbp, -16
    mov rbp, rsp
    .cfi_def_cfa_register rbp
    mov rsp, rdi
    mov edi, 8
    call malloc@PLT
    leave
    .cfi_def_cfa rsp, 8
    ret
end at_stack_pointer

function through_another_frame
    sub rsp, 40
    .cfi_adjust_cfa_offset 40
    call at_stack_pointer@PLT
    add rsp, 40
    .cfi_adjust_cfa_offset -40
    ret
end through_another_frame
