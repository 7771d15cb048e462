#include "driver/record/memory/address_map.h"

static AddressOwner search(const AddressMap *address_map, uint64_t address, uint64_t end)
{
    HeapMap *const maps[] = {address_map->maps.innermost, address_map->maps.arenas};
    for (size_t i = 0; i < G_N_ELEMENTS(maps) && maps[i]; i++) {
        Extent *heap_block = heap_map_first(maps[i], address, end);
        if (heap_block && address - heap_block->start < heap_block->size)
            return (AddressOwner){heap_block, AREA_HEAP,
                                  MIN(end, heap_block->start + heap_block->size), i > 0};
        if (heap_block)
            end = MAX(heap_block->start, address + 1);
    }
    AddressOwner owner = non_heap_map_find(address_map->non_heap, &address_map->maps, address);
    owner.end = MIN(owner.end, end);
    return owner;
}

AddressOwner address_map_owner(const AddressMap *address_map, uint64_t address, uint64_t end)
{
    Extent *known = shadow_table_find(address_map->shadow, address, end - address);
    if (known)
        return (AddressOwner){known, known->area, end};
    const AddressOwner owner = search(address_map, address, end);
    if (!owner.is_arena && owner.extent->size > 0) {
        owner.extent->area = owner.area;
        shadow_table_enter(address_map->shadow, owner.extent, address);
    }
    return owner;
}

/* In the totals by area, an access counts only once: for the heap if it touches a heap block, and
 * otherwise for the area where it starts. */
void address_map_charge(AddressMap *address_map, const Access *access)
{
    const uint64_t length = access->count * access->size;
    AddressOwner owner = {0};
    uint64_t counted = 0; /* The number of the access's elements that have been charged. */
    Area counted_in = AREA_OTHER;
    for (uint64_t from = 0; from < length; from = owner.end - access->address) {
        owner = address_map_owner(address_map, access->address + from, access->address + length);
        const uint64_t to = owner.end - access->address;
        const uint64_t bytes = access_bytes_between(access, from, to);
        if (bytes == 0)
            continue;
        const uint64_t first = access->count == 1 ? 0 : from / access->size;
        const uint64_t end = access->count == 1 ? 1 : (to - 1) / access->size + 1;
        const Traffic traffic = traffic_of(access->reads, access->writes, end - first, bytes);
        traffic_add(&owner.extent->traffic, &traffic);
        if (first < counted) {
            const Traffic less = traffic_of(access->reads, access->writes, UINT64_MAX, 0);
            traffic_add(
                &address_map->areas[owner.area == AREA_HEAP ? counted_in : owner.area].traffic,
                &less);
        }
        if (end > counted || owner.area == AREA_HEAP)
            counted_in = owner.area;
        counted = end;
    }
}
