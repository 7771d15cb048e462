#include "driver/objects/tally.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_RANGES = 256,
    MAX_OFFSET_ROWS = 1024,
    /* How many offsets may wait for a type: with a good clue, without one, and in all objects. */
    PATIENCE = 1 << 13,
    LONG_PATIENCE = 1 << 17,
    SHARED_PATIENCE = 1 << 20,
};

typedef struct {
    Touch touch;
    Heat heat;
} Waiting;

static guint hash_touch(const void *data)
{
    const Touch *touch = data;
    return (guint)((touch->offset * 67 + touch->size + touch->byte_mask) *
                       UINT64_C(0x9e3779b97f4a7c15) >>
                   32);
}

static gboolean touches_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Touch)) == 0;
}

void tally_clear(Tally *tally)
{
    g_clear_pointer(&tally->clues, g_array_unref);
    g_clear_pointer(&tally->sightings, g_ptr_array_unref);
    g_clear_pointer(&tally->waiting, g_hash_table_unref);
    g_clear_pointer(&tally->ranges, g_array_unref);
    verdict_clear(&tally->verdict);
}

void tally_add_clue(Tally *tally, const Clue *clue)
{
    if (!tally->clues)
        tally->clues = g_array_new(FALSE, FALSE, sizeof(Clue));
    for (uint32_t i = 0; i < tally->clues->len; i++)
        if (type_same(g_array_index(tally->clues, Clue, i).pointer.target, clue->pointer.target))
            return;
    g_array_append_vals(tally->clues, clue, 1);
    tally->has_good_clue |= type_innermost(clue->pointer.target)->size > 1;
}

Sighting *tally_watch(Tally *tally, const PointerUse *use)
{
    if (!tally->sightings)
        tally->sightings = g_ptr_array_new_with_free_func(g_free);
    Sighting *sighting = g_memdup2(&(Sighting){use}, sizeof *sighting);
    g_ptr_array_add(tally->sightings, sighting);
    return sighting;
}

static Verdict judge(const Tally *tally)
{
    static const GPtrArray none;
    return typing_decide(tally->clues, tally->sightings ? tally->sightings : &none, &tally->sizes);
}

bool tally_is_outdated(const Tally *tally)
{
    if (!tally->sheet)
        return false;
    Verdict now = judge(tally);
    const bool differs =
        g_strcmp0(now.name, tally->verdict.name) != 0 || now.start != tally->verdict.start;
    verdict_clear(&now);
    return differs;
}

static bool is_certain(const Tally *tally)
{
    return tally->clues && g_array_index(tally->clues, Clue, 0).source == CLUE_DECLARED;
}

static void count_fields(const Tally *tally, const Touch *touch, const Heat *heat)
{
    const Verdict *verdict = &tally->verdict;
    if (tally->header_sheet && touch->offset < verdict->start)
        sheet_count(tally->header_sheet, 0, false, touch, heat);
    if (!tally->header_sheet || touch->offset + touch->size > verdict->start)
        sheet_count(tally->sheet, verdict->start, verdict->repeats, touch, heat);
}

static void count_waiting(void *key, void *value, void *data)
{
    const Waiting *waiting = key;
    count_fields(data, &waiting->touch, &waiting->heat);
}

static void decide(Tallies *tallies, Tally *tally)
{
    tally->is_decided = true;
    tally->verdict = judge(tally);
    const Type *element = tally->verdict.element;
    if (!tallies || !element || !type_has_members(element) || element->size == 0)
        return;
    tally->sheet = sheets_find(tallies->sheets, element);
    if (tally->verdict.header)
        tally->header_sheet = sheets_find(tallies->sheets, tally->verdict.header);
    if (tally->waiting)
        g_hash_table_foreach(tally->waiting, count_waiting, tally);
}

static void keep_waiting(Tallies *tallies, Tally *tally, const Touch *touch, const Heat *heat)
{
    if (!tally->waiting)
        tally->waiting = g_hash_table_new_full(hash_touch, touches_equal, g_free, NULL);
    Waiting *known = g_hash_table_lookup(tally->waiting, touch);
    if (known) {
        heat_add(&known->heat, heat);
        return;
    }
    g_hash_table_add(tally->waiting, g_memdup2(&(Waiting){*touch, *heat}, sizeof(Waiting)));
    const uint32_t count = g_hash_table_size(tally->waiting);
    const uint32_t patience = tally->has_good_clue ? PATIENCE : LONG_PATIENCE;
    if (count > (++tallies->waiting > SHARED_PATIENCE ? MAX_OFFSET_ROWS : patience)) {
        decide(tallies, tally);
        g_clear_pointer(&tally->waiting, g_hash_table_unref);
        tallies->waiting -= count;
    }
}

static void widen_ranges(Tally *tally)
{
    Heat *ranges = (Heat *)(void *)tally->ranges->data;
    for (uint32_t i = 1; i < tally->ranges->len; i++) {
        heat_add(&ranges[i / 2], &ranges[i]);
        ranges[i] = (Heat){0};
    }
    tally->range_bits++;
}

static void count_range(Tally *tally, uint64_t offset, const Heat *heat)
{
    if (!tally->ranges)
        tally->ranges = g_array_new(FALSE, TRUE, sizeof(Heat));
    while (MAX(offset, tally->sizes.largest - 1) >> tally->range_bits >= MAX_RANGES)
        widen_ranges(tally);
    const uint32_t index = (uint32_t)(offset >> tally->range_bits);
    if (index >= tally->ranges->len)
        g_array_set_size(tally->ranges, index + 1);
    heat_add(&g_array_index(tally->ranges, Heat, index), heat);
}

void tally_count(Tallies *tallies, Tally *tally, const Touch *touch, const Heat *heat)
{
    count_range(tally, touch->offset, heat);
    if (!tally->is_decided && is_certain(tally))
        decide(tallies, tally);
    if (!tally->is_decided)
        keep_waiting(tallies, tally, touch, heat);
    else if (tally->sheet)
        count_fields(tally, touch, heat);
}

static GArray *list_ranges(const Tally *tally)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(ProfileRange));
    for (uint64_t i = 0; i < tally->ranges->len; i++) {
        const ProfileRange row = {i << tally->range_bits, UINT64_C(1) << tally->range_bits,
                                  g_array_index(tally->ranges, Heat, i)};
        if (row.heat.loads + row.heat.stores > 0)
            g_array_append_val(rows, row);
    }
    return rows;
}

/* Cuts the object wherever an access began or ended, and counts the pieces as fields. NULL if there
 * are too many. */
static GArray *list_pieces(const Tally *tally)
{
    g_autoptr(GList) all = g_hash_table_get_keys(tally->waiting);
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(ProfileRange));
    for (const GList *item = all; item; item = item->next) {
        const Touch *touch = item->data;
        g_array_append_vals(pieces,
                            (ProfileRange[]){{touch->offset}, {touch->offset + touch->size}}, 2);
    }
    addresses_sort(pieces);
    ProfileRange *cuts = (ProfileRange *)(void *)pieces->data;
    for (uint32_t i = 0; i + 1 < pieces->len; i++)
        cuts[i].size = cuts[i + 1].offset - cuts[i].offset;
    for (const GList *item = all; item; item = item->next) {
        const Waiting *waiting = item->data;
        const Touch *touch = &waiting->touch;
        for (ProfileRange *piece = &cuts[addresses_up_to(pieces, touch->offset) - 1];
             piece->offset < touch->offset + touch->size; piece++)
            if (touch_covers(touch, piece->offset, piece->offset + piece->size))
                heat_add(&piece->heat, &waiting->heat);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < pieces->len; i++)
        if (cuts[i].heat.loads + cuts[i].heat.stores > 0)
            cuts[kept++] = cuts[i];
    return kept > MAX_OFFSET_ROWS ? NULL : g_array_set_size(g_steal_pointer(&pieces), kept);
}

static void write_offsets(const Tally *tally, Profile *profile, uint32_t object)
{
    g_autoptr(GArray) pieces = tally->waiting ? list_pieces(tally) : NULL;
    g_autoptr(GArray) rows = pieces ? g_array_ref(pieces) : list_ranges(tally);
    for (uint32_t i = 0; i < rows->len; i++) {
        const ProfileRange *range = &g_array_index(rows, ProfileRange, i);
        g_autofree char *name = pieces ? g_strdup_printf("+%" PRIu64, range->offset)
                                       : g_strdup_printf("+%" PRIu64 "..%" PRIu64, range->offset,
                                                         range->offset + range->size - 1);
        const ProfileField row = {"(no type)",
                                  profile_string(profile, name),
                                  .layout = PROFILE_NONE,
                                  PROFILE_NONE,
                                  object,
                                  range->offset,
                                  range->size,
                                  .heat = range->heat};
        g_array_append_val(profile->fields.rows, row);
    }
}

void tally_write(Tallies *tallies, Tally *tally, Profile *profile, uint32_t object, bool is_whole)
{
    if (!tally->is_decided)
        decide(tallies, tally);
    const Verdict *verdict = &tally->verdict;
    ProfileObject *row = &g_array_index(profile->objects.rows, ProfileObject, object);
    row->blocks = tally->sizes.blocks;
    row->size = tally->sizes.largest;
    row->type = profile_string(profile, verdict->name);
    row->typed_by = profile_string(profile, verdict->reason);
    if (!tally->ranges)
        return;
    if (!verdict->element || verdict->repeats || tally->sheet)
        row->ranges = list_ranges(tally);
    const uint64_t bytes =
        tally->sizes.bytes - MIN(tally->sizes.bytes, row->blocks * verdict->start);
    if (tally->header_sheet)
        sheet_add_instances(tally->header_sheet, row->blocks);
    if (tally->sheet && is_whole)
        sheet_add_instances(tally->sheet,
                            verdict->repeats ? bytes / verdict->element->size : row->blocks);
    if (!verdict->element || verdict->is_tentative)
        write_offsets(tally, profile, object);
}
