/* Asks the kernel for huge pages, which spare most of the page faults of a large array. */
#pragma once

#include <stdint.h>
#include <sys/mman.h>

/* The memory should be untouched so far, and about to be filled. */
static inline void huge_pages_advise(void *start, size_t size)
{
    enum { HUGE_PAGE = 2 << 20 };
    const size_t skipped = -(uintptr_t)start % HUGE_PAGE;
    if (size >= skipped + HUGE_PAGE)
        madvise((char *)start + skipped, size - skipped, MADV_HUGEPAGE);
}
