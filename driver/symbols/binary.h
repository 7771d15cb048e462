/* One ELF file, with its separate debug file if it has one: its functions, variables, source lines
 * and unwinding rules.
 *
 * Addresses here are the file's own, as nm and objdump show them. Everything returned belongs to
 * the Binary and lives as long as it does. Tables are built on first use, and DWARF is only opened
 * by the functions that say so: with a distribution's debug packages that takes a long time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "driver/symbols/unwind_rule.h"

typedef struct Binary Binary;

#define BINARY_ERROR (binary_error_quark())
GQuark binary_error_quark(void);
typedef enum { BINARY_ERROR_UNREADABLE, BINARY_ERROR_NOT_ELF, BINARY_ERROR_DAMAGED } BinaryError;

typedef enum {
    FUNCTION_PLAIN,    /* clones such as f.isra.0 and f.constprop.0 too */
    FUNCTION_PART,     /* f.part.0: the rest of f, when its first lines were split off */
    FUNCTION_COLD,     /* f.cold: reached by jumps from f, never called */
    FUNCTION_OUTLINED, /* f._omp_fn.0, f.omp_outlined: a parallel loop's body */
    FUNCTION_RESOLVER, /* an ifunc: it returns the address of the real function */
    FUNCTION_STUB,     /* a PLT entry, named f@plt */
    FUNCTION_UNNAMED,  /* known only from the unwinding tables, and named by its address: 0x1139 */
} FunctionKind;

/* All the symbols at one address are one Function, under the name that users know best. */
typedef struct Function {
    uint64_t address, size;
    FunctionKind kind;
    const char *symbol; /* as in the file, without a version: _Z1fi.isra.0 */
} Function;

typedef struct {
    uint64_t address, size;
    const char *symbol;
} Variable;

typedef struct {
    const char *function; /* demangled; NULL if unknown */
    const char *file;     /* absolute where the debug information allows; NULL if unknown */
    uint32_t line;
} SourceFrame;

typedef struct {
    uint64_t address, size; /* in memory */
    uint64_t file_offset;
    bool executable, writable;
    bool is_copied; /* firmware copies it there from flash as it starts */
} Segment;

Binary *binary_open(const char *path, GError **error);
/* For an image that exists only in memory, such as the vDSO. Takes a reference to `image`. */
Binary *binary_open_image(const char *name, GBytes *image, GError **error);
void binary_free(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_free)

const char *binary_path(const Binary *binary);
const char *binary_arch(const Binary *binary); /* "x86-64", "i386", "aarch64", "arm", ... */
bool binary_is_runnable(const Binary *binary); /* not an object file or a core dump */
uint64_t binary_entry(const Binary *binary);
uint64_t binary_dynamic_section(const Binary *binary); /* its address, or 0 */
const char *binary_interpreter(const Binary *binary);  /* NULL in a static program */
const Segment *binary_segments(const Binary *binary, size_t *count);
/* The most room that its thread-local variables take in each thread. */
uint64_t binary_thread_storage_size(const Binary *binary);
/* The libraries that it asks for by name, ending in NULL. */
const char *const *binary_needed(Binary *binary);
bool binary_imports(Binary *binary, const char *symbol);
bool binary_is_stripped(Binary *binary); /* no full symbol table, here or in a debug file */

/* Every function, by address. */
const Function *binary_functions(Binary *binary, size_t *count);
/* The function that covers `address`, or NULL. */
const Function *binary_function_at(Binary *binary, uint64_t address);
/* The function that has exactly this symbol among its names, or NULL. A global one comes first. */
const Function *binary_function_by_symbol(Binary *binary, const char *symbol);
/* Adds the symbols that a stub which leads to it may have, in any file. The set owns them. */
void binary_add_stub_names(Binary *binary, const Function *function, GHashTable *names);
/* What reports call it: demangled, and without the suffix of a clone, so that f.isra.0 is f. */
const char *binary_function_name(Binary *binary, const Function *function);
/* Whether the code there is Thumb. Without a full symbol table, it goes by the nearest exported
 * function below. */
bool binary_is_thumb(Binary *binary, uint64_t address);

/* The variable that covers `address`, or NULL. Thread-local ones have no address here. `low` and
 * `high` get the bounds of the variable, or else of the gap between two. */
const Variable *binary_variable_at(Binary *binary, uint64_t address, uint64_t *low, uint64_t *high);
const Variable *binary_variable_by_symbol(Binary *binary, const char *symbol); /* or NULL */
const char *binary_variable_name(Binary *binary, const Variable *variable);    /* demangled */

/* The rule that holds at the instruction that covers `address`. Reads .eh_frame, and DWARF only if
 * that has no answer. */
UnwindRule binary_unwind_rule(Binary *binary, uint64_t address);

/* A sentence that names the debug information that has been sought in vain so far, such as a .dwo
 * file. NULL if there is none. The caller frees it. */
char *binary_explain_unread_debug_info(const Binary *binary);

/* The rest opens DWARF. */

bool binary_has_debug_info(Binary *binary);
/* The source line of an instruction; false if there is none. Leaves `function` NULL. */
bool binary_line_at(Binary *binary, uint64_t address, SourceFrame *frame);
/* The source frames at an instruction: first the innermost inlined function, last the one that
 * holds the code. Returns how many were written; without debug information that is one, from the
 * symbols. */
size_t binary_frames_at(Binary *binary, uint64_t address, SourceFrame *frames, size_t capacity);
