/* Finds the struct in heap blocks that no pointer to a struct reaches. Code may keep a block as
 * void *, and hand out only the addresses of its members. The cast leaves no variable behind, but
 * its type is in the debug information of the unit that allocates. */
#pragma once

#include "driver/objects/pointer_observations.h"
#include "driver/record/symbol_lock.h"

/* The call that asks for a data object's heap blocks. */
typedef struct {
    SymbolLock *lock;
    Binary *binary; /* This is NULL if the call is not known. */
    uint64_t address;
} AllocatingCall;

/* Returns the only struct of the call's unit that has `size` bytes, and whose members are where and
 * what all the PointerObservations say. Returns NULL if there is none, or if a plain array would
 * explain the observations as well. */
const Type *struct_match_find(const AllocatingCall *call, const GPtrArray *observations,
                              uint64_t size);
