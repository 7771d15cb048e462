#include "driver/program/image/libraries.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/program/image/image.h"

#define CACHE_MAGIC "glibc-ld.so.cache1.1"

/* The format of /etc/ld.so.cache. Strings are given by their distance from the header. */
typedef struct {
    char magic[sizeof CACHE_MAGIC - 1];
    uint32_t count, unused[6];
} LdCacheHeader;

typedef struct {
    uint32_t flags, name, path, unused;
    uint64_t capabilities;
} LdCacheEntry;

/* A file whose dynamic section has been read. */
typedef struct ElfObject {
    /* The object that first asked for it, or NULL for the program. */
    const struct ElfObject *loader;
    char *origin;
    char *soname, *rpath, *runpath; /* Each of these may be NULL. */
    GPtrArray *needed;
    uint16_t machine;
    uint8_t class;
} ElfObject;

typedef struct {
    const char *sysroot;
    char *cache;
    size_t cache_size;
    GPtrArray *objects;   /* The ElfObjects, starting with the program. */
    GPtrArray *libraries; /* The Library results, in the order of loading. */
    GHashTable *seen;     /* The names and real paths that have been handled. */
} LibrarySearch;

static void free_object(void *data)
{
    ElfObject *object = data;
    g_free(object->origin);
    g_free(object->soname);
    g_free(object->rpath);
    g_free(object->runpath);
    g_ptr_array_unref(object->needed);
    g_free(object);
}

static void free_library(void *data)
{
    Library *library = data;
    g_free(library->name);
    g_free(library->path);
    g_free(library);
}

static void read_dynamic_section(ElfObject *object, Elf *elf, Elf_Scn *section, size_t strings)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        const char *text = elf_strptr(elf, strings, entry.d_un.d_val);
        if (entry.d_tag == DT_NEEDED && text)
            g_ptr_array_add(object->needed, g_strdup(text));
        else if (entry.d_tag == DT_SONAME && !object->soname)
            object->soname = g_strdup(text);
        else if (entry.d_tag == DT_RPATH && !object->rpath)
            object->rpath = g_strdup(text);
        else if (entry.d_tag == DT_RUNPATH && !object->runpath)
            object->runpath = g_strdup(text);
    }
}

/* Returns NULL unless `path` is an ELF file. */
static ElfObject *read_object(const char *path, const ElfObject *loader)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    ElfObject *object = NULL;
    if (gelf_getehdr(elf, &header)) {
        object = g_new(ElfObject, 1);
        *object = (ElfObject){loader, g_path_get_dirname(path),
                              .needed = g_ptr_array_new_with_free_func(g_free), header.e_machine,
                              header.e_ident[EI_CLASS]};
    }
    GElf_Shdr about;
    for (Elf_Scn *section = NULL; object && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &about) && about.sh_type == SHT_DYNAMIC)
            read_dynamic_section(object, elf, section, about.sh_link);
    elf_end(elf);
    close(file);
    return object;
}

/* Returns whether the name is new. */
static bool note_name(LibrarySearch *search, const char *name)
{
    return name && g_hash_table_add(search->seen, g_strdup(name));
}

static bool take_file(LibrarySearch *search, const ElfObject *loader, const char *name,
                      const char *path, bool is_system)
{
    ElfObject *object = read_object(path, loader);
    if (!object)
        return false;
    const bool fits = object->machine == loader->machine && object->class == loader->class;
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *key = g_strconcat("file ", real, NULL);
    if (!fits || !note_name(search, key)) {
        free_object(object);
        return fits;
    }
    note_name(search, object->soname);
    const Library library = {g_strdup(name), g_canonicalize_filename(path, NULL), is_system};
    g_ptr_array_add(search->libraries, g_memdup2(&library, sizeof library));
    g_ptr_array_add(search->objects, object);
    return true;
}

static bool try_path(LibrarySearch *search, const ElfObject *loader, const char *name,
                     const char *path)
{
    g_autofree char *copy = g_build_filename(search->sysroot, path, NULL);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return (g_path_is_absolute(path) && strcmp(search->sysroot, "/") != 0 &&
            take_file(search, loader, name, copy, true)) ||
           take_file(search, loader, name, path, image_is_system_path(absolute));
}

static char *expand_origin(const char *path, const ElfObject *owner)
{
    GString *expanded = g_string_new(path);
    g_string_replace(expanded, "${ORIGIN}", "$ORIGIN", 0);
    g_string_replace(expanded, "$ORIGIN", owner->origin, 0);
    return g_string_free(expanded, FALSE);
}

/* `list` may be NULL. An empty entry in it stands for the current folder. */
static bool try_folders(LibrarySearch *search, const ElfObject *loader, const char *name,
                        const char *list, const ElfObject *owner)
{
    g_auto(GStrv) folders = g_strsplit(list ? list : "", ":", -1);
    for (char **each = folders; *each; each++) {
        g_autofree char *folder = expand_origin(*each, owner);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (try_path(search, loader, name, path))
            return true;
    }
    return false;
}

/* An object's DT_RPATH also serves the objects that it loads, unless there is a DT_RUNPATH. */
static bool try_rpaths(LibrarySearch *search, const ElfObject *loader, const char *name)
{
    for (const ElfObject *owner = loader; owner && !loader->runpath; owner = owner->loader)
        if (!owner->runpath && try_folders(search, loader, name, owner->rpath, owner))
            return true;
    return false;
}

static bool try_cache(LibrarySearch *search, const ElfObject *loader, const char *name)
{
    const char *start = memmem(search->cache, search->cache_size, CACHE_MAGIC, strlen(CACHE_MAGIC));
    const size_t size = start ? search->cache_size - (size_t)(start - search->cache) : 0;
    LdCacheHeader header;
    if (size < sizeof header)
        return false;
    memcpy(&header, start, sizeof header);
    const size_t count = MIN(header.count, (size - sizeof header) / sizeof(LdCacheEntry));
    for (size_t i = 0; i < count; i++) {
        LdCacheEntry entry;
        memcpy(&entry, start + sizeof header + i * sizeof entry, sizeof entry);
        if (entry.name < size && entry.path < size && !entry.capabilities &&
            strcmp(start + entry.name, name) == 0 &&
            try_path(search, loader, name, start + entry.path))
            return true;
    }
    return false;
}

/* Debian keeps each processor's libraries in a folder such as /lib/aarch64-linux-gnu. */
static bool try_system_folders(LibrarySearch *search, const ElfObject *loader, const char *name)
{
    static const char folders[] = "/lib/x86_64-linux-gnu:/lib/aarch64-linux-gnu:"
                                  "/lib/arm-linux-gnueabihf:/lib/arm-linux-gnueabi:"
                                  "/lib/riscv64-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib";
    return try_folders(search, loader, name, folders, loader);
}

static bool look_for(LibrarySearch *search, const ElfObject *loader, const char *name)
{
    if (strchr(name, '/')) {
        g_autofree char *path = expand_origin(name, loader);
        return try_path(search, loader, name, path);
    }
    const ElfObject *program = search->objects->pdata[0];
    return try_rpaths(search, loader, name) ||
           try_folders(search, loader, name, g_getenv("LD_LIBRARY_PATH"), program) ||
           try_folders(search, loader, name, loader->runpath, loader) ||
           try_cache(search, loader, name) || try_system_folders(search, loader, name);
}

static void load(LibrarySearch *search, const ElfObject *loader, const char *name)
{
    if (*name && note_name(search, name) && !look_for(search, loader, name))
        g_ptr_array_add(search->libraries, g_memdup2(&(Library){g_strdup(name)}, sizeof(Library)));
}

/* Libraries are loaded breadth first, as the dynamic linker does. */
static void load_all(LibrarySearch *search, const char *linker)
{
    const ElfObject *program = search->objects->pdata[0];
    const char *preload = linker ? g_getenv("LD_PRELOAD") : NULL;
    g_auto(GStrv) preloaded = g_strsplit_set(preload ? preload : "", ": ", -1);
    for (char **name = preloaded; *name; name++)
        load(search, program, *name);
    /* musl's dynamic linker is its C library too. */
    if (linker && strstr(linker, "ld-musl"))
        note_name(search, "libc.so");
    for (uint32_t i = 0; i < search->objects->len; i++) {
        const ElfObject *object = search->objects->pdata[i];
        for (uint32_t k = 0; k < object->needed->len; k++)
            load(search, object, object->needed->pdata[k]);
        if (i == 0 && linker)
            load(search, program, linker);
    }
}

GPtrArray *libraries_find(const Binary *program, const char *sysroot)
{
    GPtrArray *libraries = g_ptr_array_new_with_free_func(free_library);
    /* The $ORIGIN of a program is where its file is, whichever link it was run by. */
    g_autofree char *path = realpath(binary_path(program), NULL);
    ElfObject *first = path ? read_object(path, NULL) : NULL;
    if (!first)
        return libraries;
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(free_object);
    g_ptr_array_add(objects, first);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    LibrarySearch search = {sysroot, .objects = objects, libraries, seen};
    g_autofree char *cache_path = g_build_filename(sysroot, "etc/ld.so.cache", NULL);
    if (!g_file_get_contents(cache_path, &search.cache, &search.cache_size, NULL))
        search.cache = g_strdup("");
    note_name(&search, first->soname);
    load_all(&search, binary_interpreter(program));
    g_free(search.cache);
    return libraries;
}
