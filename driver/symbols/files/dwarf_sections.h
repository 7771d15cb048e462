/* The sections of DWARF as plain bytes, from which a new file can be written in memory.
 *
 * libdw cannot read all that toolchains write: Debian 12's knows neither zstd nor .dwp packages,
 * and follows the references of dwz -5 into the wrong file. It is then given such a copy instead.
 */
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
    const ElfFile *file;                /* gives the machine and byte order; must outlive this */
    GBytes *bytes[DEBUG_SECTION_COUNT]; /* NULL for a section that is absent */
} DwarfSections;

/* With no sections yet. */
DwarfSections *dwarf_sections_new(const ElfFile *file);
/* Those of the file, whose names may end in .dwo. Several of one name are joined. NULL if one
 * cannot be decompressed. */
DwarfSections *dwarf_sections_read(const ElfFile *file);
void dwarf_sections_free(DwarfSections *sections);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DwarfSections, dwarf_sections_free)

/* Whether every libdw can read the file as it is. */
bool dwarf_sections_are_plain(const ElfFile *file);

/* An empty cursor that has failed if the section is absent. */
ByteCursor dwarf_sections_cursor(const DwarfSections *sections, DebugSection which);
/* Takes `bytes`, which may be NULL. */
void dwarf_sections_set(DwarfSections *sections, DebugSection which, GBytes *bytes);
/* Adds to the end of a section. The bytes must outlive `sections`. */
void dwarf_sections_append(DwarfSections *sections, DebugSection which, ByteCursor bytes);

/* A file in memory that holds these sections, or NULL. `suffix` is added to their names: "" or
 * ".dwo". The caller frees it. */
ElfFile *dwarf_sections_write(const DwarfSections *sections, const char *suffix);
