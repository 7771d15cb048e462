/* Works out the Cost (instructions, memory traffic, branches and FLOPs) of executing an instruction
 * or a basic block once, and adds costs up. */
#pragma once

#include "driver/program/event.h"
#include "reports/profile/profile.h"

/* These two leave `branches_taken` at 0, and read `values` only for an irregular instruction. */
Cost cost_of_instruction(const Instruction *instruction, const uint64_t *values);
Cost cost_of_block(const BasicBlock *block, const uint64_t *values);

void cost_add_times(Cost *sum, const Cost *part, uint64_t times);

/* The functions below treat a Cost as an array, which the compiler then adds in vectors. */
enum { COST_COUNTERS = sizeof(Cost) / sizeof(uint64_t) };

static inline void cost_add_since(Cost *restrict sum, const Cost *now, const Cost *before)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < COST_COUNTERS; i++)
        ((uint64_t *)sum)[i] += ((const uint64_t *)now)[i] - ((const uint64_t *)before)[i];
}

/* A SmallCost is a Cost in vectors of 32-bit counters, so that adding one takes two instructions.
 * It can hold SMALL_COST_MAX_RUNS runs of any basic block without overflow. */
enum { SMALL_COST_MAX_RUNS = 1024 };
typedef uint32_t CostVector __attribute__((vector_size(16)));
typedef struct {
    CostVector first, second;
} SmallCost;

/* This leaves out that the branch was taken, for which SMALL_COST_TAKEN is added. */
SmallCost small_cost_of_block(const BasicBlock *block);
#define SMALL_COST_TAKEN ((SmallCost){.second = {0, 0, 1, 0}})

static inline void small_cost_add(SmallCost *sum, const SmallCost *part)
{
    sum->first += part->first;
    sum->second += part->second;
}

static inline void cost_add_vector(uint64_t *sum, CostVector part)
{
    typedef uint64_t Wide __attribute__((vector_size(32), aligned(8), may_alias));
    *(Wide *)sum += __builtin_convertvector(part, Wide);
}

static inline void cost_add_small_since(Cost *sum, const SmallCost *now, const SmallCost *before)
{
    cost_add_vector((uint64_t *)sum, now->first - before->first);
    cost_add_vector((uint64_t *)sum + COST_COUNTERS / 2, now->second - before->second);
}

static inline void cost_add_small(Cost *sum, const SmallCost *part)
{
    cost_add_small_since(sum, part, &(SmallCost){0});
}
