# A plugin that can only be loaded lazily. twice() takes 6 instructions, a PLT entry's jump included.
    .include "cases.inc"

function twice
    test rdi, rdi
    js nowhere_defined@PLT
    jmp doubled@PLT
end twice

function doubled
    lea rax, [2 * rdi]
    ret
end doubled
