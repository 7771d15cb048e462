/* Critical paths of random instructions, against a model that keeps every execution and every byte.
 */
#include <string.h>

#include "driver/analysis/dataflow/thread_state.h"
#include "tests/unit/analysis/fake_engine.h"

enum { SEEDS = 8, SITES = 24, CELLS = 6, BYTES = 300, EXECUTIONS = 100000 };

/* The bytes lie across the edge of a page. */
#define FIRST_BYTE (FREE_MEMORY - BYTES / 2)

typedef struct {
    uint64_t cells[CELLS], bytes[BYTES + 16];
    uint64_t floor, longest;
} Depths;

/* Returns a random instruction. Some move two registers of one cell each, some write their base
 * register back, and some have a condition. */
static StaticInstruction *draw_insn(GRand *random, uint32_t id, Site *site, SourceGraph *graph)
{
    enum { STORES, LOADS, BOTH };
    const int32_t access = g_rand_int_range(random, 0, 6);
    const uint16_t size = (uint16_t)(1 << g_rand_int_range(random, 0, 5));
    static const Module module;
    *site = (Site){
        id, .module = &module,
        .instruction = {.operand_count = access <= BOTH,
                        .operands = {{.size = size, .reads = access != STORES, access != LOADS}}}};
    Dependences cells = {(uint8_t)g_rand_int_range(random, 0, 3),
                         access <= BOTH && g_rand_boolean(random), access != STORES};
    for (uint32_t i = 0; i < 2; i++) {
        cells.inputs[i] = (uint8_t)g_rand_int_range(random, 0, CELLS);
        cells.outputs[i] = (uint8_t)g_rand_int_range(random, 0, CELLS);
    }
    cells.addresses[0] = cells.updates[0] = (uint8_t)g_rand_int_range(random, 0, CELLS);
    cells.condition_count = g_rand_int_range(random, 0, 4) == 0;
    cells.conditions[0] = (uint8_t)g_rand_int_range(random, 0, CELLS);
    cells.update_count = cells.address_count && g_rand_boolean(random);
    if (access < BOTH && size > 1 && g_rand_boolean(random)) {
        cells.part_size = (uint8_t)(size / 2);
        cells.part_cells = 1;
        cells.input_count = access == LOADS ? 0 : 2;
        cells.output_count = access == LOADS ? 2 : 0;
    }
    StaticInstruction *insn = static_instruction_new(graph, site, &cells);
    insn->latency = (uint32_t)g_rand_int_range(random, 0, 6);
    insn->load_latency = access == LOADS || access == BOTH ? 4 : 0;
    for (StaticInstruction *piece = insn->pieces; piece < insn->pieces + insn->piece_count;
         piece++) {
        piece->latency = insn->latency;
        piece->load_latency = piece->is_update ? 0 : insn->load_latency;
    }
    return insn;
}

static void execute_naively(Depths *depths, const StaticInstruction *insn, uint64_t offset,
                            uint64_t wait, uint64_t weight)
{
    const Dependences *cells = &insn->dependences;
    const MemoryOperand *operand = &insn->site->instruction.operands[0];
    const uint32_t parts = cells->part_size ? 2 : 1;
    const uint32_t size = insn->value_count ? operand->size / parts : 0;
    uint64_t before[CELLS];
    memcpy(before, depths->cells, sizeof before);
    const uint64_t base =
        MAX(depths->floor, cells->address_count ? before[cells->addresses[0]] : 0);
    const uint64_t decided = cells->condition_count ? before[cells->conditions[0]] : 0;
    for (uint32_t part = 0; part < parts; part++, offset += size) {
        uint64_t ready = base;
        for (uint32_t i = 0; operand->reads && i < size; i++)
            ready = MAX(ready, depths->bytes[offset + i]);
        ready = MAX(ready + wait, decided);
        for (uint32_t i = 0; i < cells->input_count; i++)
            if (parts == 1 || i == part)
                ready = MAX(ready, before[cells->inputs[i]]);
        ready += weight;
        if (cells->output_count)
            depths->cells[cells->outputs[part]] = ready;
        for (uint32_t i = 0; operand->writes && i < size; i++)
            depths->bytes[offset + i] = ready;
        depths->longest = MAX(depths->longest, ready);
    }
    if (cells->update_count)
        depths->cells[cells->updates[0]] = MAX(base, decided) + weight;
}

/* The contributions must add up to the path, and each must be a length that its number of
 * executions can have. */
static void check_path(const Chains *chains, StaticInstruction *const *insns, uint32_t measure,
                       uint64_t expected)
{
    assert_int_equal(chains_length(chains, chains->longest), expected);
    g_autoptr(GArray) contributions = chains_describe(chains);
    uint64_t sum = 0;
    for (uint32_t id = 0; id < contributions->len; id++) {
        const PathContribution *contribution = &g_array_index(contributions, PathContribution, id);
        const uint64_t least = measure == BY_COUNT ? 1 : insns[id]->latency;
        const uint64_t most = measure == BY_COUNT ? 1 : least + insns[id]->load_latency;
        assert_in_range(contribution->length, contribution->count * least,
                        contribution->count * most);
        sum += contribution->length;
    }
    assert_int_equal(sum, expected);
    assert_in_range(chains->capacity, 1, EXECUTIONS / 4);
}

static void run_seed(uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree Site *sites = g_new(Site, SITES);
    StaticInstruction *insns[SITES];
    SourceGraph graph = graph_make();
    for (uint32_t i = 0; i < SITES; i++)
        insns[i] = draw_insn(random, i, &sites[i], &graph);
    ThreadState *thread_state = thread_state_new(&graph, MEASURES);
    Depths depths[MEASURES] = {0};
    for (uint32_t i = 0; i < EXECUTIONS; i++) {
        if (i % (seed * seed * 2000) == 0) {
            thread_state_begin_call(thread_state, i + 1);
            for (uint32_t m = 0; m < MEASURES; m++)
                depths[m].floor = depths[m].longest;
        }
        StaticInstruction *insn = insns[g_rand_int_range(random, 0, SITES)];
        /* The first accesses are aligned, so that pages already hold values when they are
         * refined. */
        const uint64_t address =
            (FIRST_BYTE + 8 + (uint64_t)g_rand_int_range(random, 0, BYTES - 8)) &
            (i < 500 ? ~UINT64_C(7) : UINT64_MAX);
        thread_state_run(thread_state, &insn, 1, &address, true);
        execute_naively(&depths[BY_COUNT], insn, address - FIRST_BYTE, 0, 1);
        execute_naively(&depths[BY_LATENCY], insn, address - FIRST_BYTE, insn->load_latency,
                        insn->latency);
    }
    for (uint32_t m = 0; m < MEASURES; m++)
        check_path(&thread_state->chains[m], insns, m, depths[m].longest);
    thread_state_free(thread_state);
    graph_clear(&graph);
    for (uint32_t i = 0; i < SITES; i++)
        g_free(insns[i]);
}

static void paths_are_those_of_a_naive_model(void **state)
{
    for (uint32_t seed = 1; seed <= SEEDS; seed++)
        run_seed(seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(paths_are_those_of_a_naive_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
