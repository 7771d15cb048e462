/* The part of a profile that --sharing records: how often cache lines can move between threads. */
#pragma once

#include "reports/profile/schema/schema.h"

/* A transfer is true sharing if the other thread uses the same bytes, and otherwise false. */
typedef struct {
    uint64_t false_sharing, true_sharing;
} SharingCounters;

/* The transfers that one memory operand can cause in one field of one data object. */
typedef struct {
    uint32_t instruction, object;
    const char *kind;  /* The kind is "load", "store" or "update". */
    const char *field; /* This is NULL if the object is no struct, or the field is unknown. */
    SharingCounters transfers;
} ProfileSharedAccess;

typedef struct {
    uint64_t line_size;
    GArray *accesses; /* ProfileSharedAccess */
} ProfileSharing;

extern const ProfilePart sharing_part;

static inline void sharing_counters_add(SharingCounters *sum, const SharingCounters *part)
{
    sum->false_sharing += part->false_sharing;
    sum->true_sharing += part->true_sharing;
}
