/* Members are placed as the System V ABI places them, so that the proposed offsets are those that
 * a compiler gives the proposed order. Positions are in bits, for the sake of bit-fields. */
#include "reports/struct_layout/advice.h"

#include "reports/profile/schema/order.h"

/* A profile that exceeds these limits is damaged. Within them, no arithmetic here overflows. */
#define LARGEST_STRUCT (UINT64_C(1) << 40)
#define LARGEST_ARRAY (UINT64_C(1) << 60)
enum { LARGEST_LINE = 1 << 16, MOST_MEMBERS = 1 << 14 };

typedef enum {
    GROUP_FIXED,
    GROUP_HOT,
    GROUP_COLD,
    GROUP_VIRTUAL,
    GROUP_FLEXIBLE,
    GROUP_COUNT
} Group;

typedef struct {
    uint64_t start, length, alignment; /* These are in bits. */
    bool is_bit_field;
    /* The member's cache lines are counted: it is hot, and not a flexible array. */
    bool is_counted;
} MemberSpan;

/* A unit is moved as a whole. It is one member, or a run of adjacent bit-fields. */
typedef struct {
    uint32_t first, count;
    uint64_t accesses;
    Group group;
    bool is_placed;
} Unit;

typedef struct {
    const ProfileLayout *layout;
    uint64_t line_size, pointer_size, alignment; /* These are in bytes. */
    uint32_t count, unit_count;
    MemberSpan *spans;
    Unit *units;
    bool packs_bits; /* The struct is packed, so a bit-field may cross a boundary of its type. */
} Reordering;

static const ProfileMember *member_at(const Reordering *reordering, uint32_t index)
{
    return &g_array_index(reordering->layout->members, ProfileMember, index);
}

static bool is_power_of_two(uint64_t number)
{
    return number && !(number & (number - 1));
}

static uint64_t round_up(uint64_t number, uint64_t alignment)
{
    return (number + alignment - 1) & ~(alignment - 1);
}

/* A packed struct keeps less alignment than its members' types ask for. */
static uint64_t alignment_kept(uint64_t alignment, uint64_t offset)
{
    while (offset % alignment)
        alignment /= 2;
    return alignment;
}

static bool straddles(const MemberSpan *span, uint64_t start)
{
    return start % span->alignment + span->length > span->alignment;
}

static bool is_plausible(const Reordering *reordering)
{
    const ProfileLayout *layout = reordering->layout;
    if (layout->size == 0 || layout->size > LARGEST_STRUCT ||
        layout->instances > LARGEST_ARRAY / layout->size || !is_power_of_two(layout->alignment) ||
        !is_power_of_two(reordering->line_size) || reordering->line_size > LARGEST_LINE)
        return false;
    for (uint32_t i = 0; i < reordering->count; i++) {
        const ProfileMember *member = member_at(reordering, i);
        if (member->offset > layout->size || member->size > layout->size - member->offset ||
            !is_power_of_two(member->alignment) ||
            (member->bit_size &&
             (uint64_t)member->bit_offset + member->bit_size > 8 * member->size))
            return false;
    }
    return true;
}

/* Finds each member's position and alignment in bits. Returns false if members overlap. */
static bool measure_spans(Reordering *reordering)
{
    reordering->alignment = alignment_kept(reordering->layout->alignment, reordering->layout->size);
    for (uint32_t i = 0; i < reordering->count; i++) {
        const ProfileMember *member = member_at(reordering, i);
        const uint64_t alignment = MIN(member->alignment, reordering->alignment);
        MemberSpan *span = &reordering->spans[i];
        if (member->bit_size) {
            *span = (MemberSpan){8 * member->offset + member->bit_offset, member->bit_size,
                                 8 * alignment, true};
            reordering->packs_bits |= straddles(span, span->start);
        } else {
            *span = (MemberSpan){8 * member->offset, 8 * member->size,
                                 8 * alignment_kept(alignment, member->offset)};
        }
        MemberSpan *before = i ? span - 1 : NULL;
        if (!before || before->start + before->length <= span->start)
            continue;
        /* C++ puts members into the padding at the end of a base class. */
        if (!member_at(reordering, i - 1)->fixed || span->start <= before->start)
            return false;
        before->length = span->start - before->start;
    }
    return true;
}

static bool stays_in_front(const Reordering *reordering, const ProfileMember *member)
{
    return !member->is_virtual &&
           (member->fixed || member->offset < reordering->layout->header_size);
}

static Group group_of(const Reordering *reordering, const ProfileMember *member)
{
    if (stays_in_front(reordering, member))
        return GROUP_FIXED;
    return member->is_virtual ? GROUP_VIRTUAL : member->flexible ? GROUP_FLEXIBLE : GROUP_HOT;
}

static void gather_units(Reordering *reordering, const Heat *heats)
{
    for (uint32_t i = 0; i < reordering->count; i++) {
        const ProfileMember *member = member_at(reordering, i);
        if (i == 0 || !reordering->spans[i].is_bit_field || !reordering->spans[i - 1].is_bit_field)
            reordering->units[reordering->unit_count++] =
                (Unit){i, .group = group_of(reordering, member)};
        Unit *unit = &reordering->units[reordering->unit_count - 1];
        unit->count++;
        unit->accesses += heat_accesses(&heats[i]);
    }
}

static int ascending(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return ORDER(a, b);
}

/* Returns the fewest accesses that make a unit hot, or 0 if no unit was accessed. */
static uint64_t find_threshold(const Reordering *reordering)
{
    g_autoptr(GArray) counts = g_array_new(false, false, sizeof(uint64_t));
    unsigned __int128 total = 0, sum = 0;
    for (const Unit *unit = reordering->units; unit < reordering->units + reordering->unit_count;
         unit++) {
        if (unit->group != GROUP_FLEXIBLE) {
            g_array_append_val(counts, unit->accesses);
            total += unit->accesses;
        }
    }
    g_array_sort(counts, ascending);
    for (uint32_t i = 0; i < counts->len; i++) {
        sum += g_array_index(counts, uint64_t, i);
        if (sum * 100 > total * ADVICE_COLD_PERCENT)
            return g_array_index(counts, uint64_t, i);
    }
    return 0;
}

static void mark_cold(Reordering *reordering, uint64_t threshold, MemberAdvice *members)
{
    for (Unit *unit = reordering->units; unit < reordering->units + reordering->unit_count;
         unit++) {
        const bool hot = unit->accesses >= threshold;
        if (!hot && unit->group == GROUP_HOT)
            unit->group = GROUP_COLD;
        for (uint32_t i = unit->first; i < unit->first + unit->count; i++) {
            members[i] = (MemberAdvice){hot, unit->group == GROUP_COLD};
            reordering->spans[i].is_counted = hot && unit->group != GROUP_FLEXIBLE;
        }
    }
}

static uint64_t next_start(const Reordering *reordering, const MemberSpan *span, uint64_t end)
{
    if (span->is_bit_field && (reordering->packs_bits || !straddles(span, end)))
        return end;
    return round_up(end, span->alignment);
}

static uint64_t padding_for(const Reordering *reordering, const Unit *unit, uint64_t end)
{
    uint64_t padding = 0;
    for (uint32_t i = unit->first; i < unit->first + unit->count; i++) {
        const uint64_t start = next_start(reordering, &reordering->spans[i], end);
        padding += start - end;
        end = start + reordering->spans[i].length;
    }
    return padding;
}

/* Bit-fields may end anywhere, and so come after all else. */
static uint64_t rank_of(const Reordering *reordering, const Unit *unit)
{
    const MemberSpan *span = &reordering->spans[unit->first];
    return span->is_bit_field ? 0 : span->alignment;
}

/* Returns the group's unplaced unit that leaves the smallest hole. Ties go to the most aligned, and
 * then to the first. */
static Unit *choose_unit(const Reordering *reordering, Group group, uint64_t end)
{
    Unit *best = NULL;
    uint64_t least = 0;
    for (Unit *unit = reordering->units; unit < reordering->units + reordering->unit_count;
         unit++) {
        if (unit->is_placed || unit->group != group)
            continue;
        if (group != GROUP_HOT && group != GROUP_COLD)
            return unit;
        const uint64_t padding = padding_for(reordering, unit, end);
        if (!best || padding < least ||
            (padding == least && rank_of(reordering, unit) > rank_of(reordering, best))) {
            best = unit;
            least = padding;
        }
    }
    return best;
}

/* Returns the bit at which a member starts if it has this position in the order, and the members
 * before it end at `end`. */
static uint64_t place(const Reordering *reordering, uint32_t index, uint32_t position, uint64_t end)
{
    const MemberSpan *span = &reordering->spans[index];
    if (stays_in_front(reordering, member_at(reordering, index)) && index == position &&
        span->start >= end)
        return span->start;
    return next_start(reordering, span, end);
}

static void choose_order(Reordering *reordering, uint32_t *order)
{
    uint32_t placed = 0;
    uint64_t end = 0;
    for (Group group = 0; group < GROUP_COUNT; group++) {
        for (Unit *unit; (unit = choose_unit(reordering, group, end));) {
            unit->is_placed = true;
            for (uint32_t i = unit->first; i < unit->first + unit->count; i++) {
                end = place(reordering, i, placed, end) + reordering->spans[i].length;
                order[placed++] = i;
            }
        }
    }
}

/* Counts the cache lines that the counted members occupy in the first `structs` elements of an
 * array. The members must be in ascending order. */
static uint64_t count_lines(const Reordering *reordering, const GArray *spans, uint64_t size,
                            uint64_t structs)
{
    uint64_t lines = 0, next_line = 0;
    for (uint64_t base = 0; base < structs * size; base += size) {
        for (uint32_t i = 0; i < spans->len; i++) {
            const MemberSpan *span = &g_array_index(spans, MemberSpan, i);
            if (!span->is_counted || span->length == 0)
                continue;
            const uint64_t first = (base + span->start / 8) / reordering->line_size;
            const uint64_t last =
                (base + (span->start + span->length - 1) / 8) / reordering->line_size;
            lines += last + 1 - MAX(first, next_line);
            next_line = last + 1;
        }
    }
    return lines;
}

static LineFootprint measure(const Reordering *reordering, const GArray *spans, uint64_t size)
{
    /* After this many structs, the next one starts on a cache line's boundary again. */
    const uint64_t period = reordering->line_size / alignment_kept(reordering->line_size, size);
    const uint64_t lines = count_lines(reordering, spans, size, period);
    const uint64_t instances = MAX(reordering->layout->instances, 1);
    return (LineFootprint){size, (double)lines / (double)period,
                           instances / period * lines +
                               count_lines(reordering, spans, size, instances % period)};
}

/* Lays the members out in the advised order, with or without those that move out. */
static LineFootprint lay_out(const Reordering *reordering, LayoutAdvice *advice, bool splits)
{
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(MemberSpan));
    uint64_t end = 0, of_all = 8, of_kept = 8;
    for (uint32_t position = 0; position < reordering->count; position++) {
        const uint32_t i = advice->order[position];
        MemberAdvice *member = &advice->members[i];
        MemberSpan span = reordering->spans[i];
        of_all = MAX(of_all, span.alignment);
        if (splits && member->moves_out)
            continue;
        of_kept = MAX(of_kept, span.alignment);
        span.start = place(reordering, i, position, end);
        *(splits ? &member->split_bit : &member->bit) = span.start;
        end = span.start + span.length;
        g_array_append_val(spans, span);
    }
    if (splits && advice->split_has_pointer) {
        const uint64_t bits = 8 * reordering->pointer_size;
        end = round_up(end, bits) + bits;
        of_kept = MAX(of_kept, bits);
    }
    /* An alignment above that of every member was declared on the struct itself, and so is kept. */
    const uint64_t alignment =
        8 * reordering->alignment > of_all ? 8 * reordering->alignment : of_kept;
    return measure(reordering, spans, round_up(MAX(end, 1), alignment) / 8);
}

static void compare_layouts(const Reordering *reordering, LayoutAdvice *advice)
{
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(MemberSpan));
    g_array_append_vals(spans, reordering->spans, reordering->count);
    const LineFootprint now = measure(reordering, spans, reordering->layout->size);
    const LineFootprint reordered = lay_out(reordering, advice, false),
                        split = lay_out(reordering, advice, true);
    advice->now = now;
    advice->reordering_helps =
        reordered.lines != now.lines ? reordered.lines < now.lines : reordered.size < now.size;
    if (advice->reordering_helps && reordering->layout->has_free_order) {
        advice->reordering_helps = false;
        advice->restraint = "the compiler chooses the order, unless the struct is #[repr(C)]";
    }
    advice->splitting_helps = split.lines < (advice->reordering_helps ? reordered : now).lines;
    /* Any tighter layout may bring together what threads write, in one instance or in two. */
    if ((advice->reordering_helps || advice->splitting_helps) && reordering->layout->is_shared) {
        advice->reordering_helps = advice->splitting_helps = false;
        advice->restraint = "several threads use it and it is written, so a tighter layout could "
                            "make them contend for a cache line";
    }
    advice->reordered = reordered;
    advice->split = split;
    layout_advice_limit(advice, reordering->layout, true, true);
}

void layout_advice_limit(LayoutAdvice *advice, const ProfileLayout *layout, bool may_reorder,
                         bool may_split)
{
    advice->reordering_helps &= may_reorder;
    advice->splitting_helps &= may_split;
    if (!advice->reordering_helps)
        advice->reordered = advice->now;
    if (!advice->splitting_helps)
        advice->split = advice->reordered;
    for (uint32_t i = 0; i < layout->members->len; i++) {
        const ProfileMember *declared = &g_array_index(layout->members, ProfileMember, i);
        MemberAdvice *member = &advice->members[i];
        if (!advice->reordering_helps)
            member->bit = 8 * declared->offset + (declared->bit_size ? declared->bit_offset : 0);
        if (!advice->splitting_helps)
            member->split_bit = member->bit;
    }
}

/* Alignment explains only so much padding. More is data that the debug information leaves out, or
 * space that is reserved on purpose, as by unnamed bit-fields. */
static bool has_undescribed_end(const Reordering *reordering)
{
    const ProfileMember *last = member_at(reordering, reordering->count - 1);
    return reordering->layout->size - (last->offset + last->size) >= reordering->layout->alignment;
}

/* Where heap blocks end early or hold other data, accesses to the last members are not counted as
 * theirs. Those members then only seem to be cold. */
static bool has_unknown_end(const Reordering *reordering, const LayoutHeat *heat)
{
    return (heat->incomplete || heat_accesses(&heat->members[reordering->count - 1]) == 0) &&
           heat_accesses(&heat->rest) > heat_accesses(&heat->total) / (100 / ADVICE_COLD_PERCENT);
}

static LayoutAdvice advise(Reordering *reordering, const LayoutHeat *heat)
{
    if (heat->layout->is_library)
        return (LayoutAdvice){"it belongs to a library or to the compiler"};
    if (heat->layout->is_union)
        return (LayoutAdvice){"it is a union"};
    if (reordering->count == 0 || reordering->count > MOST_MEMBERS)
        return (LayoutAdvice){reordering->count ? "it has too many members" : "it has no members"};
    if (!is_plausible(reordering))
        return (LayoutAdvice){"its sizes and alignments do not add up"};
    if (!measure_spans(reordering))
        return (LayoutAdvice){"its members overlap"};
    if (has_undescribed_end(reordering))
        return (LayoutAdvice){"its members do not account for its size"};
    gather_units(reordering, heat->members);
    const uint64_t threshold = find_threshold(reordering);
    if (threshold == 0)
        return (LayoutAdvice){"no member of a fixed size was accessed"};
    if (has_unknown_end(reordering, heat))
        return (LayoutAdvice){"many accesses are in no member, so the last ones may not be cold"};

    LayoutAdvice advice = {.split_has_pointer = heat->layout->has_own_blocks,
                           .members = g_new0(MemberAdvice, reordering->count),
                           .order = g_new0(uint32_t, reordering->count)};
    mark_cold(reordering, threshold, advice.members);
    choose_order(reordering, advice.order);
    compare_layouts(reordering, &advice);
    return advice;
}

LayoutAdvice layout_advise(const LayoutHeat *heat, uint64_t line_size, uint64_t pointer_size)
{
    const uint32_t count = heat->layout->members->len;
    MemberSpan *spans = g_new0(MemberSpan, count);
    Unit *units = g_new0(Unit, count);
    Reordering reordering = {heat->layout,   line_size,      pointer_size,
                             .count = count, .spans = spans, .units = units};
    const LayoutAdvice advice = advise(&reordering, heat);
    g_free(spans);
    g_free(units);
    return advice;
}

void layout_advice_clear(LayoutAdvice *advice)
{
    g_free(advice->members);
    g_free(advice->order);
}
