/* dwz moves what several files share into a supplementary file. They link to it in
 * .gnu_debugaltlink or, with dwz -5, in DWARF 5's .debug_sup. */
#pragma once

#include "driver/symbols/files/dwarf_sections.h"

/* The pointers of a link point into the file that it was read from. */
typedef struct {
    const char *path; /* The path is empty in the supplementary file itself. */
    const uint8_t *id;
    size_t id_size;
    bool is_standard; /* The link comes from .debug_sup. */
} SupplementLink;

/* Returns false if the file has no link. */
bool supplement_read_link(const ElfFile *file, SupplementLink *link);

/* Replaces DWARF 5's references to the supplementary file by GNU's, which libdw follows. */
void supplement_rewrite_forms(DwarfSections *sections);
