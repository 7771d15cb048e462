#include "driver/program/image/image.h"

#include <inttypes.h>

#include "driver/program/image/image_private.h"
#include "driver/program/image/rseq_section.h"
#include "driver/symbols/functions/source_frames.h"
#include "driver/util/host_facts.h"

Image *image_new(const ImageSource *source, Code *code)
{
    Image *image = g_new(Image, 1);
    *image = (Image){
        .source = *source,
        .code = code,
        .convention = decoder_convention(code_decoder(code)),
        .modules = g_ptr_array_new(),
        .anonymous = code_add_module(code, &(Module){0}),
        .roles = g_hash_table_new(NULL, NULL),
        .boundaries = address_table_new(),
        .unfixed = g_hash_table_new(NULL, NULL),
        .sites = address_table_new(),
        .blocks = address_table_new(),
        .skipped = g_hash_table_new(NULL, NULL),
        .after_loads = g_hash_table_new(NULL, NULL),
        .in_exclusive = g_hash_table_new(NULL, NULL),
        .idioms = g_hash_table_new(NULL, NULL),
        .descriptors = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .sections = g_array_new(FALSE, FALSE, sizeof(RseqSection)),
        .pages = page_cache_new(),
    };
    return image;
}

void image_free(Image *image)
{
    page_cache_free(image->pages);
    g_array_unref(image->sections);
    g_hash_table_unref(image->descriptors);
    g_hash_table_unref(image->idioms);
    g_hash_table_unref(image->in_exclusive);
    g_hash_table_unref(image->after_loads);
    g_hash_table_unref(image->skipped);
    address_table_free(image->blocks);
    address_table_free(image->sites);
    g_hash_table_unref(image->unfixed);
    address_table_free(image->boundaries);
    g_hash_table_unref(image->roles);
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

typedef struct {
    uint64_t start, end;
} Range;

static gboolean key_in_range(void *key, void *value, void *data)
{
    const Range *range = data;
    return GPOINTER_TO_SIZE(key) >= range->start && GPOINTER_TO_SIZE(key) < range->end;
}

/* Drops what was decoded in a range of addresses. */
static void image_forget(Image *image, uint64_t start, uint64_t end)
{
    Range range = {start, end};
    address_table_remove(image->sites, start, end);
    address_table_remove(image->blocks, start, end);
    g_hash_table_foreach_remove(image->idioms, key_in_range, &range);
    g_hash_table_foreach_remove(image->after_loads, key_in_range, &range);
    g_hash_table_foreach_remove(image->descriptors, key_in_range, &range);
    for (uint32_t i = image->sections->len; i-- > 0;)
        if (g_array_index(image->sections, RseqSection, i).arming - start < end - start)
            g_array_remove_index_fast(image->sections, i);
}

void image_add_role(Image *image, const Module *module, const Function *function, Role role)
{
    const uint32_t roles = GPOINTER_TO_UINT(g_hash_table_lookup(image->roles, function));
    if (roles & role)
        return;
    g_hash_table_insert(image->roles, (void *)function, GUINT_TO_POINTER(roles | role));
    const uint64_t start = module->bias + function->address;
    if (address_table_get(image->sites, start))
        image_forget(image, start, start + function->size);
}

void image_add_boundary(Image *image, uint64_t address)
{
    address_table_set(image->boundaries, address, image);
}

bool image_read_word(Image *image, uint64_t address, uint64_t *word)
{
    const size_t size = image_convention(image)->pointer_size;
    uint64_t value = 0;
    if (image_read(image, address, &value, size) != size)
        return false;
    *word = value;
    return true;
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

void image_clear(Image *image, GPtrArray *unloaded)
{
    while (image->modules->len > 0)
        image_unload(image, image->modules->len - 1, unloaded);
    image_forget(image, 0, UINT64_MAX);
    address_table_remove(image->boundaries, 0, UINT64_MAX);
    g_hash_table_remove_all(image->unfixed);
}

const GPtrArray *image_modules(const Image *image)
{
    return image->modules;
}

/* The latest module is tried first, since on AArch64 the vDSO lies in a gap between the dynamic
 * linker's segments. */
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
                   (image->source.is_firmware ? !segments[i].is_copied : !segments[i].writable) &&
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
            /* A basic block on the page before may reach into this one. */
            g_hash_table_add(image->unfixed, GSIZE_TO_POINTER(at / MACHINE_PAGE - 1));
            g_hash_table_add(image->unfixed, GSIZE_TO_POINTER(at / MACHINE_PAGE));
            has_code = true;
        }
    }
    return has_code;
}

uint64_t module_spare_code(const Module *module, uint64_t size)
{
    size_t count = 0;
    const Segment *segments = binary_segments(module->binary, &count);
    for (size_t s = 0; s < count; s++) {
        const uint64_t end = segments[s].address + segments[s].size;
        const uint64_t page_end = (end + MACHINE_PAGE - 1) / MACHINE_PAGE * MACHINE_PAGE;
        if (segments[s].executable && !segments[s].writable && page_end - end >= size &&
            (s + 1 == count || segments[s + 1].address >= page_end))
            return module->bias + page_end - size;
    }
    return 0;
}

uint64_t image_spare_code(const Image *image, uint64_t size)
{
    uint64_t address = 0;
    for (uint32_t i = 0; !address && i < image->modules->len; i++)
        address = module_spare_code(image->modules->pdata[i], size);
    return address;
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
