/* Decides from an instruction's micro-operations which of its operands' values the engines have to
 * capture. They are always the values from before the instruction. */
#pragma once

#include "driver/decode/decoder.h"

typedef enum {
    CAPTURE_NOTHING,
    CAPTURE_STACK, /* The inputs of the moves for which capture_has_stack_move() holds. */
    /* Also whatever decides which bytes go where: the masks of selects and of `and`, the indexes of
     * lookups, the counts of vector shifts, and the conditions of conditional moves. */
    CAPTURE_CHOICES,
    /* So are the inputs for which micro_minds_denormals() holds, and the floating-point mode. */
    CAPTURE_FACTORS,
    CAPTURE_ALL, /* The inputs of all arithmetic are captured too. */
} CaptureLevel;

/* The words have room for three of the widest registers, a mask, and a condition. */
enum { CAPTURE_MAX_PARTS = 8, CAPTURE_MAX_WORDS = 26 };

/* The low bytes of one register, or a memory operand. SOURCE_FLOAT_CONTROL has an empty slice, and
 * one word in which only the Convention's `denormals_are_zero` is sure to be right. */
typedef struct {
    enum __attribute__((packed)) {
        SOURCE_GENERAL,
        SOURCE_WIDE,
        SOURCE_MEMORY,
        SOURCE_FLOAT_CONTROL
    } source;
    uint8_t number; /* This is the number of the general register, or of the memory operand. */
    WideRegister wide;
    uint8_t word; /* The part begins at this one of the instruction's captured words. */
    /* The bytes fill the words from the lowest, except that a predicate has a bit for each. Of a
     * memory operand there are 1, 2 or 4, or a multiple of 8. */
    Slice slice;
} CapturedPart;

typedef struct {
    uint8_t word_count, part_count;
    bool has_condition; /* The last word is 1 if decoder_condition_holds(), and otherwise 0. */
    bool has_memory, has_wide;
    RegisterSet needs; /* The parts and the condition come from these general registers. */
    CapturedPart parts[CAPTURE_MAX_PARTS];
} CapturePlan;

/* Returns false if there is nothing to capture. These are never captured: the x87's registers, the
 * flags themselves, and the memory of an irregular or atomic instruction. */
bool capture_plan_make(Decoder *decoder, const Instruction *instruction, CaptureLevel level,
                       CapturePlan *plan);

/* Plans to capture only what the instruction loads. Returns false unless that is one word at most,
 * and it stores nothing. */
bool capture_plan_load(const Instruction *instruction, CapturePlan *plan);

/* Tells whether a move to the stack pointer may lower it by an amount that only a run can tell, as
 * alloca does. */
bool capture_has_stack_move(const Move *move, const Convention *convention);

/* Tells whether CAPTURE_ALL is after the inputs of this micro-operation. */
bool micro_is_arithmetic(const MicroOperation *step);
/* Tells whether a denormal input can slow this micro-operation down. Current processors add and
 * compare them at full speed. */
bool micro_minds_denormals(const MicroOperation *step);
