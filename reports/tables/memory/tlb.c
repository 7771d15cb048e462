#include "reports/tables/memory/tlb.h"

#include "reports/tables/memory/data_counters.h"

static const CounterColumns shown = {PART_TLB, {"TLB misses"}};

static void tables_tlb(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "entries", .title = "Entries"},        {.key = "ways", .title = "Ways"},
        {.key = "page_size", .title = "Page size"},    {.key = "reach", .title = "Bytes reached"},
        {.key = "accesses", .title = "Accesses"},      {.key = "misses", .title = "Misses"},
        {.key = "miss_percent", .title = "Miss rate"},
    };
    const Profile *profile = labels->profile;
    const ProfileTlb *tlb = &profile->tlb;
    const uint64_t accesses = traffic_accesses(&profile->totals.traffic);
    TABLE_SET_COLUMNS(table, columns);
    TABLE_ADD(table, cell_count(tlb->entries), cell_count(tlb->ways), cell_count(tlb->page_size),
              cell_count(tlb->entries * tlb->page_size), cell_count(accesses),
              cell_count(profile->counters.tlb.misses),
              cell_share(profile->counters.tlb.misses, accesses));
}

static void tables_tlb_lines(Table *table, const Labels *labels)
{
    tables_counters_by_line(table, labels, &shown);
}

static void tables_tlb_objects(Table *table, const Labels *labels)
{
    tables_counters_by_object(table, labels, &shown);
}

static void tables_tlb_fields(Table *table, const Labels *labels)
{
    tables_counters_by_field(table, labels, &shown);
}

/* Fewer misses than it takes to fill the TLB may all be first touches of their pages. */
static bool with_many_misses(const Labels *labels)
{
    return labels->profile->counters.tlb.misses > labels->profile->tlb.entries;
}

const TableKind tlb_tables[] = {
    {"tlb", "Simulated data TLB", tables_tlb, .on_screen = tables_always, .never_cut = true,
     .needs = PART_TLB, .chapter = "TLB, sharing and reuse"},
    {"tlb_lines", "TLB misses by source line", tables_tlb_lines, .on_screen = with_many_misses,
     .needs = PART_TLB},
    {"tlb_objects", "TLB misses by data object", tables_tlb_objects, .on_screen = with_many_misses,
     .needs = PART_TLB},
    {"tlb_fields", "TLB misses by field", tables_tlb_fields, .needs = PART_TLB},
    {0},
};
