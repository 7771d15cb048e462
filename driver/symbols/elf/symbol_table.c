/* Reads .symtab, .dynsym and the debug file's .symtab, and ranks the aliases at each address. This
 * runs for every library at start-up, so it copies no name that it need not, and demangles none. */
#include "driver/symbols/elf/symbol_table.h"

#include <string.h>

#include "driver/symbols/files/elf_file.h"
#include "driver/symbols/names/symbol_name.h"

/* This bit of .gnu.version marks a version that a newly linked program would not get. */
enum { VERSION_HIDDEN = 0x8000 };

bool symbol_is_local_label(const Symbol *symbol)
{
    return symbol->type == STT_NOTYPE && symbol->binding == STB_LOCAL && symbol->size == 0;
}

static bool is_wanted(const ElfFile *file, const GElf_Sym *entry, SymbolClass wanted)
{
    if (entry->st_shndx == SHN_UNDEF || entry->st_shndx >= MIN(file->section_count, SHN_LORESERVE))
        return false;
    if (wanted == SYMBOLS_OF_THREADS)
        return GELF_ST_TYPE(entry->st_info) == STT_TLS && entry->st_size > 0;
    const GElf_Shdr *section = &file->sections[entry->st_shndx].header;
    /* This test leaves out the linker's symbols for the end of a section, such as _etext. */
    if (!(section->sh_flags & SHF_ALLOC) || entry->st_value - section->sh_addr >= section->sh_size)
        return false;

    const bool in_code = section->sh_flags & SHF_EXECINSTR;
    const int type = GELF_ST_TYPE(entry->st_info);
    if (wanted == SYMBOLS_OF_CODE)
        return in_code && (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE);
    return entry->st_size > 0 && (type == STT_OBJECT || (type == STT_NOTYPE && !in_code));
}

/* .symtab spells a version as name@OLD or name@@CURRENT. */
static void set_name(Binary *binary, Symbol *symbol, const char *name)
{
    const char *end = strchrnul(name + 1, '@');
    symbol->length = (uint32_t)(end - name);
    symbol->name = name;
    if (*end) {
        symbol->name = g_string_chunk_insert_len(binary_strings(binary), name, symbol->length);
        symbol->old_version = end[1] != '@';
    }
}

/* Recognises mapping symbols, such as Arm's $x and $d, and the assembler's temporary labels. */
static bool is_assembler_symbol(const Symbol *symbol)
{
    return symbol_is_local_label(symbol) &&
           (symbol->name[0] == '$' || g_str_has_prefix(symbol->name, ".L"));
}

static void read_table(Binary *binary, const ElfFile *file, uint32_t type, SymbolClass wanted,
                       GArray *symbols)
{
    const ElfSection *table = elf_file_section_of_type(file, type);
    Elf_Data *data = section_data(table);
    Elf_Data *versions =
        type == SHT_DYNSYM ? section_data(elf_file_section_of_type(file, SHT_GNU_versym)) : NULL;
    const char *source = NULL;
    GElf_Sym entry;
    for (int i = 1; data && gelf_getsym(data, i, &entry); i++) {
        Symbol symbol = {.address = entry.st_value,
                         .size = MIN(entry.st_size, UINT64_MAX - entry.st_value),
                         .type = GELF_ST_TYPE(entry.st_info),
                         .binding = GELF_ST_BIND(entry.st_info)};
        if (symbol.type != STT_FILE && !is_wanted(file, &entry, wanted))
            continue;
        const char *name = elf_strptr(file->elf, table->header.sh_link, entry.st_name);
        if (name && !*name)
            name = NULL;
        if (symbol.type == STT_FILE)
            source = name;
        if (symbol.type == STT_FILE || !name)
            continue;

        set_name(binary, &symbol, name);
        GElf_Versym version;
        if (versions && gelf_getversym(versions, i, &version))
            symbol.old_version = version & VERSION_HIDDEN;
        /* Hidden symbols were made local by the linker, which may list them under any file. */
        if (symbol.binding == STB_LOCAL && GELF_ST_VISIBILITY(entry.st_other) == STV_DEFAULT)
            symbol.file = source;
        /* The low bit marks Thumb code. */
        if (file->header.e_machine == EM_ARM && wanted == SYMBOLS_OF_CODE)
            symbol.address &= ~UINT64_C(1);
        if (!is_assembler_symbol(&symbol))
            g_array_append_val(symbols, symbol);
    }
}

/* A lower rank means a name that users know better. Each test outweighs all those after it. */
static uint64_t alias_rank(const Symbol *symbol)
{
    uint64_t rank = symbol_is_local_label(symbol);
    rank = rank << 1 | (symbol->type == STT_NOTYPE);
    rank = rank << 1 | symbol->old_version;
    rank = rank << 1 | (name_base_length(symbol->name) < symbol->length);
    rank = rank << 2 | MIN(strspn(symbol->name, "_"), 3);
    rank = rank << 1 | (symbol->binding == STB_LOCAL);
    rank = rank << 1 | (symbol->binding == STB_WEAK);
    return rank << 32 | symbol->length;
}

static void put_best_first(Symbol *aliases, size_t count)
{
    size_t best = 0;
    uint64_t best_rank = alias_rank(&aliases[0]);
    for (size_t i = 1; i < count; i++) {
        const uint64_t rank = alias_rank(&aliases[i]);
        if (rank < best_rank ||
            (rank == best_rank && strcmp(aliases[i].name, aliases[best].name) < 0)) {
            best = i;
            best_rank = rank;
        }
    }
    const Symbol first = aliases[0];
    aliases[0] = aliases[best];
    aliases[best] = first;
}

GArray *symbol_table_read(Binary *binary, SymbolClass wanted)
{
    GArray *symbols = g_array_new(false, false, sizeof(Symbol));
    read_table(binary, binary_file(binary), SHT_DYNSYM, wanted, symbols);
    read_table(binary, binary_file(binary), SHT_SYMTAB, wanted, symbols);
    const ElfFile *debug_file = binary_debug_file(binary);
    if (debug_file)
        read_table(binary, debug_file, SHT_SYMTAB, wanted, symbols);
    addresses_sort(symbols);

    Symbol *all = (Symbol *)symbols->data;
    for (size_t first = 0, end = 0; first < symbols->len; first = end) {
        while (end < symbols->len && all[end].address == all[first].address)
            end++;
        if (end - first > 1)
            put_best_first(&all[first], end - first);
    }
    return symbols;
}
