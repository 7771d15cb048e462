/* The extremes of the values that one input or result has had. */
#pragma once

#include "reports/profile/parts/ranges.h"

/* An integer is also read at the widths of 1, 2 and 4 bytes, since only the end of the run shows
 * how many of its bytes mattered. */
enum { NARROW_WIDTHS = 3 };

typedef struct {
    int64_t min, max;
} IntegerRange;

typedef union {
    struct {
        IntegerRange whole, narrow[NARROW_WIDTHS];
    };
    struct {
        double min, max; /* These cover the finite values. */
        double least;    /* This is the least magnitude other than 0. */
        bool has_nan, has_infinity;
    };
} Observed;

Observed observed_make(bool is_real);

/* Also reads the values at each width of fewer than `size` bytes. */
void observe_integers(Observed *observed, const int64_t *values, size_t count, uint32_t size);
void observe_reals(Observed *observed, const double *values, size_t count);

/* `size` is 1, 2 or 4 for a width that was observed, or 0 for the whole values. */
ProfileInterval observed_integers(const Observed *observed, uint32_t size);
ProfileInterval observed_reals(const Observed *observed);
