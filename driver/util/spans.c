#include "driver/util/spans.h"

#include <string.h>

#include "driver/util/compare.h"

static void *element(GArray *array, size_t index)
{
    return array->data + index * g_array_get_element_size(array);
}

void addresses_sort(GArray *array)
{
    g_array_sort(array, compare_uint64);
}

size_t addresses_up_to(GArray *array, uint64_t address)
{
    const size_t stride = g_array_get_element_size(array);
    return PARTITION_POINT(i, array->len, *(const uint64_t *)(array->data + i * stride) <= address);
}

void spans_sort(GArray *spans)
{
    addresses_sort(spans);
    guint kept = 0;
    uint64_t covered = 0;
    for (guint i = 0; i < spans->len; i++) {
        Span *span = element(spans, i);
        span->low = MAX(span->low, covered);
        if (span->low >= span->high)
            continue;
        covered = span->high;
        memmove(element(spans, kept++), span, g_array_get_element_size(spans));
    }
    g_array_set_size(spans, kept);
}

void *spans_find(GArray *spans, uint64_t address)
{
    const size_t count = addresses_up_to(spans, address);
    if (count == 0)
        return NULL;
    Span *span = element(spans, count - 1);
    return address < span->high ? span : NULL;
}
