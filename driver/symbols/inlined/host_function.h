/* What the debug information says of a host: a function that holds inlined copies. */
#pragma once

#include "driver/symbols/inlined/inlined_copy.h"

/* A row of the line table, which holds from its address up to that of the next row. */
typedef struct {
    uint64_t address;
    const char *file;      /* equal files of one host have equal pointers */
    uint32_t line, column; /* Clang gives line 0 to code that it has made up, moved or merged */
} LineRow;

/* These two look only at the position in the source. */
guint line_row_hash(const void *row);
gboolean line_rows_equal(const void *a, const void *b);

/* GCC records where each call of an inlined function begins, even after it has unrolled or
 * duplicated the code around it. */
typedef struct {
    uint64_t address;
    const InlinedCopy *copy;
} InlinedEntry;

typedef struct {
    GArray *spans;   /* Span: all of its code, a cold part included, in order */
    GArray *rows;    /* LineRow, in order */
    GArray *entries; /* InlinedEntry, in order, of those copies that have been asked for */
    bool is_from_llvm;
} InlinedHost;

/* Never NULL, though its arrays may be empty. */
InlinedHost *inlined_host_read(Binary *binary, const Function *function);
void inlined_host_free(InlinedHost *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InlinedHost, inlined_host_free)
