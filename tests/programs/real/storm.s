# Loops for signals to land in. Each keeps live whatever an interruption could spoil.
    .include "cases.inc"

variable cell, .quad 0

# The carry flag, the red zone and a vector register cross the blocks' edges.
# Returns 3 * turns + (1 + ... + turns). 4 + 10 * turns + 4 instructions.
function hot_loop
    xor eax, eax
    mov [rip + cell], rax
    pxor xmm0, xmm0
    mov ecx, 2
1:  mov [rsp - 8], rdi
    stc
    jmp 2f
2:  adc rax, [rsp - 8]
    add [rip + cell], rcx
    movq xmm1, rcx
    paddq xmm0, xmm1
    sub rax, rcx
    dec rdi
    jnz 1b
    movq rdx, xmm0
    add rax, rdx
    add rax, [rip + cell]
    ret
end hot_loop

variable callee, .quad leaf

# Returns 3 * turns. 2 + 8 * turns + 1 instructions, and leaf's 3 * 2 * turns.
function calling
    xor eax, eax
    lea rcx, [rip + 2f]
1:  call leaf
    call [rip + callee]
    push rdi
    call hop
    pop rdi
    dec rdi
    jmp rcx
2:  jnz 1b
    ret
end calling

function leaf
    lea rax, [rax + 1]
    ret
end leaf

function hop
    jmp leaf
end hop

# copying(turns, to, from, words): 3 + 6 * turns + 1 instructions.
function copying
    mov r8, rdi
    mov r9, rsi
    mov r10, rcx
1:  mov rdi, r9
    mov rsi, rdx
    mov rcx, r10
    rep movsq
    dec r8
    jnz 1b
    ret
end copying

# Makes, writes, reads and frees a block on each turn, and returns 1 + ... + turns.
# 5 + 8 * turns + 5 instructions.
function allocating
    push rbx
    push rbp
    push rax
    mov rbx, rdi
    xor ebp, ebp
1:  mov edi, 24
    call [rip + malloc@GOTPCREL]
    mov [rax], rbx
    add rbp, [rax]
    mov rdi, rax
    call [rip + free@GOTPCREL]
    dec rbx
    jnz 1b
    mov rax, rbp
    pop rcx
    pop rbp
    pop rbx
    ret
end allocating

# Returns the sum of what getpid gives. 1 + 5 * turns + 2 instructions.
function asking
    xor edx, edx
1:  mov eax, 39
    syscall
    add rdx, rax
    dec rdi
    jnz 1b
    mov rax, rdx
    ret
end asking

# Calls tiny from outside any region, with flags and registers live. Returns 3 * turns.
function outside
    mov rsi, rdi
    xor eax, eax
    mov ecx, 1
1:  mov rdi, rax
    stc
    call tiny
    adc rax, rcx
    dec rsi
    jnz 1b
    ret
end outside
