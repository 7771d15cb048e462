/* An exact Use gives the pointer's value. To an inexact one an unknown amount was added, which may
 * be an index into an array of its type, an index into a member, or a walk through a payload; and
 * where paths join, its type may be another path's. So that is believed only when it moves by whole
 * elements. */
#include "driver/objects/pointer_observations.h"

#include <stdlib.h>

uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        const uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

void sighting_add(Sighting *sighting, uint64_t offset)
{
    const int64_t place = (int64_t)(offset - (uint64_t)sighting->use->offset);
    if (!sighting->has_any)
        *sighting = (Sighting){sighting->use, true, place, place, place};
    const uint64_t distance = (uint64_t)llabs(place - sighting->last);
    if (distance != 0 && distance != sighting->step)
        sighting->step = common_divisor(distance, sighting->step);
    sighting->lowest = MIN(sighting->lowest, place);
    sighting->highest = MAX(sighting->highest, place);
    sighting->last = place;
}

static bool covers(const Member *member, uint64_t offset)
{
    return offset >= member->offset &&
           (offset - member->offset < member->size || member->type->is_flexible);
}

static bool is_in_array(const Type *type, uint64_t offset)
{
    for (uint32_t i = 0; i < type->member_count; i++) {
        const Member *member = &type->members[i];
        if (covers(member, offset) && is_in_array(member->type, offset - member->offset))
            return true;
    }
    return type->kind == KIND_ARRAY;
}

bool use_is_at_start(const PointerUse *use, uint64_t offset)
{
    const Type *target = use->pointer.target;
    if (use->is_exact)
        return offset == (uint64_t)use->offset;
    return offset < target->size && (offset == (uint64_t)use->offset || !type_has_members(target) ||
                                     is_in_array(target, offset));
}

/* Whether `inner` may lie at `offset` in `outer`. An array of bytes may hold anything, and so may a
 * gap, since virtual bases are not among the members. */
static bool may_hold(const Type *outer, uint64_t offset, const Type *inner)
{
    if (outer->kind == KIND_ARRAY) {
        const Type *element = type_innermost(outer);
        return element->size <= 1 || may_hold(element, offset % element->size, inner);
    }
    if (!type_has_members(outer))
        return offset == 0 && outer->kind == inner->kind && outer->size == inner->size;
    if (offset == 0 && type_same(outer, inner))
        return true;
    bool is_gap = true;
    for (uint32_t i = 0; i < outer->member_count; i++) {
        const Member *member = &outer->members[i];
        if (!covers(member, offset))
            continue;
        if (may_hold(member->type, offset - member->offset, inner))
            return true;
        is_gap = false;
    }
    return is_gap;
}

/* Whether its places are those of structs. */
static bool is_firm(const Sighting *sighting)
{
    const Type *type = sighting_type(sighting);
    const PointerUse *use = sighting->use;
    if (!sighting->has_any || type->member_count == 0 || type->size == 0)
        return false;
    return use->is_exact || ((uint64_t)use->offset < use->pointer.target->size &&
                             sighting->step > 0 && sighting->step % type->size == 0);
}

bool sightings_recur(const GPtrArray *sightings, const Type *type, uint64_t start)
{
    for (uint32_t i = 0; i < sightings->len; i++) {
        const Sighting *sighting = sightings->pdata[i];
        if (is_firm(sighting) && sighting->highest >= (int64_t)(start + type->size) &&
            type_same(sighting_type(sighting), type))
            return true;
    }
    return false;
}

bool sightings_go_past(const GPtrArray *sightings, uint64_t end)
{
    for (uint32_t i = 0; i < sightings->len; i++) {
        const Sighting *sighting = sightings->pdata[i];
        if (is_firm(sighting) && sighting->highest >= (int64_t)end)
            return true;
    }
    return false;
}

uint64_t sightings_reach(const GPtrArray *sightings, const Type *type, uint64_t start)
{
    uint64_t last = start;
    for (uint32_t i = 0; i < sightings->len; i++) {
        const Sighting *sighting = sightings->pdata[i];
        if (is_firm(sighting) && sighting->highest > (int64_t)last &&
            ((uint64_t)sighting->highest - start) % type->size == 0 &&
            sighting->step % type->size == 0 && type_same(sighting_type(sighting), type))
            last = (uint64_t)sighting->highest;
    }
    return last + type->size;
}

/* Whether `added` to one of its places is a place past the first element that cannot hold it. */
static bool is_misplaced(const Sighting *sighting, int64_t added, const Type *type, uint64_t start)
{
    const int64_t places[] = {sighting->lowest, sighting->highest, sighting->last};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        const int64_t offset = places[i] + added - (int64_t)start;
        if (offset >= (int64_t)type->size &&
            !may_hold(type, (uint64_t)offset % type->size, sighting_type(sighting)))
            return true;
    }
    return false;
}

/* Code may well copy or hash an array as bytes or words, so these only count where no element is
 * known to be. */
static bool walks_payload(const Sighting *sighting, const Type *type, uint64_t start,
                          uint64_t reach)
{
    const PointerUse *use = sighting->use;
    const Type *seen = sighting_type(sighting);
    if (!sighting->has_any || sighting->lowest + use->offset < (int64_t)reach)
        return false;
    if (!type_has_members(seen))
        return is_misplaced(sighting, use->offset, type, start);
    return type_same(seen, type) && sighting->step % type->size != 0 &&
           (use->offset >= (int64_t)type->size || !is_in_array(type, (uint64_t)use->offset));
}

const Sighting *sightings_find_rival(const GPtrArray *sightings, const Type *type, uint64_t start)
{
    const uint64_t reach = sightings_reach(sightings, type, start);
    for (uint32_t i = 0; i < sightings->len; i++) {
        const Sighting *sighting = sightings->pdata[i];
        /* An index may also have brought in a field's offset. */
        const bool is_sure = is_firm(sighting) &&
                             (sighting->use->is_exact || !type_same(sighting_type(sighting), type));
        if (is_sure ? is_misplaced(sighting, 0, type, start)
                    : walks_payload(sighting, type, start, reach))
            return sighting;
    }
    return NULL;
}

const Sighting *sightings_find_first(const GPtrArray *sightings, uint64_t from)
{
    const Sighting *first = NULL;
    for (uint32_t i = 0; i < sightings->len; i++) {
        const Sighting *sighting = sightings->pdata[i];
        if (!is_firm(sighting) || sighting->lowest < (int64_t)from)
            continue;
        if (!first || sighting->lowest < first->lowest ||
            (sighting->lowest == first->lowest &&
             sighting_type(sighting)->size > sighting_type(first)->size))
            first = sighting;
    }
    return first;
}
