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
    const char *name; /* The name is empty, not NULL, if it cannot be read. */
    GElf_Shdr header;
    Elf_Scn *handle;
} ElfSection;

typedef struct ElfFile {
    char *path;
    int descriptor; /* The descriptor is -1 for an image in memory. */
    char *image;
    uint64_t size;
    Elf *elf;
    GElf_Ehdr header;
    ElfSection *sections;
    size_t section_count;
} ElfFile;

/* Both functions fail with an ELF_FILE_ERROR. */
ElfFile *elf_file_open(const char *path, GError **error);
ElfFile *elf_file_open_image(const char *name, GBytes *image, GError **error);
void elf_file_free(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

bool elf_file_holds(const ElfFile *file, uint64_t offset, uint64_t size);
/* Sets ELF_FILE_ERROR_DAMAGED, and returns false. */
bool elf_file_damaged(const ElfFile *file, const char *cause, GError **error);

/* These return the first matching section, or NULL. A section that is sought by name must have
 * contents in this file. */
const ElfSection *elf_file_section_named(const ElfFile *file, const char *name);
const ElfSection *elf_file_section_of_type(const ElfFile *file, uint32_t type);
/* The name "info" finds .debug_info, or else the compressed .zdebug_info. */
const ElfSection *elf_file_dwarf_section(const ElfFile *file, const char *name);

/* Returns NULL if `section` is NULL or has no contents. */
Elf_Data *section_data(const ElfSection *section);
/* Returns a cursor over a section. If there are no contents, the cursor is empty and has failed. */
ByteCursor elf_file_cursor(const ElfFile *file, const ElfSection *section);
