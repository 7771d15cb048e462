/* What can be known of an address without running the code. */
#pragma once

#include "driver/typeinfer/type_inference.h"

typedef enum { VALUE_NOTHING, VALUE_FRAME, VALUE_GLOBAL, VALUE_TYPED } ValueKind;

typedef struct {
    ValueKind kind;
    bool is_exact; /* else an unknown amount was added as well as `offset` */
    int64_t
        offset; /* an Anchor's `after`, an address in the file, or the distance from a pointer */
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
} Value;

#define NOTHING ((Value){VALUE_NOTHING})

static inline Value value_at_cfa(int64_t offset)
{
    return (Value){VALUE_FRAME, true, offset, .mask = UINT64_MAX};
}

/* No address, but known. */
static inline Value value_number(int64_t number)
{
    return (Value){VALUE_NOTHING, true, number};
}

static inline Value value_global(uint64_t address)
{
    return (Value){VALUE_GLOBAL, true, (int64_t)address};
}

static inline Value value_plus(Value value, int64_t amount)
{
    value.offset = (int64_t)((uint64_t)value.offset + (uint64_t)amount);
    return value;
}

static inline Value value_inexact(Value value)
{
    value.is_exact = false;
    return value;
}

static inline bool value_in_frame(const Value *value)
{
    return value->kind == VALUE_FRAME && value->is_exact;
}

/* It names one place: in the frame, or among the globals. */
static inline bool value_is_fixed(const Value *value)
{
    return value->is_exact && (value->kind == VALUE_FRAME || value->kind == VALUE_GLOBAL);
}

static inline bool value_is_realigned(const Value *value)
{
    return value->kind == VALUE_FRAME && value->mask != UINT64_MAX;
}

/* Nothing unless `target` is a type with a size. */
Value value_typed(const Type *target, const char *name);
/* Whether their offsets count from the same thing. */
bool value_same_base(const Value *a, const Value *b);
bool value_equal(const Value *a, const Value *b);
bool value_overlaps(const Value *a, uint64_t a_size, const Value *b, uint64_t b_size);
Value value_sum(Value a, Value b);
/* What a move gives, from the values of its `from` and `other`. */
Value value_moved(const Move *move, Value from, Value other);
