/* A .dwp file: the .dwo files of one program, joined, with an index (DWARF 5, section 7.3.5). */
#pragma once

#include "driver/symbols/files/dwarf_sections.h"

typedef struct DwarfPackage DwarfPackage;

/* NULL if there is no such file, or it is no package. */
DwarfPackage *dwarf_package_open(const char *path);
void dwarf_package_free(DwarfPackage *package);

/* The sections of the .dwo file that held the unit with this id, or NULL. Of its type units, they
 * have those that no earlier file had. `offset_size` is the unit's. The caller frees them. */
DwarfSections *dwarf_package_extract(const DwarfPackage *package, uint64_t id, size_t offset_size);
