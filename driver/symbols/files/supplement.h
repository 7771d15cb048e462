/* dwz moves what several files share into a supplementary file. They link to it in
 * .gnu_debugaltlink or, with dwz -5, in DWARF 5's .debug_sup. */
#pragma once

#include "driver/symbols/files/dwarf_sections.h"

/* It points into the file that it was read from. */
typedef struct {
    const char *path; /* empty in the supplementary file itself */
    const uint8_t *id;
    size_t id_size;
    bool is_standard; /* it is from .debug_sup */
} SupplementLink;

/* False if the file has none. */
bool supplement_read_link(const ElfFile *file, SupplementLink *link);

/* Replaces DWARF 5's references to the supplementary file by GNU's, which libdw follows. */
void supplement_rewrite_forms(DwarfSections *sections);
