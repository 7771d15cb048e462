/* Branch prediction as Cachegrind models it, which is simpler than any recent processor's.
 *
 * A conditional branch has a two-bit counter, picked by the outcomes of the branches before it and
 * by the low bits of its address. An indirect jump or call is expected to go where the last one
 * with the same low bits went. Returns are taken to be predicted correctly, and never reach the
 * predictor. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    PREDICTOR_HISTORY_BITS = 7,
    PREDICTOR_ADDRESS_BITS = 7,
    PREDICTOR_COUNTERS = 1 << (PREDICTOR_HISTORY_BITS + PREDICTOR_ADDRESS_BITS),
    PREDICTOR_TARGETS = 512,
    /* After a branch has gone the same way so often in a row, doing so again changes nothing: the
     * history is full of it, and then the counter has had three steps. */
    PREDICTOR_SETTLES = PREDICTOR_HISTORY_BITS + 3,
};

/* A Predictor starts as all zeros. */
typedef struct {
    uint32_t history;
    uint8_t counters[PREDICTOR_COUNTERS]; /* The values 2 and 3 predict a taken branch. */
    uint64_t targets[PREDICTOR_TARGETS];
} Predictor;

/* Only the low byte of `address` matters. `history` is the predictor's, or a copy that the caller
 * keeps in a register. */
static inline bool predictor_misses_branch(Predictor *predictor, uint32_t *history,
                                           uint64_t address, bool taken)
{
    /* A table avoids branches here, which the real processor would mispredict just as often. */
    static const uint8_t after[2][4] = {{0, 0, 1, 2}, {1, 2, 3, 3}};
    uint8_t *counter =
        &predictor->counters[(*history << PREDICTOR_ADDRESS_BITS) % PREDICTOR_COUNTERS +
                             address % (1 << PREDICTOR_ADDRESS_BITS)];
    const uint8_t before = *counter;
    *counter = after[taken][before];
    *history = *history << 1 | taken;
    return before >> 1 != taken;
}

static inline bool predictor_misses_target(Predictor *predictor, uint64_t address, uint64_t target)
{
    uint64_t *entry = &predictor->targets[address % PREDICTOR_TARGETS];
    const bool missed = *entry != target;
    *entry = target;
    return missed;
}
