/* The assembly that llvm-mca is given for one basic block. Where llvm-mca would misjudge one of the
 * profile's instructions, others stand in for it, so the two lists need not be equally long. */
#pragma once

#include "reports/profile/profile.h"

typedef struct {
    const Profile *profile;
    GString *text;
    /* For each instruction in `text`, this has the index (uint32_t) of the profile's instruction
     * whose latency it gives, or PROFILE_NONE. */
    GArray *origins;
    uint32_t row;     /* This is the index of the profile's instruction that is being written. */
    bool fails_probe; /* The processor's model lacks what McaTarget.probe asks for. */
    uint32_t conditional; /* This many more Thumb instructions belong to the last `it`. */
} McaSource;

McaSource mca_source_make(const Profile *profile, bool fails_probe);
void mca_source_clear(McaSource *source);

static inline const ProfileInstruction *mca_row(const Profile *profile, uint32_t index)
{
    return &g_array_index(profile->instructions, ProfileInstruction, index);
}

/* Both append one instruction. Only that of the first gives the current row its latency. */
void mca_source_add(McaSource *source, const char *format, ...) G_GNUC_PRINTF(2, 3);
void mca_source_add_extra(McaSource *source, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends an instruction with a label in place of its last operand, if that is a number. An
 * assembler would take such an address for a distance, and find it out of range. */
void mca_source_add_with_label(McaSource *source, const char *text);

/* Appends an instruction as it is, but for the address of a branch or a jump. */
void mca_source_add_plain(McaSource *source, const ProfileInstruction *row, const char *text);

/* Returns the whole match and its groups, of which those that took no part are empty. Returns NULL
 * if `text` does not match. The caller frees the result. */
GStrv mca_match(const char *pattern, const char *text);
