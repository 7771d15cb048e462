#include "driver/target/allocators.h"

#include <glib.h>

// clang-format off
#define NEW(suffix) \
    {"_Znwm" suffix, "operator new", ALLOCATOR_RETURNS, .size = 1}, \
    {"_Znam" suffix, "operator new[]", ALLOCATOR_RETURNS, .size = 1}
#define DELETE(suffix) \
    {"_ZdlPv" suffix, "operator delete", ALLOCATOR_FREES, .block = 1}, \
    {"_ZdaPv" suffix, "operator delete[]", ALLOCATOR_FREES, .block = 1}
// clang-format on
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"
#define SIZED "m"

static const Allocator standard[] = {
    {"malloc", "malloc", ALLOCATOR_RETURNS, .size = 1},
    {"calloc", "calloc", ALLOCATOR_RETURNS, .size = 2, .count = 1},
    {"realloc", "realloc", ALLOCATOR_RESIZES, .size = 2, .block = 1},
    {"free", "free", ALLOCATOR_FREES, .block = 1},
    {"free_sized", "free_sized", ALLOCATOR_FREES, .block = 1},
    {"free_aligned_sized", "free_aligned_sized", ALLOCATOR_FREES, .block = 1},
    {"aligned_alloc", "aligned_alloc", ALLOCATOR_RETURNS, .size = 2},
    {"memalign", "memalign", ALLOCATOR_RETURNS, .size = 2},
    {"posix_memalign", "posix_memalign", ALLOCATOR_STORES, .size = 3},
    {"valloc", "valloc", ALLOCATOR_RETURNS, .size = 1},
    {"pvalloc", "pvalloc", ALLOCATOR_RETURNS, .size = 1},
    NEW(""),
    NEW(NOTHROW),
    NEW(ALIGNED),
    NEW(ALIGNED NOTHROW),
    DELETE(""),
    DELETE(SIZED),
    DELETE(NOTHROW),
    DELETE(ALIGNED),
    DELETE(SIZED ALIGNED),
    DELETE(ALIGNED NOTHROW),
};

const Allocator *allocators_standard(size_t *count)
{
    *count = G_N_ELEMENTS(standard);
    return standard;
}
