/* Shows heap blocks one by one, by site, by size and by chain of reallocations, and those that were
 * never accessed.
 *
 * A profile may list only the most accessed blocks, while its sums by site and by size cover them
 * all. Tables use the sums where they can, and warn where they cannot. */
#include "reports/tables/memory/heap.h"

/* clang-format off */
#define SITE_COLUMNS                                                                               \
    {.key = "site", .title = "Site", .elision = ELIDE_START},                                      \
    {.key = "function", .title = "Function", .elision = ELIDE_NAME},                               \
    LINE_COLUMNS
#define SITE_CELLS(table, labels, frame)                                                           \
    site_cell(table, labels, frame), function_cell(labels, frame), LINE_CELLS(labels, frame)
/* clang-format on */

static Cell site_cell(Table *table, const Labels *labels, const ProfileFrame *frame)
{
    const char *place = table_keep(table, labels_frame(labels, frame));
    return cell_text(place ? place : "(unknown)");
}

static Cell function_cell(const Labels *labels, const ProfileFrame *frame)
{
    return cell_link(cell_text(frame->function),
                     labels_find_function(labels, frame->function, frame->module, frame->file));
}

static const ProfileFrame *site_frame(const Profile *profile, uint32_t site)
{
    static const ProfileFrame unknown = {.module = PROFILE_NONE, .file = PROFILE_NONE};
    return site == PROFILE_NONE ? &unknown
                                : &g_array_index(profile->heap.sites, ProfileSite, site).frame;
}

static void warn_of_unlisted_blocks(Table *table, const Profile *profile)
{
    if (profile->heap.totals.blocks <= profile->heap.allocations->len)
        return;
    g_autofree char *listed = display_count(profile->heap.allocations->len);
    g_autofree char *all = display_count(profile->heap.totals.blocks);
    table_warn(table,
               "The profile lists only the %s most accessed of %s blocks; --table sites,sizes "
               "covers them all, and a run with --allocation-rows or --allocations-csv lists more.",
               listed, all);
}

static void remark_on_heap(Table *table, const ProfileHeap *heap)
{
    if (heap->totals.blocks == 0)
        return;
    g_autofree char *blocks = display_quantity(heap->totals.blocks, "heap block");
    g_autofree char *bytes = display_quantity(heap->totals.bytes, "byte");
    g_autofree char *untouched = display_quantity(heap->totals.untouched_blocks, "block");
    g_autofree char *peak = display_quantity(heap->peak_bytes, "byte");
    table_remark(
        table, "%s, %s in total%s; the program's heap peaked at %s.", blocks, bytes,
        heap->totals.untouched_blocks ? table_printf(table, " (%s never accessed)", untouched) : "",
        peak);
}

static void tables_allocations(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "id", .title = "Block"},
        {.key = "size", .title = "Size"},
        TRAFFIC_COLUMNS,
        DATA_MISS_COLUMNS,
        SITE_COLUMNS,
        {.key = "allocator"},
        {.key = "address"},
    };
    const Profile *profile = labels->profile;
    TABLE_SET_COLUMNS(table, columns);
    for (uint32_t i = 0; i < profile->heap.allocations->len; i++) {
        const ProfileAllocation *block =
            &g_array_index(profile->heap.allocations, ProfileAllocation, i);
        const ProfileFrame *frame = site_frame(profile, block->site);
        TABLE_ADD(table, cell_if(block->id, cell_number(block->id)), cell_count(block->size),
                  TRAFFIC_CELLS(&block->traffic, traffic_accesses(&profile->totals.traffic)),
                  DATA_MISS_CELLS(&block->misses), SITE_CELLS(table, labels, frame),
                  cell_text(block->allocator),
                  cell_if(block->address, cell_address(block->address)));
    }
    table_sort(table, "accesses");
    warn_of_unlisted_blocks(table, profile);
    remark_on_heap(table, &profile->heap);
}

static void tables_sites(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "blocks", .title = "Blocks"},
        {.key = "bytes", .title = "Bytes"},
        TRAFFIC_COLUMNS,
        DATA_MISS_COLUMNS,
        {.key = "reallocations"},
        SITE_COLUMNS,
    };
    const Profile *profile = labels->profile;
    TABLE_SET_COLUMNS(table, columns);
    for (uint32_t i = 0; i < profile->heap.sites->len; i++) {
        const ProfileSite *site = &g_array_index(profile->heap.sites, ProfileSite, i);
        TABLE_ADD(table, cell_count(site->totals.blocks), cell_count(site->totals.bytes),
                  TRAFFIC_CELLS(&site->totals.traffic, traffic_accesses(&profile->totals.traffic)),
                  DATA_MISS_CELLS(&site->totals.misses), cell_count(site->reallocations),
                  SITE_CELLS(table, labels, &site->frame));
    }
    table_sort(table, "accesses");
}

static void tables_sizes(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "min_size", .title = "From"},
        {.key = "max_size", .title = "To"},
        {.key = "blocks", .title = "Blocks"},
        {.key = "bytes", .title = "Bytes"},
        TRAFFIC_COLUMNS,
        {.key = "untouched_blocks", .title = "Untouched", .optional = true},
    };
    const Profile *profile = labels->profile;
    TABLE_SET_COLUMNS(table, columns);
    for (uint32_t i = 0; i < profile->heap.size_classes->len; i++) {
        const ProfileSizeClass *class =
            &g_array_index(profile->heap.size_classes, ProfileSizeClass, i);
        const HeapBlockTotals *totals = &class->totals;
        if (totals->blocks)
            TABLE_ADD(table, cell_count(class->min_size), cell_count(class->max_size),
                      cell_count(totals->blocks), cell_count(totals->bytes),
                      TRAFFIC_CELLS(&totals->traffic, traffic_accesses(&profile->totals.traffic)),
                      cell_count(totals->untouched_blocks));
    }
}

/* Untouched blocks are shown by site, because they are the first that a profile drops from its list
 * of blocks. */
static void tables_untouched(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "untouched_blocks", .title = "Blocks"},
        {.key = "untouched_bytes", .title = "Bytes"},
        {.key = "blocks", .title = "All blocks of site"},
        SITE_COLUMNS,
    };
    const GArray *sites = labels->profile->heap.sites;
    TABLE_SET_COLUMNS(table, columns);
    for (uint32_t i = 0; i < sites->len; i++) {
        const ProfileSite *site = &g_array_index(sites, ProfileSite, i);
        if (site->totals.untouched_blocks)
            TABLE_ADD(table, cell_count(site->totals.untouched_blocks),
                      cell_count(site->totals.untouched_bytes), cell_count(site->totals.blocks),
                      SITE_CELLS(table, labels, &site->frame));
    }
    table_sort(table, "untouched_bytes");
}

/* Adds the row for a chain of reallocations. It follows the chain back from its last block, and
 * removes the older blocks from `blocks`. */
static void add_chain(Table *table, const Labels *labels, GHashTable *blocks,
                      const ProfileAllocation *last)
{
    const ProfileAllocation *first = last;
    Traffic traffic = last->traffic;
    uint64_t reallocations = 0, moves = 0;
    for (gpointer found; first->replaces; first = found) {
        reallocations++;
        if (!g_hash_table_steal_extended(blocks, &first->replaces, NULL, &found))
            break;
        const ProfileAllocation *older = found;
        traffic_add(&traffic, &older->traffic);
        moves += older->address != first->address;
    }
    /* A block that the region neither made nor touched is known only by its id. */
    bool whole = first->replaces == 0;
    const ProfileFrame *frame = site_frame(labels->profile, last->site);
    TABLE_ADD(table, cell_number(whole ? first->id : first->replaces), cell_number(last->id),
              cell_count(reallocations), cell_if(whole, cell_count(moves)),
              cell_if(whole, cell_count(first->size)), cell_count(last->size),
              cell_count(traffic.loads), cell_count(traffic.stores),
              SITE_CELLS(table, labels, frame));
}

static void tables_reallocs(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "first_id", .title = "First id"},
        {.key = "last_id", .title = "Last id"},
        {.key = "reallocations", .title = "Reallocs"},
        {.key = "moves", .title = "Moves"},
        {.key = "first_size", .title = "First size"},
        {.key = "last_size", .title = "Last size"},
        {.key = "loads", .title = "Loads", .optional = true},
        {.key = "stores", .title = "Stores", .optional = true},
        SITE_COLUMNS,
    };
    GArray *allocations = labels->profile->heap.allocations;
    TABLE_SET_COLUMNS(table, columns);
    g_autoptr(GHashTable) blocks = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) replaced = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (uint32_t i = 0; i < allocations->len; i++) {
        ProfileAllocation *block = &g_array_index(allocations, ProfileAllocation, i);
        g_hash_table_insert(blocks, &block->id, block);
        g_hash_table_add(replaced, &block->replaces);
    }
    for (uint32_t i = 0; i < allocations->len; i++) {
        const ProfileAllocation *block = &g_array_index(allocations, ProfileAllocation, i);
        if (block->replaces && !g_hash_table_contains(replaced, &block->id))
            add_chain(table, labels, blocks, block);
    }
    table_sort(table, "reallocations");
    warn_of_unlisted_blocks(table, labels->profile);
}

const TableKind heap_tables[] = {
    {"allocations", "Most accessed allocations", tables_allocations, .needs = PART_HEAP,
     .on_screen = tables_always},
    {"sites", "Allocations by site", tables_sites, .needs = PART_HEAP},
    {"sizes", "Allocations by size in bytes", tables_sizes, .needs = PART_HEAP, .never_cut = true},
    {"reallocs", "Chains of reallocations", tables_reallocs, .needs = PART_HEAP},
    {"untouched", "Allocations never accessed", tables_untouched, .needs = PART_HEAP},
    {0},
};
