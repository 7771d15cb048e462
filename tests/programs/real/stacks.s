# The functions of stacks.c.
    .include "cases.inc"

# 15 instructions.
function switch_stacks
    .irp which, rbx, rbp, r12, r13, r14, r15
    push \which
    .endr
    mov [rdi], rsp
    mov rsp, rsi
    .irp which, r15, r14, r13, r12, rbp, rbx
    pop \which
    .endr
    ret
end switch_stacks

# 7 instructions.
function call_on_stack
    push rbp
    mov rbp, rsp
    mov rsp, rdx
    call rsi
    mov rsp, rbp
    pop rbp
    ret
end call_on_stack
