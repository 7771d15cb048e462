#include "driver/analysis/access_models/operand_table.h"

static void find_originals(OperandTable *table, const Site *site, ModelOperand *operands)
{
    ModelOperand **originals = ID_TABLE_SLOT(&table->originals, ModelOperand *, site->id);
    if (!*originals)
        *originals = operands;
    for (uint32_t i = 0; i < site->instruction.operand_count; i++) {
        operands[i].original = &(*originals)[i];
        operands[i].id = *originals == operands ? table->original_count++ : (*originals)[i].id;
    }
}

void operand_table_add(OperandTable *table, const BasicBlock *block)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < block->length; i++)
        count += block->sites[i]->instruction.operand_count;
    ModelOperand *next = slabs_take(&table->slabs, MAX(count * sizeof *next, 1));
    *ID_TABLE_SLOT(&table->blocks, BlockOperands, block->id) =
        (BlockOperands){next, count, block->irregular};
    table->block_count = MAX(table->block_count, block->id + 1);
    for (uint32_t i = 0, value = 0; i < block->length; i++) {
        const Site *site = block->sites[i];
        const MemoryOperand *operands = site->instruction.operands;
        ModelOperand *first = next;
        for (int reads = 1; reads >= 0; reads--)
            for (uint32_t o = 0; o < site->instruction.operand_count; o++)
                if (operands[o].reads == reads)
                    *next++ = (ModelOperand){site,
                                             .size = operands[o].size,
                                             (uint8_t)(value + o),
                                             operands[o].reads,
                                             operands[o].writes,
                                             site->instruction.class == CLASS_ATOMIC};
        find_originals(table, site, first);
        value += site->instruction.operand_count;
    }
}

void operand_table_count(OperandTable *table, ModelOperand *operand, const DataCounters *counters)
{
    if (!operand->counters)
        operand->counters = slabs_take(&table->slabs, sizeof *operand->counters);
    data_counters_add(operand->counters, counters);
}

void operand_table_write(const OperandTable *table, ProfileBuilder *builder)
{
    const BlockOperands *blocks = table->blocks.items;
    for (uint32_t b = 0; b < table->block_count; b++) {
        for (uint32_t i = 0; i < blocks[b].count; i++) {
            const ModelOperand *operand = &blocks[b].first[i];
            if (operand->counters)
                counters_add_data(&builder_row(builder, operand->site)->counters,
                                  operand->counters);
        }
    }
}

void operand_table_clear(OperandTable *table)
{
    id_table_clear(&table->blocks);
    id_table_clear(&table->originals);
    slabs_clear(&table->slabs);
}
