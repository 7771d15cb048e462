#include "driver/analysis/access_models/line_transfers.h"

/* An access that both reads and writes counts as a store. */
typedef enum { LOADS, STORES, KINDS } Kind;

/* What is known about one LineUse. */
typedef struct {
    uint64_t conflicts; /* Concurrent accesses to its bytes, where one of the two writes. */
    uint64_t turns;
    bool is_handed_over;
} Turns;

typedef struct {
    const ThreadOrder *order;
    LineUse *const *uses;
    Turns *turns; /* These are parallel to the uses. */
    size_t count;
} Line;

/* The uses of one thread's segment. */
typedef struct {
    size_t from, to;
} UseRange;

static Kind kind_of(const LineUse *use)
{
    return use->operand->writes ? STORES : LOADS;
}

static const Instruction *instruction_of(const LineUse *use)
{
    return &use->operand->site->instruction;
}

static UseRange segment_from(const Line *line, size_t from)
{
    size_t to = from;
    while (to < line->count && line->uses[to]->period.thread == line->uses[from]->period.thread &&
           line->uses[to]->period.segment == line->uses[from]->period.segment)
        to++;
    return (UseRange){from, to};
}

/* Returns whether the use keeps to one address in each stretch, but not always the same one, as a
 * task does that sums in its own element of an array. */
static bool keeps_to_own_element(const LineUse *use)
{
    return !use->roams && use->count > use->stretches &&
           __builtin_popcountll(use->bytes) > use->size;
}

/* Returns whether the use repeats at one address with no sign that anything guards it. On x86, a
 * flag or a counter is shared like that by plain loads and stores. */
static bool is_unguarded(const LineUse *use)
{
    return !use->roams && use->count > 1 && use->stretches == 1;
}

/* Returns whether a concurrent thread runs the same instruction on other bytes of the line, as in a
 * parallel loop that deals out single elements. Nothing keeps those two apart. */
static bool is_interleaved(const Line *line, const LineUse *use)
{
    for (size_t i = 0; use->operand->writes && i < line->count; i++) {
        const LineUse *other = line->uses[i];
        if (other->operand == use->operand && !(other->bytes & use->bytes) &&
            thread_order_are_concurrent(line->order, &use->period, &other->period))
            return true;
    }
    return false;
}

/* Plain accesses of two threads to the same bytes need synchronisation between them, so they cannot
 * alternate within a stretch. A few such accesses, as when a thread's own counter is read at the
 * end, say nothing about all the others. */
static Turns first_turns(const Line *line, const LineUse *use)
{
    uint64_t conflicts = 0, plain_conflicts = 0;
    for (size_t i = 0; i < line->count; i++) {
        const LineUse *other = line->uses[i];
        if (!(other->bytes & use->bytes) || !(use->operand->writes || other->operand->writes) ||
            !thread_order_are_concurrent(line->order, &use->period, &other->period))
            continue;
        conflicts += other->count;
        plain_conflicts += other->operand->is_atomic ? 0 : other->count;
    }
    if (keeps_to_own_element(use))
        return (Turns){MIN(conflicts, use->stretches), use->count};
    if (use->operand->is_atomic || plain_conflicts < use->count || is_unguarded(use))
        return (Turns){conflicts, use->count};
    if (is_interleaved(line, use))
        return (Turns){MIN(conflicts, use->stretches), use->count};
    return (Turns){conflicts, use->stretches, true};
}

static bool shares_turns(const Line *line, size_t a, size_t b)
{
    return line->turns[b].is_handed_over && kind_of(line->uses[a]) == kind_of(line->uses[b]) &&
           line->uses[a]->stretch == line->uses[b]->stretch;
}

/* Instructions that work on handed-over data in the same stretches share their turns, as when each
 * fills one field of a message. Their last stretch stands for all. */
static void share_turns(const Line *line, UseRange segment)
{
    for (size_t i = segment.from; i < segment.to; i++) {
        if (!line->turns[i].is_handed_over)
            continue;
        uint64_t most = 0, before = 0, all = 0;
        for (size_t j = segment.from; j < segment.to; j++) {
            const uint64_t stretches = shares_turns(line, i, j) ? line->uses[j]->stretches : 0;
            most = MAX(most, stretches);
            before += j < i ? stretches : 0;
            all += stretches;
        }
        line->turns[i].turns = share_of(most, before, line->uses[i]->stretches, all);
    }
}

/* An exclusive load and the store that completes it are one update. */
static void pair_exclusives(const Line *line, UseRange segment)
{
    uint64_t stores = 0;
    for (size_t i = segment.from; i < segment.to; i++)
        if (instruction_of(line->uses[i])->exclusive == EXCLUSIVE_STORE)
            stores += line->turns[i].turns;
    for (size_t i = segment.from; i < segment.to && stores > 0; i++) {
        if (instruction_of(line->uses[i])->exclusive != EXCLUSIVE_LOAD)
            continue;
        const uint64_t paired = MIN(stores, line->turns[i].turns);
        line->turns[i].turns -= paired;
        stores -= paired;
    }
}

/* `own` are the turns of the uses that are counted together with this one, `before` those of them
 * that have been counted, and `earlier` those that have the first claim to the transfers. */
static uint64_t transfers_of(const Line *line, size_t index, const uint64_t own[KINDS],
                             const uint64_t before[KINDS], const uint64_t earlier[KINDS])
{
    const LineUse *use = line->uses[index];
    uint64_t others[KINDS] = {0};
    for (size_t i = 0; i < line->count; i++)
        if (line->turns[i].turns > 0 &&
            thread_order_are_concurrent(line->order, &use->period, &line->uses[i]->period))
            others[kind_of(line->uses[i])] += line->turns[i].turns;
    /* Each of the others' turns can take the line away once. */
    const uint64_t losses = others[LOADS] + others[STORES];
    const uint64_t earlier_stores = MIN(earlier[STORES], losses);
    const uint64_t earlier_loads =
        MIN(MIN(earlier[LOADS], others[STORES]), losses - earlier_stores);
    const uint64_t left = losses - earlier_stores - earlier_loads;
    uint64_t transfers[KINDS] = {[STORES] = MIN(own[STORES], left)};
    transfers[LOADS] =
        MIN(MIN(own[LOADS], others[STORES] - earlier_loads), left - transfers[STORES]);
    const Kind kind = kind_of(use);
    return share_of(transfers[kind], before[kind], line->turns[index].turns, own[kind]);
}

/* The line has to move for data that is handed over, so those uses have the first claim. */
static void count_segment(const Line *line, UseRange segment, TransferSink *sink, void *state)
{
    uint64_t own[2][KINDS] = {0}, before[2][KINDS] = {0};
    static const uint64_t none[KINDS];
    for (size_t i = segment.from; i < segment.to; i++)
        own[line->turns[i].is_handed_over][kind_of(line->uses[i])] += line->turns[i].turns;
    for (size_t i = segment.from; i < segment.to; i++) {
        const Turns *turns = &line->turns[i];
        if (turns->turns == 0)
            continue;
        const bool is_first = turns->is_handed_over;
        const uint64_t transfers =
            transfers_of(line, i, own[is_first], before[is_first], is_first ? none : own[true]);
        before[is_first][kind_of(line->uses[i])] += turns->turns;
        const uint64_t true_sharing = MIN(transfers, turns->conflicts);
        if (transfers > 0)
            sink(state, line->uses[i], (SharingCounters){transfers - true_sharing, true_sharing});
    }
}

void line_transfers_count(const ThreadOrder *order, LineUse *const *uses, size_t count,
                          TransferSink *sink, void *state)
{
    bool is_written = false;
    for (size_t i = 0; i < count; i++)
        is_written |= uses[i]->operand->writes;
    if (!is_written)
        return;
    const Line line = {order, uses, g_new(Turns, count), count};
    for (size_t i = 0; i < count; i++)
        line.turns[i] = first_turns(&line, uses[i]);
    for (UseRange s = segment_from(&line, 0); s.from < count; s = segment_from(&line, s.to)) {
        share_turns(&line, s);
        pair_exclusives(&line, s);
    }
    for (UseRange s = segment_from(&line, 0); s.from < count; s = segment_from(&line, s.to))
        count_segment(&line, s, sink, state);
    g_free(line.turns);
}
