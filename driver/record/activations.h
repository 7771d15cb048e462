/* Finds the function whose frame holds an address on the stack. */
#pragma once

#include "driver/record/call_stack.h"

/* A function's frame in memory: an address within the instruction that the function is at, and the
 * frame's canonical frame address (CFA). */
typedef struct {
    uint64_t address, cfa;
} Activation;

/* Finds the frame that holds `address` while `site` runs, and then its callee's frame, since the
 * callee's parameters may lie there. Returns how many of the two are known. `run` is of the batch
 * that is being delivered, and is no earlier than that of the last call. */
uint32_t activations_find(CallStack *stack, const Run *run, const Site *site, uint64_t address,
                          Activation found[2]);
