/* Finds where a call, a jump or a branch led, so that the disassembly can name its targets. */
#pragma once

#include "reports/profile/profile.h"

typedef struct {
    uint32_t function;    /* This is PROFILE_NONE for code outside all functions. */
    uint32_t instruction; /* This is PROFILE_NONE if only the function is known. */
    uint64_t count;       /* Control went there so many times. A direct target has 0. */
} JumpTarget;

typedef struct JumpTargets JumpTargets;

/* The profile must outlive the result. */
JumpTargets *jump_targets_new(const Profile *profile);
void jump_targets_free(JumpTargets *targets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JumpTargets, jump_targets_free)

/* Returns an array of JumpTarget for the instruction with this index, the most frequent first. It
 * is valid until the next call. The array is empty for any other kind of instruction, and if no
 * target was counted. */
const GArray *jump_targets_of(JumpTargets *targets, uint32_t instruction);
