/* Reads the DWARF location expressions that amount to one base plus a constant. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum { BASE_REGISTER, BASE_FRAME, BASE_CFA, BASE_ADDRESS } LocationBase;

typedef struct {
    LocationBase base;
    uint32_t dwarf_register;
    uint64_t offset; /* This is in two's complement. With BASE_ADDRESS, it is the address itself. */
    bool is_value;   /* The sum is the variable's value, not its address. */
    uint64_t part_offset, part_size; /* A size of 0 means the whole variable. */
} SimpleLocation;

typedef struct {
    Dwarf_Attribute *attribute;
    Dwarf_Op *operations;
    size_t count;
    uint64_t bits_passed; /* This must start at 0. */
} LocationExpression;

/* Consumes pieces up to the next that is a simple location. Returns false if none is left. */
bool expression_next_location(LocationExpression *expression, SimpleLocation *location);
/* Tells whether the expression gives the whole variable a constant value. */
bool expression_is_constant(const LocationExpression *expression, uint64_t *value);
