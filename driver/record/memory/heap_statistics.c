#include "driver/record/memory/heap_statistics.h"

#include "driver/util/compare.h"

enum { SMALLEST_CLASS_BITS = 4, CLASSES = 65 };

typedef struct {
    ProfileAllocation row;
    Origin *origin;
} Kept;

struct Ledger {
    Profile *profile;
    Origins *origins;
    RecorderOptions options;
    uint32_t capacity;
    GArray *kept;                 /* Kept: when it fills, it is cut back to the best `capacity` */
    Kept threshold;               /* the worst that survived the last cut */
    BlockTotals classes[CLASSES]; /* class n holds sizes up to 2^n */
    GPtrArray *listed;            /* the origins of listed blocks */
    uint64_t peaks;               /* that the heap has had */
};

Ledger *ledger_new(const RecorderOptions *options, ProfileBuilder *builder, Origins *origins)
{
    Ledger *ledger = g_new(Ledger, 1);
    *ledger = (Ledger){.profile = builder_profile(builder),
                       .origins = origins,
                       .options = *options,
                       .capacity = options->max_allocations,
                       .kept = g_array_new(FALSE, FALSE, sizeof(Kept)),
                       .threshold.row.id = UINT64_MAX,
                       .listed = g_ptr_array_new()};
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    g_array_unref(ledger->kept);
    g_ptr_array_unref(ledger->listed);
    g_free(ledger);
}

/* A peak does not visit every origin. Each looks back before it changes, and at the end. */
static void catch_up(const Ledger *ledger, Origin *origin)
{
    if (origin->peaks_seen != ledger->peaks)
        origin->sums.at_heap_peak = origin->live;
    origin->peaks_seen = ledger->peaks;
}

void ledger_enter(Ledger *ledger, Origin *origin, uint64_t size)
{
    catch_up(ledger, origin);
    origin->live.blocks++;
    origin->live.bytes += size;
    if (origin->live.bytes >= origin->sums.peak.bytes)
        origin->sums.peak = origin->live;
}

void ledger_leave(Ledger *ledger, Origin *origin, uint64_t size)
{
    catch_up(ledger, origin);
    origin->live.blocks--;
    origin->live.bytes -= size;
}

void ledger_mark_peak(Ledger *ledger, uint64_t clock)
{
    ledger->peaks++;
    ledger->profile->heap.peak_time = clock;
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(((const Kept *)a)->row.id, ((const Kept *)b)->row.id);
}

/* The most accessed first; among equals, the oldest. */
static int compare_worth(const void *a, const void *b)
{
    const int order = COMPARE(traffic_accesses(&((const Kept *)b)->row.traffic),
                              traffic_accesses(&((const Kept *)a)->row.traffic));
    return order ? order : compare_ids(a, b);
}

static void cut(Ledger *ledger)
{
    if (ledger->kept->len <= ledger->capacity)
        return;
    g_array_sort(ledger->kept, compare_worth);
    g_array_set_size(ledger->kept, ledger->capacity);
    ledger->threshold = g_array_index(ledger->kept, Kept, ledger->capacity - 1);
}

static void add_block(BlockTotals *totals, const ProfileAllocation *row)
{
    const bool untouched = traffic_accesses(&row->traffic) == 0;
    totals->blocks++;
    totals->bytes += row->size;
    totals->untouched_blocks += untouched;
    totals->untouched_bytes += untouched * row->size;
    traffic_add(&totals->traffic, &row->traffic);
    data_misses_add(&totals->misses, &row->misses);
}

static void add_to_origin(Ledger *ledger, const ProfileAllocation *row, Origin *origin)
{
    ProfileOrigin *sums = &origin->sums;
    if (sums->totals.blocks == 0) {
        g_ptr_array_add(ledger->listed, origin);
        sums->allocator = row->allocator;
    } else if (sums->allocator != row->allocator && g_strcmp0(sums->allocator, row->allocator)) {
        sums->allocator = NULL;
    }
    add_block(&sums->totals, row);
    sums->lifetimes = lifetimes_sum(sums->lifetimes, row->died - row->born);
    sums->unfreed.blocks += !row->freed;
    sums->unfreed.bytes += row->freed ? 0 : row->size;
}

void ledger_add(Ledger *ledger, ProfileAllocation *row, Origin *origin)
{
    if (!row->made_in_region && traffic_accesses(&row->traffic) == 0)
        return;
    row->site = origins_site(ledger->origins, origin);
    ProfileSite *site = &g_array_index(ledger->profile->heap.sites, ProfileSite, row->site);
    site->reallocations += row->replaces != 0;
    add_block(&site->totals, row);
    add_to_origin(ledger, row, origin);
    add_block(&ledger->profile->heap.totals, row);
    add_block(&ledger->classes[g_bit_storage(MAX(row->size, 1 << SMALLEST_CLASS_BITS) - 1)], row);
    if (ledger->options.on_allocation)
        ledger->options.on_allocation(ledger->options.on_allocation_context, ledger->profile, row);

    const Kept candidate = {*row, origin};
    if (compare_worth(&candidate, &ledger->threshold) < 0)
        g_array_append_val(ledger->kept, candidate);
    if (ledger->kept->len / 2 > ledger->capacity)
        cut(ledger);
}

static int most_bytes_first(const void *a, const void *b)
{
    return COMPARE((*(Origin *const *)b)->sums.totals.bytes,
                   (*(Origin *const *)a)->sums.totals.bytes);
}

/* Frames take much room, so there are no more stacks than there may be blocks. */
static void write_origins(Ledger *ledger)
{
    Profile *profile = ledger->profile;

    g_ptr_array_sort(ledger->listed, most_bytes_first);
    for (uint32_t i = 0; i < ledger->listed->len; i++) {
        Origin *origin = ledger->listed->pdata[i];
        catch_up(ledger, origin);
        ProfileOrigin row = origin->sums;
        row.site = origin->site;
        row.stack = profile->heap.stacks->len < ledger->capacity
                        ? origins_stack(ledger->origins, origin)
                        : origin->stack;
        row.allocator = profile_string(profile, row.allocator);
        g_array_append_val(profile->heap.origins, row);
    }
}

void ledger_write(Ledger *ledger)
{
    Profile *profile = ledger->profile;
    cut(ledger);
    g_array_sort(ledger->kept, compare_ids);
    for (uint32_t i = 0; i < ledger->kept->len; i++) {
        Kept *kept = &g_array_index(ledger->kept, Kept, i);
        kept->row.allocator = profile_string(profile, kept->row.allocator);
        kept->row.stack = origins_stack(ledger->origins, kept->origin);
        g_array_append_val(profile->heap.allocations, kept->row);
    }
    write_origins(ledger);
    for (uint32_t bits = SMALLEST_CLASS_BITS; bits < CLASSES - 1; bits++) {
        const uint64_t top = UINT64_C(1) << bits;
        const ProfileSizeClass row = {bits == SMALLEST_CLASS_BITS ? 0 : top / 2 + 1, top,
                                      ledger->classes[bits]};
        if (row.totals.blocks > 0)
            g_array_append_val(profile->heap.size_classes, row);
    }
}
