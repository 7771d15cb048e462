# Calls whose costs differ, and frames whose sizes are known.
    .include "cases.inc"

variable table, .zero 1024

# A call runs 3 * edi + 2 instructions, with edi + 1 loads and edi FLOPs.
function spin
    lea rsi, [rip + table]
1:  addsd xmm0, [rsi]
    dec edi
    jnz 1b
    ret
end spin

case five_spins
.irp turns, 4, 1, 9, 2, 9
    mov edi, \turns
    call spin
.endr
    ret
end five_spins

# 5 instructions, and those of spin(2) and of spin(3) through `middle`.
case outer
    mov edi, 2
    call spin
    call middle
    call middle
    ret
end outer

function middle
    mov edi, 3
    call spin
    ret
end middle

# Each level takes 32 bytes with its return address. The last has 24, and 40 more in the red zone.
function descend
    sub rsp, 24
    dec edi
    jz 1f
    call descend
    jmp 2f
1:  mov [rsp - 40], edi
2:  add rsp, 24
    ret
end descend

case deep
    mov edi, 300
    call descend
    ret
end deep

# Its frame is only made on one path, by a loop, and it calls nothing.
function probe
    test edi, edi
    jz 2f
    mov eax, edi
1:  sub rsp, 256
    dec edi
    jnz 1b
    shl rax, 8
    add rsp, rax
2:  ret
end probe

case probes
.irp pages, 0, 40, 3
    mov edi, \pages
    call probe
.endr
    ret
end probes

# Loads from each of 16 cache lines, and branches in the same way each time.
function sweep
    lea rsi, [rip + table]
    mov ecx, 16
1:  mov eax, [rsi]
    add rsi, 64
    dec ecx
    jnz 1b
    ret
end sweep

case sweeps
    push rbx
    mov ebx, 12
1:  call sweep
    dec ebx
    jnz 1b
    pop rbx
    ret
end sweeps
