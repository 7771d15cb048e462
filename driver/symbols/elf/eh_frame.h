/* Reads the extents of functions from .eh_frame, which survives stripping. */
#pragma once

#include "driver/symbols/files/elf_file.h"

/* Returns a Span for each frame description, in the order of the file. The caller frees the
 * array. */
GArray *eh_frame_extents(const ElfFile *file);
