/* Each call of MAKE asks for 8 bytes more than the last, and stores to the block once. */
#include <mimalloc.h>
#include <string.h>

#include "touch.h"

static size_t size;
static void *block;

#define MAKE(call) (size += 8, block = (call), touch(block, 1, 0))
#define MAKE_AND_FREE(call) (MAKE(call), mi_free(block))

FUNCTION void makers(mi_heap_t *heap)
{
    MAKE_AND_FREE(mi_malloc(size));
    MAKE_AND_FREE(mi_zalloc(size));
    MAKE_AND_FREE(mi_calloc(size / 8, 8));
    MAKE_AND_FREE(mi_mallocn(size / 8, 8));
    MAKE_AND_FREE(mi_malloc_small(size));
    MAKE_AND_FREE(mi_zalloc_small(size));
    MAKE_AND_FREE(mi_malloc_aligned(size, 256));
    MAKE_AND_FREE(mi_malloc_aligned_at(size, 64, 8));
    MAKE_AND_FREE(mi_zalloc_aligned(size, 64));
    MAKE_AND_FREE(mi_calloc_aligned_at(size / 8, 8, 64, 8));
    MAKE_AND_FREE(mi_memalign(64, size));
    MAKE_AND_FREE(mi_aligned_alloc(8, size));
    MAKE_AND_FREE(mi_posix_memalign(&block, 64, size) == 0 ? block : NULL);
    MAKE_AND_FREE(mi_new(size));
    MAKE_AND_FREE(mi_new_n(size / 8, 8));
    MAKE_AND_FREE(mi_new_aligned_nothrow(size, 64));
    MAKE_AND_FREE(mi_heap_malloc(heap, size));
    MAKE_AND_FREE(mi_heap_calloc(heap, size / 8, 8));
    MAKE_AND_FREE(mi_heap_zalloc_aligned(heap, size, 64));
    MAKE(mi_heap_mallocn(heap, size / 8, 8));
    mi_free_size(block, size);
    MAKE(mi_heap_calloc_aligned(heap, size / 8, 8, 64));
    mi_free_aligned(block, 64);
    MAKE(mi_zalloc_aligned_at(size, 64, 0));
    mi_free_size_aligned(block, size, 64);
    MAKE(mi_heap_zalloc(heap, size));
    mi_cfree(block);
}

FUNCTION void resizers(mi_heap_t *heap)
{
    size = 0;
    MAKE(mi_zalloc(size));
    MAKE(mi_realloc(block, size));
    MAKE(mi_rezalloc(block, size));
    MAKE(mi_expand(block, size)); /* 24 bytes have the room of 32 */
    MAKE(mi_recalloc(block, size / 8, 8));
    MAKE(mi_reallocn(block, size / 8, 8));
    MAKE(mi_reallocf(block, size));
    MAKE(mi_reallocarray(block, size / 8, 8));
    MAKE(mi_reallocarr(&block, size / 8, 8) == 0 ? block : NULL);
    MAKE(mi_realloc_aligned(block, size, 64));
    MAKE(mi_recalloc_aligned_at(block, size / 8, 8, 64, 8));
    MAKE(mi_aligned_recalloc(block, size / 8, 8, 64));
    MAKE(mi_new_realloc(block, size));
    MAKE(mi_new_reallocn(block, size / 8, 8));
    MAKE(mi_heap_realloc(heap, block, size));
    MAKE(mi_heap_recalloc_aligned(heap, block, size / 8, 8, 128));
    mi_free(block);
}

static char text[401];

FUNCTION void strings(void)
{
    mi_heap_t *doomed = mi_heap_new(), *merged = mi_heap_new();
    char *copies[] = {mi_strdup(text + 400 - 7), mi_strndup(text, 15), mi_strdup(text + 1),
                      mi_heap_strdup(doomed, text + 400 - 23), mi_heap_strndup(merged, text, 31)};
    for (int i = 0; i < 5; i++)
        touch(copies[i], 1, 0);
    mi_heap_destroy(doomed);
    mi_heap_delete(merged);
    mi_free(copies[0]);
}

int main(void)
{
    mi_heap_t *heap = mi_heap_new();
    /* The first block of each size takes long to step through. */
    for (size_t bytes = 8; bytes <= 512; bytes += 8)
        touch(mi_malloc(bytes), 1, 0), touch(mi_heap_malloc(heap, bytes), 1, 0);
    makers(heap);
    resizers(heap);
    memset(text, 'x', 400);
    strings();
    return 0;
}
