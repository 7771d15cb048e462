/* The part of a profile that has the least and greatest values of each arithmetic instruction. */
#pragma once

#include "reports/profile/schema/schema.h"

/* The values of one input or result. Nothing is set if they are unknown. */
typedef struct {
    Scalar min, max; /* These cover the finite values. */
    /* The rest is for floating point. The exponents are those of the leading bits of the finite
     * values other than 0. */
    Scalar min_exponent, max_exponent;
    bool has_nan, has_infinity;
} ProfileInterval;

/* One kind of operation in one instruction, over all the lanes that were used. */
typedef struct {
    const char *op, *type;
    uint32_t instruction, file, line;
    uint64_t count;
    /* Each input needed so many bits as a signed number. There are none for floating point. */
    NumberList bits;
    GArray *inputs; /* Each is a ProfileInterval. There are none if any is unknown. */
    ProfileInterval result;
} ProfileValueRange;

typedef struct {
    GArray *rows; /* ProfileValueRange */
} ProfileValueRanges;

extern const ProfilePart ranges_part;

static inline bool interval_is_known(const ProfileInterval *interval)
{
    return interval->min.kind != SCALAR_NONE || interval->has_nan || interval->has_infinity;
}

/* Returns the bits that the values need as signed numbers, or 0 unless they are integers. */
uint32_t interval_bits(const ProfileInterval *interval);

/* Sets `bits` from the inputs. */
void profile_range_find_bits(ProfileValueRange *range);
/* Makes a range cover another too. What is unknown in either becomes unknown. */
void profile_range_widen(ProfileValueRange *range, const ProfileValueRange *other);
/* Orders ranges by their instructions, and then by `op` and `type`. */
int profile_range_order(const void *left, const void *right);
