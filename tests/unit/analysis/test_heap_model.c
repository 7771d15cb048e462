/* Random allocations and accesses, against a model that keeps the owner of every byte. */
#include "tests/unit/analysis/profile_rows.h"

#include <string.h>

enum { SEEDS = 12, STEPS = 4000, MARGIN = 1024, MAX_ARENA = 1 << 18 };

typedef struct {
    uint32_t start, size, replaces;
    bool live;
    Traffic traffic;
} ModelBlock;

/* Positions are offsets from FREE_MEMORY. Heap blocks lie from MARGIN up to MARGIN + arena. */
typedef struct {
    FakeEngine *engine;
    GRand *random;
    uint32_t arena, count;
    uint32_t owners[MAX_ARENA + 2 * MARGIN]; /* The id of each byte's heap block, or 0. */
    ModelBlock blocks[STEPS + 1];
    Traffic heap, other;
    HeapAmount live, peak;
} HeapModel;

static uint32_t below(HeapModel *model, uint32_t limit)
{
    return (uint32_t)g_rand_int_range(model->random, 0, (int32_t)limit);
}

/* Returns a random heap block. It is often a recent one, so that the recorder's caches go stale. */
static ModelBlock *any_block(HeapModel *model)
{
    const uint32_t choices = below(model, 2) ? MIN(model->count, 3) : model->count;
    return &model->blocks[model->count ? model->count - below(model, choices) : 0];
}

/* An empty heap block still has an address of its own. */
static void set_live(HeapModel *model, ModelBlock *block, bool live)
{
    block->live = live;
    model->live.blocks += live ? 1 : UINT64_MAX;
    model->live.bytes += live ? block->size : -(uint64_t)block->size;
    if (live && model->live.bytes >= model->peak.bytes)
        model->peak = model->live;
    for (uint32_t i = 0; i < MAX(block->size, 1); i++)
        model->owners[block->start + i] = live ? (uint32_t)(block - model->blocks) : 0;
}

/* Places a new heap block at random. Returns its address, or 0 if that place is taken. */
static uint64_t try_block(HeapModel *model, uint32_t size, uint32_t replaces)
{
    const ModelBlock *near = any_block(model);
    const uint32_t starts[] = {near->start, near->start + near->size,
                               MARGIN + below(model, model->arena),
                               MARGIN + below(model, model->arena) / 16 * 16};
    const uint32_t start = starts[below(model, G_N_ELEMENTS(starts))];
    if (start < MARGIN || start + size >= MARGIN + model->arena)
        return 0;
    for (uint32_t i = 0; i < MAX(size, 1); i++)
        if (model->owners[start + i])
            return 0;
    model->blocks[++model->count] = (ModelBlock){start, size, replaces};
    set_live(model, &model->blocks[model->count], true);
    return FREE_MEMORY + start;
}

static void change_heap(HeapModel *model)
{
    const uint32_t size = below(model, below(model, 16) ? 48 : model->arena / 4);
    ModelBlock *old = any_block(model);
    const uint32_t action = old->live ? below(model, 4) : 0;
    if (action < 2) {
        allocate(model->engine, try_block(model, size, 0), size);
        return;
    }
    set_live(model, old, false);
    if (action == 2) {
        release(model->engine, FREE_MEMORY + old->start);
        return;
    }
    const uint64_t address = try_block(model, size + 1, (uint32_t)(old - model->blocks));
    if (!address)
        set_live(model, old, true);
    reallocate(model->engine, FREE_MEMORY + old->start, address, size + 1);
}

/* Charges one access. `bytes` has a bit for each byte from `start` on that it touches. */
static void charge(HeapModel *model, uint32_t start, uint32_t bytes, bool reads, bool writes)
{
    const Traffic one_access = {.loads = reads, .stores = writes};
    const Traffic one_byte = {.bytes_read = reads, .bytes_written = writes};
    const ModelBlock *last = NULL;
    for (uint32_t i = 0; i < 32; i++) {
        if (!(bytes >> i & 1))
            continue;
        ModelBlock *block = &model->blocks[model->owners[start + i]];
        traffic_add(block->size ? &model->heap : &model->other, &one_byte);
        if (!block->size)
            continue;
        traffic_add(&block->traffic, &one_byte);
        if (block != last)
            traffic_add(&block->traffic, &one_access);
        last = block;
    }
    if (bytes)
        traffic_add(last ? &model->heap : &model->other, &one_access);
}

static void access_memory(HeapModel *model)
{
    const ModelBlock *near = any_block(model);
    const uint32_t start = near->start && below(model, 4)
                               ? near->start - 12 + below(model, near->size + 16)
                               : MARGIN + below(model, model->arena);
    const uint64_t address = FREE_MEMORY + start;
    const uint32_t kind = below(model, 5);
    if (kind < 3) {
        (kind == 0 ? load : kind == 1 ? store : update)(model->engine, address);
        charge(model, start, 0xff, kind != 1, kind != 0);
    } else if (kind == 3) {
        const int32_t elements = (int32_t)below(model, 200) - 100;
        fill(model->engine, address, elements);
        for (int32_t i = 0; i != elements; i += elements < 0 ? -1 : 1)
            charge(model, start + (uint32_t)(4 * i), 0xf, false, true);
    } else {
        const uint8_t lanes = (uint8_t)below(model, 256);
        uint32_t bytes = 0;
        for (uint32_t lane = 0; lane < 8; lane++)
            bytes |= (lanes >> lane & 1U) * 0xf << 4 * lane;
        load_masked(model->engine, address, lanes);
        charge(model, start, bytes, true, false);
    }
}

static bool same_traffic(Traffic a, Traffic b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static void compare(const HeapModel *model, const Profile *profile, uint32_t seed)
{
    assert_true(model->count > STEPS / 50);
    assert_int_equal(profile->heap.allocations->len, model->count);
    for (uint32_t id = 1; id <= model->count; id++) {
        const ProfileAllocation *row = block_row(profile, id);
        const ModelBlock *block = &model->blocks[id];
        if (row->address != FREE_MEMORY + block->start || row->size != block->size ||
            row->replaces != block->replaces || row->freed == block->live ||
            !same_traffic(row->traffic, block->traffic))
            fail_msg("with seed %u, block %u differs from the model", seed, id);
    }
    if (!same_traffic(area_traffic(profile, "heap"), model->heap) ||
        !same_traffic(area_traffic(profile, "other"), model->other))
        fail_msg("with seed %u, the areas differ from the model", seed);
}

static void compare_origins(const HeapModel *model, const Profile *profile)
{
    HeapAmount unfreed = {0}, at_peak = {0};
    for (uint32_t i = 0; i < profile->heap.origins->len; i++) {
        const ProfileOrigin *origin = &g_array_index(profile->heap.origins, ProfileOrigin, i);
        unfreed = (HeapAmount){unfreed.blocks + origin->unfreed.blocks,
                               unfreed.bytes + origin->unfreed.bytes};
        at_peak = (HeapAmount){at_peak.blocks + origin->at_heap_peak.blocks,
                               at_peak.bytes + origin->at_heap_peak.bytes};
    }
    assert_memory_equal(&unfreed, &model->live, sizeof unfreed);
    assert_memory_equal(&at_peak, &model->peak, sizeof at_peak);
}

static void test_against_the_model(void **state)
{
    static const uint32_t arenas[] = {512, 3 * 4096, MAX_ARENA};
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree HeapModel *model = g_new0(HeapModel, 1);
        model->engine = start(state, (RecorderOptions){0});
        model->random = random;
        model->arena = arenas[seed % G_N_ELEMENTS(arenas)];
        enter(model->engine, "kernel");
        work(model->engine, 1);
        for (uint32_t step = 0; step < STEPS; step++)
            (below(model, 3) ? access_memory : change_heap)(model);
        const Profile *profile = finish(model->engine);
        compare(model, profile, seed);
        compare_origins(model, profile);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_against_the_model)};
    return run_with_fake_engine(tests, G_N_ELEMENTS(tests));
}
