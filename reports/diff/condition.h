/* A condition of --fail-if, such as "instructions>2%", under which a build should fail. */
#pragma once

#include "reports/diff/diff.h"

typedef struct {
    /* `text` is the condition as it was given, and `key` is the name of its count, in lower
     * case. */
    char *text, *key;
    int sign; /* The sign is 1 for > and -1 for <. */
    bool or_equal, is_percent;
    /* The bound on the change is limit / scale, which keeps decimals exact. */
    int64_t limit, scale;

    DiffRow row; /* Judging the condition sets `row` and `holds`. */
    bool holds;
    bool names_absent_opcode; /* Neither side ran the opcode, so it may be misspelt. */
} DiffCondition;

DiffCondition *diff_condition_parse(const char *text, GError **error);
void diff_condition_free(DiffCondition *condition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DiffCondition, diff_condition_free)

/* Decides whether the condition holds. It fails if the diff cannot tell, so that a build never
 * passes just because a count is missing. */
bool diff_condition_judge(DiffCondition *condition, const Diff *diff, GError **error);
