/* What the files that build a Diff share. */
#pragma once

#include "reports/diff/diff.h"

/* These return text that lives as long as the diff. The first takes over `text`, or NULL. */
const char *diff_keep(Diff *diff, char *text);
const char *diff_printf(Diff *diff, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define DIFF_WARN(diff, ...)                                                                       \
    g_ptr_array_add((diff)->warnings, (gpointer)diff_printf(diff, __VA_ARGS__))

/* Why each part of the profiles cannot be compared, or NULL. */
typedef struct {
    const char *of[PART_COUNT];
} DiffGaps;

/* Also warns of all else that makes the sides unlike. */
DiffGaps diff_check(Diff *diff);

/* In this order, each adds its sections. */
void diff_add_totals(Diff *diff, const DiffGaps *gaps);
void diff_add_counts(Diff *diff, const DiffGaps *gaps);
void diff_add_places(Diff *diff, const DiffGaps *gaps);
void diff_add_estimate(Diff *diff, const DiffGaps *gaps);
void diff_explain(Diff *diff, const DiffGaps *gaps);

/* The row with these names, which is appended if there is none. It moves when another is. */
DiffRow *diff_find_row(DiffSection *section, const char *name, const char *detail);

/* The diff's model's, or else one typical of x86-64; false if that source has none. `op` may also
 * be "load", "store", "move" or "branch", with no type. */
bool diff_latency(const Diff *diff, const char *op, const char *type, uint32_t *cycles);
/* That of an instruction's operations and its store, or else of its load or move. */
uint64_t diff_instruction_latency(const Diff *diff, const ProfileInstruction *instruction);
