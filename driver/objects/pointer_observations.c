/* An exact PointerUse gives the pointer's value. In an inexact one, an unknown amount was added to
 * the pointer. That may be an index into an array of its type, an index into a member, or a walk
 * through a payload; and where paths join, the type may be another path's. So an inexact use is
 * believed only when it moves by whole elements. */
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

void observation_add(PointerObservation *observation, uint64_t offset)
{
    const int64_t place = (int64_t)(offset - (uint64_t)observation->use->offset);
    if (!observation->has_any)
        observation->lowest = observation->highest = observation->last = place;
    observation->has_any = true;
    const uint64_t distance = (uint64_t)llabs(place - observation->last);
    const uint64_t stride =
        distance == observation->stride ? distance : common_divisor(distance, observation->stride);
    if (stride == observation->stride && place >= observation->lowest &&
        place <= observation->highest)
        return;
    observation->stride = stride;
    observation->lowest = MIN(observation->lowest, place);
    observation->highest = MAX(observation->highest, place);
    observation->last = place;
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

/* An array of bytes may hold anything, and
 * so may a gap, since virtual bases are not among the members. */
bool type_may_hold(const Type *outer, uint64_t offset, const Type *inner)
{
    if (outer->kind == KIND_ARRAY) {
        const Type *element = type_innermost(outer);
        return element->size <= 1 || type_may_hold(element, offset % element->size, inner);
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
        if (type_may_hold(member->type, offset - member->offset, inner))
            return true;
        is_gap = false;
    }
    return is_gap;
}

/* Returns whether the observed positions can be trusted to be the starts of structs. */
static bool is_reliable(const PointerObservation *observation)
{
    const Type *type = observation_type(observation);
    const PointerUse *use = observation->use;
    if (!observation->has_any || type->member_count == 0 || type->size == 0)
        return false;
    return use->is_exact || ((uint64_t)use->offset < use->pointer.target->size &&
                             observation->stride > 0 && observation->stride % type->size == 0);
}

bool observations_recur(const GPtrArray *observations, const Type *type, uint64_t start)
{
    for (uint32_t i = 0; i < observations->len; i++) {
        const PointerObservation *observation = observations->pdata[i];
        if (is_reliable(observation) && observation->highest >= (int64_t)(start + type->size) &&
            type_same(observation_type(observation), type))
            return true;
    }
    return false;
}

bool observations_go_past(const GPtrArray *observations, uint64_t end)
{
    for (uint32_t i = 0; i < observations->len; i++) {
        const PointerObservation *observation = observations->pdata[i];
        if (is_reliable(observation) && observation->highest >= (int64_t)end)
            return true;
    }
    return false;
}

uint64_t observations_reach(const GPtrArray *observations, const Type *type, uint64_t start)
{
    uint64_t last = start;
    for (uint32_t i = 0; i < observations->len; i++) {
        const PointerObservation *observation = observations->pdata[i];
        if (is_reliable(observation) && observation->highest > (int64_t)last &&
            ((uint64_t)observation->highest - start) % type->size == 0 &&
            observation->stride % type->size == 0 && type_same(observation_type(observation), type))
            last = (uint64_t)observation->highest;
    }
    return last + type->size;
}

/* Returns whether an observed position, plus `added`, lies past the first element at a place where
 * an array of `type` cannot hold the observed type. */
static bool is_misplaced(const PointerObservation *observation, int64_t added, const Type *type,
                         uint64_t start)
{
    const int64_t positions[] = {observation->lowest, observation->highest, observation->last};
    for (size_t i = 0; i < G_N_ELEMENTS(positions); i++) {
        const int64_t offset = positions[i] + added - (int64_t)start;
        if (offset >= (int64_t)type->size &&
            !type_may_hold(type, (uint64_t)offset % type->size, observation_type(observation)))
            return true;
    }
    return false;
}

/* Returns whether the accesses look like a walk through a payload, and not through an array of
 * `type`. Code may well copy or hash an array as bytes or words, so only accesses from `reach` on
 * count, where no element is known to be. */
static bool steps_through_payload(const PointerObservation *observation, const Type *type,
                                  uint64_t start, uint64_t reach)
{
    const PointerUse *use = observation->use;
    const Type *seen = observation_type(observation);
    if (!observation->has_any || observation->lowest + use->offset < (int64_t)reach)
        return false;
    if (!type_has_members(seen))
        return is_misplaced(observation, use->offset, type, start);
    return type_same(seen, type) && observation->stride % type->size != 0 &&
           (use->offset >= (int64_t)type->size || !is_in_array(type, (uint64_t)use->offset));
}

const PointerObservation *observations_find_conflict(const GPtrArray *observations,
                                                     const Type *type, uint64_t start)
{
    const uint64_t reach = observations_reach(observations, type, start);
    for (uint32_t i = 0; i < observations->len; i++) {
        const PointerObservation *observation = observations->pdata[i];
        /* In an inexact use of the same struct, the index may include a field's offset. */
        const bool is_sure =
            is_reliable(observation) &&
            (observation->use->is_exact || !type_same(observation_type(observation), type));
        if (is_sure ? is_misplaced(observation, 0, type, start)
                    : steps_through_payload(observation, type, start, reach))
            return observation;
    }
    return NULL;
}

const PointerObservation *observations_find_first(const GPtrArray *observations, uint64_t from)
{
    const PointerObservation *first = NULL;
    for (uint32_t i = 0; i < observations->len; i++) {
        const PointerObservation *observation = observations->pdata[i];
        if (!is_reliable(observation) || observation->lowest < (int64_t)from)
            continue;
        if (!first || observation->lowest < first->lowest ||
            (observation->lowest == first->lowest &&
             observation_type(observation)->size > observation_type(first)->size))
            first = observation;
    }
    return first;
}

bool observations_misstep(const GPtrArray *observations, const Type *type)
{
    for (uint32_t i = 0; i < observations->len; i++) {
        const PointerObservation *observation = observations->pdata[i];
        const Type *seen = observation_type(observation);
        const uint64_t offset = (uint64_t)(observation->lowest + observation->use->offset);
        if (observation->has_any && observation->stride % type->size != 0 &&
            (seen->size == 1 || type_same(seen, type)) && !is_in_array(type, offset % type->size))
            return true;
    }
    return false;
}

uint64_t observations_find_overlay(const GPtrArray *observations, const Type *type)
{
    const Member *last = &type->members[type->member_count - 1];
    uint64_t lowest = 0;
    for (uint32_t i = 0; i < observations->len; i++) {
        const PointerObservation *observation = observations->pdata[i];
        if (!is_reliable(observation) || !observation->use->is_exact || observation->lowest <= 0)
            continue;
        const uint64_t offset = (uint64_t)observation->lowest;
        const Type *seen = observation_type(observation);
        if (!(offset < last->offset ? type_may_hold(type, offset, seen)
                                    : type_may_hold(last->type, offset - last->offset, seen)))
            lowest = lowest ? MIN(lowest, offset) : offset;
    }
    return lowest;
}
