# Branches, calls, and the ways into and out of a function.
    .include "cases.inc"

case counted_loop
    mov ecx, 10
    xor eax, eax
1:  add rax, rcx
    dec ecx
    jnz 1b
    ret
end counted_loop

case call_countdown
    mov edi, 5
    call countdown
    mov edi, 3
    call countdown
    mov edi, 2
    call countdown
    ret
end call_countdown

function countdown
1:  dec edi
    jnz 1b
    ret
end countdown

# Neither function has room for a five-byte jump.
case lone_return
    ret
end lone_return

case after_lone_return
    nop
    ret
end after_lone_return

case loop_instruction
    mov ecx, 4
1:  jrcxz 2f
    loop 1b
    jrcxz 2f
    ud2
2:  ret
end loop_instruction

case branch_to_next
    xor eax, eax
    jz 1f
1:  jnz 2f
2:  ret
end branch_to_next

case straight_line
    .rept 200
    inc rax
    .endr
    ret
end straight_line

case call_fibonacci
    mov edi, 6
    call fibonacci
    ret
end call_fibonacci

function fibonacci
    cmp edi, 2
    jb 1f
    push rdi
    dec edi
    call fibonacci
    pop rdi
    sub edi, 2
    call fibonacci
1:  ret
end fibonacci

case call_ping
    mov edi, 3
    call ping
    ret
end call_ping

function ping
    dec edi
    js 1f
    call pong
1:  ret
end ping

function pong
    call ping
    ret
end pong

case tail_first
    nop
    jmp tail_second
end tail_first

function tail_second
    lea rax, [rip + 1f]
    jmp rax
end tail_second

function tail_third
1:  nop
    nop
    ret
end tail_third

case return_by_jump
    pop rcx
    jmp rcx
end return_by_jump

# A call that never returns, and a return that does not leave the function.
case false_returns
    call 1f
1:  pop rax
    lea rax, [rip + 2f]
    push rax
    ret
2:  nop
    ret
end false_returns

case abandon
    mov rsi, rsp
    call abandoned
    ud2
.Lrescued:
    nop
    ret
end abandon

function abandoned
    call long_jump
    ud2
end abandoned

function long_jump
    mov rsp, rsi
    lea rax, [rip + .Lrescued]
    jmp rax
end long_jump

variable targets, .quad .Lfirst, .Lsecond, .Lthird
case jump_table
    lea rdx, [rip + targets]
    xor ecx, ecx
1:  jmp [rdx + rcx * 8]
.Lfirst:
    nop
.Lsecond:
    inc ecx
    jmp 1b
.Lthird:
    ret
end jump_table

case outer
    call middle
    call middle
    call leaf
    ret
end outer

function middle
    nop
    call leaf
    ret
end middle

function leaf
    .rept 4
    nop
    .endr
    ret
end leaf

# Named as GCC names the pieces of a function.
case split
    jmp split.cold
.Lwarm:
    jmp split.part.0
end split

function split.cold
    nop
    jmp .Lwarm
end split.cold

function split.part.0
    nop
    nop
    ret
end split.part.0

case split.constprop.0.isra.0
    .rept 9
    nop
    .endr
    ret
end split.constprop.0.isra.0

function never_called
    ret
end never_called
