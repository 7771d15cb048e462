/* AArch64 firmware for QEMU's virt machine. It maps the gigabyte of RAM twice, writes through the
 * second mapping, makes that read-only, and writes again. */
#define RAM 0x40000000
#define ALIAS 0x80300000
#define BLOCK 0x401 /* A valid block that has been accessed. */
#define READ_ONLY 0x80

    .globl _start
_start:
    adr x1, table
    ldr x2, =RAM + BLOCK
    stp x2, x2, [x1, #8]
    msr ttbr0_el1, x1
    mov x0, #0xff /* The memory is normal. */
    msr mair_el1, x0
    mov x0, #32 /* Addresses have 32 bits. */
    msr tcr_el1, x0
    mrs x0, sctlr_el1
    orr x0, x0, #1
    msr sctlr_el1, x0
    isb
    ldr x0, =ALIAS
    mov sp, x0
    bl write_twice
    b .

    .type write_twice, %function
write_twice:
    str xzr, [x0]
    orr x2, x2, #READ_ONLY
    str x2, [x1, #16]
    dsb sy
    tlbi vmalle1
    dsb sy
    isb
    str xzr, [x0]
    ret
    .size write_twice, . - write_twice
    .ltorg

    .balign 4096
table:
    .skip 32
