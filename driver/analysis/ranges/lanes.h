/* Turns an instruction's micro-operations into a list of "lanes": the arithmetic on one element,
 * with the places where its inputs are found. Whatever only moves or extends bytes is resolved
 * here, once. */
#pragma once

#include "driver/analysis/ranges/observed.h"
#include "driver/program/code.h"

enum { LANE_INPUTS = 2, UNMASKED = UINT8_MAX };

typedef struct {
    enum __attribute__((packed)) {
        INPUT_UNKNOWN,
        INPUT_CONSTANT,
        INPUT_CAPTURED,
        INPUT_RESULT,
        INPUT_PAIR
    } kind;
    uint8_t size;   /* So many bytes are taken: 1, 2, 4 or 8. */
    bool is_signed; /* They are extended with their sign, and otherwise with zeros. */
    uint16_t lane;  /* This earlier lane has the result. */
    /* The bytes begin at this offset in the instruction's captured words, or in that result. */
    uint16_t offset;
    /* A pair is two captured halves of `size` bytes each, of which the high one is here. */
    uint16_t high_offset;
    uint64_t mask; /* The extended value is cut to these bits. A constant is just this. */
} LaneInput;

typedef struct {
    MicroOperation step;
    uint16_t position; /* This is the index of the micro-operation. */
    uint8_t input_count;
    uint8_t mask_bit; /* The lane only runs if its instruction's extent has this bit. */
    bool is_recorded; /* Otherwise it only computes an input of another lane. */
    bool is_read;     /* Another lane reads the result. */
    bool has_inputs;  /* The values of all inputs are known. */
    /* The result can be computed. This is cleared by an execution for which it cannot. */
    bool has_result;
    LaneInput inputs[LANE_INPUTS];
    uint64_t count;
    Observed operands[LANE_INPUTS], result;
} Lane;

/* Returns an array of Lane, or NULL if there is no arithmetic. */
GArray *lanes_find(const Site *site, const GArray *steps, const Decoder *decoder);

static inline bool step_is_real(const MicroOperation *step)
{
    return step->type > TYPE_I128;
}

/* Tells whether each byte of the result depends on no higher byte of the first input or, unless it
 * is a shift, of the second. */
bool step_is_modular(const MicroOperation *step);
/* Tells whether the inputs are taken as unsigned, because the source had a wider type. */
bool step_reads_unsigned(const MicroOperation *step);
/* Tells whether the result is, or is half of, a product of 128 bits. That is recorded as a real. */
bool step_has_long_product(const MicroOperation *step);
