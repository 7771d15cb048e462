#include "driver/objects/object_names.h"

#include <inttypes.h>
#include <string.h>

#include "driver/symbols/variables/globals.h"

char *object_location(const Profile *profile, const ProfileFrame *frame)
{
    if (frame->file != PROFILE_NONE && frame->line) {
        g_autofree char *file =
            g_path_get_basename(g_array_index(profile->files, ProfileFile, frame->file).path);
        return g_strdup_printf("%s:%u", file, frame->line);
    }
    if (frame->module == PROFILE_NONE)
        return NULL;
    char *module =
        g_path_get_basename(g_array_index(profile->modules, ProfileModule, frame->module).path);
    if (!frame->offset)
        return module;
    char *place = g_strdup_printf("%s+0x%" PRIx64, module, frame->offset);
    g_free(module);
    return place;
}

static bool is_received_in(const AllocationName *naming, const OriginFrame *frame)
{
    for (uint32_t i = 0; i < naming->pointers->len; i++) {
        const TypedPointer *pointer = &g_array_index(naming->pointers, TypedPointer, i);
        if (g_strcmp0(pointer->place.function, frame->source.function) == 0 &&
            type_innermost(pointer->target)->size > 1)
            return true;
    }
    return false;
}

/* Returns the user's call that asked for the heap block, or NULL. Wrappers that only returned the
 * pointer to their callers are passed over. */
static const OriginFrame *find_request(const GArray *backtrace, const AllocationName *naming,
                                       uint32_t first)
{
    const uint32_t end = first + naming->frame_count;
    const OriginFrame *found = NULL;
    for (uint32_t i = 0; i < backtrace->len; i++) {
        const OriginFrame *frame = &g_array_index(backtrace, OriginFrame, i);
        if (!frame->is_users || frame->is_wrapper)
            continue;
        if (found && frame->index >= end)
            break;
        if (frame->index + 1 >= end && is_received_in(naming, frame))
            return frame;
        if (!found || frame->index != found->index)
            found = frame;
    }
    return found;
}

/* Names a heap block that a library allocated for itself by the place in the library that keeps it,
 * which tells apart several from one call by the user. Returns NULL if the user's code got the heap
 * block. */
static char *name_by_library(const Profile *profile, Origins *origins, const GArray *backtrace,
                             const AllocationName *naming)
{
    const OriginFrame *keeper = NULL;
    for (uint32_t i = 0; naming->pointers->len == 0 && i < backtrace->len; i++) {
        const OriginFrame *frame = &g_array_index(backtrace, OriginFrame, i);
        if (frame->is_users && frame->index < naming->frame_count)
            return NULL;
        keeper = frame->index + 1 == naming->frame_count ? frame : keeper;
    }
    if (!keeper)
        return NULL;
    const ProfileFrame row = origins_frame_row(origins, keeper);
    return object_location(profile, &row);
}

/* Returns the index of the frame from which to follow the block. That is the call in which a Box
 * gets it, since the library's code before that wraps the address in too many ways. */
static uint32_t find_container(const Origin *origin, RustContainerSearch *search)
{
    for (uint32_t i = 0; i < origin->frame_count && !search->is_done; i++) {
        const Module *module = origin->modules[i];
        if (module && builder_reads_debug_info(module))
            rust_container_search(search, module->binary, origin->frames[i] - module->bias - 1);
        if (search->is_box)
            return i;
    }
    return 0;
}

HeapName heap_name_find(const Profile *profile, Origins *origins, TypeInference *inference,
                        const Origin *origin, const char *allocator)
{
    HeapName found = {.backtrace = origins_backtrace(origins, origin)};
    const uint32_t first = find_container(origin, &found.container);
    found.naming = inference_allocation_name(
        inference,
        &(AllocationFrames){origin->frame_count - first, origin->frames + first,
                            origin->modules + first},
        first == 0 && g_str_equal(allocator, "posix_memalign"));
    found.request = find_request(found.backtrace, found.naming, first);
    found.name = found.naming->name || found.container.element
                     ? g_strdup(found.naming->name)
                     : name_by_library(profile, origins, found.backtrace, found.naming);
    return found;
}

void heap_name_clear(HeapName *name)
{
    g_array_unref(name->backtrace);
    g_free(name->name);
}

ProfileFrame heap_name_frame(const HeapName *name, const Profile *profile, Origins *origins,
                             Origin *origin)
{
    if (name->request)
        return origins_frame_row(origins, name->request);
    const uint32_t site = origins_site(origins, origin);
    return g_array_index(profile->heap.sites, ProfileSite, site).frame;
}

GlobalName global_name_find(const Module *module, const Variable *variable)
{
    uint64_t bias = 0;
    const Declaration *declaration =
        builder_reads_debug_info(module)
            ? binary_declaration_at(module->binary, variable->address, &bias)
            : NULL;
    return (GlobalName){declaration && declaration->name
                            ? declaration->name
                            : binary_variable_name(module->binary, variable),
                        declaration, declaration ? bias : 0};
}

GlobalName thread_local_name_find(const Module *module, const Variable *variable)
{
    uint64_t bias = 0;
    const Declaration *declaration =
        binary_declaration_at(module->binary, THREAD_LOCAL_BASE + variable->address, &bias);
    if (!declaration || !declaration->name)
        return (GlobalName){0};
    /* A variable that the linker has discarded is described as lying at offset 0. */
    const char *colon = strrchr(declaration->name, ':');
    return strstr(variable->symbol, colon ? colon + 1 : declaration->name)
               ? (GlobalName){declaration->name, declaration, bias}
               : (GlobalName){0};
}

ProfileFrame variable_frame(ProfileBuilder *builder, const Module *module,
                            const Declaration *declaration, uint64_t address)
{
    const SourceFrame place = declaration ? declaration->declared : (SourceFrame){0};
    return (ProfileFrame){profile_string(builder_profile(builder), place.function),
                          builder_module(builder, module),
                          builder_line(builder, place.file, place.line), place.line, address};
}
