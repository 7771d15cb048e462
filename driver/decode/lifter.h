/* Collects the micro-operations of one instruction. The lifters of all instruction sets use it. */
#pragma once

#include <glib.h>

#include "driver/decode/micro_operation.h"

typedef struct {
    GArray *steps;        /* MicroOperation */
    uint32_t temporaries; /* This many bytes of them are in use. */
    bool has_lanes;       /* Operations that are added while this is set get `is_lane`. */
    /* The lifter knows no exact rule for the instruction, so its results depend on all its inputs.
     */
    bool is_opaque;
} Lifter;

#define NO_SLICE ((Slice){0})

/* The result is valid until the next micro-operation is added. */
MicroOperation *lift_add(Lifter *lifter, MicroOperation step);

Slice lift_temporary(Lifter *lifter, uint32_t size);
/* Returns a temporary that holds `value`. */
Slice lift_number(Lifter *lifter, uint64_t value, uint32_t size);
/* Returns a temporary with a copy of `from`. */
Slice lift_saved(Lifter *lifter, Slice from);

/* These four do nothing if `to` is empty. A copy has the size of `to`. */
void lift_copy(Lifter *lifter, Slice to, Slice from);
void lift_constant(Lifter *lifter, Slice to, uint64_t value);
void lift_sign(Lifter *lifter, Slice to, Slice from);
/* Copies `from`, and cuts it or extends it to the size of `to`. */
void lift_resize(Lifter *lifter, Slice to, Slice from, bool is_signed);
/* Returns `from` if it has that size, and otherwise its low bytes or an extended copy. */
Slice lift_resized(Lifter *lifter, Slice from, uint32_t size, bool is_signed);

/* Inputs may be empty. */
void lift_derive(Lifter *lifter, Slice to, Slice first, Slice second);
MicroOperation *lift_operation(Lifter *lifter, OperationKind kind, OperandType type, Slice to,
                               Slice first, Slice second);
void lift_select(Lifter *lifter, Slice to, Slice if_set, Slice if_clear, Slice mask);
void lift_set_flags(Lifter *lifter, uint8_t flags, OperandType type, Slice first, Slice second);
/* Returns a temporary of one byte with the mask of the instruction's condition. */
Slice lift_condition(Lifter *lifter, uint8_t flags);
Slice lift_carry(Lifter *lifter);
MicroOperation *lift_store(Lifter *lifter, uint32_t operand, uint32_t offset, Slice from);
void lift_branch(Lifter *lifter, Slice decider);

/* Lifts an instruction for which there is no exact rule. Each of its counted operations reads all
 * the inputs, and `to` depends on them all. */
void lift_opaque(Lifter *lifter, const Instruction *instruction, Slice to, const Slice *inputs,
                 uint32_t count);

/* Makes what has been added so far depend on a condition that reads `flags`. If the instruction is
 * skipped, it only notes that the condition left the registers as they were. As with a select, the
 * other values that it would have read, or else those that it replaces, are discarded. */
void lift_predicated(Lifter *lifter, uint8_t flags, bool is_skipped);

uint32_t operand_type_size(OperandType type);
/* Returns the narrowest integer type that has at least this many bytes. */
OperandType integer_type_of_size(uint32_t size);
