/* Recognises the bodies of Rust's async functions and blocks, whose symbols look like those of any
 * closure. DWARF names such a body {async_fn#0} or {async_block#0}. */
#pragma once

#include <elfutils/libdw.h>

#include "driver/symbols/binary.h"

/* Searches the symbol for a closure's tag in either mangling, which is faster than demangling. */
bool async_may_be_closure(const char *symbol);
/* Tells whether the symbol is that of a closure written directly in a named function. */
bool async_is_direct_closure(const char *symbol);
bool async_is_body(Dwarf_Die *function);

/* Inserts NAME_COROUTINE_MARK after `length` characters. Equal results are the same pointer. */
const char *async_mark_symbol(Binary *binary, const char *symbol, size_t length);
/* Returns the symbol of a DWARF entry, with the mark if the entry is an async body. */
const char *async_entry_symbol(Binary *binary, Dwarf_Die *function, const char *symbol);
