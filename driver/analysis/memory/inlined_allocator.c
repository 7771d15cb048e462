/* An inlined __rust_alloc that makes a call may well reach a function that is hooked. One that runs
 * and calls nothing has allocated its heap block by itself. */
#include "driver/analysis/memory/inlined_allocator.h"

#include <string.h>

#include "driver/symbols/dwarf/debug_info.h"
#include "driver/symbols/functions/functions.h"

enum { MAX_FRAMES = 64 };

struct InlinedAllocator {
    GHashTable *modules; /* This maps a Module to whether it may have such an allocator. */
    const char *host;    /* A function that holds the inlined allocator, or NULL. */
    bool has_call;
};

InlinedAllocator *inlined_allocator_new(void)
{
    InlinedAllocator *finder = g_new(InlinedAllocator, 1);
    *finder = (InlinedAllocator){g_hash_table_new(NULL, NULL)};
    return finder;
}

void inlined_allocator_free(InlinedAllocator *finder)
{
    g_hash_table_unref(finder->modules);
    g_free(finder);
}

/* Returns whether the module is Rust, and lacks the default allocator, which leads to malloc. */
static bool may_have_allocator(const Module *module)
{
    size_t count = 0;
    const Function *functions =
        module->binary && !module->is_system ? binary_functions(module->binary, &count) : NULL;
    bool is_rust = false;
    for (size_t i = 0; i < count; i++) {
        if (g_str_has_suffix(functions[i].symbol, "__rdl_alloc"))
            return false;
        is_rust |= strstr(functions[i].symbol, "4core9panicking") != NULL;
    }
    return is_rust && binary_has_debug_info(module->binary);
}

void inlined_allocator_see(InlinedAllocator *finder, const BasicBlock *block)
{
    const Module *module = block->sites[0]->module;
    if (!g_hash_table_contains(finder->modules, module))
        g_hash_table_insert(finder->modules, (void *)module,
                            GUINT_TO_POINTER(may_have_allocator(module)));
    if (finder->has_call || block->sites[0]->roles & ROLE_ALLOCATOR ||
        !g_hash_table_lookup(finder->modules, module))
        return;
    for (uint32_t i = 0; i < block->length; i++) {
        const Site *site = block->sites[i];
        SourceFrame frames[MAX_FRAMES];
        const size_t count = builder_frames(module, site->address, frames, MAX_FRAMES);
        for (size_t f = 0; f + 1 < count; f++) {
            if (!frames[f].function || (!g_str_has_suffix(frames[f].function, "__rust_alloc") &&
                                        !g_str_has_suffix(frames[f].function, "__rg_alloc")))
                continue;
            finder->host = finder->host ? finder->host : frames[count - 1].function;
            finder->has_call |= block->has_sp && site == block_last(block);
        }
    }
}

void inlined_allocator_write(const InlinedAllocator *finder, Profile *profile)
{
    if (!finder->host || finder->has_call)
        return;
    g_autofree char *note = g_strdup_printf(
        "the global allocator was inlined into '%s', so the heap blocks that it makes "
        "there are missing; mark its methods #[inline(never)]",
        finder->host);
    g_ptr_array_add(profile->notes, (void *)profile_string(profile, note));
}
