#include "driver/analysis/accesses/core_caches.h"

#include "driver/util/array_slot.h"

struct Cores {
    const ProfileCaches *caches;
    const BlockShapes *shapes;
    CacheLevel ll;
    GArray *by_thread;      /* A pointer to each thread's Core, by thread id. */
    GArray *spare_core_ids; /* The core ids (uint32_t) of threads that have ended. */
    uint32_t next_core_id;
};

Cores *cores_new(const ProfileCaches *caches, const BlockShapes *shapes)
{
    Cores *cores = g_new(Cores, 1);
    *cores = (Cores){caches, shapes, caches ? cache_level_make(&caches->ll) : (CacheLevel){0},
                     g_array_new(FALSE, TRUE, sizeof(Core *)),
                     g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    return cores;
}

static void end_thread(Cores *cores, uint32_t thread)
{
    Core *core = g_steal_pointer(ARRAY_SLOT(cores->by_thread, Core *, thread));
    if (!core)
        return;
    g_array_append_val(cores->spare_core_ids, core->id);
    cache_level_clear(&core->i1);
    cache_level_clear(&core->d1);
    probes_clear(&core->probes, cores->shapes);
    g_free(core);
}

static void empty(Cores *cores)
{
    for (uint32_t thread = 0; thread < cores->by_thread->len; thread++)
        end_thread(cores, thread);
    cache_level_clear(&cores->ll);
}

void cores_free(Cores *cores)
{
    empty(cores);
    g_array_unref(cores->by_thread);
    g_array_unref(cores->spare_core_ids);
    g_free(cores);
}

void cores_event(Cores *cores, const Event *event)
{
    if (event->kind == EVENT_THREAD_EXIT) {
        end_thread(cores, event->thread);
    } else if (event->kind == EVENT_EXEC && cores->caches) {
        empty(cores);
        cores->ll = cache_level_make(&cores->caches->ll);
    }
}

Core *cores_find(Cores *cores, uint32_t thread)
{
    Core **slot = ARRAY_SLOT(cores->by_thread, Core *, thread);
    if (*slot)
        return *slot;
    Core *core = *slot = g_new0(Core, 1);
    GArray *spare = cores->spare_core_ids;
    core->id = spare->len ? g_array_index(spare, uint32_t, spare->len - 1) : cores->next_core_id++;
    g_array_set_size(spare, MAX(spare->len, 1) - 1);
    if (cores->caches) {
        core->i1 = cache_level_make(&cores->caches->i1);
        core->d1 = cache_level_make(&cores->caches->d1);
        core->ll = &cores->ll;
    }
    return core;
}
