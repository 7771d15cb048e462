/* The memory operands of each basic block, with what the models have counted for them. */
#pragma once

#include "driver/analysis/access_models/model_access.h"
#include "driver/record/profile_builder.h"
#include "driver/util/id_table.h"
#include "driver/util/slabs.h"

/* A basic block's operands are ordered by instruction, with loads before stores. */
typedef struct {
    ModelOperand *first;
    uint32_t count;
    bool is_irregular;
} BlockOperands;

/* An OperandTable starts as all zeros. Its operands never move. */
typedef struct {
    IdTable blocks;       /* The BlockOperands of each basic block, by its id. */
    uint32_t block_count; /* This is above the id of every basic block. */
    IdTable originals;    /* The first original operand of each site, by its id. */
    uint32_t original_count;
    Slabs slabs;
} OperandTable;

void operand_table_add(OperandTable *table, const BasicBlock *block);
void operand_table_count(OperandTable *table, ModelOperand *operand, const DataCounters *counters);
/* Adds each operand's counters to its instruction's row. */
void operand_table_write(const OperandTable *table, ProfileBuilder *builder);
void operand_table_clear(OperandTable *table);
