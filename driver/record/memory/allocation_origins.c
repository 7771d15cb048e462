#include "driver/record/memory/allocation_origins.h"

#include <inttypes.h>
#include <string.h>

#include "driver/symbols/dwarf/debug_info.h"
#include "driver/symbols/types/type_prefix.h"
#include "driver/typeinfer/type_inference.h"
#include "driver/util/slabs.h"

enum { MAX_INLINED = 32, FIRST_SLOTS = 256 };

/* A source frame, and what has been worked out about it. Many origins share one. */
typedef struct {
    SourceFrame source;
    bool is_users, has_row;
    Wrapper wrapper; /* This is set once its Caller `is_judged`. */
    ProfileFrame row;
    uint32_t site; /* This is PROFILE_NONE until the frame is some origin's site. */
} CallerFrame;

/* The source frames at one return address, of which there are several if calls were inlined. */
typedef struct {
    const Module *module;
    uint64_t offset;
    size_t count;
    bool is_judged;
    Handover handover; /* This is as in CallWrappers, once it `is_judged`. */
    CallerFrame frames[];
} Caller;

typedef struct {
    uint64_t hash;
    Origin *origin; /* This is NULL in an empty slot. */
} Slot;

struct Origins {
    ProfileBuilder *builder;
    SymbolLock *lock;
    const NonHeapMap *non_heap;
    /* The Origins that origins_find() may still return, in a hash table with linear probing. Its
     * size is a power of two, and it is at most half full. */
    Slot *slots;
    size_t slot_count, used_slots;
    Origin *latest;      /* The origin that was found last, or NULL. */
    Slabs slabs;         /* It holds every Origin. */
    GHashTable *sites;   /* This maps a frame, as text, to its site's row plus 1. */
    GHashTable *callers; /* This maps a return address to its Caller. */
    TypeInference *inference;
    const char *depth_note;
    bool has_example;
};

Origins *origins_new(ProfileBuilder *builder, SymbolLock *lock, const NonHeapMap *non_heap)
{
    Origins *origins = g_new(Origins, 1);
    *origins = (Origins){builder,
                         lock,
                         non_heap,
                         g_new0(Slot, FIRST_SLOTS),
                         FIRST_SLOTS,
                         .sites = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .callers = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         .inference = inference_new()};
    return origins;
}

void origins_free(Origins *origins)
{
    g_free(origins->slots);
    slabs_clear(&origins->slabs);
    g_hash_table_unref(origins->sites);
    g_hash_table_unref(origins->callers);
    inference_free(origins->inference);
    g_free(origins);
}

static uint64_t hash_frames(const Allocation *allocation)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < allocation->frame_count; i++)
        hash = (hash << 11 | hash >> 53) + allocation->frames[i];
    hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static void place(Origins *origins, Slot slot)
{
    size_t index = slot.hash;
    while (origins->slots[index & (origins->slot_count - 1)].origin)
        index++;
    origins->slots[index & (origins->slot_count - 1)] = slot;
}

static void grow(Origins *origins)
{
    g_autofree Slot *old = origins->slots;
    const size_t old_count = origins->slot_count;
    origins->slot_count *= 2;
    origins->slots = g_new0(Slot, origins->slot_count);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].origin)
            place(origins, old[i]);
}

static G_GNUC_NO_INLINE Origin *add_origin(Origins *origins, const Allocation *allocation,
                                           uint64_t hash)
{
    Origin *origin = slabs_take(&origins->slabs, sizeof *origin);
    *origin = (Origin){allocation->frame_count, .site = PROFILE_NONE, .stack = PROFILE_NONE,
                       .is_stored = g_strcmp0(allocation->allocator, "posix_memalign") == 0};
    for (uint32_t i = 0; i < origin->frame_count; i++) {
        origin->frames[i] = allocation->frames[i];
        origin->modules[i] = non_heap_map_module(origins->non_heap, origin->frames[i] - 1);
    }
    if (++origins->used_slots > origins->slot_count / 2)
        grow(origins);
    place(origins, (Slot){hash, origin});
    return origin;
}

static bool is_origin_of(const Origin *origin, const Allocation *allocation)
{
    const uint32_t count = allocation->frame_count;
    return origin->frame_count == count && (count == 0 || memcmp(origin->frames, allocation->frames,
                                                                 count * sizeof(uint64_t)) == 0);
}

static Origin *look_up(Origins *origins, const Allocation *allocation)
{
    const uint64_t hash = hash_frames(allocation);
    for (size_t index = hash;; index++) {
        const Slot slot = origins->slots[index & (origins->slot_count - 1)];
        if (!slot.origin)
            return add_origin(origins, allocation, hash);
        if (slot.hash == hash && is_origin_of(slot.origin, allocation))
            return slot.origin;
    }
}

/* Programs repeat their sequences of allocations, so the next origin can often be guessed, and
 * loaded before it is needed. */
Origin *origins_find(Origins *origins, const Allocation *allocation)
{
    Origin *latest = origins->latest;
    Origin *origin = latest ? latest->successor : NULL;
    if (!origin || !is_origin_of(origin, allocation))
        origin = look_up(origins, allocation);
    if (latest)
        latest->successor = origin;
    if (origin->successor)
        origin_prefetch(origin->successor);
    origins->latest = origin;
    return origin;
}

void origins_forget(Origins *origins)
{
    memset(origins->slots, 0, origins->slot_count * sizeof(Slot));
    origins->used_slots = 0;
    origins->latest = NULL;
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
static Caller *find_caller(Origins *origins, const Origin *origin, uint32_t index)
{
    const Module *module = origin->modules[index];
    const uint64_t address = origin->frames[index];
    Caller *caller = g_hash_table_lookup(origins->callers, GSIZE_TO_POINTER(address));
    if (!caller || caller->module != module) {
        SourceFrame frames[MAX_INLINED];
        const size_t count = builder_frames(module, address - 1, frames, MAX_INLINED);
        caller = g_malloc(sizeof *caller + count * sizeof *caller->frames);
        *caller = (Caller){module, address - module->bias, count};
        for (size_t f = 0; f < count; f++)
            caller->frames[f] =
                (CallerFrame){frames[f], is_users(module, &frames[f]), .site = PROFILE_NONE};
        g_hash_table_insert(origins->callers, GSIZE_TO_POINTER(address), caller);
    }
    return caller;
}

static bool is_wrapper(Origins *origins, const Origin *origin, uint32_t index, Caller *caller,
                       const CallerFrame *frame, Handover handover)
{
    if (!caller->is_judged) {
        g_autofree CallWrappers *wrappers =
            inference_wrappers(origins->inference, caller->module, origin->frames[index], handover);
        for (size_t f = 0; wrappers && wrappers->count == caller->count && f < caller->count; f++)
            caller->frames[f].wrapper = wrappers->functions[f];
        caller->handover = wrappers ? wrappers->handover : HANDOVER_RESULT;
        caller->is_judged = true;
    }
    if (!frame->wrapper.header || index + 1 == origin->frame_count)
        return frame->wrapper.is_wrapper;
    const Type *received = inference_received_struct(origins->inference, origin->modules[index + 1],
                                                     origin->frames[index + 1]);
    return received && type_extends(received, frame->wrapper.header);
}

/* A frame of an origin, and the Caller that it belongs to. */
typedef struct {
    Caller *caller;
    CallerFrame *frame;
} SiteFrame;

/* Returns the innermost frame in the user's code that is not a wrapper, or else the outermost
 * wrapper. The result is all zeros if no frame is the user's. */
static SiteFrame find_site_frame(Origins *origins, const Origin *origin)
{
    SiteFrame site = {0};
    Handover handover = origin->is_stored ? HANDOVER_STORED : HANDOVER_RESULT;
    for (uint32_t i = 0; i < origin->frame_count; i++) {
        Caller *caller = origin->modules[i]->is_system ? NULL : find_caller(origins, origin, i);
        for (size_t f = 0; caller && f < caller->count; f++) {
            if (!caller->frames[f].is_users)
                continue;
            site = (SiteFrame){caller, &caller->frames[f]};
            if (!is_wrapper(origins, origin, i, caller, site.frame, handover))
                return site;
        }
        handover = caller ? caller->handover : HANDOVER_RESULT;
    }
    return site;
}

GArray *origins_backtrace(Origins *origins, const Origin *origin)
{
    GArray *backtrace = g_array_new(FALSE, FALSE, sizeof(OriginFrame));
    const CallerFrame *site = find_site_frame(origins, origin).frame;
    for (uint32_t i = 0; i < origin->frame_count; i++) {
        const Caller *caller = find_caller(origins, origin, i);
        for (size_t f = 0; f < caller->count; f++) {
            const CallerFrame *frame = &caller->frames[f];
            site = frame == site ? NULL : site;
            const OriginFrame origin_frame = {i,
                                              caller->module,
                                              caller->offset,
                                              frame->source,
                                              frame->is_users,
                                              frame->is_users && site};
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

static ProfileFrame frame_row(Origins *origins, const Caller *caller, CallerFrame *frame)
{
    if (!frame->has_row)
        frame->row = origins_frame_row(
            origins, &(OriginFrame){0, caller->module, caller->offset, frame->source});
    frame->has_row = true;
    return frame->row;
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

/* A source line is one site, however often the compiler has copied it. */
static uint32_t site_at(Origins *origins, ProfileFrame frame)
{
    g_autofree char *key = g_strdup_printf("%u %u %" PRIu64 " %s", frame.module, frame.file,
                                           frame.line ? frame.line : frame.offset,
                                           frame.function ? frame.function : "");
    GArray *sites = builder_profile(origins->builder)->heap.sites;
    const uint32_t site = GPOINTER_TO_UINT(g_hash_table_lookup(origins->sites, key)) - 1;
    if (site != PROFILE_NONE)
        return site;
    g_array_append_vals(sites, &(ProfileSite){.frame = frame}, 1);
    g_hash_table_insert(origins->sites, g_steal_pointer(&key), GUINT_TO_POINTER(sites->len));
    return sites->len - 1;
}

static uint32_t frame_site(Origins *origins, const Caller *caller, CallerFrame *frame)
{
    if (frame->site == PROFILE_NONE)
        frame->site = site_at(origins, frame_row(origins, caller, frame));
    return frame->site;
}

/* If no frame is in the user's code, the site is the allocator's caller. */
static G_GNUC_NO_INLINE uint32_t find_site(Origins *origins, const Origin *origin)
{
    const SiteFrame site = find_site_frame(origins, origin);
    if (site.frame)
        return frame_site(origins, site.caller, site.frame);
    if (origin->frame_count == 0)
        return site_at(origins, (ProfileFrame){.module = PROFILE_NONE, .file = PROFILE_NONE});
    Caller *caller = find_caller(origins, origin, 0);
    if (origin->frame_count == EVENT_MAX_FRAMES)
        note_depth(origins, &caller->frames[0].source);
    return frame_site(origins, caller, &caller->frames[0]);
}

uint32_t origins_site(Origins *origins, Origin *origin)
{
    if (origin->site == PROFILE_NONE) {
        SYMBOL_LOCK_HOLD(origins->lock);
        origin->site = find_site(origins, origin);
    }
    return origin->site;
}

uint32_t origins_stack(Origins *origins, Origin *origin)
{
    if (origin->stack != PROFILE_NONE)
        return origin->stack;
    const ProfileStack stack = {
        g_array_sized_new(FALSE, FALSE, sizeof(ProfileFrame), origin->frame_count)};
    for (uint32_t i = 0; i < origin->frame_count; i++) {
        Caller *caller = find_caller(origins, origin, i);
        for (size_t f = 0; f < caller->count; f++) {
            const ProfileFrame row = frame_row(origins, caller, &caller->frames[f]);
            g_array_append_val(stack.frames, row);
        }
    }
    GArray *stacks = builder_profile(origins->builder)->heap.stacks;
    origin->stack = stacks->len;
    g_array_append_val(stacks, stack);
    return origin->stack;
}
