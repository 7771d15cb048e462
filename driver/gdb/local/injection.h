/* Code injection: has a stopped thread run one instruction of ours, and then puts it back.
 *
 * GDB's own means will not do. Version 13 assumes Intel's layout of the saved vector state, so on
 * AMD it returns wrong AVX-512 registers, and its calls into the program corrupt them. Stepping and
 * setting general registers are safe. */
#pragma once

#include "driver/decode/decoder.h"
#include "driver/gdb/target.h"

enum { TARGET_SCRATCH_SIZE = 32 };

/* Sets the address of TARGET_SCRATCH_SIZE bytes of executable memory that the program never uses.
 * The functions below run code there, and leave the thread as it was. */
void target_set_scratch(Target *target, uint64_t address);
/* Puts back what the scratch memory held, in the process or forked child whose memory is open. */
void injection_clear_scratch(const Target *target, int memory);
/* Tells whether a register has to be read with target_read_wide(), since GDB cannot be trusted. */
bool target_must_inject(const Target *target, const WideRegister *wide);
bool target_read_wide(Target *target, uint32_t thread, const WideRegister *wide, uint8_t *bytes);
bool target_system_call(Target *target, uint32_t thread, uint64_t number,
                        const uint64_t arguments[6], int64_t *result);
/* Notes that the program has installed the seccomp filter whose struct sock_fprog is at `address`.
 * From now on, target_system_call() gives EPERM for a call that this forbids, without trying it. */
void target_add_filter(Target *target, uint64_t address);
/* Notes that the program has a filter that cannot be read, and so may forbid any call. */
void target_add_unknown_filter(Target *target);
bool target_may_call(const Target *target, uint64_t number, const uint64_t arguments[6]);
/* Has the thread make a system call when it is resumed: see host_call_on_resume(). */
bool target_call_on_resume(Target *target, uint32_t thread, uint64_t number,
                           const uint64_t arguments[4], bool is_indirect);
