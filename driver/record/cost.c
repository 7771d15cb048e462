#include "driver/record/cost.h"

Cost cost_of_instruction(const Instruction *instruction, const uint64_t *values)
{
    Cost cost = {.instructions = 1, .branches = instruction_branches(instruction)};
    Access accesses[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count = instruction_accesses(instruction, values, false, accesses);
    for (const Access *access = accesses; access < accesses + count; access++) {
        cost.traffic.loads += access->reads * access->count;
        cost.traffic.stores += access->writes * access->count;
        cost.traffic.bytes_read += access->reads * access_bytes(access);
        cost.traffic.bytes_written += access->writes * access_bytes(access);
    }
    for (uint32_t i = 0; i < instruction->operation_count; i++)
        cost.flops += operation_flops(&instruction->operations[i]) *
                      instruction_operation_count(instruction, i, values);
    return cost;
}

Cost cost_of_block(const BasicBlock *block, const uint64_t *values)
{
    Cost sum = {0};
    for (uint32_t i = 0; i < block->length; i++) {
        const Cost part = cost_of_instruction(&block->sites[i]->instruction, values);
        cost_add(&sum, &part);
    }
    return sum;
}

void cost_add_times(Cost *sum, const Cost *part, uint64_t times)
{
    const Traffic *traffic = &part->traffic;
    cost_add(sum, &(Cost){part->instructions * times,
                          {traffic->loads * times, traffic->stores * times,
                           traffic->bytes_read * times, traffic->bytes_written * times},
                          part->branches * times,
                          part->branches_taken * times,
                          part->flops * times});
}

SmallCost small_cost_of_block(const BasicBlock *block)
{
    const Cost cost = cost_of_block(block, NULL);
    const Traffic *traffic = &cost.traffic;
    return (SmallCost){{cost.instructions, traffic->loads, traffic->stores, traffic->bytes_read},
                       {traffic->bytes_written, cost.branches, 0, cost.flops}};
}
