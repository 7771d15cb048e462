/* This header says how a kind of table is declared, and has the helpers that several tables share.
 * Each other file in this folder defines some tables, and reports/report/table_registry.c lists
 * them. A table borrows text from the labels and from their profile. */
#pragma once

#include "reports/document/table.h"
#include "reports/labels/labels.h"

/* A table or a column may need a part of the profile, which it names by its PartId, or one of
 * these, which the report computes on request. */
enum {
    NEEDS_MODEL = PART_COUNT,
    NEEDS_SIZING,
    NEEDS_CPU,
    NEEDS_MEMORIES,
    NEEDS_SCHEDULE,
    NEEDS_DESIGNS,
    NEED_COUNT
};

/* Gives an empty table its columns and all its rows, in order. */
typedef void TableBuilder(Table *table, const Labels *labels);

/* Adds a table for each of the `top` hottest functions, files or structs (0 for all) to `tables`.
 */
typedef void SeriesBuilder(GPtrArray *tables, const char *name, const Labels *labels, uint64_t top);

typedef struct {
    const char *name; /* --table takes this name. A NULL name ends an array of kinds. */
    const char *title;
    TableBuilder *build;
    /* The table exists only if this need is met: a PartId, NEEDS_MODEL or the like. With 0 it
     * always exists. */
    uint32_t needs;
    /* Tells whether a report without --table shows the table, if it has rows. NULL means never. */
    bool (*on_screen)(const Labels *);
    /* The table is always short and a part of it would mislead, so --top does not apply. */
    bool never_cut;
    /* A kind that makes several tables has this in place of `build`. */
    SeriesBuilder *build_series;
    /* HTML lists the table under this heading. NULL continues the previous kind's chapter. */
    const char *chapter;
    bool is_for_people; /* CSV has the table only if --table names it. */
} TableKind;

/* Returns true. Most tables use this as their `on_screen`. */
bool tables_always(const Labels *labels);

/* Fills a table with an array of ProfileCount. `title` heads the column of names. */
void tables_list_counts(Table *table, const char *title, const GArray *counts);

/* Warns if some instructions were not understood, so that the counts of operations may be low. */
void tables_warn_of_unknown_instructions(Table *table, const Profile *profile);

/* Returns a cell with a function's label, which the HTML page links to that function's view. */
static inline Cell cell_function(const Labels *labels, uint32_t function)
{
    return cell_link(cell_text(labels_function(labels, function)), function);
}

/* Returns a cell with the source text of some code or, if there is none, with "in FUNCTION". */
Cell tables_source_or_function(Table *table, const Labels *labels, const char *source,
                               uint32_t function);

/* These macros come in pairs: some columns that several tables have, and the cells that fill
 * them. */
/* clang-format off */
#define TRAFFIC_COLUMNS                                                                            \
    {.key = "accesses"},                                                                           \
    {.key = "loads", .title = "Loads"},                                                            \
    {.key = "stores", .title = "Stores"},                                                          \
    {.key = "percent", .title = "Share"},                                                          \
    {.key = "bytes_read", .title = "Bytes read", .optional = true},                                \
    {.key = "bytes_written", .title = "Bytes written", .optional = true}
#define TRAFFIC_CELLS(traffic, all_accesses)                                                       \
    cell_count(traffic_accesses(traffic)),                                                         \
    cell_count((traffic)->loads),                                                                  \
    cell_count((traffic)->stores),                                                                 \
    cell_share(traffic_accesses(traffic), all_accesses),                                           \
    cell_count((traffic)->bytes_read),                                                             \
    cell_count((traffic)->bytes_written)

/* These columns show every member of a Cost except its instructions. */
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
    {"d1_misses", "D1 misses", .needs = PART_CACHE, .optional = true, .dropped_last = true},       \
    {"ll_misses", "LL misses", .needs = PART_CACHE, .optional = true, .dropped_last = true}
#define DATA_MISS_CELLS(misses) cell_count((misses)->d1), cell_count((misses)->ll)

/* The arguments set further members of the columns that have a title. */
#define MISS_COLUMNS(...)                                                                          \
    {"d1_misses", "D1 misses", .needs = PART_CACHE, .optional = true, .dropped_last = true,        \
     __VA_ARGS__},                                                                                 \
    {"mispredicts", "Mispredicts", .needs = PART_BRANCH, .optional = true, .dropped_last = true,   \
     __VA_ARGS__},                                                                                 \
    {"ll_misses", "LL misses", .needs = PART_CACHE, .optional = true, .dropped_last = true,        \
     __VA_ARGS__},                                                                                 \
    {"i1_misses", "I1 misses", .needs = PART_CACHE, .optional = true, __VA_ARGS__},                \
    {"branch_mispredicts", .needs = PART_BRANCH},                                                  \
    {"indirect_mispredicts", .needs = PART_BRANCH},                                                \
    {"tlb_misses", .needs = PART_TLB},                                                             \
    {"false_sharing", .needs = PART_SHARING},                                                      \
    {"true_sharing", .needs = PART_SHARING}
#define MISS_CELLS(counters)                                                                       \
    cell_count((counters)->cache.d1),                                                              \
    cell_count((counters)->branch.mispredicts + (counters)->branch.indirect_mispredicts),          \
    cell_count((counters)->cache.ll),                                                              \
    cell_count((counters)->cache.i1),                                                              \
    cell_count((counters)->branch.mispredicts),                                                    \
    cell_count((counters)->branch.indirect_mispredicts),                                           \
    cell_count((counters)->tlb.misses),                                                            \
    cell_count((counters)->sharing.false_sharing),                                                 \
    cell_count((counters)->sharing.true_sharing)

/* These columns say where an instruction is. People see its source line or, if it has none, its
 * module and offset. */
#define LOCATION_COLUMNS                                                                           \
    {.key = "function"}, {.key = "module"}, {.key = "offset"}, LINE_COLUMNS,                       \
    {.title = "Line", .elision = ELIDE_START}
#define LOCATION_CELLS(table, labels, at)                                                          \
    cell_text(labels_function(labels, (at)->function)),                                            \
    cell_text(labels_module_path(labels, (at)->module)),                                           \
    cell_address((at)->offset),                                                                    \
    LINE_CELLS(labels, at),                                                                        \
    cell_text(table_keep(table, labels_frame(labels,                                               \
        &(ProfileFrame){NULL, (at)->module, (at)->file, (at)->line, (at)->offset})))

#define LINE_COLUMNS {.key = "file"}, {.key = "line"}
#define LINE_CELLS(labels, at)                                                                     \
    cell_text(labels_file_path(labels, (at)->file)),                                               \
    cell_if(profile_has_line((at)->file, (at)->line), cell_number((at)->line))
/* clang-format on */
