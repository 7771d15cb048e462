/* An open ELF file whose headers and sections are known to lie within it. */
#pragma once

#include <gelf.h>
#include <glib.h>

#include "driver/symbols/files/cursor.h"

#define ELF_FILE_ERROR (elf_file_error_quark())
GQuark elf_file_error_quark(void);
typedef enum {
    ELF_FILE_ERROR_UNREADABLE,
    ELF_FILE_ERROR_NOT_ELF,
    ELF_FILE_ERROR_DAMAGED
} ElfFileError;

typedef struct {
    const char *name; /* never NULL */
    GElf_Shdr header;
    Elf_Scn *handle;
} ElfSection;

typedef struct ElfFile {
    char *path;
    int descriptor; /* -1 for an image */
    char *image;
    uint64_t size;
    Elf *elf;
    GElf_Ehdr header;
    ElfSection *sections;
    size_t section_count;
} ElfFile;

/* Both fail with a BINARY_ERROR. */
ElfFile *elf_file_open(const char *path, GError **error);
ElfFile *elf_file_open_image(const char *name, GBytes *image, GError **error);
void elf_file_free(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

bool elf_file_holds(const ElfFile *file, uint64_t offset, uint64_t size);
/* Sets the error that says so, and returns false. */
bool elf_file_damaged(const ElfFile *file, const char *cause, GError **error);

/* The first such section that has contents in this file, or NULL. */
const ElfSection *elf_file_section_named(const ElfFile *file, const char *name);
const ElfSection *elf_file_section_of_type(const ElfFile *file, uint32_t type);
/* `name` is "info" for .debug_info, which may also be the compressed .zdebug_info. */
const ElfSection *elf_file_dwarf_section(const ElfFile *file, const char *name);

/* NULL if `section` is, or has no contents. */
Elf_Data *section_data(const ElfSection *section);
/* A cursor over the contents; an empty one that has failed if there are none. */
ByteCursor elf_file_cursor(const ElfFile *file, const ElfSection *section);
