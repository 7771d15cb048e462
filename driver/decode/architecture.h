/* The interface that each instruction set's folder implements. decoder.c has the table of them. */
#pragma once

#include "driver/decode/convention.h"
#include "driver/decode/decoder_error.h"
#include "driver/decode/dependences.h"
#include "driver/decode/lifter.h"

typedef struct {
    const char *name;
    RegisterSet registers; /* This has all the registers of the instruction set. */
    const Convention *convention;
    void *(*open)(GError **error);
    void (*close)(void *state);
    /* Fills in all but the `bytes` of an instruction that is zeroed except for its `mode`. If the
     * bytes cannot be decoded, it returns false, and only `length` and `next_mode` matter. The
     * opcode and the text go into `strings`. */
    bool (*decode)(void *state, const uint8_t *bytes, size_t size, uint64_t address,
                   GStringChunk *strings, Instruction *instruction);
    /* Fills in `dependences`, which is zeroed. */
    void (*find_dependences)(void *state, const Instruction *instruction, Dependences *dependences);
    bool (*condition_holds)(const Instruction *instruction, const Registers *registers);
    DecodeMode (*mode_of)(uint64_t status); /* This is NULL if there is only one mode. */
    /* Adds the micro-operations of an instruction that could be decoded. */
    void (*lift)(void *state, const Instruction *instruction, Lifter *lifter);
} Architecture;

extern const Architecture x86_architecture;
extern const Architecture aarch64_architecture;
extern const Architecture riscv32_architecture, riscv64_architecture;
extern const Architecture arm_architecture;
