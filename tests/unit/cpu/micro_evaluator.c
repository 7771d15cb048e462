#include "tests/unit/cpu/micro_evaluator.h"

#include <math.h>
#include <string.h>

typedef __int128 Wide;

static bool is_known(const RegisterFile *file, Slice slice)
{
    return !memchr(file->is_unknown + slice.start, true, slice.size);
}

static Wide integer(const RegisterFile *file, Slice slice, bool is_unsigned)
{
    const bool is_negative =
        !is_unsigned && slice.size && file->bytes[slice_top_byte(slice).start] >> 7;
    Wide value = is_negative ? -1 : 0;
    memcpy(&value, file->bytes + slice.start, slice.size);
    return value;
}

static Wide saturated(Wide value, const MicroOperation *step)
{
    const Wide limit = (Wide)1 << (8 * step->to.size - !step->is_unsigned);
    return step->variant == VARIANT_SATURATING
               ? CLAMP(value, step->is_unsigned ? 0 : -limit, limit - 1)
               : value;
}

static bool shift(const RegisterFile *file, const MicroOperation *step, Wide *result)
{
    const uint32_t width = 8U * step->to.size, bits = (uint32_t)integer(file, step->from[1], true);
    const unsigned __int128 value = (unsigned __int128)integer(file, step->from[0], true);
    if (bits >= width || step->variant == VARIANT_OTHER)
        return false;
    *result = step->variant == VARIANT_LEFT           ? (Wide)(value << bits)
              : step->variant == VARIANT_RIGHT        ? (Wide)(value >> bits)
              : step->variant == VARIANT_RIGHT_SIGNED ? integer(file, step->from[0], false) >> bits
                                                      : (Wide)((value << width | value) >> bits);
    return true;
}

static bool multiply(const MicroOperation *step, Wide a, Wide b, Wide *result)
{
    const unsigned __int128 product = (unsigned __int128)a * (unsigned __int128)b;
    *result = step->variant == VARIANT_HIGH         ? (Wide)(product >> 8 * step->to.size)
              : step->variant == VARIANT_SATURATING ? saturated(2 * (Wide)product, step)
                                                    : (Wide)product;
    return true;
}

static bool compute_integer(const RegisterFile *file, const MicroOperation *step, Wide *result)
{
    const Wide a = integer(file, step->from[0], step->is_unsigned);
    const Wide b = integer(file, step->from[1], step->is_unsigned);
    switch (step->operation) {
    case OPERATION_ADD:
    case OPERATION_SUB:
        *result = saturated(step->operation == OPERATION_ADD ? a + b : a - b, step);
        return true;
    case OPERATION_MUL:
        return multiply(step, a, b, result);
    case OPERATION_DIV:
        *result = !b ? 0 : step->variant == VARIANT_REMAINDER ? a % b : a / b;
        return b != 0;
    case OPERATION_LOGIC: {
        const Wide results[] = {[VARIANT_AND] = a & b,
                                [VARIANT_AND_NOT] = a & ~b,
                                [VARIANT_OR] = a | b,
                                [VARIANT_XOR] = a ^ b,
                                [VARIANT_NOT] = ~a};
        *result = results[step->variant];
        return step->variant != VARIANT_OTHER;
    }
    case OPERATION_SHIFT:
        return shift(file, step, result);
    case OPERATION_MINMAX:
        *result = step->variant == VARIANT_MIN ? MIN(a, b) : MAX(a, b);
        return true;
    case OPERATION_ABS:
        *result = ABS(a);
        return true;
    case OPERATION_COMPARE:
        *result = -(Wide)(a < b);
        return step->variant == VARIANT_LESS;
    case OPERATION_CONVERT:
        /* The limits do not tell whether the input has a sign. */
        *result = saturated(a, step);
        return step->variant == VARIANT_SATURATING && a == integer(file, step->from[0], false);
    default:
        return false;
    }
}

typedef union {
    Wide bits;
    float single;
    double wide;
} Real;

static double real(const RegisterFile *file, Slice slice)
{
    const Real number = {integer(file, slice, true)};
    return slice.size == sizeof(float) ? number.single : number.wide;
}

/* Only small whole numbers are taken, so that no mode of rounding or fusing matters. */
static bool compute_float(const RegisterFile *file, const MicroOperation *step, Wide *result)
{
    const double a = real(file, step->from[0]),
                 b = step->from[1].size ? real(file, step->from[1]) : 1;
    const double results[OPERATION_COUNT] = {
        [OPERATION_ADD] = a + b,
        [OPERATION_SUB] = a - b,
        [OPERATION_MUL] = a * b,
        [OPERATION_DIV] = a / b,
        [OPERATION_SQRT] = sqrt(a),
        [OPERATION_ABS] = fabs(a),
        [OPERATION_MINMAX] = step->variant == VARIANT_MIN ? fmin(a, b) : fmax(a, b)};
    const double value = results[step->operation];
    *result =
        step->type == TYPE_F32 ? (Real){.single = (float)value}.bits : (Real){.wide = value}.bits;
    const double all[] = {a, b, value};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i] == 0 || !(fabs(all[i]) < 1 << 20) || all[i] != rint(all[i]))
            return false;
    return step->type >= TYPE_F32;
}

static void copy(RegisterFile *file, uint32_t to, Slice from)
{
    memmove(file->bytes + to, file->bytes + from.start, from.size);
    memmove(file->is_unknown + to, file->is_unknown + from.start, from.size);
}

static void fill(RegisterFile *file, Slice to, Wide value, bool known)
{
    for (uint32_t i = 0; i < to.size; i++)
        file->bytes[to.start + i] = (uint8_t)(value >> 8 * (i % sizeof value));
    memset(file->is_unknown + to.start, !known, to.size);
}

static void operate(RegisterFile *file, const MicroOperation *step)
{
    const bool is_float = step->type >= TYPE_BF16 && step->operation != OPERATION_LOGIC;
    Wide result = 0;
    const bool known = is_known(file, step->from[0]) && is_known(file, step->from[1]) &&
                       is_known(file, step->from[2]) &&
                       (is_float ? compute_float : compute_integer)(file, step, &result);
    fill(file, step->to, result, known);
}

void evaluate_micro_operation(RegisterFile *file, const MicroOperation *step)
{
    const Slice *from = step->from;
    switch (step->kind) {
    case MICRO_COPY:
        copy(file, step->to.start, from[0]);
        break;
    case MICRO_CONSTANT:
        fill(file, step->to, (Wide)((unsigned __int128)step->constant << 64 | step->constant),
             true);
        break;
    case MICRO_SIGN:
        fill(file, step->to, -(integer(file, from[0], false) < 0), is_known(file, from[0]));
        break;
    case MICRO_OPERATION:
        operate(file, step);
        break;
    case MICRO_SELECT:
        copy(file, step->to.start, from[integer(file, from[2], false) >= 0]);
        break;
    case MICRO_LOOKUP:
        if (file->bytes[from[1].start] < from[0].size)
            copy(file, step->to.start, slice_lane(from[0], file->bytes[from[1].start], 1));
        else if (step->variant == VARIANT_ZERO)
            fill(file, step->to, 0, true);
        break;
    case MICRO_CONDITION:
        fill(file, step->to, step->variant == VARIANT_BIT ? file->condition : -file->condition,
             true);
        break;
    case MICRO_STORE:
        copy(file, slice_memory(1, 0).start + (uint32_t)step->constant, from[0]);
        break;
    case MICRO_KEEP:
        break;
    default:
        fill(file, step->to, 0, false);
    }
}
