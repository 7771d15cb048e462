/* Pairs the locations of two versions of a program, whose lines may have moved or been edited.
 *
 * Only locations of one group pair. Those with the same mark pair in order if both sides have
 * equally many, and else if they are at the same position. Then the loose ones that are left pair
 * in order, if both sides have equally many. */
#pragma once

#include "reports/diff/side.h"

enum { LOCATION_COUNTS = 3 };

typedef struct DiffLocation {
    int side;
    const char *group; /* such as its function */
    const char *mark;  /* what stays when it moves, such as its text; may be NULL */
    uint64_t position;
    bool is_loose; /* its mark may change while it stays the same thing */
    const char *label, *detail;
    uint64_t counts[LOCATION_COUNTS];
    const struct DiffLocation *partner;
} DiffLocation;

/* Sorts the locations, and sets `partner` in those that have one. */
void diff_match(GArray *locations);
