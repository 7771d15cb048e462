# Code for loading.c to copy and to patch.
    .include "cases.inc"

# The two are of one length, and differ only in their loops. 3 * turns + 2 instructions.
.macro counter name, operation
    .balign 32
function \name
    xor eax, eax
1:  \operation rax, 1
    dec rdi
    jnz 1b
    ret
end \name
.endm

counter count_up, add
counter count_down, sub

    .balign 4096
counter patched, add
counter beside_patched, add
    .balign 4096

# Changes an instruction further on in its own block, and returns `value`. 3 instructions.
function self_changing
    mov [rip + 1f + 1], edi
1:  mov eax, 0
    ret
end self_changing
