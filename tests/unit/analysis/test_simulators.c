/* The simulators, through a recorder, against models that are written for clarity alone. */
#include "driver/analysis/accesses/strides.h"
#include "driver/analysis/branch/predictor.h"
#include "tests/unit/analysis/fake_engine.h"

#include <string.h>

enum { SEEDS = 40, STEPS = 1500, THREADS = 3, SPAN = 3000 };

/* Remembers when every line was last used. A line is held unless `ways` others of its set have been
 * used since. */
typedef struct {
    CacheGeometry geometry;
    GArray *uses; /* The numbers of the lines that were used, oldest first. */
} NaiveCache;

static bool naive_misses_line(NaiveCache *cache, uint64_t line)
{
    const CacheGeometry *geometry = &cache->geometry;
    const uint64_t sets = geometry->size / geometry->line / geometry->ways;
    uint64_t newer = 0;
    bool is_held = false;
    for (uint32_t i = cache->uses->len; i-- > 0;) {
        const uint64_t other = g_array_index(cache->uses, uint64_t, i);
        if (other == line) {
            is_held = newer < geometry->ways;
            g_array_remove_index(cache->uses, i);
            break;
        }
        newer += other % sets == line % sets;
    }
    g_array_append_val(cache->uses, line);
    return !is_held;
}

static bool naive_misses(NaiveCache *cache, uint64_t address, uint64_t size)
{
    bool missed = false;
    for (uint64_t byte = address; byte < address + size; byte++)
        missed |= naive_misses_line(cache, byte / cache->geometry.line);
    return missed;
}

typedef struct {
    int counters[128][128]; /* These are indexed by the last seven outcomes, and by the address. */
    bool outcomes[7];
} NaivePredictor;

static bool naive_mispredicts(NaivePredictor *predictor, uint64_t address, bool taken)
{
    int history = 0;
    for (int i = 0; i < 7; i++)
        history += predictor->outcomes[i] << i;
    int *counter = &predictor->counters[history][address % 128];
    const bool predicted = *counter >= 2;
    *counter = CLAMP(*counter + (taken ? 1 : -1), 0, 3);
    memmove(predictor->outcomes + 1, predictor->outcomes, 6);
    predictor->outcomes[0] = taken;
    return predicted != taken;
}

typedef struct {
    NaiveCache i1[THREADS + 1], d1[THREADS + 1], ll;
    NaivePredictor predictors[THREADS + 1];
    Counters misses;
    bool touched[SPAN + 512];
} NaiveMachine;

typedef enum { LOAD, STORE, UPDATE, BRANCH, FILL, MASKED, KINDS } Kind;

/* The offset and length of each kind of instruction in the fake engine's functions. */
static const struct {
    uint32_t offset, length;
} encodings[KINDS] = {[BRANCH] = {8, 2},  [LOAD] = {10, 3}, [STORE] = {13, 4},
                      [UPDATE] = {17, 3}, [FILL] = {20, 2}, [MASKED] = {22, 5}};

static void fetch(NaiveMachine *machine, uint32_t thread, uint64_t address, uint64_t size)
{
    if (!naive_misses(&machine->i1[thread], address, size))
        return;
    const bool is_far = naive_misses(&machine->ll, address, size);
    counters_add(&machine->misses,
                 &(Counters){.cache.i1 = 1, .cache.ll = is_far, .cache.ll_fetches = is_far});
}

static void access_data(NaiveMachine *machine, uint32_t thread, uint64_t address, uint64_t size,
                        bool is_store)
{
    if (!naive_misses(&machine->d1[thread], address, size))
        return;
    const bool is_far = naive_misses(&machine->ll, address, size);
    counters_add(&machine->misses,
                 &(Counters){.cache.d1 = 1, is_far, is_store, is_store && is_far});
}

static void touch(NaiveMachine *machine, uint64_t address, uint64_t size)
{
    memset(&machine->touched[address - FREE_MEMORY], true, size);
}

static void act(FakeEngine *engine, NaiveMachine *machine, GRand *random, uint32_t thread,
                uint64_t function)
{
    const Kind kind = g_rand_int_range(random, 0, KINDS);
    const uint64_t address = FREE_MEMORY + 128 + (uint64_t)g_rand_int_range(random, 0, SPAN);
    const uint64_t pc = function + encodings[kind].offset;
    fetch(machine, thread, pc, encodings[kind].length);
    const uint32_t repeats =
        g_rand_int_range(random, 0, 50) ? 0 : (uint32_t)g_rand_int_range(random, 1, 120);
    for (uint32_t i = 0; kind == BRANCH && i < repeats; i++)
        fetch(machine, thread, pc, encodings[kind].length);
    if (kind == BRANCH) {
        const bool taken = g_rand_int_range(random, 0, 5) > 0;
        branch(engine, taken);
        if (repeats)
            repeat(engine, repeats, 0);
        for (uint32_t i = 0; i <= repeats; i++)
            machine->misses.branch.mispredicts +=
                naive_mispredicts(&machine->predictors[thread], pc, taken);
    } else if (kind == FILL) {
        const int32_t elements = g_rand_int_range(random, -20, 20);
        fill(engine, address, elements);
        for (int64_t n = 0; n != elements; n += elements < 0 ? -1 : 1) {
            access_data(machine, thread, address + 4 * (uint64_t)n, 4, true);
            touch(machine, address + 4 * (uint64_t)n, 4);
        }
    } else if (kind == MASKED) {
        const uint8_t lanes = (uint8_t)g_rand_int(random);
        load_masked(engine, address, lanes);
        const int first = g_bit_nth_lsf(lanes, -1), last = g_bit_nth_msf(lanes, -1);
        if (lanes)
            access_data(machine, thread, address + 4 * (uint64_t)first,
                        4 * (uint64_t)(last - first + 1), false);
        for (uint64_t lane = 0; lane < 8; lane++)
            touch(machine, address + 4 * lane, 4 * (uint64_t)(lanes >> lane & 1));
    } else {
        (kind == LOAD ? load : kind == STORE ? store : update)(engine, address);
        /* A loop walks down towards FREE_MEMORY. */
        const uint64_t step = (address - FREE_MEMORY) / (repeats + 1);
        if (repeats)
            repeat(engine, repeats, -(int64_t)step);
        for (uint32_t i = 0; i <= repeats; i++) {
            if (i > 0)
                fetch(machine, thread, pc, encodings[kind].length);
            access_data(machine, thread, address - i * step, 8, kind == STORE);
            touch(machine, address - i * step, 8);
        }
    }
}

static CacheGeometry draw_geometry(GRand *random, int32_t most_set_bits)
{
    const uint64_t line = UINT64_C(4) << g_rand_int_range(random, 0, 6);
    const uint64_t ways = (uint64_t)g_rand_int_range(random, 1, 6);
    return (CacheGeometry){line * ways << g_rand_int_range(random, 0, most_set_bits + 1), ways,
                           line};
}

static NaiveCache naive_cache(CacheGeometry geometry)
{
    return (NaiveCache){geometry, g_array_new(FALSE, FALSE, sizeof(uint64_t))};
}

static void check_working_set(const NaiveMachine *machine, const Profile *profile,
                              uint64_t line_size)
{
    uint64_t bytes = 0, lines = 0, last_line = UINT64_MAX;
    for (uint64_t i = 0; i < sizeof machine->touched; i++) {
        bytes += machine->touched[i];
        lines += machine->touched[i] && i / line_size != last_line;
        last_line = machine->touched[i] ? i / line_size : last_line;
    }
    assert_int_equal(profile->objects.working_set.bytes, bytes);
    assert_int_equal(profile->objects.working_set.lines, lines);
}

/* Returns a geometry as --d1 takes it. */
static char *spell(CacheGeometry geometry)
{
    return g_strdup_printf("%ju,%ju,%ju", (uintmax_t)geometry.size, (uintmax_t)geometry.ways,
                           (uintmax_t)geometry.line);
}

static void run_seed(void **state, uint32_t seed)
{
    static const char *const functions[] = {NULL, "kernel", "second_kernel", "kernel"};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    const ProfileCaches caches = {draw_geometry(random, 1), draw_geometry(random, 3),
                                  draw_geometry(random, 5)};
    g_autofree char *i1 = spell(caches.i1), *d1 = spell(caches.d1), *ll = spell(caches.ll);
    const OptionValues values[] = {{"i1", (const char *[]){i1, NULL}},
                                   {"d1", (const char *[]){d1, NULL}},
                                   {"ll", (const char *[]){ll, NULL}},
                                   {0}};
    FakeEngine *engine = start(state, (RecorderOptions){.parts = {[PART_CACHE] = true,
                                                                  [PART_BRANCH] = true,
                                                                  [PART_OBJECTS] = true,
                                                                  [PART_FIELDS] = seed % 2},
                                                        .values = values});
    g_autofree NaiveMachine *machine = g_new0(NaiveMachine, 1);
    machine->ll = naive_cache(caches.ll);
    for (uint64_t at = 200; at < SPAN; at += 400)
        allocate(engine, FREE_MEMORY + at, (uint64_t)g_rand_int_range(random, 1, 401));
    for (uint32_t thread = 1; thread <= THREADS; thread++) {
        machine->i1[thread] = naive_cache(caches.i1);
        machine->d1[thread] = naive_cache(caches.d1);
        switch_to(engine, thread);
        enter(engine, functions[thread]);
    }
    for (uint32_t step = 0, thread = THREADS; step < STEPS; step++) {
        if (step % 50 == 0)
            switch_to(engine, thread = (uint32_t)g_rand_int_range(random, 1, THREADS + 1));
        act(engine, machine, random, thread, address_of_function(engine, functions[thread]));
    }

    const Profile *profile = finish(engine);
    assert_memory_equal(&profile->counters, &machine->misses, sizeof(Counters));
    uint64_t by_area = 0;
    for (uint32_t i = 0; i < profile->addresses.areas->len; i++)
        by_area += g_array_index(profile->addresses.areas, ProfileArea, i).misses.d1;
    assert_int_equal(by_area, machine->misses.cache.d1);
    check_working_set(machine, profile, caches.d1.line);
    for (uint32_t thread = 1; thread <= THREADS; thread++) {
        g_array_unref(machine->i1[thread].uses);
        g_array_unref(machine->d1[thread].uses);
    }
    g_array_unref(machine->ll.uses);
}

static void the_recorder_agrees_with_naive_models(void **state)
{
    for (uint32_t seed = 1; seed <= SEEDS; seed++)
        run_seed(state, seed);
}

/* The test has many branches, so that they share counters and targets. */
static void the_predictor_agrees_with_a_naive_one(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree Predictor *predictor = g_new0(Predictor, 1);
    g_autofree NaivePredictor *naive = g_new0(NaivePredictor, 1);
    uint64_t targets[512] = {0};
    for (uint32_t i = 0; i < 100000; i++) {
        const uint64_t address = 0x401000 + (uint64_t)g_rand_int_range(random, 0, 40) * 48;
        const bool taken = g_rand_int_range(random, 0, 10) < (int32_t)(address / 48 % 11);
        assert_int_equal(predictor_misses_branch(predictor, &predictor->history, address, taken),
                         naive_mispredicts(naive, address, taken));
        const uint64_t target = 0x500000 + taken;
        assert_int_equal(predictor_misses_target(predictor, address, target),
                         targets[address & 511] != target);
        targets[address & 511] = target;
    }
}

/* Takes WALKED steps. `noise` in a hundred are random, and the rest have one of `kinds` strides. */
static void check_strides(uint32_t seed, int32_t kinds, int32_t noise)
{
    enum { WALKED = 20000, UNIT = 24 };
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    uint64_t truth[STRIDES_FOLLOWED] = {0};
    uint64_t address = UINT64_C(1) << 40;
    Strides strides = {0};
    strides_restart(&strides, address);
    strides_step(&strides, address);
    for (uint32_t i = 0; i < WALKED; i++) {
        const int32_t kind = g_rand_int_range(random, 0, kinds);
        /* The first steps are noise too, so that noise takes every slot. */
        const bool is_noise = noise && (i < 100 || g_rand_int_range(random, 0, 100) < noise);
        truth[kind] += !is_noise;
        address -= is_noise ? 1 + UNIT * (uint64_t)g_rand_int_range(random, 0, 1 << 20)
                            : UNIT * (uint64_t)kind;
        strides_step(&strides, address);
    }
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(ProfileStride));
    strides_list(&strides, (ProfileStride){.kind = "load"}, rows);
    strides_combine(rows);
    assert_int_equal(rows->len, kinds + 1);
    uint64_t total = 0;
    for (uint32_t i = 0; i < rows->len; i++) {
        const ProfileStride *row = &g_array_index(rows, ProfileStride, i);
        const uint64_t expected = truth[-row->stride / UNIT];
        if (row->regular)
            assert_in_range(row->count, noise ? expected - expected / 100 : expected, expected);
        total += row->count;
    }
    assert_int_equal(total, WALKED + 1);
}

static void few_strides_are_exact_and_frequent_ones_survive_noise(void **state)
{
    for (uint32_t seed = 1; seed <= STRIDES_FOLLOWED; seed++) {
        check_strides(seed, (int32_t)seed, 0);
        check_strides(seed, 2, 50);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_recorder_agrees_with_naive_models),
        cmocka_unit_test(the_predictor_agrees_with_a_naive_one),
        cmocka_unit_test(few_strides_are_exact_and_frequent_ones_survive_noise),
    };
    return run_with_fake_engine(tests, G_N_ELEMENTS(tests));
}
