/* The abstract domain of the passes: what can be known of an address without running the code. A
 * value is an offset from a base, which is the frame, the file's addresses, or a typed pointer. */
#pragma once

#include "driver/typeinfer/results.h"

typedef enum { VALUE_NO_BASE, VALUE_FRAME, VALUE_GLOBAL, VALUE_TYPED } AbstractValueKind;

typedef struct {
    AbstractValueKind kind;
    bool is_exact; /* If this is false, an unknown amount was added as well as `offset`. */
    /* This is a FrameAddress's `after`, an address in the file, or the distance from a pointer. */
    int64_t offset;
    union {
        struct {
            int64_t before;
            uint64_t mask;
        };
        struct {
            const Type *target;
            const char *name;
        };
    };
} AbstractValue;

#define UNKNOWN_VALUE ((AbstractValue){VALUE_NO_BASE})

static inline AbstractValue value_at_cfa(int64_t offset)
{
    return (AbstractValue){VALUE_FRAME, true, offset, .mask = UINT64_MAX};
}

/* A known number is an exact value without a base. */
static inline AbstractValue value_number(int64_t number)
{
    return (AbstractValue){VALUE_NO_BASE, true, number};
}

static inline AbstractValue value_global(uint64_t address)
{
    return (AbstractValue){VALUE_GLOBAL, true, (int64_t)address};
}

static inline AbstractValue value_plus(AbstractValue value, int64_t amount)
{
    value.offset = (int64_t)((uint64_t)value.offset + (uint64_t)amount);
    return value;
}

static inline AbstractValue value_inexact(AbstractValue value)
{
    value.is_exact = false;
    return value;
}

static inline bool value_in_frame(const AbstractValue *value)
{
    return value->kind == VALUE_FRAME && value->is_exact;
}

/* Tells whether the value is one definite address, in the frame or among the globals. */
static inline bool value_is_fixed(const AbstractValue *value)
{
    return value->is_exact && (value->kind == VALUE_FRAME || value->kind == VALUE_GLOBAL);
}

static inline bool value_is_realigned(const AbstractValue *value)
{
    return value->kind == VALUE_FRAME && value->mask != UINT64_MAX;
}

/* Returns UNKNOWN_VALUE unless `target` is a type with a size. */
AbstractValue value_typed(const Type *target, const char *name);
/* Tells whether the two offsets count from the same base. */
bool value_same_base(const AbstractValue *a, const AbstractValue *b);
bool value_equal(const AbstractValue *a, const AbstractValue *b);
bool value_overlaps(const AbstractValue *a, uint64_t a_size, const AbstractValue *b,
                    uint64_t b_size);
/* Returns the result of a move, given the values of its `from` and `other`. */
AbstractValue value_moved(const Move *move, AbstractValue from, AbstractValue other);
