/* Reads what the debug information says of a host, which is a function that holds inlined
 * copies. */
#pragma once

#include "driver/symbols/inlined/inlined_copy.h"

/* A row of the line table, which holds from its address up to that of the next row. */
typedef struct {
    uint64_t address;
    const char *file;      /* Within one host, equal paths are the same pointer. */
    uint32_t line, column; /* Clang gives line 0 to code that it has made up, moved or merged. */
} LineRow;

/* These hash and compare a row's position in the source, and ignore its address. */
guint line_row_hash(const void *row);
gboolean line_rows_equal(const void *a, const void *b);

/* GCC records where each call of an inlined function begins, even after it has unrolled or
 * duplicated the code around it. */
typedef struct {
    uint64_t address;
    const InlinedCopy *copy;
} InlinedEntry;

/* The arrays are sorted by address. */
typedef struct {
    GArray *spans;      /* The Spans cover all of the host's code, a cold part included. */
    GArray *rows;       /* LineRow */
    GArray *statements; /* These LineRows mark where a statement of the source begins. */
    /* There are InlinedEntries only for the copies that inlined_copy() has made. */
    GArray *entries;
    bool is_from_llvm;
    /* GCC has optimised the host, and has marked statements and entries even where they have no
     * instruction. */
    bool marks_statements;
} InlinedHost;

/* The result is never NULL, though its arrays may be empty. The caller frees it. */
InlinedHost *inlined_host_read(Binary *binary, const Function *function);
void inlined_host_free(InlinedHost *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InlinedHost, inlined_host_free)
