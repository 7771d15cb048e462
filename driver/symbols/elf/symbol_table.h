/* Merges all the symbol tables of a Binary into one array. */
#pragma once

#include "driver/symbols/binary.h"

typedef struct {
    uint64_t address, size;
    const char *name; /* The name has no version suffix. */
    /* ELF records a source file only for local symbols; it is NULL for the rest. */
    const char *file;
    const Function *function; /* The function table sets this. It stays NULL for a mere label. */
    uint32_t length;          /* This is the length of `name`. */
    uint8_t type, binding;    /* These are STT_ and STB_ constants. */
    bool old_version;         /* The version is kept only for programs that were linked long ago. */
} Symbol;

typedef enum { SYMBOLS_OF_CODE, SYMBOLS_OF_DATA, SYMBOLS_OF_THREADS } SymbolClass;

/* Returns the symbols sorted by address. At one address, the name that users know best comes first.
 * A symbol that is in two tables appears twice. The caller frees the array. */
GArray *symbol_table_read(Binary *binary, SymbolClass wanted);

/* A local label of assembly code marks a loop more often than a function. */
bool symbol_is_local_label(const Symbol *symbol);
