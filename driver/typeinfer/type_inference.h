/* A static analysis of a function's code together with its debug information. It tells where the
 * variables lie in the frame, which typed pointer each access goes through, and which pointers
 * receive a new heap block. Each function is analysed once, when it is first asked about.
 *
 * Addresses are those of the running program. Every result lives as long as the TypeInference. */
#pragma once

#include "driver/typeinfer/results.h"

typedef struct TypeInference TypeInference;

TypeInference *inference_new(void);
void inference_free(TypeInference *inference);

/* Returns a FrameSlot for each variable that is in the frame while the instruction that covers
 * `address` runs. Parameters passed on the stack are included, and no slots overlap. The array may
 * be empty, but is never NULL. */
const GArray *inference_slots(TypeInference *inference, const Module *module, uint64_t address);
/* Returns the same if it has been asked for before, and otherwise NULL. It reads no Binary. */
const GArray *inference_known_slots(const TypeInference *inference, const Module *module,
                                    uint64_t address);

/* Returns the typed pointer from which a memory operand's address comes, or NULL. */
const PointerUse *inference_use(TypeInference *inference, const Site *site, uint32_t operand);

/* `is_stored` is for an allocator that writes the address through its first argument. The result is
 * cached by the address of `return_addresses`, so that array must neither change nor be freed. */
const AllocationName *inference_allocation_name(TypeInference *inference,
                                                const AllocationFrames *frames, bool is_stored);

/* Tells which source functions are wrappers at a call that returned a heap block. The result is
 * NULL if the code cannot be read, and the caller frees it with g_free(). */
CallWrappers *inference_wrappers(TypeInference *inference, const Module *module,
                                 uint64_t return_address, Handover handover);
/* Returns the largest struct whose pointer receives the result of a call, or NULL. */
const Type *inference_received_struct(TypeInference *inference, const Module *module,
                                      uint64_t return_address);
