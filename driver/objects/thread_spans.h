/* Records which part of a data object each thread accesses. That tells an array that threads divide
 * between them from data that they share, where a tighter layout could cause false sharing. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { THREADS_NONE = 0, THREADS_SEVERAL = -1 };

/* A ThreadSpans starts as all zeros. */
typedef struct {
    GArray *spans;
    uint32_t last; /* The index of the span that was last used. */
    bool is_written, has_overflowed;
} ThreadSpans;

void thread_spans_clear(ThreadSpans *spans);
/* The access is left out if `thread` is THREADS_NONE. */
void thread_spans_add(ThreadSpans *spans, uint32_t thread, uint64_t offset, bool writes);

/* Returns the one thread that accessed the data object, THREADS_NONE or THREADS_SEVERAL. */
int64_t thread_spans_user(const ThreadSpans *spans);
/* Returns whether each thread kept to a long stretch of its own, in an array whose elements have
 * `size` bytes and begin at `start`. */
bool thread_spans_are_apart(ThreadSpans *spans, uint64_t start, uint64_t size);
