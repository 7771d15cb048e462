/* Reads a .dwp package, which joins a program's .dwo files under an index (DWARF 5, section
 * 7.3.5). */
#pragma once

#include "driver/symbols/files/dwarf_sections.h"

typedef struct DwarfPackage DwarfPackage;

/* Returns NULL if the file is missing or is not a package. */
DwarfPackage *dwarf_package_open(const char *path);
void dwarf_package_free(DwarfPackage *package);

/* Rebuilds the sections of the .dwo file that held the unit with this id, or returns NULL. They
 * include only the type units that no earlier .dwo file had. `offset_size` is that of the unit. The
 * caller frees the sections. */
DwarfSections *dwarf_package_extract(const DwarfPackage *package, uint64_t id, size_t offset_size);
