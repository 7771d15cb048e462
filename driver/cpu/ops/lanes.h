/* Integer operations on vectors, and those that move their lanes. */
#pragma once

#include "driver/cpu/op.h"

typedef enum {
    LANE_NONE,
    LANE_ADD,
    LANE_SUBTRACT,
    LANE_MULTIPLY,
    LANE_DOUBLED_PRODUCT,
    LANE_NEGATED_DOUBLED_PRODUCT,
    LANE_POLYNOMIAL_PRODUCT,
    LANE_MAXIMUM,
    LANE_MINIMUM,
    LANE_DISTANCE,
    LANE_EQUAL,
    LANE_NOT_LESS,
    LANE_GREATER,
    LANE_TEST,
    LANE_SHIFT, /* The low byte of b is the amount, and a negative one shifts right. */
    LANE_LEADING_ZEROS,
    LANE_LEADING_SIGNS,
    LANE_COUNT_ONES,
    LANE_REVERSE_BITS,
} LaneKind;

typedef enum {
    LANES_SIGNED = 1,
    LANES_ROUND = 2,             /* Shifts to the right round to the nearest. */
    LANES_SATURATE = 4,          /* The result is clamped to a range of the sources' sign. */
    LANES_SATURATE_UNSIGNED = 8, /* It is clamped to the unsigned range. */
    LANES_ADD_TO = 16,           /* It is added to the lane of d. */
    LANES_SUBTRACT_FROM = 32,
    LANES_CONSTANT = 64, /* The constant takes the place of b. */
    LANES_REDUCE = 128,  /* All the lanes of a are combined into one. */
} LaneFlag;

/* This computes `count` lanes exactly as `kind` says, shifts them right by `shift`, and then
 * applies the LaneFlags. The strides are the bytes from one lane of a source to the next. */
OpFunction op_lanes;
/* Returns a faster operation that does the same as an op_lanes, or else op_lanes itself. */
OpFunction *lanes_specialise(const Op *op);
/* This adds the sums of four products of bytes to the words of v[d]. */
OpFunction op_dot_product;

/* These work on `size` bytes. With LANES_CONSTANT, the constant is repeated in place of b. */
OpFunction op_vector_and, op_vector_and_not, op_vector_or, op_vector_or_not, op_vector_xor;
OpFunction op_vector_blend; /* This takes v[a] where b has ones, and v[c] elsewhere. */

OpFunction op_vector_move; /* This copies `size` bytes. */
OpFunction
    op_vector_select; /* This copies v[a] if the condition in `flags` holds, and else v[b]. */
/* This copies `count` lanes, from `a_stride` to `b_stride` bytes apart, and writes nothing else. */
OpFunction op_copy_lanes;
/* Byte n of the `size` bytes comes from byte n ^ `shift` of v[a]. */
OpFunction op_reverse_lanes;
/* This looks the `size` bytes of v[b] up among `count` bytes at v[a], and else takes those of
 * v[c]. */
OpFunction op_look_up;
/* These move `size` bytes from x[a] or'ed with the constant, and to x[d], with its sign if `flags`
 * is LANES_SIGNED. */
OpFunction op_to_vector, op_from_vector;
