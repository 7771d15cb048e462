/* The part of a profile that --constant-time records. */
#pragma once

#include "reports/profile/schema/schema.h"

#define CALLS_AGREE "same"
#define CALLS_DIFFER "differs"
#define NO_VERDICT "none"

/* The first point at which a call was seen to differ from an earlier one. */
typedef struct {
    /* This is "branch", "access" for an address, or "length" for the number of bytes that a
     * repeated or masked instruction accessed. It is NULL if no call differed. */
    const char *kind;
    uint32_t instruction;
    uint64_t call, other_call;
    uint64_t instructions_before;    /* The call had run so many instructions by then. */
    uint64_t address, other_address; /* These are 0 except for an "access". */
} ProfileDifference;

typedef struct {
    const char *verdict;
    const char *reason; /* This says why there is NO_VERDICT, and is otherwise NULL. */
    ProfileDifference difference;
} ProfileConstantTime;

extern const ProfilePart constant_time_part;
