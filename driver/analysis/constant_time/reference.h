/* The series of numbers that every call of one function has to produce. Whichever call is furthest
 * adds to it, so calls may be under way at the same time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    GByteArray *bytes; /* Each number is the difference from the last of its lane, in LEB128. */
    uint64_t calls, first_call;
    uint64_t entry_sp;
} Reference;

/* Numbers of one lane tend to be close to each other. */
typedef enum { LANE_SITE, LANE_ADDRESS, LANE_OTHER, LANE_COUNT } Lane;

/* How far one call has come. */
typedef struct {
    Reference *reference;
    uint32_t position;
    uint64_t last[LANE_COUNT];
} ReferenceCursor;

static inline bool reference_is_at_end(const ReferenceCursor *cursor)
{
    return cursor->position == cursor->reference->bytes->len;
}

/* Returns the reference's next number. At its end, that becomes `number`. */
uint64_t reference_next(ReferenceCursor *cursor, Lane lane, uint64_t number);
