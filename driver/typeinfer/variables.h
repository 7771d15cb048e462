/* Which variables of a function are in its registers, and where in its frame, at each address. */
#pragma once

#include "driver/typeinfer/frame.h"
#include "driver/typeinfer/holders.h"

typedef struct Variables Variables;

typedef struct {
    const Location *location;
    uint64_t reach; /* the index's own */
    union {
        struct { /* in the frame */
            Value place;
            bool is_own; /* of the function itself, not of one that was inlined */
        };
        struct { /* a pointer in a register */
            Holder holder;
            uint8_t number;
            uint64_t from; /* below this address, the register has something else */
        };
    };
} Resident;

/* `locals` may be NULL. */
Variables *variables_new(Ground *ground, const Locals *locals, GArray *steps,
                         const FrameShape *shape);
void variables_free(Variables *variables);

/* Resident. The array only holds until the next call of any of these. */
const GPtrArray *variables_in_registers(Variables *variables, uint64_t address);
/* The variable that covers a place in the frame, or NULL. */
const Resident *variables_at_place(Variables *variables, uint64_t address, const Value *place);
/* Likewise, of those that were not there yet at `earlier`. */
const Resident *variables_new_at_place(Variables *variables, uint64_t address, const Value *place,
                                       uint64_t earlier);
/* The pointer that is at `place` in it, if any. */
Holder resident_holder(GStringChunk *names, const Resident *resident, const Value *place);
/* As inference_slots(). */
const GArray *variables_slots(Variables *variables, uint64_t address);
