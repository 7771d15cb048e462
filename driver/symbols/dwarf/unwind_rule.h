#pragma once

#include <stdint.h>

/* How to get from a frame to its caller's, on the common frames that compilers make. */
typedef struct {
    /* Only Arm has two frame pointers: r11 in A32, and the second, r7, in Thumb code. */
    enum {
        UNWIND_STOP,
        UNWIND_FROM_SP,
        UNWIND_FROM_FP,
        UNWIND_THROUGH_FP,
        UNWIND_FROM_SECOND_FP
    } kind;
    /* The caller's stack pointer is the register plus this; for UNWIND_THROUGH_FP (a realigned
     * stack) it is the word stored there. */
    int32_t offset;
    /* Where the caller's frame pointer was saved, from the caller's stack pointer, or 0 if it is
     * still in its register. For UNWIND_THROUGH_FP it is the word at the frame pointer. */
    int32_t saved_fp;
    /* The same for the return address, which on x86-64 is always the word below. */
    int32_t saved_return;
    int32_t saved_second_fp;
} UnwindRule;

enum { UNWIND_SECOND_FP = 7 }; /* as DWARF numbers it */
