#include "driver/util/prefault.h"

#include <glib.h>
#include <stdint.h>
#include <sys/mman.h>

#include "driver/util/host_facts.h"

/* Each call of madvise holds up the other threads' calls of mmap and brk, so it covers little. */
enum { STEP = 2 << 20 };

typedef struct {
    char *start;
    size_t size;
} Range;

static void *populate(void *data)
{
    g_autofree Range *range = data;
    for (size_t at = 0; at < range->size; at += STEP)
        madvise(range->start + at, MIN(range->size - at, STEP), MADV_POPULATE_WRITE);
    return NULL;
}

void prefault(void *start, size_t size)
{
    const size_t skipped = -(uintptr_t)start % MACHINE_PAGE;
    if (size < STEP)
        return;
    Range *range = g_new(Range, 1);
    *range = (Range){(char *)start + skipped, size - skipped};
    g_thread_unref(g_thread_new("prefault", populate, range));
}
