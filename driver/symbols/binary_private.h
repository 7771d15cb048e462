/* What the files of this module share about a Binary. Each table belongs to the file that builds
 * it, and is NULL until it is first needed. */
#pragma once

#include "driver/symbols/binary.h"
#include "driver/symbols/elf/elf_file.h"
#include "driver/util/spans.h"

#include <elfutils/libdw.h>

typedef struct FunctionTable FunctionTable;
typedef struct DebugInfo DebugInfo;

struct Binary {
    ElfFile *file;
    GArray *segments; /* Segment */
    GArray *code;     /* Span: where instructions can be */
    const char *interpreter;
    uint64_t thread_storage_size, dynamic_section;
    GStringChunk *strings;
    GHashTable *display_names; /* by the address of the symbol's text */

    GPtrArray *needed;
    ElfFile *debug_file;
    bool debug_file_sought;
    FunctionTable *functions;
    GArray *variables; /* Variable */
    GArray *marks;
    GHashTable *got;
    Dwarf_CFI *eh_frame;
    bool eh_frame_sought;
    DebugInfo *debug_info;
};

/* The separate debug file, or NULL. */
const ElfFile *binary_debug_file(Binary *binary);
/* The executable section around `address`, or NULL. A linker moves the debug information of the
 * functions that it discards to address 0, and this tells it from the rest. */
const Span *binary_code_at(const Binary *binary, uint64_t address);
/* name_for_display, remembered. `symbol` must live as long as the Binary. */
const char *binary_display_name(Binary *binary, const char *symbol);
/* The name of code that has no symbol. */
const char *binary_address_name(Binary *binary, uint64_t address);
