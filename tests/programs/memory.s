# Each access goes to a variable of its own, so that a wrong address shows in the counts.
    .include "cases.inc"

variable node_a, .quad node_b
variable node_b, .quad node_c
variable node_c, .quad node_d, 0
variable node_d, .quad 0

case chase_in_block
    lea rax, [rip + node_a]
    mov rax, [rax]
    mov rax, [rax]
    mov [rax + 8], eax
    mov rax, [rax]
    mov rax, [rax]
    ret
end chase_in_block

case chase_in_loop
    lea rax, [rip + node_a]
1:  mov rax, [rax]
    test rax, rax
    jnz 1b
    ret
end chase_in_loop

# 64 bytes apart, and aligned so that only the lowest byte of their addresses differs.
    .data
    .balign 256
variable first, .zero 64
variable second, .zero 64
variable third, .zero 64
variable fourth, .zero 64

case changing_registers
    lea rsi, [rip + first]
    xor ecx, ecx
    mov al, [rsi + rcx * 8]         # first
    add ecx, 8
    mov ax, [rsi + rcx * 8]         # second
    mov sil, 128
    mov eax, [rsi]                  # third
    lea rdi, [rip + fourth]
    xchg rsi, rdi
    mov rax, [rsi]                  # fourth
    mov [rdi], al                   # third
    mov rax, rdi
    mov ecx, 1
    mul rcx                         # zeroes rdx without naming it
    mov [rax + rdx - 64], cx        # second
    test ecx, ecx
    cmovnz rdi, rsi
    mov [rdi - 192], ecx            # first
    ret
end changing_registers

variable pointer, .quad just_return
variable saved, .quad 0
case stack_traffic
    push rbp
    mov rbp, rsp
    push 1
    push qword ptr [rip + pointer]
    pop qword ptr [rip + saved]
    call [rip + pointer]
    leave
    ret
end stack_traffic

function just_return
    ret
end just_return

variable counter, .quad 0
variable lock_word, .long 0
case read_modify_write
    add qword ptr [rip + counter], 5
    inc byte ptr [rip + counter]
    cmp qword ptr [rip + counter], 0
    mov eax, 1
    xchg [rip + lock_word], eax
    lock xadd [rip + lock_word], eax
    lock cmpxchg [rip + lock_word], ecx
    ret
end read_modify_write

case no_access
    lea rax, [rip + first]
    lea rcx, [rax + rax * 2 + 1]
    nop dword ptr [rax]
    prefetcht0 [rax]
    xor ecx, ecx
    cmovnz ecx, [rax]               # loads although it does not move
    ret
end no_access

variable bits_low, .zero 64
variable bits_high, .zero 64
case bit_string
    mov eax, 64 * 8
    bts [rip + bits_low], rax
    ret
end bit_string

case straddle_variables
    mov rax, [rip + first + 61]
    ret
end straddle_variables

# The offset wraps round to a variable, so the access lands there only if the base is right.
variable beyond_fs, .quad 0
case fs_relative
    mov rax, fs:0
    lea rcx, [rip + beyond_fs]
    sub rcx, rax
    mov fs:[rcx], eax
    ret
end fs_relative

variable source, .fill 64, 1, 7
variable destination, .zero 64
variable differs_at_5, .byte 7, 7, 7, 7, 7, 0, 7, 7
    .lcomm megabyte, 1 << 20

case rep_none
    lea rsi, [rip + source]
    lea rdi, [rip + destination]
    xor ecx, ecx
    rep movsb
    repe cmpsb
    ret
end rep_none

case rep_megabyte
    lea rdi, [rip + megabyte]
    mov ecx, 1 << 20
    rep stosb
    ret
end rep_megabyte

case rep_backwards
    lea rsi, [rip + source + 56]
    lea rdi, [rip + destination + 56]
    mov ecx, 8
    std
    rep movsq
    cld
    ret
end rep_backwards

case repe_early
    lea rsi, [rip + source]
    lea rdi, [rip + differs_at_5]
    mov ecx, 8
    repe cmpsb
    ret
end repe_early

case repne_early
    lea rdi, [rip + differs_at_5]
    xor eax, eax
    mov rcx, -1
    repne scasb
    ret
end repne_early

case rep_in_loop
    lea rdi, [rip + destination]
    mov edx, 3
1:  mov ecx, edx
    rep stosd
    dec edx
    jnz 1b
    ret
end rep_in_loop

case call_rep_at_entry
    lea rdi, [rip + destination]
    mov ecx, 64
    jmp rep_at_entry
end call_rep_at_entry

function rep_at_entry
    rep stosb
    ret
end rep_at_entry

case single_strings
    lea rsi, [rip + first + 56]
    lea rdi, [rip + third + 60]
    lodsq                           # first
    movsd                           # second to third
    stosw                           # fourth
    ret
end single_strings
