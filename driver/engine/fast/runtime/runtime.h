/* The runtime is the code that is copied into the program. It is one section, which refers to
 * nothing outside itself.
 *
 * Its only lasting effect is to commit records. A thread can therefore be taken out of it at any
 * instruction, and stepcount then does the rest of the work. The labels below tell recover.c where
 * the program's state is at each point. */
#pragma once

#include "driver/engine/fast/runtime/shared.h"

extern const uint8_t runtime_start[] __asm__("__start_stepcount_runtime");
extern const uint8_t runtime_end[] __asm__("__stop_stepcount_runtime");

/* Trampolines call runtime_hook from native code. Up to runtime_hook_end, the program's state is
 * saved on its stack. */
extern const uint8_t runtime_hook[], runtime_hook_end[];
extern const uint8_t runtime_hook_registers_saved[], runtime_hook_flags_saved[];
extern const uint8_t runtime_hook_gs_saved[];
/* This label follows the trap with which a thread asks for a context. */
extern const uint8_t runtime_claimed[];

/* Translations jump to these with rax and rcx spilled, and the program counter in rax.
 * runtime_enter also takes a REASON in rcx. */
extern const uint8_t runtime_miss[], runtime_leave[], runtime_enter[];
extern const uint8_t
    /* From this label up to runtime_enter, the program counter is in the context. */
    runtime_exit_deferred[];
extern const uint8_t runtime_registers_saved[], runtime_flags_saved[];
/* A thread that needs its own gs base returns to native code through this label. */
extern const uint8_t runtime_restore_gs[] __attribute__((visibility("hidden")));
/* A thread whose outermost scope has returned goes back to native code through this label. */
extern const uint8_t runtime_return[] __attribute__((visibility("hidden")));
/* A thread traps here when it needs something that only stepcount can do. */
extern const uint8_t runtime_trap[] __attribute__((visibility("hidden")));

/* Does what the context's `reason` asks for. Returns the address at which the thread goes on. */
uint64_t runtime_dispatch(ThreadContext *context) __attribute__((visibility("hidden")));

static inline uint64_t runtime_address(const uint8_t *label)
{
    return ARENA_CODE + ((uintptr_t)label - (uintptr_t)runtime_start);
}
