/* Finds the files that hold a program's debug information apart from it, on this machine only.
 * A file from another build is never returned: its names and lines would be wrong. */
#pragma once

#include "driver/symbols/elf_file.h"

/* The separate debug file, or NULL. */
ElfFile *debug_file_find(const ElfFile *program);
/* The file into which dwz moved what `owner` shares with others, from the link in `owner`. */
ElfFile *debug_file_find_shared(const ElfFile *owner, const char *link, const void *build_id,
                                size_t build_id_size);
