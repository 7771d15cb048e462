/* A file's functions by address, as its symbols, PLT entries and unwinding tables delimit them. */
#pragma once

#include "driver/symbols/elf/symbol_table.h"

typedef struct {
    GArray *symbols;   /* Symbol */
    GArray *functions; /* Function */
    /* Each function has a uint32_t here: 1 + the index of the function that it starts in, or 0. */
    GArray *outer;
    GPtrArray *assumed; /* These are the Functions that function_table_assume() has made. */
    uint32_t nearest;   /* The number of functions up to the address that was last looked up. */
} FunctionTable;

FunctionTable *function_table_new(Binary *binary);
void function_table_free(FunctionTable *table);

/* These three implement binary_function_at(), binary_function_by_symbol() and
 * functions_starting_at(). */
const Function *function_table_at(FunctionTable *table, uint64_t address);
const Function *function_table_by_symbol(const FunctionTable *table, const char *symbol);
const Function *function_table_assume(FunctionTable *table, Binary *binary, uint64_t address);
