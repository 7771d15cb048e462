# A program without a C library. With an argument, it faults.
    .include "cases.inc"
    .set SYS_exit_group, 231

variable word_before_fault, .quad 0

function _start
    mov ecx, 4
1:  dec ecx
    jnz 1b
    cmp qword ptr [rsp], 1
    je finish
    call fault
end _start

function finish
    mov eax, SYS_exit_group
    mov edi, 3
    syscall
end finish

function fault
    xor eax, eax
    mov [rip + word_before_fault], rax
    mov rcx, [rax]
    nop
    ret
end fault
