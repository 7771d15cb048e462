/* Asks the kernel for huge pages, which spare most of the page faults of a large array. */
#pragma once

#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE_SIZE = 2 << 20 };

/* The memory should be untouched so far, and about to be filled. */
static inline void huge_pages_advise(void *start, size_t size)
{
    const size_t skipped = -(uintptr_t)start % HUGE_PAGE_SIZE;
    if (size >= skipped + HUGE_PAGE_SIZE)
        madvise((char *)start + skipped, size - skipped, MADV_HUGEPAGE);
}
