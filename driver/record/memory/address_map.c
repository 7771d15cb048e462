#include "driver/record/memory/address_map.h"

#include "driver/record/memory/inline_cache.h"

Place space_owner(const Space *space, uint64_t address, uint64_t end)
{
    BlockMap *const maps[] = {space->maps.innermost, space->maps.arenas};
    for (size_t i = 0; i < G_N_ELEMENTS(maps) && maps[i]; i++) {
        Extent *block = block_map_first(maps[i], address, end);
        if (block && address - block->start < block->size)
            return (Place){block, AREA_HEAP, MIN(end, block->start + block->size), i > 0};
        if (block)
            end = MAX(block->start, address + 1);
    }
    Place place = places_find(space->places, &space->maps, address);
    place.end = MIN(place.end, end);
    return place;
}

/* In the totals by area, an access counts only once: for the heap if it touches a block, and else
 * for where it starts. */
Extent *space_charge(Space *space, const Access *access)
{
    const uint64_t length = access->count * access->size;
    Place place = {.extent = &space->nowhere};
    uint64_t counted = 0; /* elements */
    Area counted_in = AREA_OTHER;
    for (uint64_t from = 0; from < length; from = place.end - access->address) {
        place = space_owner(space, access->address + from, access->address + length);
        const uint64_t to = place.end - access->address;
        const uint64_t bytes = access_bytes_between(access, from, to);
        if (bytes == 0)
            continue;
        const uint64_t first = access->count == 1 ? 0 : from / access->size;
        const uint64_t end = access->count == 1 ? 1 : (to - 1) / access->size + 1;
        const Traffic traffic = traffic_of(access->reads, access->writes, end - first, bytes);
        traffic_add(&place.extent->traffic, &traffic);
        if (first < counted) {
            const Traffic less = traffic_of(access->reads, access->writes, UINT64_MAX, 0);
            traffic_add(&space->areas[place.area == AREA_HEAP ? counted_in : place.area].traffic,
                        &less);
        }
        if (end > counted || place.area == AREA_HEAP)
            counted_in = place.area;
        counted = end;
    }
    return place.is_arena ? &space->nowhere : place.extent;
}
