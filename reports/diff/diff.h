/* A diff holds what changed between two profiles or two functions, and sentences on why that may
 * matter. docs/diff.md has the rules. */
#pragma once

#include "reports/diff/side.h"

typedef enum {
    DIFF_SUMMARY,
    DIFF_CAUSES,
    DIFF_OPERATIONS,
    DIFF_SOFTWARE,
    DIFF_OPCODES,
    DIFF_FUNCTIONS,
    DIFF_PATH,
    DIFF_MEMORY,
    DIFF_SITES,
    DIFF_OBJECTS,
    DIFF_MISSES,
    DIFF_MISS_LINES,
    DIFF_BRANCHES,
    DIFF_MISPREDICTS,
    DIFF_ENERGY,
    DIFF_CYCLES,
    DIFF_SECTIONS,
} DiffSectionId;

/* This joins the old and the new name of a row whose name changed. */
#define DIFF_ARROW " -> "

typedef struct {
    const char *name;
    /* The detail is an operation's type, the name of a measure, a line's function, or NULL. */
    const char *detail;
    const char *title; /* People see a total under this title. */
    uint64_t counts[SIDES];
    bool is_estimate; /* The row has `estimates` in place of `counts`. */
    double estimates[SIDES];
    /* For a total, `missing` says why it cannot be compared, and `doubt` why --fail-if cannot rely
     * on it. Each is NULL if there is no such reason. */
    const char *missing, *doubt;
    bool is_repeat; /* It equals another total, so only JSON has it. */
} DiffRow;

typedef struct {
    /* The summary has a DiffRow for every total. Other sections have only the rows that changed,
     * the biggest change first. */
    GArray *rows;
    const char *missing; /* This says why the section cannot be compared, or is NULL. */
} DiffSection;

typedef struct {
    DiffSide sides[SIDES];
    DiffScope scope;
    const Model *model; /* The model may be NULL. */
    DiffSection sections[DIFF_SECTIONS];
    /* This says which run is incomplete and why. It is NULL if both are complete. */
    const char *incomplete;
    /* This says why incomplete runs keep --fail-if from a verdict. It is NULL if they do not. */
    const char *no_verdict;
    GPtrArray *explanation, *warnings; /* Both hold sentences (const char *). */
    /* This many warnings, the first ones, are about the counts. The rest are about the estimate. */
    uint32_t count_warnings;
    GPtrArray *owned;
} Diff;

void diff_free(Diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)

/* Returns the summary's row with that name, or NULL. */
const DiffRow *diff_total(const Diff *diff, const char *name);

static inline const DiffRow *diff_row(const DiffSection *section, uint32_t index)
{
    return &g_array_index(section->rows, DiffRow, index);
}

/* A long double holds every count exactly. */
static inline long double diff_value(const DiffRow *row, int side)
{
    return row->is_estimate ? (long double)row->estimates[side] : (long double)row->counts[side];
}

static inline long double diff_change(const DiffRow *row)
{
    return diff_value(row, NEW) - diff_value(row, OLD);
}

/* Returns a row's detail as people read it, such as "D1 misses" for "d1_misses". It may be NULL. */
const char *diff_detail_title(DiffSectionId section, const DiffRow *row);

/* Describes a change, as in "1,000 to 1,100 pJ (+10.0%)" for the unit " pJ". The caller frees the
 * text. */
char *diff_describe(const DiffRow *row, const char *unit);
/* Returns a text such as "1,200 times" for growth so large that nobody could read it as a
 * percentage, and otherwise NULL. The caller frees it. */
char *diff_describe_factor(const DiffRow *row);

/* These return text that lives as long as the diff. diff_keep() takes ownership of `text`, which
 * may be NULL. */
const char *diff_keep(Diff *diff, char *text);
const char *diff_printf(Diff *diff, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define DIFF_WARN(diff, ...)                                                                       \
    g_ptr_array_add((diff)->warnings, (gpointer)diff_printf(diff, __VA_ARGS__))

/* Returns the row with this name and detail, and appends one if there is none. The pointer is valid
 * until the next row is appended. */
DiffRow *diff_find_row(DiffSection *section, const char *name, const char *detail);
