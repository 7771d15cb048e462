/* Firmware for QEMU's generic AArch64 and RISC-V machines. It calls count_down(), which runs
 * 1 + 2 * 5 + 1 instructions, prints a line through semihosting, and exits with status 3. */
#define SYS_WRITE0 4
#define SYS_EXIT_EXTENDED 0x20
#define APPLICATION_EXIT 0x20026

#ifdef __aarch64__
.macro semihost operation, argument
    mov x0, \operation
    adr x1, \argument
    hlt 0xf000
.endm
#define CALL bl
#else
.option norvc
.macro semihost operation, argument
    li a0, \operation
    lla a1, \argument
    slli zero, zero, 0x1f
    ebreak
    srai zero, zero, 7
.endm
#define CALL jal
#endif

    .text
    .globl _start
    .type _start, %function
_start:
#ifdef __aarch64__
    adr x0, stack_top
    mov sp, x0
#else
    lla sp, stack_top
#endif
    CALL count_down
    semihost SYS_WRITE0, line
    semihost SYS_EXIT_EXTENDED, status
    .size _start, . - _start

    .type count_down, %function
count_down:
#ifdef __aarch64__
    mov x2, 5
1:  subs x2, x2, 1
    b.ne 1b
#else
    li t0, 5
1:  addi t0, t0, -1
    bnez t0, 1b
#endif
    ret
    .size count_down, . - count_down

    .data
    .balign 8
status:
    .dc.a APPLICATION_EXIT, 3
line:
    .asciz "counted\n"
    .balign 16
    .space 64
stack_top:
