#include "driver/tracer/remote/modules.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>

#include "driver/gdb/launch.h"
#include "driver/gdb/machines.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/target.h"
#include "driver/program/image/image.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/functions/functions.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"
#include "driver/util/host_facts.h"

enum {
    MAX_LIBRARIES = 4096,
    MAX_NAME = 512,
    VDSO_SIZE = 8 * MACHINE_PAGE,
    HEADER_SIZE = 1024, /* This reaches past the build id. */
    CHUNK = 256,
};

static bool compare(Trace *trace, const Module *module, uint64_t offset, uint64_t size)
{
    size_t left = 0;
    const uint8_t *ours = binary_bytes_at(module->binary, offset, &left);
    size = MIN(size, left);
    uint8_t *theirs = g_malloc(size + 1);
    const size_t count =
        size ? target_read_afresh(trace->target, module->bias + offset, theirs, size) : 0;
    size_t same = 0;
    while (same < count && ours[same] == theirs[same])
        same++;
    g_free(theirs);
    if (same == size)
        return true;
    const Function *function = binary_function_at(module->binary, offset + same);
    const char *remedy = target_is_bare(trace->target) ? "load it into the target first"
                         : module->is_executable       ? "name the file that the server started"
                                                       : "name the target's own with --sysroot";
    target_fail(trace->target,
                "%s is not what the target runs: they differ at %#" PRIx64 "%s%s; %s",
                binary_path(module->binary), module->bias + offset + same, function ? ", in " : "",
                function ? binary_function_name(module->binary, function) : "", remedy);
    return false;
}

bool remote_verify(void *context, uint64_t address)
{
    Trace *trace = context;
    const Module *module = image_module_at(trace->image, address);
    if (!image_is_fixed(trace->image, address) || !target_launch(trace->target)->endpoint)
        return true;
    const uint64_t offset = address - module->bias;
    const Function *function = binary_function_at(module->binary, offset);
    /* Only the function is compared where possible, since tools patch checksums into firmware's
     * data. */
    const uint64_t start = function ? function->address : offset;
    return !g_hash_table_add(trace->verified, GSIZE_TO_POINTER(module->bias + start)) ||
           compare(trace, module, start, function ? function->size : CHUNK);
}

static bool is_loaded(const Trace *trace, const Binary *binary, uint64_t bias, GPtrArray *present)
{
    for (uint32_t i = 0; i < image_modules(trace->image)->len; i++) {
        Module *module = image_modules(trace->image)->pdata[i];
        if (module->binary == binary && module->bias == bias) {
            g_ptr_array_add(present, module);
            return true;
        }
    }
    return false;
}

typedef struct {
    Trace *trace;
    GPtrArray *present; /* The Modules that were loaded before, and still are. */
    GArray *fresh;      /* The new Modules, by value. */
} ModuleList;

static void note_module(ModuleList *list, Module module)
{
    size_t count = 0;
    const Segment *segments = module.binary ? binary_segments(module.binary, &count) : NULL;
    if (count == 0 || is_loaded(list->trace, module.binary, module.bias, list->present))
        return;
    module.start = UINT64_MAX;
    for (const Segment *segment = segments; segment < segments + count; segment++) {
        module.start = MIN(module.start, module.bias + segment->address);
        module.end = MAX(module.end, module.bias + segment->address + segment->size);
    }
    Target *target = list->trace->target;
    if (!target_launch(target)->endpoint || target_is_bare(target) ||
        compare(list->trace, &module, segments[0].address, HEADER_SIZE))
        g_array_append_val(list->fresh, module);
}

static Binary *open_file(Trace *trace, const char *path, GError **error)
{
    Binary *binary = g_hash_table_lookup(trace->binaries, path);
    if (!binary && (binary = binary_open(path, error))) {
        code_keep_binary(trace->code, binary);
        g_hash_table_insert(trace->binaries, g_strdup(path), binary);
    }
    return binary;
}

static Binary *note_library(ModuleList *list, const char *name, uint64_t bias)
{
    Target *target = list->trace->target;
    const Launch *launch = target_launch(target);
    g_autofree char *path = machine_local_path(launch, name);
    g_autoptr(GError) cause = NULL;
    Binary *binary = open_file(list->trace, path, &cause);
    if (!binary)
        target_fail(target,
                    "the target has loaded %s, and there is no copy of it under %s (%s); name the "
                    "folder that holds its libraries with --sysroot",
                    name, launch->sysroot, cause->message);
    const bool is_system = image_is_system_path(name) ||
                           (strcmp(launch->sysroot, "/") != 0 && strcmp(path, name) != 0);
    note_module(list, (Module){binary, bias, .is_system = is_system});
    return binary;
}

static void note_vdso(ModuleList *list, uint64_t address)
{
    Trace *trace = list->trace;
    Binary *binary = g_hash_table_lookup(trace->binaries, "[vdso]");
    if (!binary) {
        void *copy = g_malloc0(VDSO_SIZE);
        g_autoptr(GBytes) bytes =
            g_bytes_new_take(copy, target_read(trace->target, address, copy, VDSO_SIZE));
        if (!(binary = binary_open_image("[vdso]", bytes, NULL)))
            return;
        code_keep_binary(trace->code, binary);
        g_hash_table_insert(trace->binaries, g_strdup("[vdso]"), binary);
    }
    note_module(list, (Module){binary, address, .is_system = true, .is_vdso = true});
}

/* Returns the address of the first struct link_map. The executable's dynamic section has an entry
 * DT_DEBUG, which the dynamic linker points at <link.h>'s struct r_debug. All the fields that are
 * read are the size of a pointer. */
static uint64_t first_link(Trace *trace, uint64_t dynamic)
{
    const uint32_t word = trace->convention->pointer_size;
    uint64_t tag = 0, value = 0, first = 0;
    for (; image_read_word(trace->image, dynamic, &tag) && tag != DT_NULL; dynamic += 2 * word)
        if (tag == DT_DEBUG && image_read_word(trace->image, dynamic + word, &value) && value)
            image_read_word(trace->image, value + word, &first);
    return first;
}

static void note_libraries(ModuleList *list, uint64_t link, uint64_t linker_base)
{
    Trace *trace = list->trace;
    const uint32_t word = trace->convention->pointer_size;
    for (uint32_t i = 0; link && i < MAX_LIBRARIES; i++) {
        uint64_t bias = 0, name_at = 0;
        char name[MAX_NAME + 1] = {0};
        if (!image_read_word(trace->image, link, &bias) ||
            !image_read_word(trace->image, link + word, &name_at) ||
            !image_read_word(trace->image, link + 3 * word, &link))
            return;
        target_read(trace->target, name_at, name, MAX_NAME);
        /* The first entry is the executable, and the vDSO's name has no folder. */
        if (i > 0 && strchr(name, '/') && bias != linker_base)
            note_library(list, name, bias);
    }
}

static void list_modules(ModuleList *list)
{
    Trace *trace = list->trace;
    Target *target = trace->target;
    g_autofree char *path = g_canonicalize_filename(target_launch(target)->path, NULL);
    g_autoptr(GError) cause = NULL;
    Binary *program = open_file(trace, path, &cause);
    if (!program) {
        target_fail(target, "%s", cause->message);
        return;
    }
    const uint64_t entry = target_auxv(target, 0, AT_ENTRY);
    const uint64_t bias = entry ? entry - binary_entry(program) : 0;
    note_module(list, (Module){program, bias, .is_executable = true});
    const uint64_t linker_base = target_auxv(target, 0, AT_BASE);
    if (binary_interpreter(program) && linker_base) {
        note_library(list, binary_interpreter(program), linker_base);
        note_libraries(list, first_link(trace, bias + binary_dynamic_section(program)),
                       linker_base);
    }
    if (target_auxv(target, 0, AT_SYSINFO_EHDR))
        note_vdso(list, target_auxv(target, 0, AT_SYSINFO_EHDR));
}

void remote_find_modules(Trace *trace, const Thread *thread, GPtrArray *loaded, GPtrArray *unloaded)
{
    g_autoptr(GPtrArray) present = g_ptr_array_new();
    g_autoptr(GArray) fresh = g_array_new(FALSE, FALSE, sizeof(Module));
    list_modules(&(ModuleList){trace, present, fresh});
    for (uint32_t i = image_modules(trace->image)->len; i-- > 0;)
        if (!g_ptr_array_find(present, image_modules(trace->image)->pdata[i], NULL))
            image_unload(trace->image, i, unloaded);
    if (unloaded->len > 0)
        g_hash_table_remove_all(trace->verified);
    for (uint32_t i = 0; i < fresh->len; i++)
        image_load(trace->image, &g_array_index(fresh, Module, i), loaded);
}
