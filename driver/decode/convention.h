/* A calling convention, in the register numbers of an Instruction. */
#pragma once

#include "driver/decode/instruction.h"

enum { CONVENTION_MAX_ARGUMENTS = 8 };

typedef struct {
    uint8_t pointer_size;
    uint8_t sp, fp;
    uint8_t result, second_result; /* A result of two words has the rest in the second. */
    uint8_t float_result; /* This vector register has a float's result, and the first argument. */
    /* This register holds the return address. It is REGISTER_NONE if calls push that. */
    uint8_t link;
    uint8_t status;      /* This register holds the flags. It is REGISTER_NONE if there are none. */
    uint8_t system_call; /* This register holds the number of a Linux system call. */
    uint8_t argument_count;
    uint8_t arguments[CONVENTION_MAX_ARGUMENTS]; /* These registers pass pointers, in this order. */
    RegisterSet preserved;   /* A call preserves these registers, which include sp. */
    uint8_t entry_depth;     /* At a function's first instruction, sp is this far below the CFA. */
    uint8_t stack_alignment; /* At a call, sp is a multiple of this. */
    /* GDB's name for the register that controls floating point, and the bit in it that makes
     * denormal operands count as zero. The name is NULL if there is no such bit. */
    const char *float_control;
    uint32_t denormals_are_zero;
    uint8_t dwarf_count;
    uint8_t from_dwarf[REGISTER_COUNT]; /* This maps DWARF's numbers to the general registers. */
    /* These are GDB's names for the registers, with | between alternatives. A register that has no
     * value to read has NULL. The last two numbers are reserved for the engines. */
    const char *names[REGISTER_COUNT];
} Convention;

/* Returns a function's CFA from the stack pointer that events give for its entry. Where calls push
 * nothing, events give 1 to 4 less than the real stack pointer, which tells nested frames apart. */
static inline uint64_t convention_cfa(const Convention *convention, uint64_t level)
{
    return convention->link == REGISTER_NONE ? level + convention->entry_depth : (level | 3) + 1;
}

/* Returns REGISTER_NONE if the number is not that of a general register. */
static inline uint8_t convention_register(const Convention *convention, uint32_t dwarf_number)
{
    return dwarf_number < convention->dwarf_count ? convention->from_dwarf[dwarf_number]
                                                  : REGISTER_NONE;
}
