/* Maps addresses of code to pointers. It is a radix tree, so that neighbouring addresses share
 * cache lines where a hash table would scatter them. */
#pragma once

#include <stdint.h>

typedef struct AddressTable AddressTable;

AddressTable *address_table_new(void);
void address_table_free(AddressTable *table);

/* Returns NULL if the address has no value. */
void *address_table_get(AddressTable *table, uint64_t address);
void address_table_set(AddressTable *table, uint64_t address, const void *value);
/* Removes the values of the addresses from `start` up to, but not including, `end`. */
void address_table_remove(AddressTable *table, uint64_t start, uint64_t end);
