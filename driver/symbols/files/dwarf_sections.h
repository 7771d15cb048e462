/* Holds the DWARF sections as plain bytes, from which a new ELF file can be written in memory.
 *
 * libdw cannot read all that toolchains write. Debian 12's knows neither zstd nor .dwp packages,
 * and follows the references of dwz -5 into the wrong file. In such cases it is given a rewritten
 * copy. */
#pragma once

#include "driver/symbols/files/elf_file.h"

typedef enum {
    DEBUG_INFO,
    DEBUG_TYPES,
    DEBUG_ABBREV,
    DEBUG_ADDR,
    DEBUG_FRAME,
    DEBUG_LINE,
    DEBUG_LINE_STR,
    DEBUG_LOC,
    DEBUG_LOCLISTS,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_STR,
    DEBUG_STR_OFFSETS,
    DEBUG_CU_INDEX,
    DEBUG_TU_INDEX,
    DEBUG_SECTION_COUNT,
} DebugSection;

typedef struct {
    /* The file gives the machine and the byte order, and must outlive the sections. */
    const ElfFile *file;
    GBytes *bytes[DEBUG_SECTION_COUNT]; /* An absent section is NULL. */
} DwarfSections;

/* Starts with every section absent. */
DwarfSections *dwarf_sections_new(const ElfFile *file);
/* Reads a file's sections, whose names may end in .dwo, and joins those of one name. Returns NULL
 * if one cannot be decompressed. */
DwarfSections *dwarf_sections_read(const ElfFile *file);
void dwarf_sections_free(DwarfSections *sections);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DwarfSections, dwarf_sections_free)

/* Tells whether every version of libdw can read the file as it is. */
bool dwarf_sections_are_plain(const ElfFile *file);

/* If the section is absent, the cursor is empty and has failed. */
ByteCursor dwarf_sections_cursor(const DwarfSections *sections, DebugSection which);
/* Takes ownership of `bytes`, which may be NULL. */
void dwarf_sections_set(DwarfSections *sections, DebugSection which, GBytes *bytes);
/* The bytes must outlive `sections`. */
void dwarf_sections_append(DwarfSections *sections, DebugSection which, ByteCursor bytes);

/* Writes the sections to an ELF file in memory, and adds `suffix`, "" or ".dwo", to their names.
 * Returns NULL on failure. The caller frees the file. */
ElfFile *dwarf_sections_write(const DwarfSections *sections, const char *suffix);
