    .include "cases.inc"

function tail_to_malloc
    jmp malloc@PLT
end tail_to_malloc

function tail_to
    mov rax, rdi
    mov rdi, rsi
    jmp rax
end tail_to
