/* Numbers the values in registers and variables without running the code, so that two of them have
 * one number if they were computed in the same way from the same values. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/lifted_code.h"

/* The places that hold values are the general registers by their numbers, the other registers, the
 * flags, and the first variables that the code accesses. */
enum {
    PLACE_OF_FLAGS = REGISTER_COUNT + 32 + 8 + 8 + 1,
    FIRST_VARIABLE,
    MAX_VARIABLES = 64,
    NUMBER_CHOSEN = 1, /* A number has this bit if its value depends on the way that was taken. */
};

typedef uint32_t ValueNumber;

typedef struct {
    ValueNumber of[FIRST_VARIABLE + MAX_VARIABLES];
} ValueNumbers;

/* A register, or a variable that an instruction accesses at one address. */
typedef struct {
    Slice bytes;            /* For a variable, only the size matters. */
    const LiftedSite *site; /* This is NULL for a register. */
    uint32_t operand;
} ChosenValue;

typedef struct {
    const LiftedCode *code;
    uint32_t count;
    struct {
        uint64_t key;
        ChosenValue value;
    } all[MAX_VARIABLES];
} Variables;

/* Returns numbers that all differ. The caller frees them. */
ValueNumbers *value_numbers_new(void);

/* Returns the number of the instruction's result. */
ValueNumber value_numbers_apply(ValueNumbers *numbers, Variables *variables,
                                const LiftedSite *site);
/* Sets the places that the instruction writes to a number other than 0. */
void value_numbers_mark_written(ValueNumbers *numbers, Variables *variables,
                                const LiftedSite *site);
/* Lets another way arrive at the node `row`. */
void value_numbers_merge(ValueNumbers *numbers, const ValueNumbers *other, uint32_t row);

/* The place must come before the flags. */
Slice value_numbers_register(uint32_t place);
