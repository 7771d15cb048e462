/* What changed between two profiles or two functions, and why that may matter. docs/diff.md has the
 * rules. */
#pragma once

#include "reports/diff/side.h"

typedef enum {
    DIFF_SUMMARY,
    DIFF_OPERATIONS,
    DIFF_SOFTWARE,
    DIFF_OPCODES,
    DIFF_FUNCTIONS,
    DIFF_PATH,
    DIFF_MEMORY,
    DIFF_SITES,
    DIFF_OBJECTS,
    DIFF_MISSES,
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
    const char *detail; /* an operation's type, what is counted, or a line's function; or NULL */
    const char *title;  /* of a total, for people */
    uint64_t counts[SIDES];
    bool is_estimate; /* and so has `estimates` in place of `counts` */
    double estimates[SIDES];
    /* Of a total: why it cannot be compared; and why a gate cannot rest on it. Or NULL. */
    const char *missing, *doubt;
} DiffRow;

typedef struct {
    GArray *rows;        /* DiffRow: every total; elsewhere what changed, the most first */
    const char *missing; /* why it cannot be compared, or NULL */
} DiffSection;

typedef struct {
    DiffSide sides[SIDES];
    DiffScope scope;
    const Model *model; /* may be NULL */
    DiffSection sections[DIFF_SECTIONS];
    const char *incomplete;            /* which side is, and why; or NULL */
    GPtrArray *explanation, *warnings; /* const char *: sentences */
    uint32_t count_warnings; /* how many of those, the first, are not about the estimate */
    GPtrArray *owned;
} Diff;

void diff_free(Diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)

/* The summary's row of that name, or NULL. */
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

/* "1,000 to 1,100 pJ (+10.0%)" for a `unit` of " pJ". The caller frees it. */
char *diff_describe(const DiffRow *row, const char *unit);

/* These return text that lives as long as the diff. The first takes over `text`, or NULL. */
const char *diff_keep(Diff *diff, char *text);
const char *diff_printf(Diff *diff, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define DIFF_WARN(diff, ...)                                                                       \
    g_ptr_array_add((diff)->warnings, (gpointer)diff_printf(diff, __VA_ARGS__))

/* The row with these names, which is appended if there is none. It moves when another is. */
DiffRow *diff_find_row(DiffSection *section, const char *name, const char *detail);
