#include "driver/record/calls/per_call.h"

#include <string.h>

/* Rounded values take at most 57 * 128 + 128 bins, so a table stays half empty. */
enum { SLOT_BITS = 14, SLOTS = 1 << SLOT_BITS };

typedef struct {
    uint64_t min, max, worst_call;
    uint32_t used;
    bool is_rounded;
    ProfileBin slots[SLOTS]; /* An open-addressed table, in which a free slot has no calls. */
} Distribution;

struct PerCall {
    uint64_t calls;
    /* Small functions often cost the same each time. These are the counts of the last call that was
     * added, and its number, and how many like it have come since. */
    uint64_t last[PER_CALL_COUNT], last_number, alike;
    Distribution of[PER_CALL_COUNT];
};

PerCall *per_call_new(void)
{
    PerCall *per_call = g_new0(PerCall, 1);
    per_call->last_number = UINT64_MAX;
    return per_call;
}

void per_call_free(PerCall *per_call)
{
    g_free(per_call);
}

static inline void add_to_bin(Distribution *distribution, uint64_t value, uint64_t calls)
{
    if (distribution->is_rounded && value >> PER_CALL_BITS)
        value &= UINT64_MAX << (64 - PER_CALL_BITS - __builtin_clzll(value));
    uint64_t index = value * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
    while (distribution->slots[index].value != value && distribution->slots[index].calls)
        index = (index + 1) % SLOTS;
    ProfileBin *bin = &distribution->slots[index];
    distribution->used += bin->calls == 0;
    *bin = (ProfileBin){value, bin->calls + calls};
}

static void list_bins(const Distribution *distribution, GArray *bins)
{
    for (uint32_t i = 0; i < SLOTS; i++)
        if (distribution->slots[i].calls)
            g_array_append_val(bins, distribution->slots[i]);
}

static G_GNUC_NO_INLINE void begin_rounding(Distribution *distribution)
{
    g_autoptr(GArray) bins = g_array_new(FALSE, FALSE, sizeof(ProfileBin));
    list_bins(distribution, bins);
    memset(distribution->slots, 0, sizeof distribution->slots);
    distribution->is_rounded = true;
    for (uint32_t i = 0; i < bins->len; i++)
        add_to_bin(distribution, g_array_index(bins, ProfileBin, i).value,
                   g_array_index(bins, ProfileBin, i).calls);
}

static inline void add_value(Distribution *distribution, uint64_t value, uint64_t first,
                             uint64_t calls)
{
    distribution->min = distribution->worst_call ? MIN(distribution->min, value) : value;
    /* With several threads, calls do not end in the order of their numbers. */
    if (G_UNLIKELY(!distribution->worst_call || value > distribution->max ||
                   (first < distribution->worst_call && value == distribution->max))) {
        distribution->max = value;
        distribution->worst_call = first;
    }
    add_to_bin(distribution, value, calls);
    if (G_UNLIKELY(distribution->used > PER_CALL_EXACT_VALUES && !distribution->is_rounded))
        begin_rounding(distribution);
}

static void add_alike(PerCall *per_call)
{
    for (PerCallId id = 0; per_call->alike > 0 && id < PER_CALL_COUNT; id++)
        add_to_bin(&per_call->of[id], per_call->last[id], per_call->alike);
    per_call->alike = 0;
}

static G_GNUC_NO_INLINE void add_unlike(PerCall *per_call, uint64_t first, uint64_t count,
                                        const uint64_t totals[PER_CALL_COUNT])
{
    add_alike(per_call);
    per_call->last_number = count == 1 ? first : UINT64_MAX;
    for (PerCallId id = 0; id < PER_CALL_COUNT; id++) {
        per_call->last[id] = totals[id];
        const uint64_t share = count == 1 ? totals[id] : totals[id] / count;
        const uint64_t larger = totals[id] - share * count;
        if (larger)
            add_value(&per_call->of[id], share + 1, first, larger);
        add_value(&per_call->of[id], share, first + larger, count - larger);
    }
}

void per_call_add(PerCall *per_call, uint64_t first, uint64_t count, const Cost *before,
                  const Cost *now)
{
    const uint64_t instructions = now->instructions - before->instructions;
    const uint64_t accesses = traffic_accesses(&now->traffic) - traffic_accesses(&before->traffic);
    const uint64_t flops = now->flops - before->flops;
    const uint64_t *last = per_call->last;
    per_call->calls += count;
    if (count == 1 && first > per_call->last_number &&
        instructions == last[PER_CALL_INSTRUCTIONS] && accesses == last[PER_CALL_ACCESSES] &&
        flops == last[PER_CALL_FLOPS])
        per_call->alike++;
    else
        add_unlike(per_call, first, count, (const uint64_t[]){instructions, accesses, flops});
}

void per_call_write(PerCall *per_call, ProfilePerCall *result)
{
    add_alike(per_call);
    result->calls = per_call->calls;
    for (PerCallId id = 0; id < PER_CALL_COUNT; id++) {
        const Distribution *distribution = &per_call->of[id];
        ProfileDistribution *row = &result->of[id];
        *row = (ProfileDistribution){.min = distribution->min,
                                     .max = distribution->max,
                                     distribution->worst_call,
                                     distribution->is_rounded,
                                     row->histogram};
        list_bins(distribution, row->histogram);
        distribution_finish(row);
    }
}
