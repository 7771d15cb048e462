/* The location expressions that amount to one base plus a constant. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum { BASE_REGISTER, BASE_FRAME, BASE_CFA, BASE_ADDRESS } LocationBase;

typedef struct {
    LocationBase base;
    uint32_t dwarf_register;
    uint64_t offset;                 /* in two's complement; with BASE_ADDRESS, the address */
    bool is_value;                   /* the sum is the variable's value, and not its address */
    uint64_t part_offset, part_size; /* a size of 0 means the whole variable */
} SimpleLocation;

typedef struct {
    Dwarf_Attribute *attribute;
    Dwarf_Op *operations;
    size_t count;
    uint64_t bits_passed; /* start from 0 */
} LocationExpression;

/* Takes the next piece that is such a place off the expression; false when there is none left. */
bool expression_next_location(LocationExpression *expression, SimpleLocation *location);
/* Whether the expression gives the whole variable a value that is known. */
bool expression_is_constant(const LocationExpression *expression, uint64_t *value);
