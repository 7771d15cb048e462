#include "reports/tables/cpu.h"

static void tables_cpu(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "cpu", .title = "Processor"},
        {.key = "cycles", .title = "Cycles"},
        {.key = "cycles_per_call", .title = "Cycles per call"},
        {.key = "instructions_per_cycle", .title = "Instructions per cycle"},
        {.key = "simulated_instructions"},
    };
    const CpuEstimate *estimate = labels->hardware.cpu;
    const Profile *profile = labels->profile;
    const uint64_t cycles = cpu_whole_cycles(estimate->cycles);
    TABLE_SET_COLUMNS(table, columns);
    table->layout = LAYOUT_RECORD;
    TABLE_ADD(table, cell_text(estimate->cpu), cell_if(estimate->simulated, cell_count(cycles)),
              cell_if(profile->calls > 1, cell_ratio(cycles, profile->calls)),
              cell_ratio(estimate->simulated, cycles), cell_count(estimate->simulated));
    if (estimate->simulated < profile->totals.instructions) {
        const uint64_t left = profile->totals.instructions - estimate->simulated;
        g_autofree char *count = display_quantity(left, "instruction");
        g_autofree char *share = display_share((double)left / (double)profile->totals.instructions);
        table_warn(table,
                   "Not in these cycles: %s (%s) in blocks that are cold, or that llvm-mca cannot "
                   "run on this processor.",
                   count, share);
    }
    table_remark(table,
                 "A first-order estimate from llvm-mca: no cache misses and no mispredictions.");
}

static void tables_blocks(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "cycles", .title = "Cycles"},
        {.key = "percent", .title = "Share"},
        {.key = "runs", .title = "Runs"},
        {.key = "cycles_each", .title = "Cycles per run"},
        {.key = "instructions", .title = "Instructions"},
        {.key = "module"},
        {.key = "offset", .title = "Offset", .optional = true},
        LINE_COLUMNS,
        {.title = "Line", .elision = ELIDE_START},
        {.key = "function", .title = "Function", .elision = ELIDE_NAME},
    };
    const CpuEstimate *estimate = labels->hardware.cpu;
    TABLE_SET_COLUMNS(table, columns);
    for (uint32_t i = 0; i < estimate->blocks->len; i++) {
        const CpuBlock *block = &g_array_index(estimate->blocks, CpuBlock, i);
        const ProfileInstruction *first =
            &g_array_index(labels->profile->instructions, ProfileInstruction, block->first);
        const uint64_t cycles = cpu_whole_cycles(block->cycles * (double)block->runs);
        const bool is_known = block->cycles > 0;
        TABLE_ADD(table, cell_if(is_known, cell_count(cycles)),
                  cell_if(is_known, cell_share(cycles, cpu_whole_cycles(estimate->cycles))),
                  cell_count(block->runs),
                  cell_if(is_known, (Cell){.type = CELL_RATIO, .real = block->cycles}),
                  cell_count(block->length), cell_text(labels_module_path(labels, first->module)),
                  cell_address(first->offset), LINE_CELLS(labels, first),
                  cell_text(table_keep(table, labels_line(labels, first->file, first->line))),
                  cell_function(labels, first->function));
    }
    table_sort(table, "cycles");
}

const TableKind cpu_tables[] = {
    {"cpu", "Cycles on a real processor", tables_cpu, .on_screen = tables_always, .never_cut = true,
     .needs = NEEDS_CPU},
    {"blocks", "Cycles by basic block", tables_blocks, .on_screen = tables_always,
     .needs = NEEDS_CPU},
    {0},
};
