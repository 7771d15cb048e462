/* libdw splits .eh_frame into entries, but leaves their addresses encoded. The encoding is in the
 * common entry (CIE) that each frame description (FDE) refers to, as the Linux Standard Base
 * describes under "Exception Frames". */
#include "driver/symbols/elf/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "driver/util/spans.h"

enum { FORMAT_MASK = 0x0f, RELATION_MASK = 0xf0 };

static uint64_t read_encoded(const ElfFile *file, ByteCursor *cursor, uint8_t encoding)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
        return cursor_unsigned(cursor, file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4);
    case DW_EH_PE_uleb128:
    case DW_EH_PE_sleb128:
        return cursor_leb128(cursor, encoding & DW_EH_PE_signed);
    case DW_EH_PE_udata2:
        return cursor_unsigned(cursor, 2);
    case DW_EH_PE_sdata2:
        return (uint64_t)(int16_t)cursor_unsigned(cursor, 2);
    case DW_EH_PE_udata4:
        return cursor_unsigned(cursor, 4);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)cursor_unsigned(cursor, 4);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_unsigned(cursor, 8);
    default:
        cursor->failed = true;
        return 0;
    }
}

/* Returns how the FDEs of the CIE at `offset` encode addresses, or DW_EH_PE_omit if that is
 * unknown. */
static uint8_t address_encoding(const ElfFile *file, Elf_Data *data, Dwarf_Off offset)
{
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    if (offset >= data->d_size ||
        dwarf_next_cfi(file->header.e_ident, data, true, offset, &next, &entry) != 0 ||
        !dwarf_cfi_cie_p(&entry))
        return DW_EH_PE_omit;
    const Dwarf_CIE *cie = &entry.cie;
    if (cie->augmentation[0] != 'z')
        return DW_EH_PE_absptr;

    ByteCursor cursor = {.at = cie->augmentation_data,
                         .end = cie->augmentation_data + cie->augmentation_data_size};
    for (const char *letter = cie->augmentation + 1; *letter; letter++) {
        if (*letter == 'R')
            return (uint8_t)cursor_unsigned(&cursor, 1);
        if (*letter == 'L')
            cursor_take(&cursor, 1);
        else if (*letter == 'P')
            read_encoded(file, &cursor, (uint8_t)cursor_unsigned(&cursor, 1));
    }
    return DW_EH_PE_absptr;
}

GArray *eh_frame_extents(const ElfFile *file)
{
    GArray *extents = g_array_new(false, false, sizeof(Span));
    const ElfSection *section = elf_file_section_named(file, ".eh_frame");
    Elf_Data *data = section_data(section);
    if (!data)
        return extents;

    const ByteCursor whole = elf_file_cursor(file, section);
    Dwarf_Off cie = (Dwarf_Off)-1, offset = 0;
    uint8_t encoding = DW_EH_PE_omit;
    Dwarf_CFI_Entry entry;
    while (offset < data->d_size &&
           dwarf_next_cfi(file->header.e_ident, data, true, offset, &offset, &entry) == 0) {
        if (dwarf_cfi_cie_p(&entry))
            continue;
        if (entry.fde.CIE_pointer != cie) {
            cie = entry.fde.CIE_pointer;
            encoding = address_encoding(file, data, cie);
        }
        ByteCursor cursor = {entry.fde.start, entry.fde.end, whole.big_endian, false};
        Span extent = {.low = read_encoded(file, &cursor, encoding)};
        if ((encoding & RELATION_MASK) == DW_EH_PE_pcrel)
            extent.low += section->header.sh_addr + (uint64_t)(entry.fde.start - whole.at);
        else if ((encoding & RELATION_MASK) != DW_EH_PE_absptr)
            continue;
        extent.high = extent.low + read_encoded(file, &cursor, encoding);
        if (!cursor.failed && extent.low < extent.high)
            g_array_append_val(extents, extent);
    }
    return extents;
}
