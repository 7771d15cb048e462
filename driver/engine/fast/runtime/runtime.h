/* The code that is copied into the program: one section, which refers to nothing outside itself.
 *
 * All that it does for good is to commit records. So a thread can be taken out of it at any
 * instruction, and stepcount then does the rest; the labels say where the program's state is. */
#pragma once

#include "driver/engine/fast/runtime/shared.h"

extern const uint8_t runtime_start[] __asm__("__start_stepcount_runtime");
extern const uint8_t runtime_end[] __asm__("__stop_stepcount_runtime");

/* Called by trampolines, from native code. Up to runtime_hook_end, the state is on the stack. */
extern const uint8_t runtime_hook[], runtime_hook_end[];
extern const uint8_t runtime_hook_registers_saved[], runtime_hook_flags_saved[];
extern const uint8_t runtime_hook_gs_saved[];
extern const uint8_t
    runtime_claimed[]; /* follows the trap with which a thread asks for a context */

/* Jumped to with rax and rcx spilled and the program counter in rax; the last with a reason in rcx.
 */
extern const uint8_t runtime_miss[], runtime_leave[], runtime_enter[];
extern const uint8_t
    runtime_exit_deferred[]; /* from here to runtime_enter, the pc is in the context */
extern const uint8_t runtime_registers_saved[], runtime_flags_saved[];
/* The way back to native code for a thread that needs its own gs. */
extern const uint8_t runtime_restore_gs[] __attribute__((visibility("hidden")));
/* A trap, for what only stepcount can do. */
extern const uint8_t runtime_trap[] __attribute__((visibility("hidden")));

/* Returns where the thread goes on. */
uint64_t runtime_dispatch(ThreadContext *context) __attribute__((visibility("hidden")));

static inline uint64_t runtime_address(const uint8_t *label)
{
    return ARENA_CODE + ((uintptr_t)label - (uintptr_t)runtime_start);
}
