# What a tracer could disturb: flags, the red zone, system calls and traps.
    .include "cases.inc"
    .set TRAP_FLAG, 0x100
    .set SYS_getpid, 39
    .set SYS_getppid, 110
    .set SIGTRAP, 5

case save_flags
    stc
    pushfq
    test dword ptr [rsp], TRAP_FLAG
    jnz 1f
    popfq
    jnc 1f
    ret
1:  ud2
end save_flags

case keep_state
    mov qword ptr [rsp - 8], 1
    mov qword ptr [rsp - 128], 2
    mov eax, 0x7fffffff
    add eax, 1
    jmp 1f
1:  jno 2f
    jns 2f
    jc 2f
    cmp qword ptr [rsp - 8], 1
    jne 2f
    cmp qword ptr [rsp - 128], 2
    jne 2f
    ret
2:  ud2
end keep_state

case system_calls
    mov edx, 3
1:  mov eax, SYS_getpid
    syscall
    dec edx
    jnz 1b
    mov eax, SYS_getppid
    syscall
    test r11d, TRAP_FLAG
    jnz 2f
    ret
2:  ud2
end system_calls

case call_syscall_at_entry
    mov eax, SYS_getpid
    jmp syscall_at_entry
end call_syscall_at_entry

function syscall_at_entry
    syscall
    ret
end syscall_at_entry

variable traps, .long 0
case call_own_trap
    push rax
    mov edi, SIGTRAP
    lea rsi, [rip + on_trap]
    call signal@PLT
    call own_trap
    cmp dword ptr [rip + traps], 2
    jne 1f
    pop rax
    ret
1:  ud2
end call_own_trap

function own_trap
    int3
    nop
    int3
    ret
end own_trap

function on_trap
    inc dword ptr [rip + traps]
    ret
end on_trap
