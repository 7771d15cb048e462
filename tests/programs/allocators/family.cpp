// Built with -fno-builtin, so that every call stays.
#include <cstdlib>
#include <new>

#ifdef JEMALLOC
#include <jemalloc/jemalloc.h>
#elif defined TCMALLOC
#include <gperftools/tcmalloc.h>
#endif

#include "touch.h"

extern "C" FUNCTION void standard()
{
    void *raw = malloc(40);
    void *zeroed = calloc(3, 16);
    void *aligned = nullptr;
    if (posix_memalign(&aligned, 64, 56) != 0)
        abort();
    void *object = operator new(24);
    touch(raw, 1, 2);
    touch(zeroed, 3, 4);
    touch(aligned, 5, 6);
    touch(object, 7, 8);
    raw = realloc(raw, 200);
    touch(raw, 9, 10);
    free(raw);
    free(zeroed);
    free(aligned);
    operator delete(object, 24);
}

extern "C" FUNCTION void extended()
{
#ifdef JEMALLOC
    void *first = mallocx(40, MALLOCX_ZERO);
    touch(first, 1, 2);
    first = rallocx(first, 200, 0);
    touch(first, 3, 4);
    // Its size class is 224 bytes.
    if (xallocx(first, 208, 8, 0) != 224 || xallocx(first, 5000, 0, 0) != 224)
        abort();
    touch(first, 5, 6);
    void *second = mallocx(24, 0);
    touch(second, 7, 8);
    sdallocx(first, 216, 0);
    dallocx(second, 0);
#elif defined TCMALLOC
    void *first = tc_malloc_skip_new_handler(40);
    void *second = tc_new(24);
    touch(first, 1, 2);
    touch(second, 3, 4);
    tc_free_sized(first, 40);
    tc_delete(second);
#endif
}

int main()
{
    // The first block of each size takes long to step through.
    for (size_t size = 8; size <= 256; size += 8)
        free(malloc(size));
    standard();
    extended();
}
