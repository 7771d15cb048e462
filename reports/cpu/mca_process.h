/* Runs llvm-mca once. */
#pragma once

#include <jansson.h>

#include "reports/cpu/mca_target.h"

typedef struct {
    json_t *json;    /* This is NULL if llvm-mca failed. */
    char *complaint; /* This is all that llvm-mca wrote to standard error. */
} McaResult;

void mca_result_clear(McaResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(McaResult, mca_result_clear)

/* Simulates `code`, which follows the target's preamble. Fails only if llvm-mca cannot be run. */
bool mca_run(const McaTarget *target, const char *cpu, const char *code, McaResult *result,
             GError **error);
