#include "driver/analysis/accesses/block_probes.h"

enum { PROBE_ALIGNMENT = 32 };

G_STATIC_ASSERT(INSTRUCTION_MAX_OPERANDS == 2 && BLOCK_MAX_VALUES <= UINT8_MAX);
G_STATIC_ASSERT(sizeof(Probe) % PROBE_ALIGNMENT == 0);

static void add_fetches(BlockShapes *all, const BasicBlock *block, uint32_t line_bits,
                        BlockShape *shape)
{
    shape->first_line = block->sites[0]->address >> line_bits;
    shape->first_fetch = all->fetch_count;
    for (uint32_t i = 0, probes = 0; i < block->length; i++) {
        const Site *site = block->sites[i];
        const uint64_t line = (site_next(site) - 1) >> line_bits;
        if (i == 0 || line != shape->last_line) {
            *ID_TABLE_SLOT(&all->fetches, Fetch, all->fetch_count) =
                (Fetch){site->address, site, .length = site->instruction.length, (uint8_t)probes};
            all->fetch_count++;
        }
        shape->last_line = line;
        probes += site->instruction.operand_count;
    }
    ((Fetch *)all->fetches.items)[all->fetch_count - 1].is_last = true;
    if (shape->last_line - shape->first_line > 1)
        shape->first_line = UINT64_MAX - 1;
}

void shapes_add(BlockShapes *all, const BasicBlock *block, const CacheGeometry *i1)
{
    BlockShape *shape = ID_TABLE_SLOT(&all->shapes, BlockShape, block->id);
    all->count = MAX(all->count, block->id + 1);
    shape->is_in_order = !block->irregular;
    for (uint32_t i = 0; i < block->length; i++) {
        const Instruction *instruction = &block->sites[i]->instruction;
        shape->probe_count += instruction->operand_count;
        shape->is_in_order &= instruction->operand_count < 2 || instruction->operands[0].reads ||
                              !instruction->operands[1].reads;
    }
    if (i1)
        add_fetches(all, block, (uint32_t)__builtin_ctzll(i1->line), shape);
}

void shapes_clear(BlockShapes *all)
{
    id_table_clear(&all->shapes);
    id_table_clear(&all->fetches);
}

void shapes_write(const BlockShapes *all, ProfileBuilder *builder)
{
    const Fetch *fetches = all->fetches.items;
    for (uint32_t i = 0; i < all->fetch_count; i++) {
        const Fetch *fetch = &fetches[i];
        const DataMisses misses = fetch->misses;
        if (misses.d1 > 0)
            counters_add(
                &builder_row(builder, fetch->site)->counters,
                &(Counters){.cache = {.i1 = misses.d1, .ll = misses.ll, .ll_fetches = misses.ll}});
    }
}

static Probe make_probe(const BasicBlock *block, uint32_t position, uint32_t index, uint32_t value)
{
    const Site *site = block->sites[position];
    const MemoryOperand *operand = &site->instruction.operands[index];
    const Traffic traffic = traffic_of(operand->reads, operand->writes, 1, operand->size);
    return (Probe){
        .entry = {.size = operand->size, (uint8_t)value, .traffic = traffic_pack(&traffic)},
        2 * site->id + index,
        (uint8_t)position,
        operand->reads,
        operand->writes};
}

Probe *probes_make(ProbeSet *set, const BasicBlock *block, const BlockShape *shape, bool has_fields)
{
    const size_t count = shape->probe_count;
    Probe *first = slabs_take_aligned(
        &set->slabs, MAX(count * (sizeof(Probe) + has_fields * sizeof(FieldProbe)), 1),
        PROBE_ALIGNMENT);
    Probe *next = first;
    for (uint32_t i = 0, value = 0; i < block->length; i++) {
        const Instruction *instruction = &block->sites[i]->instruction;
        for (int reads = 1; reads >= 0; reads--)
            for (uint32_t o = 0; o < instruction->operand_count; o++)
                if (instruction->operands[o].reads == reads)
                    *next++ = make_probe(block, i, o, value + o);
        value += instruction->operand_count;
    }
    for (size_t i = 0; i < count; i++)
        first[i].fields_distance = (uint16_t)((count - i) * sizeof(Probe) + i * sizeof(FieldProbe));
    return first;
}

void probes_clear(ProbeSet *set, const BlockShapes *shapes)
{
    Probe *const *firsts = set->firsts.items;
    for (size_t i = 0; i < set->firsts.size / sizeof *firsts; i++)
        for (uint32_t p = 0;
             firsts[i] && p < ((const BlockShape *)shapes->shapes.items)[i / 2].probe_count; p++)
            inline_cache_flush(&firsts[i][p].entry);
    id_table_clear(&set->firsts);
    slabs_clear(&set->slabs);
}
