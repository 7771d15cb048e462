/* A PLT entry jumps through a slot of the GOT, and the relocation of that slot names the target.
 * Linkers disagree on the size and order of entries, and often leave sh_entsize at 0, so entries
 * are recognised by their instructions. Unrecognised code, such as the lazy binder's header or the
 * table of an unknown machine, becomes a stub with the name of its section. */
#include "driver/symbols/elf/plt.h"

#include <string.h>

#include "driver/symbols/elf/contents.h"
#include "driver/symbols/elf/plt_code.h"
#include "driver/symbols/elf/symbol_table.h"
#include "driver/symbols/files/elf_file.h"

enum { HEADER_SIZE = 16 };

static const uint8_t ENDBR64[] = {0xf3, 0x0f, 0x1e, 0xfa};
static const uint8_t BND_PREFIX[] = {0xf2};
static const uint8_t JUMP_THROUGH_RIP[] = {0xff, 0x25};
static const uint8_t PUSH_FROM_RIP[] = {0xff, 0x35};
static const uint8_t MOVE_TO_R11[] = {0x41, 0xbb};
static const uint8_t PUSH_IMMEDIATE[] = {0x68};

typedef struct {
    uint16_t machine;
    uint32_t jump_slot, global_data, irelative; /* These are relocation types. */
    uint32_t alignment;                         /* Entries start at multiples of this. */
    uint64_t (*read_entry)(ByteCursor *code, uint64_t address); /* This is NULL for x86-64. */
} PltFormat;

static const PltFormat formats[] = {
    {EM_X86_64, R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_IRELATIVE, 8, NULL},
    {EM_AARCH64, R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_IRELATIVE, 4, plt_code_aarch64},
    {EM_ARM, R_ARM_JUMP_SLOT, R_ARM_GLOB_DAT, R_ARM_IRELATIVE, 4, plt_code_arm},
    {EM_RISCV, R_RISCV_JUMP_SLOT, R_RISCV_JUMP_SLOT, R_RISCV_IRELATIVE, 4, plt_code_riscv},
};

typedef struct {
    const PltFormat *format;
    Binary *binary;
    GArray *symbols;
    GHashTable *slots; /* This maps a GOT slot's address to the symbol that it will point to. */
    Elf_Data *lazy_relocations;
} PltReader;

static const char *relocation_target(const PltReader *reader, const ElfSection *table,
                                     const GElf_Rela *relocation)
{
    if (GELF_R_TYPE(relocation->r_info) == reader->format->irelative) {
        const uint64_t resolver = (uint64_t)relocation->r_addend;
        const size_t first = addresses_up_to(reader->symbols, resolver - 1);
        const Symbol *symbols = (const Symbol *)reader->symbols->data;
        const Symbol *best = NULL;
        for (size_t i = first; i < reader->symbols->len && symbols[i].address == resolver; i++)
            if (!best || (best->type != STT_GNU_IFUNC && symbols[i].type == STT_GNU_IFUNC))
                best = &symbols[i];
        return best ? best->name : binary_address_name(reader->binary, resolver);
    }
    const ElfFile *file = binary_file(reader->binary);
    if (table->header.sh_link >= file->section_count)
        return NULL;
    const ElfSection *symbols = &file->sections[table->header.sh_link];
    GElf_Sym symbol;
    if (!gelf_getsym(section_data(symbols), (int)GELF_R_SYM(relocation->r_info), &symbol))
        return NULL;
    return elf_strptr(file->elf, symbols->header.sh_link, symbol.st_name);
}

/* Arm's relocations have their addend in the slot itself, and its low bit marks Thumb code. */
static bool read_relocation(const PltReader *reader, const ElfSection *table, int index,
                            GElf_Rela *relocation)
{
    if (table->header.sh_type == SHT_RELA)
        return gelf_getrela(section_data(table), index, relocation);
    GElf_Rel bare;
    if (!gelf_getrel(section_data(table), index, &bare))
        return false;
    *relocation = (GElf_Rela){bare.r_offset, bare.r_info};
    size_t size = 0;
    const uint8_t *slot = GELF_R_TYPE(bare.r_info) == reader->format->irelative
                              ? binary_bytes_at(reader->binary, bare.r_offset, &size)
                              : NULL;
    if (slot)
        relocation->r_addend = (int64_t)cursor_unsigned(&(ByteCursor){slot, slot + size}, 4) & ~1;
    return true;
}

static void read_slots(PltReader *reader, const ElfSection *table)
{
    const PltFormat *format = reader->format;
    GElf_Rela relocation;
    for (int i = 0; read_relocation(reader, table, i, &relocation); i++) {
        const uint64_t type = GELF_R_TYPE(relocation.r_info);
        if (type == format->jump_slot || type == format->global_data || type == format->irelative)
            g_hash_table_insert(reader->slots, GSIZE_TO_POINTER(relocation.r_offset),
                                (void *)relocation_target(reader, table, &relocation));
    }
}

static bool accept(ByteCursor *code, const uint8_t *bytes, size_t size)
{
    if (cursor_left(code) < size || memcmp(code->at, bytes, size) != 0)
        return false;
    code->at += size;
    return true;
}

/* Consumes the start of an entry at `address`. Returns its GOT slot, or 0 if no entry starts
 * there. */
static uint64_t read_x86_entry(const PltReader *reader, ByteCursor *code, uint64_t address)
{
    const uint8_t *start = code->at;
    const bool is_landing_pad = accept(code, ENDBR64, sizeof ENDBR64);
    /* mold passes the number of the relocation in a register. */
    if (accept(code, MOVE_TO_R11, sizeof MOVE_TO_R11))
        cursor_take(code, 4);
    accept(code, BND_PREFIX, sizeof BND_PREFIX);
    if (accept(code, JUMP_THROUGH_RIP, sizeof JUMP_THROUGH_RIP)) {
        const int32_t displacement = (int32_t)cursor_unsigned(code, 4);
        return address + (uint64_t)(code->at - start) + (uint64_t)displacement;
    }
    /* With .plt.sec, the entry in .plt only passes the number of its relocation to the binder. */
    GElf_Rela relocation;
    if (is_landing_pad && accept(code, PUSH_IMMEDIATE, sizeof PUSH_IMMEDIATE) &&
        gelf_getrela(reader->lazy_relocations, (int)cursor_unsigned(code, 4), &relocation))
        return relocation.r_offset;
    return 0;
}

/* mold gives each entry a symbol, f$plt or f$pltgot. Returns f, or NULL if there is none. */
static const char *labelled_target(const PltReader *reader, uint64_t address)
{
    const Symbol *symbols = (const Symbol *)reader->symbols->data;
    for (size_t i = addresses_up_to(reader->symbols, address);
         i-- > 0 && symbols[i].address == address;) {
        const char *name = symbols[i].name, *label = strrchr(name, '$');
        if (label && (g_str_equal(label, "$plt") || g_str_equal(label, "$pltgot")))
            return g_string_chunk_insert_len(binary_strings(reader->binary), name, label - name);
    }
    return NULL;
}

static void split_into_entries(const PltReader *reader, const ElfSection *section, GArray *stubs)
{
    ByteCursor code = elf_file_cursor(binary_file(reader->binary), section);
    const uint8_t *start = code.at;
    const PltFormat *format = reader->format;
    if (!format->read_entry && accept(&code, PUSH_FROM_RIP, sizeof PUSH_FROM_RIP))
        cursor_take(&code, HEADER_SIZE - sizeof PUSH_FROM_RIP);

    while (cursor_left(&code) > 0) {
        const uint64_t offset = (uint64_t)(code.at - start);
        const uint64_t address = section->header.sh_addr + offset;
        const uint64_t slot = format->read_entry ? format->read_entry(&code, address)
                                                 : read_x86_entry(reader, &code, address);
        const char *target = labelled_target(reader, address);
        if (!target)
            target = g_hash_table_lookup(reader->slots, GSIZE_TO_POINTER(slot));
        const uint64_t length = (uint64_t)(code.at - start) - offset;
        cursor_take(&code, length ? -length & (format->alignment - 1) : format->alignment);
        if (!target)
            continue;

        Function *previous = &g_array_index(stubs, Function, stubs->len - 1);
        previous->size = address - previous->address;
        if (previous->size == 0)
            g_array_set_size(stubs, stubs->len - 1);
        g_autofree char *name = g_strconcat(target, "@plt", NULL);
        const Function stub = {address, section->header.sh_size - offset, FUNCTION_STUB,
                               g_string_chunk_insert(binary_strings(reader->binary), name)};
        g_array_append_val(stubs, stub);
    }
}

GArray *plt_read_stubs(Binary *binary, GArray *symbols)
{
    const ElfFile *file = binary_file(binary);
    const PltFormat *format = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].machine == file->header.e_machine)
            format = &formats[i];
    g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
    PltReader reader = {format, binary, symbols, slots,
                        section_data(elf_file_section_named(file, ".rela.plt"))};
    for (size_t i = 0; format && i < file->section_count; i++) {
        const GElf_Shdr *header = &file->sections[i].header;
        if ((header->sh_type == SHT_RELA || header->sh_type == SHT_REL) &&
            (header->sh_flags & SHF_ALLOC))
            read_slots(&reader, &file->sections[i]);
    }

    static const char *const tables[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    GArray *stubs = g_array_new(false, false, sizeof(Function));
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        const ElfSection *section = elf_file_section_named(file, tables[i]);
        if (!section || !(section->header.sh_flags & SHF_EXECINSTR) || !section->header.sh_size)
            continue;
        const Function whole = {section->header.sh_addr, section->header.sh_size, FUNCTION_STUB,
                                tables[i]};
        g_array_append_val(stubs, whole);
        if (format)
            split_into_entries(&reader, section, stubs);
    }
    addresses_sort(stubs);
    return stubs;
}
