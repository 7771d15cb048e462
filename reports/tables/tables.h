/* The tables. Each function gives an empty table its columns and all its rows, in order. A table
 * borrows text from the labels and from their profile. */
#pragma once

#include "reports/labels.h"
#include "reports/table.h"

typedef void TableBuilder(Table *table, const Labels *labels);

TableBuilder tables_summary;
TableBuilder tables_operations, tables_classes, tables_opcodes;
TableBuilder tables_system_calls, tables_vdso_calls;
TableBuilder tables_functions, tables_lines, tables_threads;
TableBuilder tables_memory, tables_globals;
TableBuilder tables_allocations, tables_sites, tables_sizes, tables_untouched, tables_reallocs;

/* Adds a table for each of the `top` hottest functions (0 for all) to `tables`. */
void tables_annotate(GPtrArray *tables, const char *name, const Labels *labels, uint64_t top);

/* Warns if some instructions were not understood, so that the counts of operations may be low. */
void tables_warn_of_unknown_instructions(Table *table, const Profile *profile);

/* Groups of columns that several tables have, and the cells that go with them. */
/* clang-format off */
#define TRAFFIC_COLUMNS                                                                            \
    {.key = "accesses"},                                                                           \
    {.key = "loads", .title = "Loads"},                                                            \
    {.key = "stores", .title = "Stores"},                                                          \
    {.key = "percent", .title = "Share"},                                                          \
    {.key = "bytes_read", .title = "Bytes read", .optional = true},                                \
    {.key = "bytes_written", .title = "Written", .optional = true}
#define TRAFFIC_CELLS(traffic, all_accesses)                                                       \
    cell_count(traffic_accesses(traffic)),                                                         \
    cell_count((traffic)->loads),                                                                  \
    cell_count((traffic)->stores),                                                                 \
    cell_share(traffic_accesses(traffic), all_accesses),                                           \
    cell_count((traffic)->bytes_read),                                                             \
    cell_count((traffic)->bytes_written)

/* All of a Cost but its instructions. */
#define COST_COLUMNS                                                                               \
    {.key = "loads", .title = "Loads", .optional = true},                                          \
    {.key = "stores", .title = "Stores", .optional = true},                                        \
    {.key = "bytes_read"},                                                                         \
    {.key = "bytes_written"},                                                                      \
    {.key = "branches"},                                                                           \
    {.key = "branches_taken"},                                                                     \
    {.key = "flops", .title = "FLOPs", .optional = true}
#define COST_CELLS(cost)                                                                           \
    cell_count((cost)->traffic.loads),                                                             \
    cell_count((cost)->traffic.stores),                                                            \
    cell_count((cost)->traffic.bytes_read),                                                        \
    cell_count((cost)->traffic.bytes_written),                                                     \
    cell_count((cost)->branches),                                                                  \
    cell_count((cost)->branches_taken),                                                            \
    cell_count((cost)->flops)

#define LINE_COLUMNS {.key = "file"}, {.key = "line"}
#define LINE_CELLS(labels, at)                                                                     \
    cell_text(labels_file_path(labels, (at)->file)),                                               \
    cell_if(labels_has_line((at)->file, (at)->line), cell_number((at)->line))
/* clang-format on */
