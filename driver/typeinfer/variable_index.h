/* Which variables of a function are in its registers, and where in its frame, at each address. */
#pragma once

#include "driver/symbols/variables/locals.h"
#include "driver/typeinfer/access_path.h"
#include "driver/typeinfer/frame_layout.h"

typedef struct VariableIndex VariableIndex;

typedef struct {
    const Location *location;
    uint64_t max_end; /* the index's own */
    union {
        struct { /* in the frame */
            AbstractValue lvalue;
            bool is_own; /* of the function itself, not of one that was inlined */
        };
        struct { /* a pointer in a register */
            AccessPath path;
            uint8_t number;
            uint64_t from; /* below this address, the register has something else */
        };
    };
} LiveRange;

/* `locals` may be NULL. */
VariableIndex *variables_new(ModuleContext *context, const Locals *locals, GArray *instructions,
                             const FrameLayout *layout);
void variables_free(VariableIndex *variables);

/* Resident. The array only holds until the next call of any of these. */
const GPtrArray *variables_in_registers(VariableIndex *variables, uint64_t address);
/* The variable that covers a place in the frame, or NULL. */
const LiveRange *variables_covering(VariableIndex *variables, uint64_t address,
                                    const AbstractValue *lvalue);
/* Likewise, of those that were not there yet at `earlier`. */
const LiveRange *variables_newly_covering(VariableIndex *variables, uint64_t address,
                                          const AbstractValue *lvalue, uint64_t earlier);
/* The pointer that is at `place` in it, if any. */
AccessPath live_range_pointer_at(GStringChunk *names, const LiveRange *range,
                                 const AbstractValue *lvalue);
/* As inference_slots(). */
const GArray *variables_slots(VariableIndex *variables, uint64_t address);
