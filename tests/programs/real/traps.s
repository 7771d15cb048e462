# Functions that fault. Each variable *_fault points to the instruction that does.
    .include "cases.inc"

# A symbol in the code would split its function.
.macro label name
    .globl \name
    variable \name, .quad 9f
    .text
9:
.endm

# Stores to a page, and returns 42. 5 instructions.
function poke
    mov eax, 40
    inc eax
label poke_fault
    mov [rdi], rax
    inc eax
    ret
end poke

# Calls through a pointer. 3 instructions, and the callee's.
function call_through
    nop dword ptr [rax + rax]
label call_through_fault
    call [rsi]
    ret
end call_through

# 4 instructions.
function wipe
    mov rcx, rsi
    mov eax, 1
label wipe_fault
    rep stosb
    ret
end wipe

# The handler steps over the two bytes of each fault. 5 instructions complete.
function stumble
    xor ecx, ecx
    xor edx, edx
label divide_fault
    div ecx
    mov edx, eax
label illegal_fault
    ud2
    add eax, edx
    ret
end stumble

    .globl depth
variable depth, .quad 0

# Only the call touches the stack, so it is what faults: 3 * depth - 1 instructions.
function descend
    inc qword ptr [rip + depth]
    sub rsp, 1016
label descend_fault
    call descend
end descend

# Makes the system call kill(pid, signal), and so takes the signal at the entry of after_kill.
function kill_at_entry
    mov eax, 62
    syscall
end kill_at_entry

function after_kill
    ret
end after_kill
