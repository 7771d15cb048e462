/* No owner changes during a batch of runs, so its operands can be charged in any order. A loop over
 * one run's entries would have its end mispredicted for most runs, and so would a branch on each
 * miss. Instead, one loop checks the first entry of every run, and lists the further entries and
 * the misses for the next two loops. */
#include "driver/analysis/memory/charging.h"

#include <string.h>

#include "driver/analysis/memory/operand_groups.h"
#include "driver/record/calls/frame_log.h"
#include "driver/record/cost.h"
#include "driver/util/id_table.h"
#include "driver/util/slabs.h"

enum { MAX_CHECKS = BATCH_MAX_RUNS * BLOCK_MAX_VALUES };

/* What is seldom needed of a regular basic block. */
typedef struct {
    Traffic traffic;         /* The traffic of one run. */
    const uint8_t *group_of; /* See OperandGroups. */
} BlockOperands;

typedef struct {
    InlineCacheEntry *entry;
    const Run *run;
} Check;

struct Charging {
    AddressMap *address_map;
    /* A pointer to the first entry of each basic block, and its BlockOperands, by its id. */
    IdTable entries, operands;
    Slabs entry_slabs, other_slabs;
    Check further[MAX_CHECKS], misses[MAX_CHECKS];
};

Charging *charging_new(AddressMap *address_map)
{
    Charging *charging = g_new0(Charging, 1);
    charging->address_map = address_map;
    return charging;
}

void charging_free(Charging *charging)
{
    id_table_clear(&charging->entries);
    id_table_clear(&charging->operands);
    slabs_clear(&charging->entry_slabs);
    slabs_clear(&charging->other_slabs);
    g_free(charging);
}

void charging_prepare(Charging *charging, const BasicBlock *block)
{
    BlockOperands *operands = ID_TABLE_SLOT(&charging->operands, BlockOperands, block->id);
    if (!block->irregular)
        operands->traffic = cost_of_block(block, NULL).traffic;
    if (charging->address_map->is_charged_singly)
        return;
    OperandGroups found;
    operand_groups_find(block, &found);
    InlineCacheEntry **first = ID_TABLE_SLOT(&charging->entries, InlineCacheEntry *, block->id);
    *first = NULL;
    if (found.count == 0)
        return;
    for (uint32_t i = 0; i + 1 < found.count; i++)
        found.groups[i].has_next = true;
    const size_t size = found.count * sizeof *found.groups;
    *first = memcpy(slabs_take_aligned(&charging->entry_slabs, size, sizeof *found.groups),
                    found.groups, size);
    operands->group_of = memcpy(slabs_take(&charging->other_slabs, block->value_count),
                                found.group_of, block->value_count);
}

static void charge_irregular(const Charging *charging, const Run *run)
{
    Access accesses[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count =
        instruction_accesses(&run->block->sites[0]->instruction, run->values, true, accesses);
    for (uint32_t i = 0; i < count; i++)
        address_map_charge(charging->address_map, &accesses[i]);
}

/* Charges an entry's operands one by one, as they may have several owners. */
static void charge_operands(const Charging *charging, const Check *miss)
{
    const BasicBlock *block = miss->run->block;
    const uint8_t *group_of = ((const BlockOperands *)charging->operands.items)[block->id].group_of;
    for (uint32_t i = 0, value = 0; i < block->length; i++) {
        const Instruction *instruction = &block->sites[i]->instruction;
        for (uint32_t o = 0; o < instruction->operand_count; o++, value++) {
            const MemoryOperand *operand = &instruction->operands[o];
            if (group_of[value] == group_of[miss->entry->value])
                address_map_charge(charging->address_map,
                                   &(Access){miss->run->values[value], 1, 0, operand->size,
                                             operand->reads, operand->writes});
        }
    }
}

/* Takes a miss that the shadow table does not know. Returns the extent that holds all its operands,
 * or else charges those and returns NULL. */
static G_GNUC_NO_INLINE Extent *search_or_charge(const Charging *charging, const Check *miss,
                                                 uint64_t lowest)
{
    const InlineCacheEntry *entry = miss->entry;
    if (entry->traffic) {
        const AddressOwner owner =
            address_map_owner(charging->address_map, lowest, lowest + entry->size);
        if (!owner.is_arena && extent_holds(owner.extent, lowest, entry->size))
            return owner.extent;
    }
    if (miss->run->block->irregular)
        charge_irregular(charging, miss->run);
    else
        charge_operands(charging, miss);
    return NULL;
}

static inline __attribute__((always_inline)) void take_miss(const Charging *charging,
                                                            const Check *miss)
{
    InlineCacheEntry *entry = miss->entry;
    const uint64_t address = miss->run->values[entry->value];
    Extent *extent =
        shadow_table_find(charging->address_map->shadow, address - entry->below, entry->size);
    if (G_UNLIKELY(!extent || !entry->traffic))
        extent = search_or_charge(charging, miss, address - entry->below);
    if (extent && G_UNLIKELY(inline_cache_miss(entry, extent)))
        inline_cache_fill(entry, extent, address);
}

static inline void check(InlineCacheEntry *entry, const Run *run, Check **further, Check **misses)
{
    const bool hits = run->values[entry->value] - entry->start < entry->span;
    entry->hits += hits;
    **misses = (Check){entry, run};
    *misses += !hits;
    **further = (Check){entry + 1, run};
    *further += entry->has_next;
}

void charging_take_runs(Charging *charging, const Run *runs, size_t count)
{
    InlineCacheEntry *const *entries = charging->entries.items;
    Check *last_further = charging->further;
    Check *last_miss = charging->misses;
    for (const Run *run = runs; run < runs + count; run++) {
        InlineCacheEntry *entry = entries[run_block_id(run)];
        *last_further = (Check){entry, run};
        last_further += entry != NULL;
    }
    for (const Check *next = charging->further; next < last_further; next++)
        check(next->entry, next->run, &last_further, &last_miss);

    for (const Check *miss = charging->misses; miss < last_miss; miss++)
        take_miss(charging, miss);
}

static void repeat_entry(const Charging *charging, InlineCacheEntry *entry, const Repeats *repeats)
{
    const uint64_t *address = repeats->first->values + entry->value;
    const size_t stride = repeats->stride;
    for (size_t left = repeats->count;; left--, address += stride) {
        const size_t before = left;
        for (; left > 0 && *address - entry->start < entry->span; left--)
            address += stride;
        entry->hits += before - left;
        if (left == 0)
            return;
        take_miss(charging, &(Check){entry, &(Run){repeats->first->block, address - entry->value}});
    }
}

void charging_take_repeats(Charging *charging, const Repeats *repeats)
{
    InlineCacheEntry *entry =
        ((InlineCacheEntry **)charging->entries.items)[run_block_id(repeats->first)];
    for (; entry; entry = entry->has_next ? entry + 1 : NULL)
        repeat_entry(charging, entry, repeats);
}

void charging_take_allocator_runs(Charging *charging, const Run *runs, size_t count, uint64_t times)
{
    const BlockOperands *blocks = charging->operands.items;
    Traffic sum = {0};
    for (const Run *run = runs; run < runs + count; run++) {
        const Traffic traffic = run->block->irregular
                                    ? cost_of_block(run->block, run->values).traffic
                                    : blocks[run_block_id(run)].traffic;
        traffic_add(&sum, &traffic);
    }
    traffic_add(&charging->address_map->areas[AREA_ALLOCATOR].traffic,
                &(Traffic){sum.loads * times, sum.stores * times, sum.bytes_read * times,
                           sum.bytes_written * times});
}
