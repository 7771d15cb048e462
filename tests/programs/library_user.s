# Linked against control.s as a shared library.
    .include "cases.inc"

case call_library
    push rax
    call counted_loop@PLT
    pop rax
    ret
end call_library
