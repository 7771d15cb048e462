#include "driver/analysis/accesses/core_caches.h"

typedef struct {
    const Site *site;
    DataMisses misses;
} Fetches;

static void add_fetches(Counters *sum, DataMisses misses)
{
    counters_add(sum,
                 &(Counters){.cache = {.i1 = misses.d1, .ll = misses.ll, .ll_fetches = misses.ll}});
}

struct Cores {
    const ProfileCaches *caches;
    CacheLevel ll;
    GArray *by_thread;      /* A pointer to each thread's Core, by thread id. */
    GArray *spare_core_ids; /* The core ids (uint32_t) of threads that have ended. */
    uint32_t next_core_id;
    GArray *fetches; /* The Fetches of each site, by site id. */
};

Cores *cores_new(const ProfileCaches *caches)
{
    Cores *cores = g_new(Cores, 1);
    *cores = (Cores){caches, caches ? cache_level_make(&caches->ll) : (CacheLevel){0},
                     g_array_new(FALSE, TRUE, sizeof(Core *)),
                     g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                     .fetches = g_array_new(FALSE, TRUE, sizeof(Fetches))};
    return cores;
}

static void end_thread(Cores *cores, uint32_t thread)
{
    Core *core = g_steal_pointer(ARRAY_SLOT(cores->by_thread, Core *, thread));
    if (!core)
        return;
    g_array_append_val(cores->spare_core_ids, core->core_id);
    cache_level_clear(&core->i1);
    cache_level_clear(&core->d1);
    g_array_unref(core->instrumented_blocks);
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
    g_array_unref(cores->fetches);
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

static void free_instrumented(void *slot)
{
    g_clear_pointer((InstrumentedBlock **)slot, instrumented_block_free);
}

Core *cores_find(Cores *cores, uint32_t thread)
{
    Core **slot = ARRAY_SLOT(cores->by_thread, Core *, thread);
    if (*slot)
        return *slot;
    Core *core = *slot = g_new0(Core, 1);
    core->instrumented_blocks = g_array_new(FALSE, TRUE, sizeof(InstrumentedBlock *));
    g_array_set_clear_func(core->instrumented_blocks, free_instrumented);
    GArray *spare = cores->spare_core_ids;
    core->core_id =
        spare->len ? g_array_index(spare, uint32_t, spare->len - 1) : cores->next_core_id++;
    g_array_set_size(spare, MAX(spare->len, 1) - 1);
    if (cores->caches) {
        core->i1 = cache_level_make(&cores->caches->i1);
        core->d1 = cache_level_make(&cores->caches->d1);
        core->ll = &cores->ll;
    }
    return core;
}

void cores_fetch(Cores *cores, Core *core, const Site *site, Counters *sum)
{
    const Missed missed =
        cache_access(&core->i1, core->ll, site->address, site->instruction.length);
    if (missed == MISSED_NONE)
        return;
    Fetches *fetches = ARRAY_SLOT(cores->fetches, Fetches, site->id);
    const DataMisses misses = missed_counts(missed);
    fetches->site = site;
    data_misses_add(&fetches->misses, &misses);
    add_fetches(sum, misses);
}

void cores_write(const Cores *cores, ProfileBuilder *builder)
{
    if (!cores->caches)
        return;

    builder_profile(builder)->cache = *cores->caches;
    for (uint32_t i = 0; i < cores->fetches->len; i++) {
        const Fetches *fetches = &g_array_index(cores->fetches, Fetches, i);
        if (fetches->site)
            add_fetches(&builder_row(builder, fetches->site)->counters, fetches->misses);
    }
}
