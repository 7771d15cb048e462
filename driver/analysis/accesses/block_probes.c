#include "driver/analysis/accesses/block_probes.h"

#include "driver/record/memory/inline_cache.h"

static void locate_lines(InstrumentedBlock *instrumented, const BasicBlock *block,
                         const CacheLevel *i1)
{
    static const uint64_t no_line = UINT64_MAX;
    instrumented->first_line = block->sites[0]->address >> i1->line_bits;
    instrumented->last_line = (site_next(block_last(block)) - 1) >> i1->line_bits;
    instrumented->first_way =
        i1->lines ? cache_set(i1, instrumented->first_line) : &instrumented->first_line;
    instrumented->last_way =
        i1->lines ? cache_set(i1, instrumented->last_line) : &instrumented->last_line;
    /* instrumented_block_is_fetched() must always fail for a basic block that is irregular or spans
     * more than two lines. */
    if (block->irregular || (i1->lines && instrumented->last_line - instrumented->first_line > 1))
        instrumented->first_way = &no_line;
}

InstrumentedBlock *instrumented_block_new(const BasicBlock *block, const CacheLevel *i1)
{
    InstrumentedBlock *instrumented =
        g_malloc(sizeof *instrumented + block->value_count * sizeof(Probe));
    instrumented->end = instrumented->probes;
    locate_lines(instrumented, block, i1);
    for (uint32_t i = 0, value = 0; i < block->length; i++) {
        const Instruction *instruction = &block->sites[i]->instruction;
        for (int reads = 1; reads >= 0; reads--) {
            for (uint32_t o = 0; o < instruction->operand_count; o++) {
                const MemoryOperand *operand = &instruction->operands[o];
                const InlineCacheEntry entry = inline_cache_entry_for(operand, value + o);
                if (operand->reads == reads)
                    *instrumented->end++ = (Probe){entry, .position = (uint8_t)i, (uint8_t)o};
            }
        }
        value += instruction->operand_count;
    }
    return instrumented;
}

void instrumented_block_free(InstrumentedBlock *instrumented)
{
    for (Probe *probe = instrumented->probes; probe != instrumented->end; probe++)
        inline_cache_flush(&probe->entry);
    g_free(instrumented);
}

bool instrumented_block_fetch_if_held(const InstrumentedBlock *instrumented, CacheLevel *i1)
{
    for (uint64_t line = instrumented->first_line; line <= instrumented->last_line; line++)
        if (!cache_holds(i1, line))
            return false;
    cache_misses_lines(*i1, instrumented->first_line, instrumented->last_line);
    return true;
}
