/* Memory operands of one basic block that are a known distance apart, such as the fields of a
 * struct or a row of pushes, form a group. They share an inline cache entry, and so cost one bounds
 * check. */
#pragma once

#include "driver/program/code.h"
#include "driver/record/memory/extent.h"

typedef struct {
    uint32_t count; /* An irregular basic block has one group, with no traffic. */
    InlineCacheEntry groups[BLOCK_MAX_VALUES];
    uint8_t group_of[BLOCK_MAX_VALUES]; /* The group of each operand, in the order of the values. */
} OperandGroups;

void operand_groups_find(const BasicBlock *block, OperandGroups *found);
