#include "driver/analysis/ranges/real_results.h"

#include <glib.h>
#include <math.h>
#include <string.h>

typedef struct {
    int fraction_bits, exponent_bits;
} Format;

static Format format_of(OperandType type)
{
    return type == TYPE_F16 ? (Format){10, 5} : (Format){7, 8};
}

static double decode_half(Format format, uint64_t bits)
{
    const int top = (1 << format.exponent_bits) - 1, bias = top / 2;
    const int exponent = (int)(bits >> format.fraction_bits) & top;
    const uint64_t one = UINT64_C(1) << format.fraction_bits, fraction = bits % one;
    const double magnitude = exponent == top
                                 ? (fraction ? NAN : INFINITY)
                                 : ldexp((double)(exponent ? one + fraction : fraction),
                                         MAX(exponent, 1) - bias - format.fraction_bits);
    return bits >> 15 & 1 ? -magnitude : magnitude;
}

static uint64_t encode_half(Format format, double value)
{
    const int top = (1 << format.exponent_bits) - 1, bias = top / 2;
    const uint64_t infinity = (uint64_t)top << format.fraction_bits;
    const uint64_t sign = signbit(value) ? 1 << 15 : 0;
    if (!isfinite(value))
        return sign | infinity | (isnan(value) != 0);
    const int exponent = MAX(value == 0 ? INT_MIN : ilogb(value), 1 - bias);
    const double units = nearbyint(ldexp(fabs(value), format.fraction_bits - exponent));
    return sign | MIN(((uint64_t)(exponent + bias - 1) << format.fraction_bits) + (uint64_t)units,
                      infinity);
}

void reals_decode(OperandType type, Column *column, size_t count)
{
    if (type == TYPE_F32) {
        for (size_t i = 0; i < count; i++) {
            float single = 0;
            memcpy(&single, &column->integers[i], sizeof single);
            column->reals[i] = single;
        }
    } else if (type != TYPE_F64) {
        for (size_t i = 0; i < count; i++)
            column->reals[i] = decode_half(format_of(type), (uint64_t)column->integers[i]);
    }
}

void reals_encode(OperandType type, Column *column, size_t count)
{
    if (type == TYPE_F32) {
        for (size_t i = 0; i < count; i++) {
            const float single = (float)column->reals[i];
            uint32_t bits = 0;
            memcpy(&bits, &single, sizeof bits);
            column->integers[i] = bits;
        }
    } else if (type != TYPE_F64) {
        for (size_t i = 0; i < count; i++)
            column->integers[i] = (int64_t)encode_half(format_of(type), column->reals[i]);
    }
}

void reals_round(OperandType type, Column *column, size_t count)
{
    if (type == TYPE_F32) {
        for (size_t i = 0; i < count; i++)
            column->reals[i] = (float)column->reals[i];
    } else {
        reals_encode(type, column, count);
        reals_decode(type, column, count);
    }
}

/* Instruction sets differ in the least or greatest of a NaN and a number. */
bool compute_reals(const MicroOperation *step, const double *a, const double *b, size_t count,
                   double *to)
{
    bool is_known = true;
    switch (step->operation) {
    case OPERATION_ADD:
        for (size_t i = 0; i < count; i++)
            to[i] = a[i] + b[i];
        return true;
    case OPERATION_SUB:
        for (size_t i = 0; i < count; i++)
            to[i] = a[i] - b[i];
        return true;
    case OPERATION_MUL:
        for (size_t i = 0; i < count; i++)
            to[i] = a[i] * b[i];
        return true;
    case OPERATION_DIV:
        for (size_t i = 0; i < count; i++)
            to[i] = a[i] / b[i];
        return true;
    case OPERATION_SQRT:
        for (size_t i = 0; i < count; i++)
            to[i] = sqrt(a[i]);
        return true;
    case OPERATION_ABS:
        for (size_t i = 0; i < count; i++)
            to[i] = fabs(a[i]);
        return true;
    case OPERATION_MINMAX:
        for (size_t i = 0; i < count; i++) {
            is_known &= !isunordered(a[i], b[i]);
            to[i] = (a[i] < b[i]) == (step->variant == VARIANT_MIN) ? a[i] : b[i];
        }
        return is_known;
    default:
        return false;
    }
}
