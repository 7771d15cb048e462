/* Most values lie within the extremes that earlier ones set. That is checked first, since it can be
 * done two at a time on any processor. */
#include "driver/analysis/ranges/observed.h"

#include <float.h>
#include <math.h>

#include "driver/decode/bits.h"

typedef uint64_t WordPair __attribute__((vector_size(16), aligned(8), may_alias));
typedef double RealPair __attribute__((vector_size(16), aligned(8), may_alias));

/* The check is only worth making for so many values. */
enum { MANY = 8 };

static const IntegerRange nothing = {INT64_MAX, INT64_MIN};

Observed observed_make(bool is_real)
{
    if (is_real)
        return (Observed){.min = INFINITY, .max = -INFINITY, .least = INFINITY};
    return (Observed){.whole = nothing, .narrow = {nothing, nothing, nothing}};
}

static void widen(IntegerRange *range, IntegerRange other)
{
    range->min = MIN(range->min, other.min);
    range->max = MAX(range->max, other.max);
}

static inline IntegerRange range_of(const int64_t *values, size_t count, uint32_t bits)
{
    IntegerRange range = nothing;
    for (size_t i = 0; i < count; i++) {
        const int64_t value = (int64_t)((uint64_t)values[i] << (64 - bits)) >> (64 - bits);
        widen(&range, (IntegerRange){value, value});
    }
    return range;
}

/* Tells whether the values, read at a width of `bits`, are sure to lie in the range. */
static inline bool are_inside(IntegerRange range, const int64_t *values, size_t count,
                              uint32_t bits)
{
    const uint64_t min = (uint64_t)range.min, span = (uint64_t)range.max - min;
    if (range.min > range.max || count < MANY)
        return false;
    WordPair signs = {0};
    for (size_t i = 0; i < count; i += 2) {
        const WordPair above =
            (*(const WordPair *)&values[MIN(i, count - 2)] - min) & bits_low(bits);
        signs |= above | (span - above);
    }
    return (int64_t)(signs[0] | signs[1]) >= 0;
}

/* `whole` is a range whose two ends have occurred, and which covers the values. They are only
 * looked at again if that wraps around at this width. */
static inline void observe_narrow(IntegerRange *narrow, IntegerRange whole, const int64_t *values,
                                  size_t count, uint32_t bits)
{
    const IntegerRange ends = {bits_signed((uint64_t)whole.min, bits),
                               bits_signed((uint64_t)whole.max, bits)};
    if ((uint64_t)whole.max - (uint64_t)whole.min <= bits_low(bits) && ends.min <= ends.max)
        widen(narrow, ends);
    else if ((uint64_t)narrow->max - (uint64_t)narrow->min != bits_low(bits) &&
             !are_inside(*narrow, values, count, bits))
        widen(narrow, range_of(values, count, bits));
}

void observe_integers(Observed *observed, const int64_t *values, size_t count, uint32_t size)
{
    const IntegerRange whole = are_inside(observed->whole, values, count, 64)
                                   ? observed->whole
                                   : range_of(values, count, 64);
    widen(&observed->whole, whole);
    if (size > 1)
        observe_narrow(&observed->narrow[0], whole, values, count, 8);
    if (size > 2)
        observe_narrow(&observed->narrow[1], whole, values, count, 16);
    if (size > 4)
        observe_narrow(&observed->narrow[2], whole, values, count, 32);
}

static bool are_known(const Observed *observed, const double *values, size_t count)
{
    const double min = observed->min, max = observed->max, least = observed->least;
    WordPair inside = ~(WordPair){0};
    for (size_t i = 0; i < count; i += 2) {
        const RealPair pair = *(const RealPair *)&values[MIN(i, count - 2)];
        const RealPair magnitude = (RealPair)((WordPair)pair & INT64_MAX);
        inside &= (WordPair)(pair >= min) & (WordPair)(pair <= max) &
                  ((WordPair)(magnitude >= least) | (WordPair)(pair == 0));
    }
    return inside[0] & inside[1];
}

void observe_reals(Observed *observed, const double *values, size_t count)
{
    if (count >= MANY && are_known(observed, values, count))
        return;
    double min = observed->min, max = observed->max, least = observed->least;
    for (size_t i = 0; i < count; i++) {
        const double value = values[i], magnitude = fabs(value);
        if (G_UNLIKELY(!(magnitude <= DBL_MAX))) {
            *(isnan(value) ? &observed->has_nan : &observed->has_infinity) = true;
            continue;
        }
        min = MIN(value, min);
        max = MAX(value, max);
        if (G_UNLIKELY(magnitude < least) && magnitude > 0)
            least = magnitude;
    }
    observed->min = min;
    observed->max = max;
    observed->least = least;
}

ProfileInterval observed_integers(const Observed *observed, uint32_t size)
{
    const IntegerRange range = size ? observed->narrow[__builtin_ctz(size)] : observed->whole;
    return (ProfileInterval){scalar_integer(range.min), scalar_integer(range.max)};
}

ProfileInterval observed_reals(const Observed *observed)
{
    ProfileInterval interval = {.has_nan = observed->has_nan,
                                .has_infinity = observed->has_infinity};
    /* Adding 0 turns -0 into 0, so that it does not matter which of them came first. */
    if (observed->min <= observed->max) {
        interval.min = scalar_real(observed->min + 0.0);
        interval.max = scalar_real(observed->max + 0.0);
    }
    if (isfinite(observed->least)) {
        interval.min_exponent = scalar_integer(ilogb(observed->least));
        interval.max_exponent = scalar_integer(ilogb(MAX(-observed->min, observed->max)));
    }
    return interval;
}
