/* Finds modules in the kernel's list of mappings, which needs no help from the dynamic linker and
 * so works for static programs too. */
#include "driver/program/image/image_private.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "driver/gdb/procfs.h"
#include "driver/symbols/functions/source_frames.h"

Image *image_new(Target *target, Code *code)
{
    Image *image = g_new(Image, 1);
    *image = (Image){
        .target = target,
        .code = code,
        .modules = g_ptr_array_new(),
        .anonymous = code_add_module(code, &(Module){0}),
        .binaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .roles = g_hash_table_new(NULL, NULL),
        .boundaries = g_hash_table_new(NULL, NULL),
        .unfixed = g_hash_table_new(NULL, NULL),
        .sites = g_hash_table_new(NULL, NULL),
        .blocks = g_hash_table_new(NULL, NULL),
        .skipped = g_hash_table_new(NULL, NULL),
        .verified = g_hash_table_new(NULL, NULL),
        .after_loads = g_hash_table_new(NULL, NULL),
        .idioms = g_hash_table_new(NULL, NULL),
        .descriptors = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .sections = g_array_new(FALSE, FALSE, sizeof(CriticalSection)),
    };
    return image;
}

void image_free(Image *image)
{
    g_array_unref(image->sections);
    g_hash_table_unref(image->descriptors);
    g_hash_table_unref(image->idioms);
    g_hash_table_unref(image->after_loads);
    g_hash_table_unref(image->verified);
    g_hash_table_unref(image->skipped);
    g_hash_table_unref(image->blocks);
    g_hash_table_unref(image->sites);
    g_hash_table_unref(image->unfixed);
    g_hash_table_unref(image->boundaries);
    g_hash_table_unref(image->roles);
    g_hash_table_unref(image->binaries);
    g_ptr_array_unref(image->modules);
    g_free(image);
}

bool image_is_system_path(const char *path)
{
    static const char *const folders[] = {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (g_str_has_prefix(path, folders[i]))
            return true;
    return false;
}

static Binary *open_vdso(Image *image, const Mapping *mapping)
{
    const size_t size = mapping->end - mapping->start;
    void *copy = g_malloc0(size);
    target_read(image->target, mapping->start, copy, size);
    g_autoptr(GBytes) bytes = g_bytes_new_take(copy, size);
    return binary_open_image(mapping->path, bytes, NULL);
}

static Binary *open_binary(Image *image, const Mapping *mapping)
{
    g_autofree char *key = g_strdup_printf("%" PRIu64 ":%s", mapping->inode, mapping->path);
    void *binary = NULL;
    if (g_hash_table_lookup_extended(image->binaries, key, NULL, &binary))
        return binary;
    if (strcmp(mapping->path, "[vdso]") == 0)
        binary = open_vdso(image, mapping);
    else if (mapping->path[0] == '/')
        binary = binary_open(mapping->path, NULL);
    if (binary)
        code_keep_binary(image->code, binary);
    g_hash_table_insert(image->binaries, g_steal_pointer(&key), binary);
    return binary;
}

/* Works out where a module lies from one mapping of its code. */
static bool place_module(const Mapping *mapping, Module *module)
{
    size_t count = 0;
    const Segment *segments = binary_segments(module->binary, &count);
    const uint64_t page = (uint64_t)getpagesize();
    for (const Segment *segment = segments; segment < segments + count; segment++) {
        if (!segment->executable || mapping->offset < segment->file_offset / page * page ||
            mapping->offset >= segment->file_offset + segment->size)
            continue;
        module->bias = mapping->start - mapping->offset + segment->file_offset - segment->address;
        module->start = module->bias + segments[0].address / MACHINE_PAGE * MACHINE_PAGE;
        module->end = module->bias + segments[count - 1].address + segments[count - 1].size;
        return true;
    }
    return false;
}

/* A file that was replaced on disk while it is loaded keeps its inode, but not its name. */
static bool is_still_mapped(const Image *image, const Module *module, const GArray *mappings)
{
    const Mapping *mapping = procfs_mapping_at(mappings, module->start);
    if (!mapping)
        return false;
    g_autofree char *key =
        g_strdup_printf("%" PRIu64 ":%s", mapping->inode, binary_path(module->binary));
    return g_hash_table_lookup(image->binaries, key) == module->binary;
}

void image_load(Image *image, const Module *module, GPtrArray *loaded)
{
    Module *kept = code_add_module(image->code, module);
    image_forget(image, module->start, module->end);
    g_ptr_array_add(image->modules, kept);
    g_ptr_array_insert(loaded, module->is_executable ? 0 : -1, kept);
}

void image_unload(Image *image, uint32_t index, GPtrArray *unloaded)
{
    Module *module = g_ptr_array_remove_index(image->modules, index);
    image_forget(image, module->start, module->end);
    g_ptr_array_add(unloaded, module);
}

static int compare_system(const void *a, const void *b)
{
    return (*(Module *const *)a)->is_system - (*(Module *const *)b)->is_system;
}

static void refresh_native(Image *image, GPid task, GPtrArray *loaded, GPtrArray *unloaded)
{
    g_autoptr(GArray) mappings = procfs_mappings(task);
    for (uint32_t i = image->modules->len; mappings->len > 0 && i-- > 0;)
        if (!is_still_mapped(image, image->modules->pdata[i], mappings))
            image_unload(image, i, unloaded);

    const uint64_t entry = procfs_auxv(task, AT_ENTRY);
    for (uint32_t i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        const Module *around = image_module_at(image, mapping->start);
        const bool is_new_vdso = !around->is_vdso && strcmp(mapping->path, "[vdso]") == 0;
        if (!mapping->executable || (around->binary && !is_new_vdso))
            continue;
        Module module = {.binary = open_binary(image, mapping)};
        if (!module.binary || !place_module(mapping, &module) ||
            !is_still_mapped(image, &module, mappings))
            continue;
        module.is_executable = module_contains(&module, entry);
        module.is_vdso = mapping->path[0] == '[';
        module.is_system =
            module.is_vdso || (!module.is_executable && image_is_system_path(mapping->path));
        image_load(image, &module, loaded);
    }
}

void image_refresh(Image *image, uint32_t thread, GPtrArray *loaded, GPtrArray *unloaded)
{
    if (target_is_remote(image->target))
        image_refresh_remote(image, loaded, unloaded);
    else
        refresh_native(image, target_task(image->target, thread), loaded, unloaded);
    g_ptr_array_sort(loaded, compare_system); /* stable */
}

void image_clear(Image *image, GPtrArray *unloaded)
{
    while (image->modules->len > 0)
        image_unload(image, image->modules->len - 1, unloaded);
    image_forget(image, 0, UINT64_MAX);
    g_hash_table_remove_all(image->boundaries);
    g_hash_table_remove_all(image->unfixed);
}

const GPtrArray *image_modules(const Image *image)
{
    return image->modules;
}

/* The latest first: on AArch64, the vDSO lies in a gap between the dynamic linker's segments. */
Module *image_module_at(const Image *image, uint64_t address)
{
    for (uint32_t i = image->modules->len; i-- > 0;)
        if (module_contains(image->modules->pdata[i], address))
            return image->modules->pdata[i];
    return image->anonymous;
}

bool image_is_fixed(const Image *image, uint64_t address)
{
    const Module *module = image_module_at(image, address);
    size_t count = 0;
    const Segment *segments = module->binary ? binary_segments(module->binary, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (address - module->bias - segments[i].address < segments[i].size)
            return segments[i].executable &&
                   /* Simple linker scripts put all of a firmware in one segment. */
                   (target_is_bare(image->target) ? !segments[i].is_copied
                                                  : !segments[i].writable) &&
                   !g_hash_table_contains(image->unfixed, GSIZE_TO_POINTER(address / MACHINE_PAGE));
    return false;
}

bool image_unfix(Image *image, uint64_t start, uint64_t end)
{
    bool has_code = false;
    for (uint32_t i = 0; i < image->modules->len; i++) {
        const Module *module = image->modules->pdata[i];
        for (uint64_t at = MAX(start, module->start); at < MIN(end, module->end);
             at += MACHINE_PAGE) {
            if (!image_is_fixed(image, at) && !image_is_fixed(image, at + MACHINE_PAGE - 1))
                continue;
            /* A block on the page before may reach into this one. */
            g_hash_table_add(image->unfixed, GSIZE_TO_POINTER(at / MACHINE_PAGE - 1));
            g_hash_table_add(image->unfixed, GSIZE_TO_POINTER(at / MACHINE_PAGE));
            has_code = true;
        }
    }
    return has_code;
}

uint64_t image_spare_code(const Image *image, uint64_t size)
{
    for (uint32_t i = 0; i < image->modules->len; i++) {
        const Module *module = image->modules->pdata[i];
        size_t count = 0;
        const Segment *segments = binary_segments(module->binary, &count);
        for (size_t s = 0; s < count; s++) {
            const uint64_t end = segments[s].address + segments[s].size;
            const uint64_t page_end = (end + MACHINE_PAGE - 1) / MACHINE_PAGE * MACHINE_PAGE;
            if (segments[s].executable && !segments[s].writable && page_end - end >= size &&
                (s + 1 == count || segments[s + 1].address >= page_end))
                return module->bias + page_end - size;
        }
    }
    return 0;
}

char *image_describe(const Image *image, uint64_t address)
{
    const Module *module = image_module_at(image, address);
    if (!module->binary)
        return g_strdup_printf("%#" PRIx64, address);
    SourceFrame frame = {0};
    binary_frames_at(module->binary, address - module->bias, &frame, 1);
    const char *function = frame.function ? frame.function : "unnamed code";
    g_autofree char *file =
        g_path_get_basename(frame.file ? frame.file : binary_path(module->binary));
    if (frame.file)
        return g_strdup_printf("%s (%s:%u)", function, file, frame.line);
    return g_strdup_printf("%s (%s+%#" PRIx64 ")", function, file, address - module->bias);
}
