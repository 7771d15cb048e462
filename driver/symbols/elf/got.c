/* A linker may or may not write the addresses into the GOT itself, so a slot's relocation takes
 * precedence over its contents. */
#include "driver/symbols/elf/got.h"

#include "driver/symbols/elf/contents.h"
#include "driver/symbols/files/elf_file.h"

static const BinaryTableKey ENTRIES = {(GDestroyNotify)g_hash_table_unref};

static const ElfSection *section_at(const ElfFile *file, size_t index)
{
    return index < file->section_count ? &file->sections[index] : NULL;
}

static bool is_relative(uint16_t machine, uint64_t type)
{
    return (machine == EM_X86_64 && type == R_X86_64_RELATIVE) ||
           (machine == EM_AARCH64 && type == R_AARCH64_RELATIVE) ||
           (machine == EM_ARM && type == R_ARM_RELATIVE) ||
           (machine == EM_RISCV && type == R_RISCV_RELATIVE);
}

/* Returns 0 if the relocation refers to another file, or gives no address. */
static uint64_t relocated(const Binary *binary, const ElfSection *table,
                          const GElf_Rela *relocation)
{
    const ElfFile *file = binary_file(binary);
    if (is_relative(file->header.e_machine, GELF_R_TYPE(relocation->r_info)))
        return (uint64_t)relocation->r_addend;
    GElf_Sym symbol;
    if (!gelf_getsym(section_data(section_at(file, table->header.sh_link)),
                     (int)GELF_R_SYM(relocation->r_info), &symbol))
        return 0;
    return symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT
               ? symbol.st_value
               : 0;
}

static bool read_relocation(const Binary *binary, const ElfSection *table, int index,
                            GElf_Rela *relocation)
{
    if (table->header.sh_type == SHT_RELA)
        return gelf_getrela(section_data(table), index, relocation);
    GElf_Rel bare;
    if (table->header.sh_type != SHT_REL || !gelf_getrel(section_data(table), index, &bare))
        return false;
    *relocation =
        (GElf_Rela){bare.r_offset, bare.r_info, (int64_t)binary_word_at(binary, bare.r_offset)};
    return true;
}

static GHashTable *read_entries(const Binary *binary, const GElf_Shdr *got)
{
    GHashTable *entries = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < binary_file(binary)->section_count; i++) {
        const ElfSection *table = &binary_file(binary)->sections[i];
        GElf_Rela relocation;
        for (int r = 0;
             (table->header.sh_flags & SHF_ALLOC) && read_relocation(binary, table, r, &relocation);
             r++)
            if (relocation.r_offset - got->sh_addr < got->sh_size)
                g_hash_table_insert(entries, GSIZE_TO_POINTER(relocation.r_offset),
                                    GSIZE_TO_POINTER(relocated(binary, table, &relocation)));
    }
    return entries;
}

bool binary_got_entry(Binary *binary, uint64_t address, uint64_t *target)
{
    const ElfSection *got = elf_file_section_named(binary_file(binary), ".got");
    if (!got || address - got->header.sh_addr >= got->header.sh_size)
        return false;
    GHashTable *entries = binary_table(binary, &ENTRIES);
    if (!entries)
        entries = binary_attach(binary, &ENTRIES, read_entries(binary, &got->header));
    void *entry;
    *target = g_hash_table_lookup_extended(entries, GSIZE_TO_POINTER(address), NULL, &entry)
                  ? GPOINTER_TO_SIZE(entry)
                  : binary_word_at(binary, address);
    return *target != 0;
}
