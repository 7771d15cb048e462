#include "driver/program/choice/known_allocators.h"

#include <string.h>

#include "driver/program/choice/rust_allocators.h"
#include "driver/symbols/functions/functions.h"

// clang-format off
#define NEW(suffix) \
    {"_Znwm" suffix, "operator new", ALLOCATOR_RETURNS, .size = 1}, \
    {"_Znam" suffix, "operator new[]", ALLOCATOR_RETURNS, .size = 1}, \
    {"_Znwj" suffix, "operator new", ALLOCATOR_RETURNS, .size = 1}, \
    {"_Znaj" suffix, "operator new[]", ALLOCATOR_RETURNS, .size = 1}
#define DELETE(suffix) \
    {"_ZdlPv" suffix, "operator delete", ALLOCATOR_FREES, .block = 1}, \
    {"_ZdaPv" suffix, "operator delete[]", ALLOCATOR_FREES, .block = 1}
// clang-format on
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"
#define SIZED "m"
#define SIZED_32 "j"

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
    /* These are jemalloc's own, and the one function of tcmalloc that is no alias of a standard
     * one. */
    {"mallocx", "mallocx", ALLOCATOR_RETURNS, .size = 1},
    {"rallocx", "rallocx", ALLOCATOR_RESIZES, .size = 2, .block = 1},
    {"xallocx", "xallocx", ALLOCATOR_STRETCHES, .size = 2, .count = 3, .block = 1},
    {"dallocx", "dallocx", ALLOCATOR_FREES, .block = 1},
    {"sdallocx", "sdallocx", ALLOCATOR_FREES, .block = 1},
    {"tc_malloc_skip_new_handler", "tc_malloc_skip_new_handler", ALLOCATOR_RETURNS, .size = 1},
    NEW(""),
    NEW(NOTHROW),
    NEW(ALIGNED),
    NEW(ALIGNED NOTHROW),
    DELETE(""),
    DELETE(SIZED),
    DELETE(NOTHROW),
    DELETE(ALIGNED),
    DELETE(SIZED ALIGNED),
    DELETE(SIZED_32),
    DELETE(SIZED_32 ALIGNED),
    DELETE(ALIGNED NOTHROW),
};

/* In newlib the standard names only lead to these, which the library itself calls directly. */
static const Allocator newlibs[] = {
    {"_malloc_r", "malloc", ALLOCATOR_RETURNS, .size = 2, .is_newlibs = true},
    {"_calloc_r", "calloc", ALLOCATOR_RETURNS, .size = 3, .count = 2, .is_newlibs = true},
    {"_realloc_r", "realloc", ALLOCATOR_RESIZES, .size = 3, .block = 2, .is_newlibs = true},
    {"_memalign_r", "memalign", ALLOCATOR_RETURNS, .size = 3, .is_newlibs = true},
    {"_free_r", "free", ALLOCATOR_FREES, .block = 2, .is_newlibs = true},
};

/* Most of mimalloc's functions come twice: with a heap for a first argument, and without. `at` is
 * the argument that gives the size, and `times` the one that multiplies it. */
// clang-format off
#define MI(name, kind, at, times, from) \
    {"mi_" name, "mi_" name, kind, .size = (at), .count = (times), .block = (from)}
#define MI_HEAP(name, kind, at, times, from) \
    {"mi_heap_" name, "mi_heap_" name, kind, .size = (at), .count = (times), .block = (from), \
     .takes_heap = true}
#define MI_AND_HEAP(name, kind, at, times, from) \
    MI(name, kind, at, times, from), \
    MI_HEAP(name, kind, (at) + 1, (times) ? (times) + 1 : 0, (from) ? (from) + 1 : 0)
#define MI_AND_ALIGNED(name, kind, at, times, from) \
    MI_AND_HEAP(name, kind, at, times, from), \
    MI_AND_HEAP(name "_aligned", kind, at, times, from), \
    MI_AND_HEAP(name "_aligned_at", kind, at, times, from)
// clang-format on

static const Allocator mimallocs[] = {
    MI_AND_ALIGNED("malloc", ALLOCATOR_RETURNS, 1, 0, 0),
    MI_AND_ALIGNED("zalloc", ALLOCATOR_RETURNS, 1, 0, 0),
    MI_AND_ALIGNED("calloc", ALLOCATOR_RETURNS, 2, 1, 0),
    MI_AND_ALIGNED("realloc", ALLOCATOR_RESIZES, 2, 0, 1),
    MI_AND_ALIGNED("rezalloc", ALLOCATOR_RESIZES, 2, 0, 1),
    MI_AND_ALIGNED("recalloc", ALLOCATOR_RESIZES, 3, 2, 1),
    MI_AND_HEAP("malloc_small", ALLOCATOR_RETURNS, 1, 0, 0),
    MI_AND_HEAP("zalloc_small", ALLOCATOR_RETURNS, 1, 0, 0),
    MI_AND_HEAP("mallocn", ALLOCATOR_RETURNS, 2, 1, 0),
    MI_AND_HEAP("reallocn", ALLOCATOR_RESIZES, 3, 2, 1),
    MI_AND_HEAP("reallocf", ALLOCATOR_RESIZES, 2, 0, 1),
    MI("expand", ALLOCATOR_RESIZES, 2, 0, 1),
    MI("_expand", ALLOCATOR_RESIZES, 2, 0, 1),
    MI("reallocarray", ALLOCATOR_RESIZES, 3, 2, 1),
    MI("aligned_recalloc", ALLOCATOR_RESIZES, 3, 2, 1),
    MI("aligned_offset_recalloc", ALLOCATOR_RESIZES, 3, 2, 1),
    MI("aligned_alloc", ALLOCATOR_RETURNS, 2, 0, 0),
    MI("memalign", ALLOCATOR_RETURNS, 2, 0, 0),
    {"mi_posix_memalign", "posix_memalign", ALLOCATOR_STORES, .size = 3},
    MI("valloc", ALLOCATOR_RETURNS, 1, 0, 0),
    MI("pvalloc", ALLOCATOR_RETURNS, 1, 0, 0),
    MI("new", ALLOCATOR_RETURNS, 1, 0, 0),
    MI("new_aligned", ALLOCATOR_RETURNS, 1, 0, 0),
    MI("new_nothrow", ALLOCATOR_RETURNS, 1, 0, 0),
    MI("new_aligned_nothrow", ALLOCATOR_RETURNS, 1, 0, 0),
    MI("new_n", ALLOCATOR_RETURNS, 2, 1, 0),
    MI("new_realloc", ALLOCATOR_RESIZES, 2, 0, 1),
    MI("new_reallocn", ALLOCATOR_RESIZES, 3, 2, 1),
    MI_HEAP("alloc_new", ALLOCATOR_RETURNS, 2, 0, 0),
    MI_HEAP("alloc_new_n", ALLOCATOR_RETURNS, 3, 2, 0),
    MI("strdup", ALLOCATOR_COPIES, 0, 0, 0),
    MI("strndup", ALLOCATOR_COPIES, 0, 0, 0),
    MI_HEAP("strdup", ALLOCATOR_COPIES, 0, 0, 0),
    MI_HEAP("strndup", ALLOCATOR_COPIES, 0, 0, 0),
    MI_HEAP("destroy", ALLOCATOR_FREES, 0, 0, 1),
    {"mi_heap_delete", "mi_heap_delete", ALLOCATOR_FREES, .block = 1, .takes_heap = true,
     .spares_blocks = true},
    MI("free", ALLOCATOR_FREES, 0, 0, 1),
    MI("free_size", ALLOCATOR_FREES, 0, 0, 1),
    MI("free_aligned", ALLOCATOR_FREES, 0, 0, 1),
    MI("free_size_aligned", ALLOCATOR_FREES, 0, 0, 1),
    MI("cfree", ALLOCATOR_FREES, 0, 0, 1),
};

/* An allocator that is built to stand beside the C library's has one of these before its names. */
static const char *const prefixes[] = {"", "tc_", "je_", "_rjem_"};

static const Function *find_prefixed(Binary *binary, const char *prefix, const char *symbol)
{
    g_autofree char *whole = g_strconcat(prefix, symbol, NULL);
    const Function *function = binary_function_by_symbol(binary, whole);
    return function && function->kind == FUNCTION_PLAIN ? function : NULL;
}

static bool is_left_to_newlib(Binary *binary, const Allocator *allocator)
{
    for (size_t i = 0; i < G_N_ELEMENTS(newlibs); i++)
        if (strcmp(newlibs[i].name, allocator->symbol) == 0)
            return find_prefixed(binary, "", newlibs[i].symbol) != NULL;
    return false;
}

/* This looks for mimalloc's internals, since other programs have names that begin with mi_ too. */
static bool has_mimalloc(Binary *binary)
{
    static const char *const signs[] = {"mi_heap_malloc", "mi_process_init", "_mi_malloc_generic"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (binary_function_by_symbol(binary, signs[i]))
            return true;
    return false;
}

static void find_each(Binary *binary, const Allocator *allocators, size_t count,
                      AllocatorVisitor *found, void *context)
{
    for (size_t i = 0; i < count; i++) {
        const Function *function = find_prefixed(binary, "", allocators[i].symbol);
        if (function)
            found(&allocators[i], function, context);
    }
}

void allocators_find(Binary *binary, AllocatorVisitor *found, void *context)
{
    find_each(binary, newlibs, G_N_ELEMENTS(newlibs), found, context);
    for (size_t p = 0; p < G_N_ELEMENTS(prefixes); p++) {
        if (*prefixes[p] && !find_prefixed(binary, prefixes[p], "posix_memalign"))
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(standard); i++) {
            const Function *function = find_prefixed(binary, prefixes[p], standard[i].symbol);
            if (function && !is_left_to_newlib(binary, &standard[i]))
                found(&standard[i], function, context);
        }
    }
    if (has_mimalloc(binary))
        find_each(binary, mimallocs, G_N_ELEMENTS(mimallocs), found, context);
    rust_allocators_find(binary, found, context);
}
