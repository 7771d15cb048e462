/* Pairs the locations of two versions of a program, whose lines may have moved or been edited.
 *
 * Only locations of the same group can pair. Those with the same anchor pair in order if both sides
 * have equally many, and otherwise if their positions are equal. The remaining ones whose anchor
 * may change then pair in order, again if both sides have equally many. */
#pragma once

#include "reports/diff/side.h"

enum { LOCATION_COUNTS = 3 };

typedef struct DiffLocation {
    int side;
    const char *group; /* The group is usually the location's function. */
    /* The anchor stays the same when the location moves, as a line's text does. It may be NULL. */
    const char *anchor;
    uint64_t position;
    /* The location can get another anchor and still be the same thing, as an edited line can. */
    bool anchor_may_change;
    const char *label, *detail;
    uint64_t counts[LOCATION_COUNTS];
    double cycles;
    const struct DiffLocation *partner;
} DiffLocation;

/* Sorts the locations, and sets `partner` in those that have one. */
void diff_match(GArray *locations);
