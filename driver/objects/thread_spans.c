#include "driver/objects/thread_spans.h"

#include "driver/util/compare.h"

/* In a stretch of LONG_STRETCH elements, the lines at its two ends matter little. */
enum { MAX_THREADS = 256, LONG_STRETCH = 64 };

typedef struct {
    uint64_t lowest, highest;
    uint32_t thread;
} Span;

void thread_spans_clear(ThreadSpans *spans)
{
    g_clear_pointer(&spans->spans, g_array_unref);
}

static Span *span_at(const ThreadSpans *spans, uint32_t index)
{
    return &g_array_index(spans->spans, Span, index);
}

void thread_spans_add(ThreadSpans *spans, uint32_t thread, uint64_t offset, bool writes)
{
    if (thread == THREADS_NONE)
        return;
    spans->is_written |= writes;
    if (spans->has_overflowed)
        return;
    if (!spans->spans)
        spans->spans = g_array_new(FALSE, FALSE, sizeof(Span));
    const uint32_t count = spans->spans->len;
    if (spans->last >= count || span_at(spans, spans->last)->thread != thread) {
        spans->last = 0;
        while (spans->last < count && span_at(spans, spans->last)->thread != thread)
            spans->last++;
        if (spans->last == count)
            g_array_append_vals(spans->spans, &(Span){offset, offset, thread}, 1);
        spans->has_overflowed = spans->spans->len > MAX_THREADS;
    }
    Span *span = span_at(spans, spans->last);
    span->lowest = MIN(span->lowest, offset);
    span->highest = MAX(span->highest, offset);
}

int64_t thread_spans_user(const ThreadSpans *spans)
{
    if (!spans->spans)
        return THREADS_NONE;
    return spans->spans->len > 1 ? THREADS_SEVERAL : (int64_t)span_at(spans, 0)->thread;
}

static int compare_spans(const void *a, const void *b)
{
    return COMPARE(((const Span *)a)->lowest, ((const Span *)b)->lowest);
}

bool thread_spans_are_apart(ThreadSpans *spans, uint64_t start, uint64_t size)
{
    if (!spans->spans || spans->has_overflowed)
        return false;
    g_array_sort(spans->spans, compare_spans);
    uint64_t next = 0;
    for (uint32_t i = 0; i < spans->spans->len; i++) {
        const Span *span = span_at(spans, i);
        const uint64_t first = (MAX(span->lowest, start) - start) / size;
        const uint64_t end = (MAX(span->highest, start) - start) / size + 1;
        if (first < next || end - first < LONG_STRETCH)
            return false;
        next = end;
    }
    return true;
}
