/* Works out how often one cache line can move between threads: the transfers that there would be
 * if concurrent threads took turns at it as often as the program lets them.
 *
 * A store can take the line back once for each turn of a concurrent thread, and a load once for
 * each of their turns that stores. So the count follows from how each thread used the line, and not
 * from the order in which the accesses arrive. */
#pragma once

#include "driver/analysis/access_models/line_uses.h"

typedef void TransferSink(void *state, const LineUse *use, SharingCounters transfers);

/* `uses` are as for a SharedLineVisitor. Those without transfers do not reach the sink. */
void line_transfers_count(const ThreadOrder *order, LineUse *const *uses, size_t count,
                          TransferSink *sink, void *state);

/* Returns the share of `amount` that falls to the part of `whole` from `before` on, rounded so that
 * all shares add up. */
static inline uint64_t share_of(uint64_t amount, uint64_t before, uint64_t part, uint64_t whole)
{
    if (part == whole)
        return amount;
    if ((amount | whole) <= UINT32_MAX)
        return amount * (before + part) / whole - amount * before / whole;
    return (uint64_t)((unsigned __int128)amount * (before + part) / whole -
                      (unsigned __int128)amount * before / whole);
}
