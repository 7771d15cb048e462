#include "driver/tracer/local/modules.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/injection.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/target.h"
#include "driver/program/image/image.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"
#include "driver/util/host_facts.h"

static Binary *open_vdso(Trace *trace, const Mapping *mapping)
{
    const size_t size = mapping->end - mapping->start;
    void *copy = g_malloc0(size);
    target_read(trace->target, mapping->start, copy, size);
    g_autoptr(GBytes) bytes = g_bytes_new_take(copy, size);
    return binary_open_image(mapping->path, bytes, NULL);
}

/* The file of an attached process may have been replaced since it was loaded, or its path may be
 * one of another mount namespace. */
static bool is_reached_by_path(GPid pid, const Mapping *mapping)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/ns/mnt", pid);
    g_autofree char *theirs = g_file_read_link(path, NULL);
    g_autofree char *ours = g_file_read_link("/proc/self/ns/mnt", NULL);
    return !g_str_has_suffix(mapping->path, " (deleted)") && g_strcmp0(theirs, ours) == 0;
}

/* Only root may open the links in map_files. */
static Binary *open_through_procfs(Trace *trace, const Mapping *mapping)
{
    const GPid pid = target_pid(trace->target);
    g_autofree char *mapped = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
                                              mapping->start, mapping->end);
    g_autofree char *executable = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *name = g_file_read_link(executable, NULL);
    g_autofree char *rooted = g_strdup_printf("/proc/%d/root%s", pid, mapping->path);
    g_autoptr(GMappedFile) file = g_mapped_file_new(mapped, FALSE, NULL);
    if (!file)
        file = g_mapped_file_new(g_strcmp0(name, mapping->path) == 0 ? executable : rooted, FALSE,
                                 NULL);
    if (!file) {
        trace_note(trace,
                   "%s cannot be read, so its functions and any allocators in it are unknown",
                   mapping->path);
        return NULL;
    }
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    return binary_open_image(mapping->path, bytes, NULL);
}

static Binary *open_binary(Trace *trace, const Mapping *mapping)
{
    g_autofree char *key = g_strdup_printf("%" PRIu64 ":%s", mapping->inode, mapping->path);
    void *binary = NULL;
    if (g_hash_table_lookup_extended(trace->binaries, key, NULL, &binary))
        return binary;
    if (strcmp(mapping->path, "[vdso]") == 0)
        binary = open_vdso(trace, mapping);
    else if (mapping->path[0] == '/' && trace->options->launch.pid && !mapping->is_shared &&
             !is_reached_by_path(target_pid(trace->target), mapping))
        binary = open_through_procfs(trace, mapping);
    else if (mapping->path[0] == '/')
        binary = binary_open(mapping->path, NULL);
    if (binary)
        code_keep_binary(trace->code, binary);
    g_hash_table_insert(trace->binaries, g_steal_pointer(&key), binary);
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
static bool is_still_mapped(const Trace *trace, const Module *module, const GArray *mappings)
{
    const Mapping *mapping = procfs_mapping_at(mappings, module->start);
    if (!mapping)
        return false;
    g_autofree char *key =
        g_strdup_printf("%" PRIu64 ":%s", mapping->inode, binary_path(module->binary));
    return g_hash_table_lookup(trace->binaries, key) == module->binary;
}

void local_find_modules(Trace *trace, const Thread *thread, GPtrArray *loaded, GPtrArray *unloaded)
{
    const GPid task = target_task(trace->target, thread->id);
    const GPtrArray *modules = image_modules(trace->image);
    g_autoptr(GArray) mappings = procfs_mappings(task);
    for (uint32_t i = modules->len; mappings->len > 0 && i-- > 0;)
        if (!is_still_mapped(trace, modules->pdata[i], mappings))
            image_unload(trace->image, i, unloaded);

    const uint64_t entry = procfs_auxv(task, AT_ENTRY);
    for (uint32_t i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        const Module *around = image_module_at(trace->image, mapping->start);
        const bool is_new_vdso = !around->is_vdso && strcmp(mapping->path, "[vdso]") == 0;
        if (!mapping->executable || (around->binary && !is_new_vdso))
            continue;
        Module module = {.binary = open_binary(trace, mapping)};
        if (!module.binary || !place_module(mapping, &module) ||
            !is_still_mapped(trace, &module, mappings))
            continue;
        module.is_executable = module_contains(&module, entry);
        module.is_vdso = mapping->path[0] == '[';
        module.is_system =
            module.is_vdso || (!module.is_executable && image_is_system_path(mapping->path));
        image_load(trace->image, &module, loaded);
    }
    target_set_scratch(trace->target, image_spare_code(trace->image, TARGET_SCRATCH_SIZE));
}

void local_find_scratch(Trace *trace, const Thread *thread)
{
    g_autoptr(GArray) mappings = procfs_mappings(target_task(trace->target, thread->id));
    for (uint32_t i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        Module module = {.binary = mapping->executable ? open_binary(trace, mapping) : NULL};
        const uint64_t spare = module.binary && place_module(mapping, &module)
                                   ? module_spare_code(&module, TARGET_SCRATCH_SIZE)
                                   : 0;
        if (spare) {
            target_set_scratch(trace->target, spare);
            return;
        }
    }
}
