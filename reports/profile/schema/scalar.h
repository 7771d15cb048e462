/* Two kinds of member that a key table can describe, beyond C's own types. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* A value that a program computed with. */
typedef struct {
    enum { SCALAR_NONE, SCALAR_INTEGER, SCALAR_REAL } kind;
    union {
        int64_t integer;
        double real; /* This is finite. */
    };
} Scalar;

enum { NUMBER_LIST_MOST = 3 };

typedef struct {
    uint32_t count, items[NUMBER_LIST_MOST];
} NumberList;

static inline Scalar scalar_integer(int64_t integer)
{
    return (Scalar){SCALAR_INTEGER, .integer = integer};
}

static inline Scalar scalar_real(double real)
{
    return (Scalar){SCALAR_REAL, .real = real};
}

/* A long double holds either kind exactly. */
static inline long double scalar_value(Scalar scalar)
{
    return scalar.kind == SCALAR_INTEGER ? (long double)scalar.integer : scalar.real;
}

/* Returns the digits from which the same Scalar is read back, or NULL if it is none. A real has a
 * point or an exponent. The caller frees the text. */
char *scalar_text(Scalar scalar);
/* Returns the numbers with `separator` between them. The caller frees the text. */
char *number_list_text(const NumberList *list, const char *separator);
