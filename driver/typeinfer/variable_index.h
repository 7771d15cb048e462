/* Finds which variables of a function are in its registers, and where in its frame, at each
 * address. */
#pragma once

#include "driver/symbols/variables/locals.h"
#include "driver/typeinfer/access_path.h"
#include "driver/typeinfer/frame_layout.h"

typedef struct VariableIndex VariableIndex;

typedef struct {
    const Location *location;
    uint64_t max_end; /* The interval tree uses this. */
    union {
        struct { /* These describe a variable in the frame. */
            AbstractValue lvalue;
            bool is_own; /* The variable is the function's own, not that of an inlined copy. */
        };
        struct { /* These describe a pointer in a register. */
            AccessPath path;
            uint8_t number;
            uint64_t from; /* Below this address, the register holds something else. */
        };
    };
} LiveRange;

/* `locals` may be NULL. */
VariableIndex *variables_new(ModuleContext *context, const Locals *locals, GArray *instructions,
                             const FrameLayout *layout);
void variables_free(VariableIndex *variables);

/* Returns the LiveRanges of the pointers in registers. The array is valid only until the next query
 * of the index. */
const GPtrArray *variables_in_registers(VariableIndex *variables, uint64_t address);
/* Returns the variable that covers the frame address `lvalue`, or NULL. */
const LiveRange *variables_covering(VariableIndex *variables, uint64_t address,
                                    const AbstractValue *lvalue);
/* Works like variables_covering(), but ignores the variables that were already there at
 * `earlier`. */
const LiveRange *variables_newly_covering(VariableIndex *variables, uint64_t address,
                                          const AbstractValue *lvalue, uint64_t earlier);
/* Returns the pointer that lies at `lvalue` within the range's variable, if any. */
AccessPath live_range_pointer_at(GStringChunk *names, const LiveRange *range,
                                 const AbstractValue *lvalue);
/* Implements inference_slots(). */
const GArray *variables_slots(VariableIndex *variables, uint64_t address);
