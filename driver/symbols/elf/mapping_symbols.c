/* Assemblers leave a mapping symbol wherever the kind of contents changes: $a for A32, $t for
 * Thumb, $x for other code and $d for data. In a stripped Arm file, the low bits of the exported
 * functions and of the entry point still tell Thumb from A32. */
#include "driver/symbols/elf/mapping_symbols.h"

#include <string.h>

#include "driver/symbols/files/elf_file.h"

typedef enum { CONTENT_CODE, CONTENT_THUMB, CONTENT_DATA } ContentKind;

typedef struct {
    uint64_t address;
    ContentKind kind;
} MappingSymbol;

static const BinaryTableKey MAPPING_SYMBOLS = {(GDestroyNotify)g_array_unref};

static void add_symbol(Binary *binary, uint64_t address, ContentKind kind)
{
    if (binary_code_at(binary, address))
        g_array_append_vals(binary_table(binary, &MAPPING_SYMBOLS), &(MappingSymbol){address, kind},
                            1);
}

static void add_entry(Binary *binary, uint64_t value)
{
    const bool is_thumb = binary_file(binary)->header.e_machine == EM_ARM && (value & 1);
    add_symbol(binary, value - is_thumb, is_thumb ? CONTENT_THUMB : CONTENT_CODE);
}

static void add_mapping(Binary *binary, uint64_t address, const char *name)
{
    if (!name || name[0] != '$' || !name[1])
        return;
    /* RISC-V spells out the extensions after $x. */
    if (name[1] == 'x' || (strchr("atd", name[1]) && (!name[2] || name[2] == '.')))
        add_symbol(binary, address,
                   name[1] == 't'   ? CONTENT_THUMB
                   : name[1] == 'd' ? CONTENT_DATA
                                    : CONTENT_CODE);
}

static void add_table(Binary *binary, const ElfFile *file, uint32_t table_type)
{
    const ElfSection *table = elf_file_section_of_type(file, table_type);
    Elf_Data *data = section_data(table);
    GElf_Sym entry;
    for (int i = 1; data && gelf_getsym(data, i, &entry); i++) {
        /* Debug sections have $d symbols too, at addresses that mean nothing. */
        if (entry.st_shndx >= MIN(file->section_count, SHN_LORESERVE) ||
            !(file->sections[entry.st_shndx].header.sh_flags & SHF_EXECINSTR))
            continue;
        const int type = GELF_ST_TYPE(entry.st_info);
        if (type == STT_FUNC || type == STT_GNU_IFUNC)
            add_entry(binary, entry.st_value);
        else if (type == STT_NOTYPE)
            add_mapping(binary, entry.st_value,
                        elf_strptr(file->elf, table->header.sh_link, entry.st_name));
    }
}

/* Of several symbols at one address the last counts, so the most reliable are added last. */
static GArray *mapping_symbols_of(Binary *binary)
{
    GArray *symbols = binary_table(binary, &MAPPING_SYMBOLS);
    if (symbols)
        return symbols;
    symbols =
        binary_attach(binary, &MAPPING_SYMBOLS, g_array_new(false, false, sizeof(MappingSymbol)));
    const GElf_Ehdr *header = &binary_file(binary)->header;
    if (header->e_machine != EM_ARM && header->e_machine != EM_AARCH64 &&
        header->e_machine != EM_RISCV)
        return symbols;
    add_entry(binary, header->e_entry);
    add_table(binary, binary_file(binary), SHT_DYNSYM);
    add_table(binary, binary_file(binary), SHT_SYMTAB);
    const ElfFile *debug_file = binary_debug_file(binary);
    if (debug_file)
        add_table(binary, debug_file, SHT_SYMTAB);
    addresses_sort(symbols);
    return symbols;
}

bool binary_is_thumb(Binary *binary, uint64_t address)
{
    GArray *symbols = mapping_symbols_of(binary);
    size_t count = addresses_up_to(symbols, address);
    while (count && g_array_index(symbols, MappingSymbol, count - 1).kind == CONTENT_DATA)
        count--;
    return count && g_array_index(symbols, MappingSymbol, count - 1).kind == CONTENT_THUMB;
}

uint64_t binary_skip_data(Binary *binary, uint64_t address)
{
    GArray *symbols = mapping_symbols_of(binary);
    for (;;) {
        const size_t count = addresses_up_to(symbols, address);
        if (!count || g_array_index(symbols, MappingSymbol, count - 1).kind != CONTENT_DATA)
            return address;
        if (count == symbols->len)
            return UINT64_MAX;
        address = g_array_index(symbols, MappingSymbol, count).address;
    }
}
