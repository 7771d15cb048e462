/* Checks a file's segments as it is opened. Everything else is read when it is first needed. */
#include "driver/symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <string.h>

#include "driver/symbols/files/debug_file.h"
#include "driver/symbols/names/symbol_name.h"

typedef struct {
    const BinaryTableKey *key;
    void *table;
} Attachment;

struct Binary {
    ElfFile *file, *debug_file;
    bool debug_file_sought;
    GArray *segments; /* Segment */
    GArray *code;     /* Each Span is a range that can hold instructions. */
    const char *interpreter;
    ThreadSegment thread_segment;
    uint64_t dynamic_section;
    GStringChunk *strings;
    GHashTable *display_names; /* The key is the address of a symbol's text. */
    GArray *attachments;       /* Attachment */
};

static bool read_segments(Binary *binary, GError **error)
{
    const ElfFile *file = binary->file;
    for (int i = 0; i < file->header.e_phnum; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(file->elf, i, &header))
            return elf_file_damaged(file, "a program header cannot be read", error);
        if (header.p_type == PT_DYNAMIC)
            binary->dynamic_section = header.p_vaddr;
        if (header.p_type == PT_TLS)
            binary->thread_segment =
                (ThreadSegment){header.p_vaddr, header.p_memsz, header.p_align};
        if (header.p_type != PT_LOAD && header.p_type != PT_INTERP)
            continue;
        if (!elf_file_holds(file, header.p_offset, header.p_filesz))
            return elf_file_damaged(file, "a segment lies beyond its end", error);

        if (header.p_type == PT_LOAD) {
            const Segment segment = {.address = header.p_vaddr,
                                     .size = header.p_memsz,
                                     .file_offset = header.p_offset,
                                     .executable = header.p_flags & PF_X,
                                     .writable = header.p_flags & PF_W,
                                     .is_copied = header.p_paddr != header.p_vaddr};
            g_array_append_val(binary->segments, segment);
        } else if (header.p_filesz > 0) {
            const char *bytes = elf_rawfile(file->elf, NULL);
            binary->interpreter = g_string_chunk_insert_len(
                binary->strings, bytes + header.p_offset, (gssize)header.p_filesz);
        }
    }
    if (binary_is_runnable(binary) && binary->segments->len == 0)
        return elf_file_damaged(file, "it has no segment to load", error);
    return true;
}

static void add_code(Binary *binary, uint64_t address, uint64_t size)
{
    const Span span = {address, address + size};
    g_array_append_val(binary->code, span);
}

/* Sections show best where code lies, since some linkers put headers and constants in the code
 * segment. */
static void find_code(Binary *binary)
{
    for (size_t i = 0; i < binary->file->section_count; i++) {
        const GElf_Shdr *header = &binary->file->sections[i].header;
        if (header->sh_flags & SHF_EXECINSTR)
            add_code(binary, header->sh_addr, header->sh_size);
    }
    for (guint i = 0; binary->file->section_count == 0 && i < binary->segments->len; i++) {
        const Segment *segment = &g_array_index(binary->segments, Segment, i);
        if (segment->executable)
            add_code(binary, segment->address, segment->size);
    }
    spans_sort(binary->code);
}

static Binary *binary_new(ElfFile *file, GError **error)
{
    if (!file)
        return NULL;
    Binary *binary = g_new0(Binary, 1);
    binary->file = file;
    binary->segments = g_array_new(false, false, sizeof(Segment));
    binary->code = g_array_new(false, false, sizeof(Span));
    binary->attachments = g_array_new(false, false, sizeof(Attachment));
    binary->strings = g_string_chunk_new(16384);
    binary->display_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!read_segments(binary, error)) {
        binary_free(binary);
        return NULL;
    }
    find_code(binary);
    return binary;
}

Binary *binary_open(const char *path, GError **error)
{
    return binary_new(elf_file_open(path, error), error);
}

Binary *binary_open_image(const char *name, GBytes *image, GError **error)
{
    return binary_new(elf_file_open_image(name, image, error), error);
}

void binary_free(Binary *binary)
{
    if (!binary)
        return;
    for (guint i = binary->attachments->len; i-- > 0;) {
        const Attachment *attachment = &g_array_index(binary->attachments, Attachment, i);
        attachment->key->free(attachment->table);
    }
    g_array_unref(binary->attachments);
    g_hash_table_unref(binary->display_names);
    g_string_chunk_free(binary->strings);
    g_array_unref(binary->code);
    g_array_unref(binary->segments);
    elf_file_free(binary->debug_file);
    elf_file_free(binary->file);
    g_free(binary);
}

const char *binary_path(const Binary *binary)
{
    return binary->file->path;
}

const char *binary_arch(const Binary *binary)
{
    static const struct {
        uint16_t machine;
        const char *narrow, *wide;
    } names[] = {
        {EM_X86_64, "x32", "x86-64"},
        {EM_386, "i386", "i386"},
        {EM_AARCH64, "aarch64-ilp32", "aarch64"},
        {EM_ARM, "arm", "arm"},
        {EM_RISCV, "riscv32", "riscv64"},
        {EM_PPC, "ppc", "ppc"},
        {EM_PPC64, "ppc64", "ppc64"},
        {EM_S390, "s390", "s390x"},
        {EM_MIPS, "mips", "mips64"},
    };
    const GElf_Ehdr *header = &binary->file->header;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i].machine == header->e_machine)
            return header->e_ident[EI_CLASS] == ELFCLASS64 ? names[i].wide : names[i].narrow;
    const char *name = dwelf_elf_e_machine_string(header->e_machine);
    return name ? name : "unknown";
}

bool binary_is_runnable(const Binary *binary)
{
    return binary->file->header.e_type == ET_EXEC || binary->file->header.e_type == ET_DYN;
}

uint64_t binary_dynamic_section(const Binary *binary)
{
    return binary->dynamic_section;
}

uint64_t binary_entry(const Binary *binary)
{
    return binary->file->header.e_entry;
}

uint64_t binary_thread_storage_size(const Binary *binary)
{
    return binary->thread_segment.size + binary->thread_segment.alignment;
}

ThreadSegment binary_thread_segment(const Binary *binary)
{
    return binary->thread_segment;
}

const char *binary_interpreter(const Binary *binary)
{
    return binary->interpreter;
}

const Segment *binary_segments(const Binary *binary, size_t *count)
{
    *count = binary->segments->len;
    return (const Segment *)binary->segments->data;
}

bool binary_needs_library(const Binary *binary, const char *prefix)
{
    const ElfSection *section = elf_file_section_of_type(binary->file, SHT_DYNAMIC);
    Elf_Data *data = section_data(section);
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag != DT_NEEDED)
            continue;
        const char *name = elf_strptr(binary->file->elf, section->header.sh_link, entry.d_un.d_val);
        if (name && g_str_has_prefix(name, prefix))
            return true;
    }
    return false;
}

bool binary_imports(Binary *binary, const char *symbol)
{
    const ElfSection *section = elf_file_section_of_type(binary->file, SHT_DYNSYM);
    Elf_Data *data = section_data(section);
    GElf_Sym entry;
    for (int i = 1; data && gelf_getsym(data, i, &entry); i++) {
        if (entry.st_shndx != SHN_UNDEF)
            continue;
        const char *name = elf_strptr(binary->file->elf, section->header.sh_link, entry.st_name);
        if (g_strcmp0(name, symbol) == 0)
            return true;
    }
    return false;
}

bool binary_is_stripped(Binary *binary)
{
    if (elf_file_section_of_type(binary->file, SHT_SYMTAB))
        return false;
    const ElfFile *debug_file = binary_debug_file(binary);
    return !debug_file || !elf_file_section_of_type(debug_file, SHT_SYMTAB);
}

const ElfFile *binary_file(const Binary *binary)
{
    return binary->file;
}

const ElfFile *binary_debug_file(Binary *binary)
{
    if (!binary->debug_file_sought && !elf_file_dwarf_section(binary->file, "info"))
        binary->debug_file = debug_file_find(binary->file);
    binary->debug_file_sought = true;
    return binary->debug_file;
}

const Span *binary_code_at(const Binary *binary, uint64_t address)
{
    return spans_find(binary->code, address);
}

GStringChunk *binary_strings(Binary *binary)
{
    return binary->strings;
}

const char *binary_display_name(Binary *binary, const char *symbol)
{
    char *name = g_hash_table_lookup(binary->display_names, symbol);
    if (!name) {
        name = name_for_display(symbol);
        g_hash_table_insert(binary->display_names, (void *)symbol, name);
    }
    return name;
}

const char *binary_address_name(Binary *binary, uint64_t address)
{
    char name[sizeof "0x0123456789abcdef"];
    g_snprintf(name, sizeof name, "0x%" PRIx64, address);
    return g_string_chunk_insert(binary->strings, name);
}

void *binary_table(const Binary *binary, const BinaryTableKey *key)
{
    for (guint i = 0; i < binary->attachments->len; i++)
        if (g_array_index(binary->attachments, Attachment, i).key == key)
            return g_array_index(binary->attachments, Attachment, i).table;
    return NULL;
}

void *binary_attach(Binary *binary, const BinaryTableKey *key, void *table)
{
    g_array_append_vals(binary->attachments, &(Attachment){key, table}, 1);
    return table;
}
