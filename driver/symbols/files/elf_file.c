/* Opens a file with libelf, and says why if it cannot be used. libelf itself is lenient: it shows a
 * truncated file as one without sections, which would pass for a stripped program. */
#include "driver/symbols/files/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

GQuark elf_file_error_quark(void)
{
    return g_quark_from_static_string("stepcount-elf-file-error");
}

bool elf_file_holds(const ElfFile *file, uint64_t offset, uint64_t size)
{
    return size == 0 || (offset <= file->size && size <= file->size - offset);
}

bool elf_file_damaged(const ElfFile *file, const char *cause, GError **error)
{
    g_set_error(error, ELF_FILE_ERROR, ELF_FILE_ERROR_DAMAGED, "%s is truncated or damaged: %s",
                file->path, cause);
    return false;
}

static bool unreadable(const ElfFile *file, const char *cause, GError **error)
{
    g_set_error(error, ELF_FILE_ERROR, ELF_FILE_ERROR_UNREADABLE, "cannot read %s: %s", file->path,
                cause);
    return false;
}

static bool check_magic(const ElfFile *file, const char *start, size_t size, GError **error)
{
    if (size >= SELFMAG && memcmp(start, ELFMAG, SELFMAG) == 0)
        return true;
    const char *what = "not an ELF file";
    if (size == 0)
        what = "empty";
    else if (size >= 2 && memcmp(start, "#!", 2) == 0)
        what = "a script, not an ELF file; name the compiled program that it runs";
    g_set_error(error, ELF_FILE_ERROR, ELF_FILE_ERROR_NOT_ELF, "%s is %s", file->path, what);
    return false;
}

static bool read_sections(ElfFile *file, GError **error)
{
    size_t count = 0, names = 0;
    if (file->header.e_shoff == 0)
        return true;
    if (elf_getshdrnum(file->elf, &count) != 0 || count == 0 ||
        elf_getshdrstrndx(file->elf, &names) != 0)
        return elf_file_damaged(file, "its section headers are missing", error);

    file->sections = g_new0(ElfSection, count);
    file->section_count = count;
    for (size_t i = 0; i < count; i++) {
        ElfSection *section = &file->sections[i];
        const GElf_Shdr *header = &section->header;
        section->handle = elf_getscn(file->elf, i);
        if (!gelf_getshdr(section->handle, &section->header))
            return elf_file_damaged(file, "a section header cannot be read", error);
        if (header->sh_type != SHT_NOBITS && header->sh_type != SHT_NULL &&
            !elf_file_holds(file, header->sh_offset, header->sh_size))
            return elf_file_damaged(file, "a section lies beyond its end", error);
        const char *name = elf_strptr(file->elf, names, header->sh_name);
        section->name = name ? name : "";
    }
    return true;
}

static bool read_headers(ElfFile *file, GError **error)
{
    const GElf_Ehdr *header = &file->header;
    if (!file->elf || !gelf_getehdr(file->elf, &file->header))
        return elf_file_damaged(file, "its ELF header is not valid", error);
    if (!elf_file_holds(file, header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize))
        return elf_file_damaged(file, "its program headers are missing", error);
    return read_sections(file, error);
}

static ElfFile *elf_file_new(const char *path)
{
    elf_version(EV_CURRENT);
    ElfFile *file = g_new0(ElfFile, 1);
    file->path = g_strdup(path);
    file->descriptor = -1;
    return file;
}

static bool open_descriptor(ElfFile *file, GError **error)
{
    /* Without O_NONBLOCK, a named pipe would wait for a writer. */
    file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return unreadable(file, g_strerror(errno), error);
    if (S_ISDIR(status.st_mode))
        return unreadable(file, "it is a directory", error);
    if (!S_ISREG(status.st_mode))
        return unreadable(file, "it is not a regular file", error);
    file->size = (uint64_t)status.st_size;

    char start[SELFMAG];
    const ssize_t size = pread(file->descriptor, start, sizeof start, 0);
    if (size < 0)
        return unreadable(file, g_strerror(errno), error);
    return check_magic(file, start, (size_t)size, error);
}

ElfFile *elf_file_open(const char *path, GError **error)
{
    ElfFile *file = elf_file_new(path);
    if (open_descriptor(file, error)) {
        file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
        if (read_headers(file, error))
            return file;
    }
    elf_file_free(file);
    return NULL;
}

ElfFile *elf_file_open_image(const char *name, GBytes *image, GError **error)
{
    ElfFile *file = elf_file_new(name);
    size_t size = 0;
    /* A copy, because libelf writes to the headers of the sections that it decompresses. */
    file->image = g_bytes_unref_to_data(g_bytes_ref(image), &size);
    file->size = size;
    if (check_magic(file, file->image, size, error)) {
        file->elf = elf_memory(file->image, size);
        if (read_headers(file, error))
            return file;
    }
    elf_file_free(file);
    return NULL;
}

void elf_file_free(ElfFile *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_free(file->sections);
    g_free(file->image);
    g_free(file->path);
    g_free(file);
}

const ElfSection *elf_file_section_named(const ElfFile *file, const char *name)
{
    for (size_t i = 0; i < file->section_count; i++) {
        const ElfSection *section = &file->sections[i];
        if (section->header.sh_type != SHT_NOBITS && strcmp(section->name, name) == 0)
            return section;
    }
    return NULL;
}

const ElfSection *elf_file_section_of_type(const ElfFile *file, uint32_t type)
{
    for (size_t i = 0; i < file->section_count; i++)
        if (file->sections[i].header.sh_type == type)
            return &file->sections[i];
    return NULL;
}

const ElfSection *elf_file_dwarf_section(const ElfFile *file, const char *name)
{
    g_autofree char *plain = g_strconcat(".debug_", name, NULL);
    g_autofree char *compressed = g_strconcat(".zdebug_", name, NULL);
    const ElfSection *section = elf_file_section_named(file, plain);
    return section ? section : elf_file_section_named(file, compressed);
}

Elf_Data *section_data(const ElfSection *section)
{
    Elf_Data *data = section ? elf_getdata(section->handle, NULL) : NULL;
    return data && data->d_buf ? data : NULL;
}

ByteCursor elf_file_cursor(const ElfFile *file, const ElfSection *section)
{
    static const uint8_t nothing[1];
    const Elf_Data *data = section_data(section);
    if (!data)
        return (ByteCursor){.at = nothing, .end = nothing, .failed = true};
    const uint8_t *bytes = data->d_buf;
    return (ByteCursor){.at = bytes,
                        .end = bytes + data->d_size,
                        .big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB};
}
