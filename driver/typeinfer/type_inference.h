/* What reading a function's code beside its debug information tells, without running it: where its
 * variables lie in its frame, which typed pointers its accesses go through, and which of them
 * receive a new heap block. Each function is read once, when it is first asked about.
 *
 * Addresses are the running program's. Everything returned lives as long as the TypeInference. */
#pragma once

#include "driver/typeinfer/results.h"

typedef struct TypeInference TypeInference;

TypeInference *inference_new(void);
void inference_free(TypeInference *inference);

/* The variables (Slot) that are in the frame while the instruction that covers `address` runs,
 * parameters passed on the stack included. None overlap. Never NULL. */
const GArray *inference_slots(TypeInference *inference, const Module *module, uint64_t address);

/* The pointer that a memory operand's address comes from, or NULL. */
const PointerUse *inference_use(TypeInference *inference, const Site *site, uint32_t operand);

/* `is_stored` is for an allocator that writes the address through its first argument. The result is
 * cached by the address of `return_addresses`, so that array must neither change nor be freed. */
const AllocationName *inference_allocation_name(TypeInference *inference,
                                                const AllocationFrames *frames, bool is_stored);
