#include "driver/symbols/elf/contents.h"

#include "driver/symbols/files/cursor.h"
#include "driver/symbols/files/elf_file.h"

const uint8_t *binary_bytes_at(const Binary *binary, uint64_t address, size_t *size)
{
    const ElfFile *file = binary_file(binary);
    for (int i = 0; i < file->header.e_phnum; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(file->elf, i, &header) || header.p_type != PT_LOAD ||
            address - header.p_vaddr >= header.p_filesz)
            continue;
        const uint64_t offset = address - header.p_vaddr;
        *size = header.p_filesz - offset;
        return (const uint8_t *)elf_rawfile(file->elf, NULL) + header.p_offset + offset;
    }
    *size = 0;
    return NULL;
}

uint64_t binary_word_at(const Binary *binary, uint64_t address)
{
    const unsigned char *identity = binary_file(binary)->header.e_ident;
    size_t size;
    const uint8_t *bytes = binary_bytes_at(binary, address, &size);
    if (!bytes)
        return 0;
    ByteCursor cursor = {bytes, bytes + size, identity[EI_DATA] == ELFDATA2MSB};
    return cursor_unsigned(&cursor, identity[EI_CLASS] == ELFCLASS64 ? 8 : 4);
}

bool binary_constant_word(const Binary *binary, uint64_t address, uint64_t *word)
{
    /* Sections decide, because firmware may have a single writable segment for everything. */
    for (size_t i = 0; i < binary_file(binary)->section_count; i++) {
        const GElf_Shdr *header = &binary_file(binary)->sections[i].header;
        if ((header->sh_flags & (SHF_ALLOC | SHF_WRITE)) == SHF_ALLOC &&
            address - header->sh_addr < header->sh_size) {
            *word = binary_word_at(binary, address);
            return true;
        }
    }
    return false;
}

bool binary_has_hard_floats(const Binary *binary)
{
    const GElf_Ehdr *header = &binary_file(binary)->header;
    if (header->e_machine == EM_ARM)
        return header->e_flags & EF_ARM_ABI_FLOAT_HARD;
    return header->e_machine != EM_RISCV || header->e_flags & EF_RISCV_FLOAT_ABI;
}

uint64_t binary_global_pointer(const Binary *binary)
{
    const ElfFile *file = binary_file(binary);
    const ElfSection *table = elf_file_section_of_type(file, SHT_SYMTAB);
    Elf_Data *data = file->header.e_machine == EM_RISCV ? section_data(table) : NULL;
    GElf_Sym entry;
    for (int i = 1; data && gelf_getsym(data, i, &entry); i++)
        if (g_strcmp0(elf_strptr(file->elf, table->header.sh_link, entry.st_name),
                      "__global_pointer$") == 0)
            return entry.st_value;
    return 0;
}
