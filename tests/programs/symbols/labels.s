# Hand-written functions, with and without types and sizes, and frames of known shapes.
        .text
local_first:                    # 2 bytes
        nop
        ret

        .globl bare
bare:                           # 3 bytes
        nop
bare_loop:
        nop
        ret

        .globl typed
        .type typed, @function
typed:                          # 1 byte
        ret

        .globl sized
        .type sized, @function
sized:                          # 5 bytes
        nop
sized_loop:
        nop
        .globl second_entry
        .type second_entry, @function
second_entry:                   # 1 byte
        nop
        .size second_entry, 1
        nop
        ret
        .size sized, . - sized

        .skip 4, 0xcc           # in no function

        .globl main
        .type main, @function
main:
        .cfi_startproc
        push %rbp               # +0
        .cfi_def_cfa_offset 16
        .cfi_offset %rbp, -16
        mov %rsp, %rbp          # +1
        .cfi_def_cfa_register %rbp
        pop %rbp                # +4
        .cfi_def_cfa %rsp, 8
        .cfi_restore %rbp
        ret                     # +5
        .cfi_endproc
        .size main, . - main

        .globl signal_frame
signal_frame:
        .cfi_startproc
        .cfi_signal_frame
        ret
        .cfi_endproc

        .globl other_register
other_register:
        .cfi_startproc
        .cfi_def_cfa %r10, 0
        ret
        .cfi_endproc

        .section .note.GNU-stack, "", @progbits
