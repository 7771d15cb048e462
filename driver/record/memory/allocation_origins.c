#include "driver/record/memory/allocation_origins.h"

#include <inttypes.h>
#include <string.h>

#include "driver/symbols/dwarf/debug_info.h"

enum { MAX_INLINED = 32 };

/* The source frames at one return address, of which there are several if calls were inlined. */
typedef struct {
    const Module *module;
    size_t count;
    SourceFrame frames[];
} Caller;

struct Origins {
    ProfileBuilder *builder;
    const NonHeapMap *non_heap;
    GHashTable *current; /* The set of the Origins that origins_find() may still return. */
    GPtrArray *all;
    GHashTable *sites;   /* This maps a frame, as text, to its site's row plus 1. */
    GHashTable *callers; /* This maps a return address to its Caller. */
    const char *depth_note;
    bool has_example;
};

static guint hash_origin(const void *data)
{
    const Origin *origin = data;
    uint64_t hash = 0;
    for (uint32_t i = 0; i < origin->frame_count; i++)
        hash = (hash ^ origin->frames[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (guint)(hash >> 32);
}

static gboolean origins_equal(const void *a, const void *b)
{
    const Origin *left = a;
    const Origin *right = b;
    return left->frame_count == right->frame_count &&
           memcmp(left->frames, right->frames, left->frame_count * sizeof *left->frames) == 0;
}

Origins *origins_new(ProfileBuilder *builder, const NonHeapMap *non_heap)
{
    Origins *origins = g_new(Origins, 1);
    *origins = (Origins){builder,
                         non_heap,
                         g_hash_table_new(hash_origin, origins_equal),
                         g_ptr_array_new_with_free_func(g_free),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return origins;
}

void origins_free(Origins *origins)
{
    g_hash_table_unref(origins->current);
    g_ptr_array_unref(origins->all);
    g_hash_table_unref(origins->sites);
    g_hash_table_unref(origins->callers);
    g_free(origins);
}

Origin *origins_find(Origins *origins, const Allocation *allocation)
{
    Origin key; /* The key is not cleared, because that would slow every allocation. */
    key.frame_count = allocation->frame_count;
    memcpy(key.frames, allocation->frames, key.frame_count * sizeof *key.frames);
    Origin *origin = g_hash_table_lookup(origins->current, &key);
    if (origin)
        return origin;
    origin = g_new(Origin, 1);
    *origin = (Origin){key.frame_count, .site = PROFILE_NONE, .stack = PROFILE_NONE};
    for (uint32_t i = 0; i < key.frame_count; i++) {
        origin->frames[i] = key.frames[i];
        origin->modules[i] = non_heap_map_module(origins->non_heap, key.frames[i] - 1);
    }
    g_ptr_array_add(origins->all, origin);
    g_hash_table_add(origins->current, origin);
    return origin;
}

void origins_forget(Origins *origins)
{
    g_hash_table_remove_all(origins->current);
}

static bool has_any(const char *text, const char *const *parts, bool at_start)
{
    for (; text && *parts; parts++)
        if (at_start ? g_str_has_prefix(text, *parts) : strstr(text, *parts) != NULL)
            return true;
    return false;
}

/* Rust's #[global_allocator] defines these functions, and gives them a line in the user's
 * source. */
static bool is_rust_shim(const char *function)
{
    static const char *const prefixes[] = {"__rustc::", "__rust_alloc", "__rust_realloc", "__rg_",
                                           NULL};
    return has_any(function, prefixes, true);
}

static bool is_users(const Module *module, const SourceFrame *frame)
{
    static const char *const folders[] = {"/usr/include/", "/usr/lib/", "/rustc/", NULL};
    static const char *const library_parts[] = {"/include/c++/", "/libstdc++-v3/", NULL};
    static const char *const prefixes[] = {"_", "operator new", "strdup", "strndup", NULL};
    static const char *const namespaces[] = {"std::", "__gnu_cxx::", NULL};
    if (module->is_system || is_rust_shim(frame->function))
        return false;
    if (frame->file)
        return !has_any(frame->file, folders, true) && !has_any(frame->file, library_parts, false);
    /* If a binary has debug information, its code without lines is a library that was linked in. */
    if (!module->binary || binary_has_debug_info(module->binary))
        return !module->binary;
    const char *name = frame->function ? frame->function : "";
    g_autofree char *head = g_strndup(name, strcspn(name, "<("));
    return !has_any(head, prefixes, true) && !has_any(head, namespaces, false);
}

/* The lookup is one byte before the return address, which is within the call instruction. */
static const Caller *find_caller(Origins *origins, const Origin *origin, uint32_t index)
{
    void *key = GSIZE_TO_POINTER(origin->frames[index]);
    Caller *caller = g_hash_table_lookup(origins->callers, key);
    if (!caller || caller->module != origin->modules[index]) {
        SourceFrame frames[MAX_INLINED];
        const size_t count =
            builder_frames(origin->modules[index], origin->frames[index] - 1, frames, MAX_INLINED);
        caller = g_malloc(sizeof *caller + count * sizeof *frames);
        *caller = (Caller){origin->modules[index], count};
        memcpy(caller->frames, frames, count * sizeof *frames);
        g_hash_table_insert(origins->callers, key, caller);
    }
    return caller;
}

static OriginFrame origin_frame_at(const Origin *origin, uint32_t index, const SourceFrame *frame)
{
    const Module *module = origin->modules[index];
    return (OriginFrame){index, module, origin->frames[index] - module->bias, *frame,
                         is_users(module, frame)};
}

GArray *origins_backtrace(Origins *origins, const Origin *origin)
{
    GArray *backtrace = g_array_new(FALSE, FALSE, sizeof(OriginFrame));
    for (uint32_t i = 0; i < origin->frame_count; i++) {
        const Caller *caller = find_caller(origins, origin, i);
        for (size_t f = 0; f < caller->count; f++) {
            const OriginFrame origin_frame = origin_frame_at(origin, i, &caller->frames[f]);
            g_array_append_val(backtrace, origin_frame);
        }
    }
    return backtrace;
}

ProfileFrame origins_frame_row(Origins *origins, const OriginFrame *origin_frame)
{
    ProfileBuilder *builder = origins->builder;
    const SourceFrame *frame = &origin_frame->source;
    return (ProfileFrame){
        .function = profile_string(builder_profile(builder), frame->function),
        .module = builder_module(builder, origin_frame->module),
        .file = builder_line(builder, frame->file, frame->line),
        .line = frame->line,
        .offset = origin_frame->offset,
    };
}

static ProfileFrame frame_row(Origins *origins, const Origin *origin, uint32_t index,
                              const SourceFrame *frame)
{
    const OriginFrame origin_frame = origin_frame_at(origin, index, frame);
    return origins_frame_row(origins, &origin_frame);
}

/* Notes that a stack was too deep to reach the user's code. One note serves all such sites, and
 * names the first of them that has a source line. */
static void note_depth(Origins *origins, const SourceFrame *site)
{
    if (origins->has_example || (origins->depth_note && !site->file))
        return;
    origins->has_example = site->file != NULL;
    g_autofree char *file = site->file ? g_path_get_basename(site->file) : NULL;
    g_autofree char *place = file ? g_strdup_printf(", such as %s:%u,", file, site->line) : NULL;
    g_autofree char *note = g_strdup_printf(
        "some allocation sites%s are only the allocator's caller: no frame of your own code was "
        "within %d of it",
        place ? place : "", EVENT_MAX_FRAMES);
    Profile *profile = builder_profile(origins->builder);
    g_ptr_array_remove(profile->notes, (void *)origins->depth_note);
    origins->depth_note = profile_string(profile, note);
    g_ptr_array_add(profile->notes, (void *)origins->depth_note);
}

/* Returns the innermost frame in the user's code or, if there is none, the allocator's caller. */
static ProfileFrame find_site(Origins *origins, const Origin *origin)
{
    for (uint32_t i = 0; i < origin->frame_count; i++) {
        const Caller *caller =
            origin->modules[i]->is_system ? NULL : find_caller(origins, origin, i);
        for (size_t f = 0; caller && f < caller->count; f++)
            if (is_users(caller->module, &caller->frames[f]))
                return frame_row(origins, origin, i, &caller->frames[f]);
    }
    if (origin->frame_count == 0)
        return (ProfileFrame){.module = PROFILE_NONE, .file = PROFILE_NONE};
    const SourceFrame *frames = find_caller(origins, origin, 0)->frames;
    if (origin->frame_count == EVENT_MAX_FRAMES)
        note_depth(origins, &frames[0]);
    return frame_row(origins, origin, 0, &frames[0]);
}

uint32_t origins_site(Origins *origins, Origin *origin)
{
    if (origin->site != PROFILE_NONE)
        return origin->site;
    const ProfileFrame frame = find_site(origins, origin);
    /* A source line is one site, however often the compiler has copied it. */
    g_autofree char *key = g_strdup_printf("%u %u %" PRIu64 " %s", frame.module, frame.file,
                                           frame.line ? frame.line : frame.offset,
                                           frame.function ? frame.function : "");
    GArray *sites = builder_profile(origins->builder)->heap.sites;
    origin->site = GPOINTER_TO_UINT(g_hash_table_lookup(origins->sites, key)) - 1;
    if (origin->site == PROFILE_NONE) {
        origin->site = sites->len;
        g_array_append_vals(sites, &(ProfileSite){.frame = frame}, 1);
        g_hash_table_insert(origins->sites, g_steal_pointer(&key), GUINT_TO_POINTER(sites->len));
    }
    return origin->site;
}

uint32_t origins_stack(Origins *origins, Origin *origin)
{
    if (origin->stack != PROFILE_NONE)
        return origin->stack;
    const ProfileStack stack = {g_array_new(FALSE, FALSE, sizeof(ProfileFrame))};
    g_autoptr(GArray) backtrace = origins_backtrace(origins, origin);
    for (uint32_t i = 0; i < backtrace->len; i++) {
        const ProfileFrame row =
            origins_frame_row(origins, &g_array_index(backtrace, OriginFrame, i));
        g_array_append_val(stack.frames, row);
    }
    GArray *stacks = builder_profile(origins->builder)->heap.stacks;
    origin->stack = stacks->len;
    g_array_append_val(stacks, stack);
    return origin->stack;
}
