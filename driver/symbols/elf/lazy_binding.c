/* Every linker lays out its PLT in its own way, but all put the lazy entries' addresses into the
 * GOT slots that the dynamic linker will overwrite. */
#include "driver/symbols/elf/lazy_binding.h"

#include "driver/symbols/elf/contents.h"
#include "driver/symbols/files/elf_file.h"

static bool read_slot(const ElfSection *table, int index, uint64_t *slot)
{
    GElf_Rela with_addend;
    GElf_Rel bare;
    if (table->header.sh_type == SHT_RELA && gelf_getrela(section_data(table), index, &with_addend))
        *slot = with_addend.r_offset;
    else if (table->header.sh_type == SHT_REL && gelf_getrel(section_data(table), index, &bare))
        *slot = bare.r_offset;
    else
        return false;
    return true;
}

GArray *binary_lazy_entries(const Binary *binary)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    const ElfSection *table = elf_file_section_named(binary_file(binary), ".rela.plt");
    if (!table)
        table = elf_file_section_named(binary_file(binary), ".rel.plt");
    uint64_t slot = 0;
    for (int i = 0; table && read_slot(table, i, &slot); i++) {
        const uint64_t entry = binary_word_at(binary, slot);
        /* The slot of an ifunc may hold the address of its resolver instead. */
        for (size_t s = 0; s < binary_file(binary)->section_count; s++) {
            const ElfSection *section = &binary_file(binary)->sections[s];
            if (entry - section->header.sh_addr < section->header.sh_size &&
                g_str_has_prefix(section->name, ".plt"))
                g_array_append_val(entries, entry);
        }
    }
    return entries;
}
