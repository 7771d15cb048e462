/* The run does not show the caller's instructions between two calls. Yet they may pass a result on
 * to the next call, as in `y = step(y, x)`. This reads them from the file, along the shortest way,
 * and follows the values through them. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/machine.h"

enum { MAX_CALLER_VARIABLES = 32 };

/* A variable of the caller's, which is known by how its address is written. */
typedef struct {
    uint8_t base;
    uint64_t displacement;
    Tag tags[MAX_SCALAR_BYTES];
} CallerVariable;

typedef struct {
    GHashTable *ways; /* This maps the ends of a way to its instructions. */
    uint32_t variable_count;
    CallerVariable variables[MAX_CALLER_VARIABLES];
} CallerCode;

void caller_code_init(CallerCode *caller);
void caller_code_clear(CallerCode *caller);

/* Goes from one call of `callee` to the next, given their return addresses. Returns false if no way
 * is found. */
bool caller_code_follow(CallerCode *caller, Machine *machine, const Site *callee, uint64_t from,
                        uint64_t to);
