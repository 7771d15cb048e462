# Macros for the assembly programs, which are linked with run_cases.c.
    .intel_syntax noprefix
    .section .note.GNU-stack, "", @progbits

.macro function name
    .text
    .globl \name
    .type \name, @function
\name:
.endm

.macro end name
    .size \name, . - \name
.endm

# A function that main calls once. It may check its own results, and fail with ud2.
.macro case name
    .section cases, "aw"
    .balign 8
    .quad \name
    function \name
.endm

.macro variable name, contents:vararg
    .data
    .balign 64
    .type \name, @object
\name:
    \contents
    .size \name, . - \name
.endm
