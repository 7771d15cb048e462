/* The tables. Each function gives an empty table its columns and all its rows, in order. A table
 * borrows text from the labels and from their profile. */
#pragma once

#include "reports/document/table.h"
#include "reports/labels/labels.h"

typedef void TableBuilder(Table *table, const Labels *labels);

TableBuilder tables_summary;
TableBuilder tables_operations, tables_software, tables_classes, tables_opcodes;
TableBuilder tables_system_calls, tables_vdso_calls;
TableBuilder tables_functions, tables_lines, tables_threads;
TableBuilder tables_memory, tables_globals;
TableBuilder tables_allocations, tables_sites, tables_sizes, tables_untouched, tables_reallocs;
TableBuilder tables_cache, tables_misses, tables_branches, tables_mispredicts;
TableBuilder tables_objects, tables_types, tables_fields, tables_advice;
TableBuilder tables_strides, tables_patterns;
TableBuilder tables_roles, tables_parallelism, tables_path;
TableBuilder tables_cpu, tables_blocks;
TableBuilder tables_estimate, tables_models, tables_sizing, tables_units;

/* Adds a table for each of the `top` hottest functions, files or structs (0 for all) to `tables`.
 */
typedef void SeriesBuilder(GPtrArray *tables, const char *name, const Labels *labels, uint64_t top);

SeriesBuilder tables_annotate, tables_source, tables_layout;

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

#define DATA_MISS_COLUMNS                                                                          \
    {"d1_misses", "D1 misses", .needs = ANALYSIS_CACHE, .optional = true, .lingers = true},        \
    {"ll_misses", "LL misses", .needs = ANALYSIS_CACHE, .optional = true, .lingers = true}
#define DATA_MISS_CELLS(misses) cell_count((misses)->d1), cell_count((misses)->ll)

/* The arguments are further members of the columns that people see. */
#define MISS_COLUMNS(...)                                                                          \
    {"d1_misses", "D1 misses", .needs = ANALYSIS_CACHE, .optional = true, .lingers = true,         \
     __VA_ARGS__},                                                                                 \
    {"mispredicts", "Mispredicts", .needs = ANALYSIS_BRANCH, .optional = true, .lingers = true,    \
     __VA_ARGS__},                                                                                 \
    {"ll_misses", "LL misses", .needs = ANALYSIS_CACHE, .optional = true, .lingers = true,         \
     __VA_ARGS__},                                                                                 \
    {"i1_misses", "I1 misses", .needs = ANALYSIS_CACHE, .optional = true, __VA_ARGS__},            \
    {"branch_mispredicts", .needs = ANALYSIS_BRANCH},                                              \
    {"indirect_mispredicts", .needs = ANALYSIS_BRANCH}
#define MISS_CELLS(misses)                                                                         \
    cell_count((misses)->d1),                                                                      \
    cell_count((misses)->mispredicts + (misses)->indirect_mispredicts),                            \
    cell_count((misses)->ll),                                                                      \
    cell_count((misses)->i1),                                                                      \
    cell_count((misses)->mispredicts),                                                             \
    cell_count((misses)->indirect_mispredicts)

/* Where an instruction is. People get its line, or else its module and offset. */
#define PLACE_COLUMNS                                                                              \
    {.key = "function"}, {.key = "module"}, {.key = "offset"}, LINE_COLUMNS,                       \
    {.title = "Line", .elision = ELIDE_START}
#define PLACE_CELLS(table, labels, at)                                                             \
    cell_text(labels_function(labels, (at)->function)),                                            \
    cell_text(labels_module_path(labels, (at)->module)),                                           \
    cell_address((at)->offset),                                                                    \
    LINE_CELLS(labels, at),                                                                        \
    cell_text(table_keep(table, labels_frame(labels,                                               \
        &(ProfileFrame){NULL, (at)->module, (at)->file, (at)->line, (at)->offset})))

#define LINE_COLUMNS {.key = "file"}, {.key = "line"}
#define LINE_CELLS(labels, at)                                                                     \
    cell_text(labels_file_path(labels, (at)->file)),                                               \
    cell_if(labels_has_line((at)->file, (at)->line), cell_number((at)->line))
/* clang-format on */
