/* Describes the heap block of a Rust HashMap or HashSet. No type in the program does: the library
 * allocates bytes, and keeps only a pointer into their middle. */
#pragma once

#include "driver/symbols/types/types.h"

/* A search along the call stack of an allocation. It starts as all zeros. */
typedef struct {
    bool is_table;      /* The library is allocating a table. */
    const Type *bucket; /* The type of its entries, once that is known. */
    Binary *binary;
} HashTableSearch;

/* Looks at the call at `address`. Calls must be given from the innermost outwards. */
void hash_table_search(HashTableSearch *search, Binary *binary, uint64_t address);
/* Returns a struct of the buckets and the control bytes that take `size` bytes, or NULL if no table
 * of the bucket that was found has that size. */
const Type *hash_table_type(const HashTableSearch *search, uint64_t size);
