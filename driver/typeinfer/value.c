#include "driver/typeinfer/value.h"

Value value_typed(const Type *target, const char *name)
{
    if (!target || !target->size)
        return NOTHING;
    return (Value){VALUE_TYPED, true, .target = target, .name = name};
}

bool value_same_base(const Value *a, const Value *b)
{
    if (a->kind != b->kind || a->kind == VALUE_NOTHING)
        return false;
    if (a->kind == VALUE_FRAME)
        return a->before == b->before && a->mask == b->mask;
    return a->kind == VALUE_GLOBAL || a->target == b->target || type_same(a->target, b->target);
}

bool value_equal(const Value *a, const Value *b)
{
    return a->is_exact && b->is_exact && a->offset == b->offset &&
           (value_same_base(a, b) || (a->kind == VALUE_NOTHING && b->kind == VALUE_NOTHING));
}

bool value_overlaps(const Value *a, uint64_t a_size, const Value *b, uint64_t b_size)
{
    const uint64_t distance = (uint64_t)b->offset - (uint64_t)a->offset;
    return value_same_base(a, b) && (distance < a_size || -distance < b_size);
}

/* Only one of the two can be a pointer. A large number may look like the address of a global. */
Value value_sum(Value a, Value b)
{
    if (b.kind == VALUE_NOTHING || (b.kind == VALUE_GLOBAL && a.kind != VALUE_NOTHING))
        return value_inexact(a);
    return a.kind == VALUE_NOTHING || a.kind == VALUE_GLOBAL ? value_inexact(b) : NOTHING;
}

static Value realign(Value value, uint64_t mask)
{
    const bool clears_low_bits = mask && (-mask & ~mask) == 0;
    if (value.kind != VALUE_FRAME || !clears_low_bits)
        return NOTHING;
    if (!value.is_exact || value_is_realigned(&value))
        return value_inexact(value);
    return (Value){VALUE_FRAME, true, .before = value.offset, .mask = mask};
}

Value value_moved(const Move *move, Value from, Value other)
{
    switch (move->kind) {
    case MOVE_COPY:
        return value_plus(from, move->constant);
    case MOVE_SUM:
        return value_plus(value_sum(from, other), move->constant);
    case MOVE_INDEX:
        return value_inexact(value_plus(from, move->constant));
    case MOVE_DIFFERENCE:
        return other.kind == VALUE_NOTHING ? value_inexact(from) : NOTHING;
    case MOVE_CHOICE:
        if (value_equal(&from, &other))
            return other;
        return value_same_base(&from, &other) ? value_inexact(other) : NOTHING;
    case MOVE_MASK:
        return realign(from, (uint64_t)move->constant);
    default:
        return NOTHING;
    }
}
