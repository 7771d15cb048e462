#include "driver/analysis/memory/operand_groups.h"

/* Operands further apart than this are likely to be in different objects. */
enum { MAX_REACH = 8192 };

/* The group that operands based on one register can join, while that register keeps its value. */
typedef struct {
    InlineCacheEntry *group;
    int64_t origin; /* The displacement that would now lead to the group's first operand. */
} Joinable;

static bool can_share(const MemoryOperand *operand)
{
    return operand->base < REGISTER_COUNT && operand->index == REGISTER_NONE &&
           operand->segment == REGISTER_NONE && operand->form == ADDRESS_PLAIN;
}

static bool join(const Joinable *joinable, const MemoryOperand *operand, Traffic traffic)
{
    InlineCacheEntry *group = joinable->group;
    if (!group || !group->traffic)
        return false;
    const int64_t distance = operand->displacement - joinable->origin;
    const int64_t low = MIN(-(int64_t)group->below, distance);
    const int64_t high = MAX((int64_t)group->size - group->below, distance + operand->size);
    const Traffic others = traffic_unpack(group->traffic);
    traffic_add(&traffic, &others);
    if (high - low > MAX_REACH || !traffic_pack(&traffic))
        return false;
    group->below = (uint16_t)-low;
    group->size = (uint16_t)(high - low);
    group->traffic = traffic_pack(&traffic);
    return true;
}

static void add_operand(OperandGroups *found, const MemoryOperand *operand, uint16_t value,
                        Joinable *joinables)
{
    Joinable alone = {0};
    Joinable *joinable = can_share(operand) ? &joinables[operand->base] : &alone;
    const Traffic traffic = traffic_of(operand->reads, operand->writes, 1, operand->size);
    if (!join(joinable, operand, traffic)) {
        *joinable = (Joinable){&found->groups[found->count++], operand->displacement};
        *joinable->group = (InlineCacheEntry){
            .size = operand->size, (uint8_t)value, .traffic = traffic_pack(&traffic)};
    }
    found->group_of[value] = (uint8_t)(joinable->group - found->groups);
}

void operand_groups_find(const BasicBlock *block, OperandGroups *found)
{
    found->count = block->irregular;
    found->groups[0] = (InlineCacheEntry){0};
    Joinable joinables[REGISTER_COUNT] = {0};
    uint16_t value = 0;
    for (uint32_t i = 0; !block->irregular && i < block->length; i++) {
        const Instruction *instruction = &block->sites[i]->instruction;
        for (uint32_t o = 0; o < instruction->operand_count; o++)
            add_operand(found, &instruction->operands[o], value++, joinables);
        for (RegisterSet left = instruction->writes; left; left &= left - 1) {
            const int number = __builtin_ctzll(left);
            if (instruction->shifts.by && instruction->shifts.which == number)
                joinables[number].origin -= instruction->shifts.by;
            else
                joinables[number].group = NULL;
        }
    }
}
