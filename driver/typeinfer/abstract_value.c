#include "driver/typeinfer/abstract_value.h"

AbstractValue value_typed(const Type *target, const char *name)
{
    if (!target || !target->size)
        return UNKNOWN_VALUE;
    return (AbstractValue){VALUE_TYPED, true, .target = target, .name = name};
}

bool value_same_base(const AbstractValue *a, const AbstractValue *b)
{
    if (a->kind != b->kind || a->kind == VALUE_NO_BASE)
        return false;
    if (a->kind == VALUE_FRAME)
        return a->before == b->before && a->mask == b->mask;
    return a->kind == VALUE_GLOBAL || a->target == b->target || type_same(a->target, b->target);
}

bool value_equal(const AbstractValue *a, const AbstractValue *b)
{
    return a->is_exact && b->is_exact && a->offset == b->offset &&
           (value_same_base(a, b) || (a->kind == VALUE_NO_BASE && b->kind == VALUE_NO_BASE));
}

bool value_overlaps(const AbstractValue *a, uint64_t a_size, const AbstractValue *b,
                    uint64_t b_size)
{
    const uint64_t distance = (uint64_t)b->offset - (uint64_t)a->offset;
    return value_same_base(a, b) && (distance < a_size || -distance < b_size);
}

/* Only one of two terms can be a pointer. A large number may look like the address of a global, so
 * any other kind of pointer wins over a global. */
static AbstractValue value_sum(AbstractValue a, AbstractValue b)
{
    if (b.kind == VALUE_NO_BASE || (b.kind == VALUE_GLOBAL && a.kind != VALUE_NO_BASE))
        return value_inexact(a);
    return a.kind == VALUE_NO_BASE || a.kind == VALUE_GLOBAL ? value_inexact(b) : UNKNOWN_VALUE;
}

static AbstractValue realign(AbstractValue value, uint64_t mask)
{
    const bool clears_low_bits = mask && (-mask & ~mask) == 0;
    if (value.kind != VALUE_FRAME || !clears_low_bits)
        return UNKNOWN_VALUE;
    if (!value.is_exact || value_is_realigned(&value))
        return value_inexact(value);
    return (AbstractValue){VALUE_FRAME, true, .before = value.offset, .mask = mask};
}

AbstractValue value_moved(const Move *move, AbstractValue from, AbstractValue other)
{
    switch (move->kind) {
    case MOVE_COPY:
        return value_plus(from, move->constant);
    case MOVE_SUM:
        return value_plus(value_sum(from, other), move->constant);
    case MOVE_INDEX:
        return value_inexact(value_plus(from, move->constant));
    case MOVE_DIFFERENCE:
        return other.kind == VALUE_NO_BASE ? value_inexact(from) : UNKNOWN_VALUE;
    case MOVE_CHOICE:
        if (value_equal(&from, &other))
            return other;
        return value_same_base(&from, &other) ? value_inexact(other) : UNKNOWN_VALUE;
    case MOVE_MASK:
        return realign(from, (uint64_t)move->constant);
    default:
        return UNKNOWN_VALUE;
    }
}
