# The functions of state.c.
    .include "cases.inc"

# 3 * turns + 1 instructions.
function add_through_gs
1:  inc qword ptr gs:[8]
    dec rdi
    jnz 1b
    ret
end add_through_gs

# Has alignment checks on for a while, as a JVM does to tell a 386 from a 486. With an argument that
# is not 0 it faults; else it returns 7, after 11 instructions.
function check_alignment
    pushfq
    pushfq
    or dword ptr [rsp], 1 << 18
    popfq
    test rdi, rdi
    jz 1f
    mov eax, [rsp + 1]
1:  mov eax, 3
    add eax, 0x40000000
    sub eax, 0x40000000 - 4
    popfq
    ret
    .globl check_alignment_end
check_alignment_end:
end check_alignment

# Both count up to the first byte that is 1, in a loop that begins two bytes in. This one takes
# 2 + 5 * 3 instructions for three bytes.
function interpret
    xor eax, eax
1:  inc eax
    movzx ecx, byte ptr [rdi]
    inc rdi
    lea rdx, [rip + 3f]
    jmp [rdx + 8 * rcx]
2:  ret
    .pushsection .data.rel.ro, "aw"
    .balign 8
3:  .quad 1b, 2b
    .popsection
end interpret

# 2 + 7 * 3 instructions.
function choose
    xor eax, eax
1:  inc eax
    movzx ecx, byte ptr [rdi]
    inc rdi
    lea rdx, [rip + 3f]
    movsxd rcx, dword ptr [rdx + 4 * rcx]
    add rcx, rdx
    jmp rcx
2:  ret
    .pushsection .rodata
    .balign 4
3:  .long 1b - 3b, 2b - 3b
    .popsection
end choose

.macro arm_sequence start, end, abort
    .pushsection .data.rel.ro, "aw"
    .balign 32
9:  .quad 0, \start, \end - \start, \abort
    .popsection
    lea rax, [rip + 9b]
    mov [rdi + 8], rax
.endm

# Adds 1 to this processor's counter. The multiplications leave time to be preempted.
function bump
1:  mov ecx, [rdi]
    arm_sequence 2f, 3f, 4f
    .ifdef GAP
    xchg rax, rax
    .endif
2:  cmp ecx, [rdi + 4]
    jne 4f
    mov rax, [rsi + 8 * rcx]
    .rept 4
    imul rax, rax, 1
    .endr
    inc rax
    mov [rsi + 8 * rcx], rax
3:  ret
    .long 0x53053053
4:  jmp 1b
end bump

function await_abort
    arm_sequence 2f, 3f, 4f
2:  jmp 2b
3:  .long 0x53053053
4:  ret
end await_abort
