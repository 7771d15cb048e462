#include "driver/analysis/ranges/integer_results.h"

#include <glib.h>

#include "driver/decode/bits.h"

/* Returns a value of `bits` bits as the operation takes it. */
static inline __int128 true_value(const MicroOperation *step, int64_t value, uint32_t bits)
{
    return step->is_unsigned ? (__int128)((uint64_t)value & bits_low(bits)) : value;
}

/* A saturating product is doubled first. */
static int64_t saturating(const MicroOperation *step, __int128 a, __int128 b)
{
    const __int128 max = bits_low(8U * step->to.size - !step->is_unsigned);
    const __int128 min = step->is_unsigned ? 0 : -max - 1;
    const __int128 exact = step->operation == OPERATION_MUL   ? 2 * a * b
                           : step->operation == OPERATION_ADD ? a + b
                                                              : a - b;
    return (int64_t)CLAMP(exact, min, max);
}

static int64_t shifted(const MicroOperation *step, int64_t value, uint32_t by, uint32_t bits)
{
    const uint64_t plain = (uint64_t)value & bits_low(bits);
    switch (step->variant) {
    case VARIANT_LEFT:
        return (int64_t)((uint64_t)value << by);
    case VARIANT_RIGHT:
        return (int64_t)(plain >> by);
    case VARIANT_RIGHT_SIGNED:
        return bits_signed(plain, bits) >> by;
    default:
        by = step->variant == VARIANT_ROTATE_LEFT ? by : -by % bits;
        return bits_signed(plain << by | plain >> -by % bits, bits);
    }
}

/* Instructions differ in what a count outside the width does, so that loses the result. */
static bool shift(const MicroOperation *step, const int64_t *a, const int64_t *b, size_t count,
                  int64_t *to)
{
    const uint32_t bits = 8U * step->from[0].size;
    bool is_known = true;
    for (size_t i = 0; i < count; i++) {
        is_known &= (uint64_t)b[i] < bits;
        to[i] = shifted(step, a[i], (uint32_t)b[i] & (bits - 1), bits);
    }
    return is_known || step->variant >= VARIANT_ROTATE_LEFT;
}

static bool divide(const MicroOperation *step, const int64_t *a, const int64_t *b, size_t count,
                   int64_t *to)
{
    const uint32_t bits = 8U * step->from[0].size;
    for (size_t i = 0; i < count; i++) {
        const __int128 over = true_value(step, a[i], bits), under = true_value(step, b[i], bits);
        if (under == 0)
            return false;
        to[i] = (int64_t)(step->variant == VARIANT_REMAINDER ? over % under : over / under);
    }
    return true;
}

static int64_t bitwise(MicroVariant variant, int64_t a, int64_t b)
{
    return variant == VARIANT_AND       ? a & b
           : variant == VARIANT_AND_NOT ? a & ~b
           : variant == VARIANT_OR      ? a | b
           : variant == VARIANT_XOR     ? a ^ b
                                        : ~a;
}

bool compute_integers(const MicroOperation *step, const int64_t *a, const int64_t *b, size_t count,
                      int64_t *to)
{
    const uint32_t bits = 8U * step->from[0].size;
    if (step->variant == VARIANT_SATURATING && step->operation <= OPERATION_MUL) {
        for (size_t i = 0; i < count; i++)
            to[i] = saturating(step, true_value(step, a[i], bits), true_value(step, b[i], bits));
        return true;
    }
    switch (step->operation) {
    case OPERATION_ADD:
        for (size_t i = 0; i < count; i++)
            to[i] = (int64_t)((uint64_t)a[i] + (uint64_t)b[i]);
        return true;
    case OPERATION_SUB:
        for (size_t i = 0; i < count; i++)
            to[i] = (int64_t)((uint64_t)a[i] - (uint64_t)b[i]);
        return true;
    case OPERATION_MUL:
        for (size_t i = 0; i < count; i++)
            to[i] = (int64_t)((uint64_t)a[i] * (uint64_t)b[i]);
        return true;
    case OPERATION_DIV:
        return divide(step, a, b, count, to);
    case OPERATION_SHIFT:
        return shift(step, a, b, count, to);
    case OPERATION_MINMAX:
        for (size_t i = 0; i < count; i++) {
            const bool is_less = true_value(step, a[i], bits) < true_value(step, b[i], bits);
            to[i] = is_less == (step->variant == VARIANT_MIN) ? a[i] : b[i];
        }
        return true;
    case OPERATION_ABS:
        for (size_t i = 0; i < count; i++)
            to[i] = a[i] < 0 ? (int64_t)(0 - (uint64_t)a[i]) : a[i];
        return true;
    case OPERATION_LOGIC:
        for (size_t i = 0; i < count; i++)
            to[i] = bitwise(step->variant, a[i], step->variant == VARIANT_NOT ? 0 : b[i]);
        return true;
    default:
        return false;
    }
}
