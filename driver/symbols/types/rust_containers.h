/* Finds what the heap block of a Rust Vec or Box holds. Their code asks the allocator for bytes,
 * but is generic, so the calls that lead there have the type as a parameter. String, VecDeque, Rc,
 * Arc and BTreeMap allocate through those two. */
#pragma once

#include "driver/symbols/types/types.h"

/* A search along the call stack of an allocation. It starts as all zeros. */
typedef struct {
    const Type *element;   /* This is NULL until the container is found. */
    const char *container; /* This is "a Vec" or "a Box". */
    /* The program has code that collects a Vec of `element` in place into each of these other
     * Types. This belongs to the Binary, and is NULL if there are none. */
    const GPtrArray *successors;
    bool is_box;
    bool is_done;
} RustContainerSearch;

/* Looks at the call at `address`. Calls must be given from the innermost outwards. */
void rust_container_search(RustContainerSearch *search, Binary *binary, uint64_t address);
