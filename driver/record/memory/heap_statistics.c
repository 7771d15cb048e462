#include "driver/record/memory/heap_statistics.h"

#include "driver/util/compare.h"

enum { SMALLEST_CLASS_BITS = 4, CLASSES = 65 };

typedef struct {
    ProfileAllocation row; /* This comes first, so that the comparators take either type. */
    Origin *origin;
} KeptRow;

struct HeapStatistics {
    Profile *profile;
    Origins *origins;
    RecorderOptions options;
    uint32_t capacity;
    /* The KeptRows. At twice `capacity`, the array is cut back to the most accessed. */
    GArray *kept;
    KeptRow threshold;                /* The least accessed row that survived the last cut. */
    HeapBlockTotals classes[CLASSES]; /* Class n holds the sizes up to 2^n. */
    GPtrArray *listed;                /* The Origins of the heap blocks that have been added. */
    uint64_t peaks;                   /* The number of peaks that the heap has had. */
};

HeapStatistics *heap_statistics_new(const RecorderOptions *options, ProfileBuilder *builder,
                                    Origins *origins)
{
    HeapStatistics *statistics = g_new(HeapStatistics, 1);
    *statistics = (HeapStatistics){.profile = builder_profile(builder),
                                   .origins = origins,
                                   .options = *options,
                                   .capacity = options->max_allocations,
                                   .kept = g_array_new(FALSE, FALSE, sizeof(KeptRow)),
                                   .threshold.row.id = UINT64_MAX,
                                   .listed = g_ptr_array_new()};
    return statistics;
}

void heap_statistics_free(HeapStatistics *statistics)
{
    g_array_unref(statistics->kept);
    g_ptr_array_unref(statistics->listed);
    g_free(statistics);
}

/* Visiting every origin at each peak would be slow. Instead, an origin checks whether there has
 * been a peak just before its live amount changes, and once more at the end. */
static void catch_up(const HeapStatistics *statistics, Origin *origin)
{
    if (origin->peaks_seen != statistics->peaks)
        origin->sums.at_heap_peak = origin->live;
    origin->peaks_seen = statistics->peaks;
}

void heap_statistics_enter(HeapStatistics *statistics, Origin *origin, uint64_t size)
{
    catch_up(statistics, origin);
    origin->live.blocks++;
    origin->live.bytes += size;
    if (origin->live.bytes >= origin->sums.peak.bytes)
        origin->sums.peak = origin->live;
}

void heap_statistics_leave(HeapStatistics *statistics, Origin *origin, uint64_t size)
{
    catch_up(statistics, origin);
    origin->live.blocks--;
    origin->live.bytes -= size;
}

void heap_statistics_mark_peak(HeapStatistics *statistics, uint64_t clock)
{
    statistics->peaks++;
    statistics->profile->heap.peak_time = clock;
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(((const ProfileAllocation *)a)->id, ((const ProfileAllocation *)b)->id);
}

/* Orders the most accessed first, and among equals the oldest first. */
static int most_accessed_first(const void *a, const void *b)
{
    const int order = COMPARE(traffic_accesses(&((const ProfileAllocation *)b)->traffic),
                              traffic_accesses(&((const ProfileAllocation *)a)->traffic));
    return order ? order : compare_ids(a, b);
}

static void cut(HeapStatistics *statistics)
{
    if (statistics->kept->len <= statistics->capacity)
        return;
    g_array_sort(statistics->kept, most_accessed_first);
    g_array_set_size(statistics->kept, statistics->capacity);
    statistics->threshold = g_array_index(statistics->kept, KeptRow, statistics->capacity - 1);
}

static inline void add_block(HeapBlockTotals *totals, const ProfileAllocation *row)
{
    const bool untouched = traffic_accesses(&row->traffic) == 0;
    totals->blocks++;
    totals->bytes += row->size;
    totals->untouched_blocks += untouched;
    totals->untouched_bytes += untouched * row->size;
    traffic_add(&totals->traffic, &row->traffic);
    data_misses_add(&totals->misses, &row->misses);
}

static void add_to_origin(HeapStatistics *statistics, const ProfileAllocation *row, Origin *origin)
{
    ProfileOrigin *sums = &origin->sums;
    if (sums->totals.blocks == 0) {
        g_ptr_array_add(statistics->listed, origin);
        sums->allocator = row->allocator;
    } else if (sums->allocator != row->allocator && g_strcmp0(sums->allocator, row->allocator)) {
        sums->allocator = NULL;
    }
    add_block(&sums->totals, row);
    origin->reallocations += row->replaces != 0;
    sums->lifetimes = lifetimes_sum(sums->lifetimes, row->died - row->born);
    sums->unfreed.blocks += !row->freed;
    sums->unfreed.bytes += row->freed ? 0 : row->size;
}

void heap_statistics_add(HeapStatistics *statistics, ProfileAllocation *row, Origin *origin)
{
    row->site = origins_site(statistics->origins, origin);
    add_to_origin(statistics, row, origin);
    add_block(&statistics->classes[g_bit_storage(MAX(row->size, 1 << SMALLEST_CLASS_BITS) - 1)],
              row);
    if (statistics->options.on_allocation)
        statistics->options.on_allocation(statistics->options.on_allocation_context,
                                          statistics->profile, row);

    if (most_accessed_first(row, &statistics->threshold) >= 0)
        return;
    g_array_append_vals(statistics->kept, &(KeptRow){*row, origin}, 1);
    if (statistics->kept->len / 2 > statistics->capacity)
        cut(statistics);
}

static void add_totals(HeapBlockTotals *sum, const HeapBlockTotals *part)
{
    sum->blocks += part->blocks;
    sum->bytes += part->bytes;
    sum->untouched_blocks += part->untouched_blocks;
    sum->untouched_bytes += part->untouched_bytes;
    traffic_add(&sum->traffic, &part->traffic);
    data_misses_add(&sum->misses, &part->misses);
}

/* The totals of the sites and of the whole heap are the sums of their origins'. */
static void sum_origins(const HeapStatistics *statistics)
{
    ProfileHeap *heap = &statistics->profile->heap;
    for (uint32_t i = 0; i < statistics->listed->len; i++) {
        const Origin *origin = statistics->listed->pdata[i];
        ProfileSite *site = &g_array_index(heap->sites, ProfileSite, origin->site);
        site->reallocations += origin->reallocations;
        add_totals(&site->totals, &origin->sums.totals);
        add_totals(&heap->totals, &origin->sums.totals);
    }
}

static int most_bytes_first(const void *a, const void *b)
{
    return COMPARE((*(Origin *const *)b)->sums.totals.bytes,
                   (*(Origin *const *)a)->sums.totals.bytes);
}

/* Call stacks take much room, so the limit on rows of heap blocks limits their number too. */
static void write_origins(HeapStatistics *statistics)
{
    Profile *profile = statistics->profile;

    g_ptr_array_sort(statistics->listed, most_bytes_first);
    for (uint32_t i = 0; i < statistics->listed->len; i++) {
        Origin *origin = statistics->listed->pdata[i];
        catch_up(statistics, origin);
        ProfileOrigin row = origin->sums;
        row.site = origin->site;
        row.stack = profile->heap.stacks->len < statistics->capacity
                        ? origins_stack(statistics->origins, origin)
                        : origin->stack;
        row.allocator = profile_string(profile, row.allocator);
        g_array_append_val(profile->heap.origins, row);
    }
}

void heap_statistics_write(HeapStatistics *statistics)
{
    Profile *profile = statistics->profile;
    cut(statistics);
    g_array_sort(statistics->kept, compare_ids);
    for (uint32_t i = 0; i < statistics->kept->len; i++) {
        KeptRow *kept = &g_array_index(statistics->kept, KeptRow, i);
        kept->row.allocator = profile_string(profile, kept->row.allocator);
        kept->row.stack = origins_stack(statistics->origins, kept->origin);
        g_array_append_val(profile->heap.allocations, kept->row);
    }
    sum_origins(statistics);
    write_origins(statistics);
    for (uint32_t bits = SMALLEST_CLASS_BITS; bits < CLASSES - 1; bits++) {
        const uint64_t top = UINT64_C(1) << bits;
        const ProfileSizeClass row = {bits == SMALLEST_CLASS_BITS ? 0 : top / 2 + 1, top,
                                      statistics->classes[bits]};
        if (row.totals.blocks > 0)
            g_array_append_val(profile->heap.size_classes, row);
    }
}
