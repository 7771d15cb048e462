# Built twice, for libraries that differ in one instruction. 3 * turns + 2 instructions.
    .include "cases.inc"

function plugin
    xor eax, eax
.ifdef DOWN
1:  sub rax, 1
.else
1:  add rax, 1
.endif
    dec rdi
    jnz 1b
    ret
end plugin
