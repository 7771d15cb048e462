/* An access as the models of this folder see it. */
#pragma once

#include "driver/program/event.h"
#include "reports/profile/profile.h"

/* One memory operand of a basic block, which all threads share. */
typedef struct ModelOperand {
    const Site *site;
    /* Basic blocks overlap. This is the same operand in the first one that had its instruction. */
    struct ModelOperand *original;
    uint32_t id; /* The originals are numbered from 0. */
    uint16_t size;
    uint8_t value; /* The index of its address among a run's values. */
    bool reads, writes, is_atomic;
    DataCounters *counters; /* This is NULL until one of its accesses has an outcome. */
} ModelOperand;

/* What a model can find out about one access. */
typedef enum {
    OUTCOME_TLB_MISS = 1,
    OUTCOME_FIRST_TOUCH = 2,
    /* An access has at most one of these, for the largest of the sizes that its distance reaches.
     */
    OUTCOME_REUSE_PAST_4K = 4,
    OUTCOME_REUSE_PAST_32K = 8,
    OUTCOME_REUSE_PAST_1M = 16,
} Outcome;

/* An operand that reads and writes makes one access. A masked access runs from its first active
 * byte to its last. */
typedef struct {
    uint64_t address;
    ModelOperand *operand;
    const Run *run;
    uint32_t size;
    uint32_t outcomes; /* The models set Outcome bits here. */
} ModelAccess;
