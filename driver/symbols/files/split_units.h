/* With -gsplit-dwarf, a program has only a skeleton of each compilation unit. The entries are in a
 * .dwo file, or in a .dwp package of them all. */
#pragma once

#include <elfutils/libdw.h>

#include "driver/symbols/files/elf_file.h"

typedef struct SplitUnits SplitUnits;

/* `owner` is the debug file if there is one, or else the program. `dwarf` has read the skeletons
 * from `source`, which is the owner or a copy of it. All the arguments must outlive the result. */
SplitUnits *split_units_new(const ElfFile *program, const ElfFile *owner, const ElfFile *source,
                            Dwarf *dwarf);
void split_units_free(SplitUnits *units);

/* Opens a skeleton's split unit, whose entries then live as long as `units`. If no file has the
 * unit, `missing` receives the path of the .dwo file, which the caller frees. */
bool split_units_find(SplitUnits *units, Dwarf_Die *skeleton, Dwarf_Die *root, char **missing);
