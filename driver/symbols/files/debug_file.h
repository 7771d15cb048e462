/* Finds the separate files that hold a program's debug information, on this machine only. A file
 * from another build is never returned, since its names and lines would be wrong. */
#pragma once

#include "driver/symbols/files/supplement.h"

/* Returns the separate debug file, or NULL. The caller frees it. */
ElfFile *debug_file_find(const ElfFile *program);
/* Follows the link from `owner` to its supplementary file. Returns NULL if that is not found. */
ElfFile *debug_file_find_supplement(const ElfFile *owner, const SupplementLink *link);

/* These list the paths, best first, at which the files of -gsplit-dwarf may be. The caller checks
 * the ids of the units in each. `owner` is the debug file if there is one, or else the program. */
GStrv debug_file_package_paths(const ElfFile *program, const ElfFile *owner);
GStrv debug_file_split_paths(const ElfFile *owner, const char *build_folder, const char *name);
