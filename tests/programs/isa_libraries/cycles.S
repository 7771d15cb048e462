/* Each comment has an instruction's cycles on a Cortex-M4. */
        .syntax unified
        .cpu cortex-m4
        .fpu fpv4-sp-d16
        .thumb

        .globl kernel
        .type kernel, %function
kernel: push {r4-r7, lr}        /* a store of 2, and 4 more words: 6 */
        vstr s0, [sp, #-4]      /* 2 */
        ldm r0, {r1-r4}         /* a load of 2, and 3 more words: 5 */
        ldrd r5, r6, [r0]       /* 3 */
        mla r1, r2, r3, r1      /* 1 */
        smlal r5, r6, r2, r3    /* 1 */
        smlad r1, r2, r3, r1    /* 1 */
        add r1, r1, r2, lsl #2  /* 1 */
        clz r1, r1              /* 1 */
        vmla.f32 s0, s1, s2     /* 3 */
        cmp r0, r0              /* 1 */
        ite ne                  /* 1 */
        sdivne r1, r2, r3       /* skipped: 1 */
        addeq r1, r2, r3        /* 1 */
        it ne                   /* 1 */
        popne {r4-r7, pc}       /* skipped: 1 */
        beq 1f                  /* taken: 3 */
        nop
1:      pop {r4-r7, pc}         /* a load of 2, 4 more words, and 2 to refill the pipeline: 8 */
        .size kernel, . - kernel

        .globl _start
        .type _start, %function
_start: mov r0, sp
        bl kernel
        movs r0, #0
        movs r7, #1
        svc 0
