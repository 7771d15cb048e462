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
};

/* A Predictor starts as all zeros. */
typedef struct {
    uint32_t history;
    uint8_t counters[PREDICTOR_COUNTERS]; /* The values 2 and 3 predict a taken branch. */
    uint64_t targets[PREDICTOR_TARGETS];
} Predictor;

static inline bool predictor_misses_branch(Predictor *predictor, uint64_t address, bool taken)
{
    /* A table avoids branches here, which the real processor would mispredict just as often. */
    static const uint8_t after[2][4] = {{0, 0, 1, 2}, {1, 2, 3, 3}};
    const uint32_t history = predictor->history;
    uint8_t *counter =
        &predictor->counters[(history << PREDICTOR_ADDRESS_BITS) % PREDICTOR_COUNTERS +
                             address % (1 << PREDICTOR_ADDRESS_BITS)];
    const uint8_t before = *counter;
    *counter = after[taken][before];
    predictor->history = history << 1 | taken;
    return before >> 1 != taken;
}

static inline bool predictor_misses_target(Predictor *predictor, uint64_t address, uint64_t target)
{
    uint64_t *entry = &predictor->targets[address % PREDICTOR_TARGETS];
    const bool missed = *entry != target;
    *entry = target;
    return missed;
}
