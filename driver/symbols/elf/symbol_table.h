/* The symbols of a Binary, from all of its tables, in one array. */
#pragma once

#include "driver/symbols/binary.h"

typedef struct {
    uint64_t address, size;
    const char *name; /* without a version */
    const char *file; /* the source file, which ELF records only for local symbols; or NULL */
    const Function *function; /* set by the function table; NULL for a mere label */
    uint32_t length;          /* of `name` */
    uint8_t type, binding;    /* STT_ and STB_ */
    bool old_version;         /* kept for programs that were linked long ago */
} Symbol;

typedef enum { SYMBOLS_OF_CODE, SYMBOLS_OF_DATA } SymbolClass;

/* By address; at one address, the name that users know best comes first. A symbol that is in two
 * tables appears twice. The caller frees the array. */
GArray *symbol_table_read(Binary *binary, SymbolClass wanted);

/* A local label of assembly code, which more often marks a loop than a function. */
bool symbol_is_local_label(const Symbol *symbol);
