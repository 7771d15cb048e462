/* One ELF file, with its separate debug file if it has one. This module opens it and reads its
 * headers; the subfolders read its functions, variables, source lines and types.
 *
 * Throughout this folder, addresses are the file's own, as nm and objdump show them. Whatever a
 * function returns belongs to the Binary unless its comment says otherwise. Tables are built on
 * first use. Only the functions that say so open DWARF, because that takes a long time with a
 * distribution's debug packages. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "driver/symbols/names/symbol_name.h"
#include "driver/util/spans.h"

typedef struct Binary Binary;
typedef struct ElfFile ElfFile;

/* All the symbols at one address make one Function, which has the name that users know best. */
typedef struct Function {
    uint64_t address, size;
    FunctionKind kind;
    const char *symbol; /* The symbol is still mangled, but has no version: _Z1fi.isra.0. */
} Function;

/* A position in the source. A string that is unknown is NULL. */
typedef struct {
    const char *function;  /* The name is demangled. */
    const char *file;      /* The path is absolute where the debug information allows. */
    uint32_t line, column; /* Each is 0 if it is unknown. */
} SourceFrame;

typedef struct {
    uint64_t address, size; /* The size is that in memory, which may exceed that in the file. */
    uint64_t file_offset;
    bool executable, writable;
    bool is_copied; /* Firmware copies the segment from flash to its address at start-up. */
} Segment;

/* Fails with an ELF_FILE_ERROR. */
Binary *binary_open(const char *path, GError **error);
/* Opens a copy of an image that exists only in memory, such as the vDSO. */
Binary *binary_open_image(const char *name, GBytes *image, GError **error);
void binary_free(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_free)

const char *binary_path(const Binary *binary);
/* Returns a name such as "x86-64", "i386", "aarch64" or "arm". */
const char *binary_arch(const Binary *binary);
/* Programs and shared libraries are runnable; object files and core dumps are not. */
bool binary_is_runnable(const Binary *binary);
uint64_t binary_entry(const Binary *binary);
/* Returns the address of the dynamic section, or 0 if there is none. */
uint64_t binary_dynamic_section(const Binary *binary);
/* Returns the path of the dynamic linker, or NULL for a static program. */
const char *binary_interpreter(const Binary *binary);
const Segment *binary_segments(const Binary *binary, size_t *count);
/* Returns the most room that the file's thread-local variables can take in each thread. */
uint64_t binary_thread_storage_size(const Binary *binary);
/* The part of each thread's storage that holds one file's thread-local variables. */
typedef struct {
    uint64_t address, size, alignment; /* These are from the file's PT_TLS header. */
} ThreadSegment;

/* Thread-local variables have no address in their file. They are looked up by this number plus
 * their offset in the ThreadSegment. */
#define THREAD_LOCAL_BASE (UINT64_C(1) << 62)

ThreadSegment binary_thread_segment(const Binary *binary);
/* Tells whether the file depends directly on a library whose name starts with `prefix`. */
bool binary_needs_library(const Binary *binary, const char *prefix);
bool binary_imports(Binary *binary, const char *symbol);
/* A file is stripped if neither it nor its debug file has a full symbol table. */
bool binary_is_stripped(Binary *binary);

/* The rest of this header serves the subfolders. */

const ElfFile *binary_file(const Binary *binary);
/* Returns the separate debug file, or NULL. */
const ElfFile *binary_debug_file(Binary *binary);
/* Returns the executable section around `address`, or NULL. A linker moves the debug information
 * of discarded functions to address 0, and this test tells those from real code. */
const Span *binary_code_at(const Binary *binary, uint64_t address);

/* Returns the storage for strings that must live as long as the Binary. */
GStringChunk *binary_strings(Binary *binary);
/* Caches name_for_display(). `symbol` must live as long as the Binary. */
const char *binary_display_name(Binary *binary, const char *symbol);
/* Makes a name such as "0x1139" for code that has no symbol. */
const char *binary_address_name(Binary *binary, uint64_t address);

/* A module attaches its own tables to a Binary under a static key, whose address identifies the
 * table. The Binary frees them in reverse order. */
typedef struct {
    GDestroyNotify free;
} BinaryTableKey;

/* Returns NULL if no table has been attached under the key. */
void *binary_table(const Binary *binary, const BinaryTableKey *key);
/* Takes ownership of `table`, and returns it. */
void *binary_attach(Binary *binary, const BinaryTableKey *key, void *table);
