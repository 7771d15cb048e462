/* Finds the files that hold a program's debug information apart from it, on this machine only.
 * A file from another build is never returned: its names and lines would be wrong. */
#pragma once

#include "driver/symbols/files/supplement.h"

/* The separate debug file, or NULL. */
ElfFile *debug_file_find(const ElfFile *program);
/* The file into which dwz moved what `owner` shares with others, from the link in `owner`. */
ElfFile *debug_file_find_supplement(const ElfFile *owner, const SupplementLink *link);

/* With -gsplit-dwarf, files are known by the ids of their units, which the caller checks. These
 * give the places to look, best first. `owner` is the program, or else its debug file. */
GStrv debug_file_package_paths(const ElfFile *program, const ElfFile *owner);
GStrv debug_file_split_paths(const ElfFile *owner, const char *build_folder, const char *name);
