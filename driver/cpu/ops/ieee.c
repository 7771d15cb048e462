#include "driver/cpu/ops/ieee.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "driver/decode/bits.h"

static uint32_t fraction_width(uint32_t size)
{
    return size == 4 ? FLT_MANT_DIG - 1 : DBL_MANT_DIG - 1;
}

static uint64_t sign_bit(uint32_t size)
{
    return UINT64_C(1) << (8 * size - 1);
}

static uint64_t least_normal(uint32_t size)
{
    return UINT64_C(1) << fraction_width(size);
}

static uint64_t infinity(uint32_t size)
{
    return sign_bit(size) - least_normal(size);
}

static uint64_t quiet_bit(uint32_t size)
{
    return least_normal(size) / 2;
}

static uint64_t magnitude(uint64_t bits, uint32_t size)
{
    return bits & (sign_bit(size) - 1);
}

static bool is_nan(uint64_t bits, uint32_t size)
{
    return magnitude(bits, size) > infinity(size);
}

static bool is_signalling(uint64_t bits, uint32_t size)
{
    return is_nan(bits, size) && !(bits & quiet_bit(size));
}

static bool is_denormal(uint64_t bits, uint32_t size)
{
    return magnitude(bits, size) - 1 < least_normal(size) - 1;
}

static uint64_t default_nan(uint32_t size)
{
    return infinity(size) | quiet_bit(size);
}

static double value_of(uint64_t bits, uint32_t size)
{
    const union {
        uint64_t bits;
        float single;
        double whole;
    } number = {bits};
    return size == 4 ? number.single : number.whole;
}

static uint64_t bits_of(double value, uint32_t size)
{
    uint64_t bits = 0;
    if (size == 4)
        memcpy(&bits, &(float){(float)value}, sizeof(float));
    else
        memcpy(&bits, &value, sizeof value);
    return bits;
}

static uint64_t decline(FloatOperation *operation)
{
    operation->is_declined = true;
    return 0;
}

static uint64_t flush_input(FloatOperation *operation, uint64_t bits)
{
    if (!(operation->fpscr & FP_FLUSHES) || !is_denormal(bits, operation->size))
        return bits;
    operation->fpscr |= FP_DENORMAL_INPUT;
    return bits & sign_bit(operation->size);
}

/* Returns whether any of the operands is a NaN. The result is then the first that signals, or else
 * the first. */
static bool propagate_nan(FloatOperation *operation, const uint64_t *operands, uint32_t count,
                          uint64_t *result)
{
    const uint32_t size = operation->size;
    const uint64_t *chosen = NULL;
    for (uint32_t i = count; i-- > 0;)
        if (is_signalling(operands[i], size) ||
            (is_nan(operands[i], size) && !(chosen && is_signalling(*chosen, size))))
            chosen = &operands[i];
    if (!chosen)
        return false;
    operation->fpscr |= is_signalling(*chosen, size) ? FP_INVALID : 0;
    *result = operation->fpscr & FP_DEFAULT_NAN ? default_nan(size) : *chosen | quiet_bit(size);
    return true;
}

#define ON_HOST(type, suffix)                                                                      \
    static G_GNUC_NO_INLINE type on_host_##type(FloatKind kind, type a, type b, type c)            \
    {                                                                                              \
        switch (kind) {                                                                            \
        case FLOAT_ADD:                                                                            \
            return a + b;                                                                          \
        case FLOAT_SUBTRACT:                                                                       \
            return a - b;                                                                          \
        case FLOAT_MULTIPLY:                                                                       \
            return a * b;                                                                          \
        case FLOAT_DIVIDE:                                                                         \
            return a / b;                                                                          \
        case FLOAT_FUSED:                                                                          \
            return fma##suffix(a, b, c);                                                           \
        case FLOAT_ROOT:                                                                           \
            return sqrt##suffix(a);                                                                \
        default:                                                                                   \
            return a;                                                                              \
        }                                                                                          \
    }

ON_HOST(float, f)
ON_HOST(double, )

static uint64_t round_on_host(FloatOperation *operation, FloatKind kind, uint32_t size, double a,
                              double b, double c)
{
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    if (operation->rounding == ROUND_AWAY)
        return decline(operation);
    /* Being volatile keeps the arithmetic between the calls that set and read the host's state. */
    const volatile double operands[] = {a, b, c};
    fesetround(modes[operation->rounding]);
    feclearexcept(FE_ALL_EXCEPT);
    const volatile double value =
        size == 4 ? on_host_float(kind, (float)operands[0], (float)operands[1], (float)operands[2])
                  : on_host_double(kind, operands[0], operands[1], operands[2]);
    const int raised = fetestexcept(FE_ALL_EXCEPT);
    fesetround(FE_TONEAREST);

    const uint64_t result = bits_of(value, size);
    const bool is_inexact = raised & FE_INEXACT;
    /* Processors differ in whether a result that was rounded up to this has underflowed. */
    if (is_inexact && magnitude(result, size) == least_normal(size))
        return decline(operation);
    const bool is_tiny = is_denormal(result, size) || (is_inexact && magnitude(result, size) == 0);
    if (is_tiny && operation->fpscr & FP_FLUSHES) {
        operation->fpscr |= FP_UNDERFLOW;
        return result & sign_bit(size);
    }
    operation->fpscr |= (raised & FE_INVALID ? FP_INVALID : 0) |
                        (raised & FE_DIVBYZERO ? FP_DIVISION_BY_ZERO : 0) |
                        (raised & FE_OVERFLOW ? FP_OVERFLOW : 0) | (is_inexact ? FP_INEXACT : 0) |
                        (is_tiny && is_inexact ? FP_UNDERFLOW : 0);
    return is_nan(result, size) ? default_nan(size) : result;
}

static bool is_zero_times_infinity(uint64_t a, uint64_t b, uint32_t size)
{
    return MIN(magnitude(a, size), magnitude(b, size)) == 0 &&
           MAX(magnitude(a, size), magnitude(b, size)) == infinity(size);
}

static uint64_t arithmetic(FloatOperation *operation, FloatKind kind, uint64_t a, uint64_t b,
                           uint64_t c)
{
    const uint32_t size = operation->size;
    const bool is_fused = kind == FLOAT_FUSED;
    const uint64_t operands[] = {c, a, b};
    uint64_t result = 0;
    if (is_fused && is_nan(c, size) && is_zero_times_infinity(a, b, size))
        return decline(operation);
    if (propagate_nan(operation, operands + !is_fused,
                      is_fused             ? 3
                      : kind == FLOAT_ROOT ? 1
                                           : 2,
                      &result))
        return result;
    return round_on_host(operation, kind, size, value_of(a, size), value_of(b, size),
                         value_of(c, size));
}

/* Newton's steps are only computed for numbers that are far from the ends of the range. */
static uint64_t newton_step(FloatOperation *operation, uint64_t a, uint64_t b)
{
    const uint32_t size = operation->size;
    const double product = fabs(value_of(a, size) * value_of(b, size));
    if (!(product < 0x1p100))
        return decline(operation);
    const bool is_root = operation->kind == FLOAT_ROOT_STEP;
    const uint64_t start = bits_of(is_root ? 3 : 2, size);
    const uint64_t result = operation->is_fused
                                ? arithmetic(operation, FLOAT_FUSED, a ^ sign_bit(size), b, start)
                                : arithmetic(operation, FLOAT_SUBTRACT, start,
                                             arithmetic(operation, FLOAT_MULTIPLY, a, b, 0), 0);
    return is_root ? bits_of(value_of(result, size) / 2, size) : result;
}

/* An estimate has 8 bits of fraction, which follow from the first 8 of the operand's. */
static uint64_t estimate(FloatOperation *operation, uint64_t a)
{
    const uint32_t size = operation->size;
    const double value = value_of(a, size);
    const bool is_root = operation->kind == FLOAT_ROOT_ESTIMATE;
    if (!(fabs(value) > 0x1p-120 && fabs(value) < 0x1p120) || (is_root && value < 0))
        return decline(operation);
    int exponent = 0;
    const uint32_t scaled = (uint32_t)(frexp(fabs(value), &exponent) * 512);
    if (!is_root) {
        const uint32_t rounded = ((1 << 19) / (2 * scaled + 1) + 1) / 2;
        return bits_of(copysign(ldexp(rounded, -8 - exponent), value), size);
    }
    const uint32_t middle = exponent & 1 ? scaled | 1 : (scaled | 1) * 2;
    const uint32_t root = (uint32_t)ceil(sqrt(0x1p28 / middle)) / 2;
    return bits_of(ldexp(root, -8 - (exponent + (exponent & 1)) / 2), size);
}

static uint64_t extreme(FloatOperation *operation, uint64_t a, uint64_t b)
{
    const uint32_t size = operation->size;
    const FloatKind kind = operation->kind;
    uint64_t nan = 0;
    if (propagate_nan(operation, (uint64_t[]){a, b}, 2, &nan)) {
        const bool signals = is_signalling(a, size) || is_signalling(b, size);
        if (kind < FLOAT_MAXIMUM_NUMBER || (signals && !operation->is_riscv) ||
            is_nan(a, size) == is_nan(b, size))
            return nan;
        return is_nan(a, size) ? b : a;
    }
    const double x = value_of(a, size), y = value_of(b, size);
    if (kind == FLOAT_MAXIMUM || kind == FLOAT_MAXIMUM_NUMBER)
        return x == y ? a & b : x > y ? a : b;
    return x == y ? a | b : x < y ? a : b;
}

static uint64_t compare(FloatOperation *operation, uint64_t a, uint64_t b)
{
    const uint32_t size = operation->size;
    const FloatKind kind = operation->kind;
    const bool gives_flags = kind >= FLOAT_COMPARE_QUIETLY;
    if (is_nan(a, size) || is_nan(b, size)) {
        if ((kind != FLOAT_EQUAL && kind != FLOAT_COMPARE_QUIETLY) || is_signalling(a, size) ||
            is_signalling(b, size))
            operation->fpscr |= FP_INVALID;
        return gives_flags ? FLAG_C | FLAG_V : 0;
    }
    const double x = value_of(a, size), y = value_of(b, size);
    if (gives_flags)
        return x < y ? FLAG_N : x == y ? FLAG_Z | FLAG_C : FLAG_C;
    return -(uint64_t)(kind == FLOAT_EQUAL ? x == y : kind == FLOAT_GREATER ? x > y : x >= y);
}

static double to_whole(double value, Rounding rounding)
{
    static double (*const functions[])(double) = {nearbyint, ceil, floor, trunc, round};
    return functions[rounding](value);
}

static uint64_t round_to_whole(FloatOperation *operation, uint64_t a)
{
    uint64_t result = 0;
    if (propagate_nan(operation, &a, 1, &result))
        return result;
    result = bits_of(to_whole(value_of(a, operation->size), operation->rounding), operation->size);
    operation->fpscr |= result != a && operation->kind == FLOAT_ROUND_INEXACTLY ? FP_INEXACT : 0;
    return result;
}

static double power_of_two(uint32_t exponent)
{
    return value_of((uint64_t)(DBL_MAX_EXP - 1 + exponent) << fraction_width(8), 8);
}

static uint64_t to_integer(FloatOperation *operation, uint64_t a)
{
    const bool is_signed = operation->kind == FLOAT_TO_SIGNED;
    const uint32_t bits = 8 * operation->result_size - is_signed;
    const double value = value_of(a, operation->size) * power_of_two(operation->fraction_bits);
    const double whole = to_whole(value, operation->rounding), limit = power_of_two(bits);
    if (whole < limit && whole >= (is_signed ? -limit : 0)) {
        operation->fpscr |= whole != value ? FP_INEXACT : 0;
        return is_signed ? (uint64_t)(int64_t)whole : (uint64_t)whole;
    }
    operation->fpscr |= FP_INVALID;
    if (isnan(value))
        return operation->is_riscv ? bits_low(bits) : 0;
    return value > 0 ? bits_low(bits) : is_signed ? ~bits_low(bits) : 0;
}

static uint64_t from_integer(FloatOperation *operation, uint64_t a)
{
    const uint32_t size = operation->result_size;
    const int64_t extended = bits_signed(a, 8 * operation->size);
    const bool is_negative = operation->kind == FLOAT_FROM_SIGNED && extended < 0;
    const uint64_t amount = is_negative ? -(uint64_t)extended : a;
    const double value = size == 4 ? (float)amount : (double)amount;
    if (value == 0x1p64 || (uint64_t)value != amount) {
        if (operation->rounding != ROUND_NEAREST)
            return decline(operation);
        operation->fpscr |= FP_INEXACT;
    }
    return bits_of((is_negative ? -value : value) / power_of_two(operation->fraction_bits), size);
}

static uint64_t convert(FloatOperation *operation, uint64_t a)
{
    const uint32_t from = operation->size, to = operation->result_size;
    uint64_t nan = 0;
    if (propagate_nan(operation, &a, 1, &nan)) {
        const uint64_t fraction = nan << (64 - fraction_width(from)) >> (64 - fraction_width(to));
        return (nan & sign_bit(from) ? sign_bit(to) : 0) | infinity(to) | fraction;
    }
    const double value = value_of(a, from);
    if (to == 8 || value == 0)
        return bits_of(value, to);
    if (operation->rounding != ROUND_NEAREST || !(fabs(value) > FLT_MIN && fabs(value) < FLT_MAX))
        return round_on_host(operation, FLOAT_CONVERT, to, value, 0, 0);
    operation->fpscr |= (float)value != value ? FP_INEXACT : 0;
    return bits_of(value, to);
}

static uint64_t classify(uint64_t a, uint32_t size)
{
    if (is_nan(a, size))
        return is_signalling(a, size) ? 1 << 8 : 1 << 9;
    const uint64_t amount = magnitude(a, size);
    const uint32_t rank =
        (amount > 0) + (amount >= least_normal(size)) + (amount == infinity(size));
    return a & sign_bit(size) ? 8U >> rank : 16U << rank;
}

uint64_t ieee_compute(FloatOperation *operation, uint64_t a, uint64_t b, uint64_t c)
{
    const FloatKind kind = operation->kind;
    const uint64_t sign = sign_bit(operation->size);
    if (kind < FLOAT_FROM_SIGNED) {
        a = flush_input(operation, a);
        b = flush_input(operation, b);
        c = flush_input(operation, c);
    }
    switch (kind) {
    case FLOAT_ADD ... FLOAT_ROOT:
        return arithmetic(operation, kind, a, b, c);
    case FLOAT_RECIPROCAL_STEP ... FLOAT_ROOT_STEP:
        return newton_step(operation, a, b);
    case FLOAT_RECIPROCAL_ESTIMATE ... FLOAT_ROOT_ESTIMATE:
        return estimate(operation, a);
    case FLOAT_MAXIMUM ... FLOAT_MINIMUM_NUMBER:
        return extreme(operation, a, b);
    case FLOAT_EQUAL ... FLOAT_COMPARE:
        return compare(operation, a, b);
    case FLOAT_ROUND ... FLOAT_ROUND_INEXACTLY:
        return round_to_whole(operation, a);
    case FLOAT_CONVERT:
        return convert(operation, a);
    case FLOAT_TO_SIGNED ... FLOAT_TO_UNSIGNED:
        return to_integer(operation, a);
    case FLOAT_FROM_SIGNED ... FLOAT_FROM_UNSIGNED:
        return from_integer(operation, a);
    case FLOAT_CLASSIFY:
        return classify(a, operation->size);
    case FLOAT_COPY_SIGN:
        return (a & ~sign) | (b & sign);
    default:
        return a ^ (b & sign);
    }
}
