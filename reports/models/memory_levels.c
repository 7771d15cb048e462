#include "reports/models/memory_levels.h"

#include "reports/models/data_path_pricing.h"
#include "reports/util/display.h"

enum { NOTABLE_STACK_PERCENT = 10 };

/* Each process in a merged profile had its own memory, but one design would serve them in turn, so
 * it needs only their mean. */
static uint64_t per_process(const Profile *profile, uint64_t bytes)
{
    const uint64_t processes = MAX(profile->run.summed, 1);
    return bytes / processes + (bytes % processes != 0);
}

void memory_levels_find_storage(Estimate *estimate)
{
    const Profile *profile = estimate->profile;
    if (estimate->data_path) {
        estimate->storage_bytes = data_path_storage(estimate->data_path);
        estimate->storage_source = "blocks and globals";
    } else if (profile->has[PART_OBJECTS]) {
        estimate->storage_bytes = per_process(profile, profile->objects.working_set.bytes);
        estimate->storage_source = "working set";
    } else if (profile->has[PART_HEAP]) {
        const HeapBlockTotals *heap = &profile->heap.totals;
        const uint64_t touched = heap->bytes - MIN(heap->untouched_bytes, heap->bytes);
        /* A freed heap block makes room for the next, so the heap's peak is the most that is
         * needed. */
        estimate->storage_bytes = MIN(per_process(profile, touched), profile->heap.peak_bytes);
        for (uint32_t i = 0; i < profile->addresses.globals->len; i++)
            estimate->storage_bytes +=
                g_array_index(profile->addresses.globals, ProfileGlobal, i).size;
        estimate->storage_bytes += profile->dataflow.stack_array_bytes;
        estimate->storage_source = "blocks and globals";
    }
}

static void warn_of_stack(Estimate *estimate)
{
    const Profile *profile = estimate->profile;
    for (uint32_t i = 0; i < profile->addresses.areas->len; i++) {
        const ProfileArea *area = &g_array_index(profile->addresses.areas, ProfileArea, i);
        const double share = (double)traffic_bytes(&area->traffic) /
                             (double)MAX(traffic_bytes(&profile->totals.traffic), 1);
        if (g_strcmp0(area->name, "stack") != 0 || 100 * share < NOTABLE_STACK_PERCENT)
            continue;
        g_autofree char *shown = display_share(share);
        ADD_SENTENCE(
            estimate->warnings,
            "%s of the bytes moved are on the stack. They are priced as memory, though a design "
            "has no return addresses, and keeps scalars in registers as an optimised build does.",
            shown);
    }
}

static void add_level(GArray *rows, const char *name, uint64_t bytes, uint64_t capacity)
{
    const EstimateRow row = {ESTIMATE_MEMORY, name, "byte", bytes, .capacity = capacity};
    g_array_append_val(rows, row);
}

static uint64_t line_bytes(uint64_t misses, const CacheGeometry *cache)
{
    uint64_t bytes = 0;
    return g_uint64_checked_mul(&bytes, misses, cache->line) ? bytes : UINT64_MAX;
}

/* Adds the row of the nearest memory. If it `holds_all` the storage, each data object has the
 * energy of its size. Otherwise they all share the simulated D1. */
static void add_nearest(Estimate *estimate, GArray *rows, bool holds_all)
{
    const uint64_t storage = estimate->storage_bytes;
    EstimateRow row = {
        ESTIMATE_MEMORY, "d1", "byte", traffic_bytes(&estimate->profile->totals.traffic),
        .capacity = holds_all ? storage : MIN(storage, estimate->profile->cache.d1.size)};
    if (estimate->data_path) {
        row.count = data_path_price_memories(estimate->data_path, estimate->model, holds_all,
                                             estimate->memories, &estimate->mean_memory);
        row.unit = &estimate->mean_memory;
    }
    if (estimate->data_path && holds_all && row.count)
        ADD_SENTENCE(estimate->assumptions,
                     "Each data object is a memory of its own on the chip, and d1 is their sum. %s",
                     model_has_srams(estimate->model)
                         ? "The energy of each follows from its size."
                         : "The model has no 'sram' entries, so their energy "
                           "does not depend on their size.");
    estimate->bytes = (double)row.count;
    g_array_append_val(rows, row);
}

void memory_levels_itemize(Estimate *estimate, GArray *rows)
{
    const Profile *profile = estimate->profile;
    const Model *model = estimate->model;
    const uint64_t storage = estimate->storage_bytes;
    estimate->bytes = (double)traffic_bytes(&profile->totals.traffic);
    if (!model_is_cpu(model)) {
        if (!estimate->data_path)
            warn_of_stack(estimate);
        if (model_entry(model, "load", NULL)->figures[FIGURE_ENERGY].basis ||
            model_entry(model, "store", NULL)->figures[FIGURE_ENERGY].basis)
            ADD_SENTENCE(estimate->warnings,
                         "The energy of 'load' and 'store' is used only with 'kind: "
                         "cpu'; an accelerator pays by the byte, as 'd1' says.");
    } else if (!model_entry(model, "d1", NULL)->line && !model_entry(model, "ll", NULL)->line &&
               !model_entry(model, "dram", NULL)->line) {
        ADD_SENTENCE(
            estimate->assumptions,
            "The model has no memory levels: a load or store costs the same wherever it goes.");
        return;
    }
    if (!profile->has[PART_CACHE]) {
        add_nearest(estimate, rows, true);
        ADD_SENTENCE(estimate->assumptions,
                     "Every byte is taken to be in the nearest memory, d1; record "
                     "with --cache to price the misses%s.",
                     model_is_cpu(model) ? "" : " of storage that is too large for the chip");
        return;
    }
    const ProfileCaches *caches = &profile->cache;
    if (!model_is_cpu(model) && estimate->storage_source && storage <= caches->ll.size) {
        add_nearest(estimate, rows, true);
        ADD_SENTENCE(
            estimate->assumptions,
            "The storage is no larger than the simulated LL, so all of it is taken to be a "
            "scratchpad on the chip, d1, and no misses are priced.");
        return;
    }
    const Counters *misses = &profile->counters;
    add_nearest(estimate, rows, false);
    add_level(rows, "ll", line_bytes(misses->cache.d1, &caches->d1), MIN(storage, caches->ll.size));
    add_level(
        rows, "dram",
        line_bytes(misses->cache.ll - MIN(misses->cache.ll_fetches, misses->cache.ll), &caches->ll),
        0);
    ADD_SENTENCE(
        estimate->assumptions,
        "Each simulated miss of data moves a line from the next level, first touches included. "
        "Write-backs and instruction fetches are not priced.");
}
