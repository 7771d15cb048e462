/* A rule leads from a frame to its caller's, for the common frames that compilers make. This header
 * needs no library, so that code which runs inside the traced program can include it. */
#pragma once

#include <stdint.h>

typedef struct {
    /* Only Arm has two frame pointers: r11 in A32 code, and the second, r7, in Thumb code. */
    enum {
        UNWIND_STOP,
        UNWIND_FROM_SP,
        UNWIND_FROM_FP,
        UNWIND_THROUGH_FP,
        UNWIND_FROM_SECOND_FP
    } kind;
    /* The caller's stack pointer is the register plus this offset. For UNWIND_THROUGH_FP, which
     * describes a realigned stack, it is the word stored at that address. */
    int32_t offset;
    /* The caller's frame pointer is saved at this offset from the caller's stack pointer; 0 means
     * that it is still in its register. For UNWIND_THROUGH_FP it is the word at the frame
     * pointer. */
    int32_t saved_fp;
    /* The return address is found in the same way. On x86-64 it is always the word just below the
     * caller's stack pointer. */
    int32_t saved_return;
    int32_t saved_second_fp;
} UnwindRule;

enum { UNWIND_SECOND_FP = 7 }; /* This is the register's DWARF number. */
