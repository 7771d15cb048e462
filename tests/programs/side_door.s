# Code that is not counted calls into the bytes that a jump at a function's entry would cover.
    .include "cases.inc"

case use_both_doors
    xor eax, eax
    call two_doors
    call .Lside_door
    cmp eax, 1 + 2 * 1000
    jne 1f
    ret
1:  ud2
end use_both_doors

function two_doors
    inc eax
.Lside_door:
    add eax, 1000
    ret
end two_doors
