/* Looks where GDB does: by build id under /usr/lib/debug, then by the name in .gnu_debuglink. */
#include "driver/symbols/files/debug_file.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>

#define DEBUG_ROOT "/usr/lib/debug"

typedef struct {
    const uint8_t *bytes;
    size_t size; /* The size is 0 if the file has no build id. */
} BuildId;

static BuildId build_id_of(const ElfFile *file)
{
    const void *bytes = NULL;
    const ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);
    return (BuildId){bytes, size > 0 ? (size_t)size : 0};
}

static bool has_build_id(const ElfFile *file, BuildId wanted)
{
    const BuildId id = build_id_of(file);
    return id.size > 0 && id.size == wanted.size && memcmp(id.bytes, wanted.bytes, id.size) == 0;
}

/* Computes the CRC-32 that .gnu_debuglink records. */
static uint32_t checksum(const ElfFile *file)
{
    uint32_t table[256];
    for (uint32_t i = 0; i < G_N_ELEMENTS(table); i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = (table[i] >> 1) ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    size_t size = 0;
    const uint8_t *bytes = (const uint8_t *)elf_rawfile(file->elf, &size);
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i < size; i++)
        sum = (sum >> 8) ^ table[(sum ^ bytes[i]) & 0xff];
    return ~sum;
}

/* A link is relative to the real file, not to a symbolic link to it. */
static char *real_folder(const ElfFile *file)
{
    char *real = realpath(file->path, NULL);
    char *folder = g_path_get_dirname(real ? real : file->path);
    free(real);
    return folder;
}

/* DWARF 5 keeps a supplementary file's id in .debug_sup, where the older dwz uses a build id. */
static bool has_supplement_id(const ElfFile *file, BuildId wanted)
{
    SupplementLink own;
    return supplement_read_link(file, &own) && !*own.path && own.id_size == wanted.size &&
           memcmp(own.id, wanted.bytes, wanted.size) == 0;
}

static ElfFile *open_if_build_id(const char *path, BuildId id)
{
    g_autoptr(ElfFile) file = elf_file_open(path, NULL);
    return file && (has_build_id(file, id) || has_supplement_id(file, id)) ? g_steal_pointer(&file)
                                                                           : NULL;
}

static ElfFile *find_by_build_id(BuildId id)
{
    if (id.size == 0)
        return NULL;
    g_autoptr(GString) path = g_string_new(DEBUG_ROOT "/.build-id/");
    for (size_t i = 0; i < id.size; i++)
        g_string_append_printf(path, "%s%02x", i == 1 ? "/" : "", id.bytes[i]);
    g_string_append(path, ".debug");
    return open_if_build_id(path->str, id);
}

static ElfFile *find_by_link(const ElfFile *program, BuildId id)
{
    GElf_Word sum = 0;
    const char *link = dwelf_elf_gnu_debuglink(program->elf, &sum);
    if (!link || program->image)
        return NULL;

    static const struct {
        const char *root, *subfolder;
    } folders[] = {{"", ""}, {"", ".debug"}, {DEBUG_ROOT, ""}};
    g_autofree char *folder = real_folder(program);
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path =
            g_build_filename(folders[i].root, folder, folders[i].subfolder, link, NULL);
        g_autoptr(ElfFile) file = elf_file_open(path, NULL);
        /* If the link has the program's own name, the first file found is the program itself. */
        if (!file || elf_file_section_named(file, ".gnu_debuglink"))
            continue;
        if (has_build_id(file, id) || checksum(file) == sum)
            return g_steal_pointer(&file);
    }
    return NULL;
}

ElfFile *debug_file_find(const ElfFile *program)
{
    const BuildId id = build_id_of(program);
    ElfFile *file = find_by_build_id(id);
    return file ? file : find_by_link(program, id);
}

ElfFile *debug_file_find_supplement(const ElfFile *owner, const SupplementLink *link)
{
    const BuildId id = {link->id, link->id_size};
    g_autofree char *folder = real_folder(owner);
    g_autofree char *path =
        g_build_filename(g_path_is_absolute(link->path) ? "" : folder, link->path, NULL);
    ElfFile *file = open_if_build_id(path, id);
    return file ? file : find_by_build_id(id);
}

GStrv debug_file_package_paths(const ElfFile *program, const ElfFile *owner)
{
    char *real = realpath(program->path, NULL);
    const char *path = real ? real : program->path;
    GPtrArray *paths = g_ptr_array_new();
    g_ptr_array_add(paths, g_strconcat(program->path, ".dwp", NULL));
    g_ptr_array_add(paths, g_strconcat(path, ".dwp", NULL));
    g_ptr_array_add(paths, g_strconcat(owner->path, ".dwp", NULL));
    g_ptr_array_add(paths, g_strconcat(DEBUG_ROOT, path, ".dwp", NULL));
    g_ptr_array_add(paths, NULL);
    free(real);
    return (GStrv)g_ptr_array_free(paths, false);
}

GStrv debug_file_split_paths(const ElfFile *owner, const char *build_folder, const char *name)
{
    g_autofree char *folder = real_folder(owner);
    g_autofree char *built_in = g_canonicalize_filename(build_folder ? build_folder : "", folder);
    g_autofree char *base = g_path_get_basename(name);
    GPtrArray *paths = g_ptr_array_new();
    g_ptr_array_add(paths, g_build_filename(g_path_is_absolute(name) ? "" : built_in, name, NULL));
    g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_add(paths, g_build_filename(folder, base, NULL));
    g_ptr_array_add(paths, NULL);
    return (GStrv)g_ptr_array_free(paths, false);
}
