/* Replays a call of a compiler's helper, or of a mathematical function, as the one operation that
 * it stands for. Its arguments and results are where the calling convention has them. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/machine.h"

typedef struct {
    bool is_open; /* The runs are the helper's own, and are not replayed. */
    uint64_t frame;
    uint32_t stored,
        size; /* The helper stores this node's results, of this size, unless it is 0. */
} HelperCall;

/* Machine.site is a helper's first instruction. Nothing happens unless the helper has a name that
 * tells its operation. */
HelperCall helper_call_begin(Machine *machine, LiftedSite *caller);
/* Takes one of the helper's own instructions, as Machine.site. */
void helper_call_step(Machine *machine, const HelperCall *call);
