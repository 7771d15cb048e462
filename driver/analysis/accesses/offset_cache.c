#include "driver/analysis/accesses/offset_cache.h"

static void pass_on(OffsetEntry *entry, Objects *objects)
{
    if (entry->count > 0)
        objects_count(objects, objects_at(objects, entry->object),
                      &(ByteRange){entry->offset, entry->size},
                      &(Heat){entry->reads * entry->count, entry->writes * entry->count});
    entry->count = 0;
}

void offset_cache_bypass(Objects *objects, Probe *probe, uint32_t thread, uint64_t address,
                         uint64_t offset, Missed missed)
{
    object_learn(probe->last_object, probe_fields(probe)->observation, offset);
    object_note(probe->last_object, offset,
                &(AccessOrigin){thread, address, probe->writes, missed_counts(missed).d1});
    objects_count(objects, probe->last_object, &(ByteRange){offset, probe->entry.size},
                  &(Heat){probe->reads, probe->writes, missed_counts(missed)});
}

void offset_cache_count(OffsetCache *cache, Objects *objects, Probe *probe, uint32_t thread,
                        uint64_t address, uint64_t offset, Missed missed)
{
    OffsetEntry *entry = offset_cache_find(cache, probe->last_strides, offset);
    if (entry->stream == probe->last_strides && entry->offset == offset && !missed) {
        entry->count++;
        return;
    }
    DataObject *object = probe->last_object;
    const uint16_t size = probe->entry.size;
    pass_on(entry, objects);
    *entry = (OffsetEntry){probe->last_strides, offset,       0, object->id, size,
                           probe->reads,        probe->writes};
    offset_cache_bypass(objects, probe, thread, address, offset, missed);
}

void offset_cache_flush(OffsetCache *cache, Objects *objects)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cache->entries); i++) {
        pass_on(&cache->entries[i], objects);
        if (cache->entries[i].stream)
            cache->entries[i] = (OffsetEntry){0};
    }
}
