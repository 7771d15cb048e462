/* Works out the Cost (instructions, memory traffic, branches and FLOPs) of executing an instruction
 * or a basic block once, and adds costs up. */
#pragma once

#include "driver/program/event.h"
#include "reports/profile/profile.h"

/* These two leave `branches_taken` at 0, and read `values` only for an irregular instruction. */
Cost cost_of_instruction(const Instruction *instruction, const uint64_t *values);
Cost cost_of_block(const BasicBlock *block, const uint64_t *values);

void cost_add_times(Cost *sum, const Cost *part, uint64_t times);

static inline void cost_add_since(Cost *sum, const Cost *now, const Cost *before)
{
    const Traffic *last = &now->traffic;
    const Traffic *first = &before->traffic;
    cost_add(sum, &(Cost){now->instructions - before->instructions,
                          {last->loads - first->loads, last->stores - first->stores,
                           last->bytes_read - first->bytes_read,
                           last->bytes_written - first->bytes_written},
                          now->branches - before->branches,
                          now->branches_taken - before->branches_taken,
                          now->flops - before->flops});
}

/* A SmallCost is a Cost in vectors of 32-bit counters, so that adding one takes two instructions.
 * It can hold SMALL_COST_MAX_RUNS runs of any basic block without overflow. */
enum { SMALL_COST_MAX_RUNS = 1024 };
typedef struct {
    uint32_t __attribute__((vector_size(16))) traffic, rest;
} SmallCost;

SmallCost small_cost_of_block(const BasicBlock *block, bool taken);

static inline void small_cost_add(SmallCost *sum, const SmallCost *part)
{
    sum->traffic += part->traffic;
    sum->rest += part->rest;
}

static inline void cost_add_small(Cost *sum, const SmallCost *part)
{
    cost_add(sum, &(Cost){part->rest[0],
                          {part->traffic[0], part->traffic[1], part->traffic[2], part->traffic[3]},
                          part->rest[1],
                          part->rest[2],
                          part->rest[3]});
}
