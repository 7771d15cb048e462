#include "driver/symbols/files/dwarf_sections.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

enum {
    COMPRESSION_ZSTD = 2, /* Older headers lack ELFCOMPRESS_ZSTD. */
    /* A block of zstd takes at least 4 bytes and gives at most 128 KiB. */
    ZSTD_BEST_RATIO = 32768,
};

static const char *const NAMES[DEBUG_SECTION_COUNT] = {
    [DEBUG_INFO] = "info",
    [DEBUG_TYPES] = "types",
    [DEBUG_ABBREV] = "abbrev",
    [DEBUG_ADDR] = "addr",
    [DEBUG_FRAME] = "frame",
    [DEBUG_LINE] = "line",
    [DEBUG_LINE_STR] = "line_str",
    [DEBUG_LOC] = "loc",
    [DEBUG_LOCLISTS] = "loclists",
    [DEBUG_RANGES] = "ranges",
    [DEBUG_RNGLISTS] = "rnglists",
    [DEBUG_STR] = "str",
    [DEBUG_STR_OFFSETS] = "str_offsets",
    [DEBUG_CU_INDEX] = "cu_index",
    [DEBUG_TU_INDEX] = "tu_index",
};

/* Returns DEBUG_SECTION_COUNT for a section that is not needed. */
static DebugSection identify(const ElfSection *section)
{
    const char *name = section->name;
    if (section->header.sh_type == SHT_NOBITS || section->header.sh_size == 0 ||
        !(g_str_has_prefix(name, ".debug_") || g_str_has_prefix(name, ".zdebug_")))
        return DEBUG_SECTION_COUNT;
    name = strchr(name, '_') + 1;
    const size_t length = strlen(name) - (g_str_has_suffix(name, ".dwo") ? strlen(".dwo") : 0);
    DebugSection which = 0;
    while (which < DEBUG_SECTION_COUNT &&
           (strncmp(NAMES[which], name, length) != 0 || NAMES[which][length]))
        which++;
    return which;
}

static bool is_zstd(const ElfSection *section, GElf_Chdr *header)
{
    return (section->header.sh_flags & SHF_COMPRESSED) && gelf_getchdr(section->handle, header) &&
           header->ch_type == COMPRESSION_ZSTD;
}

static GBytes *decompress_zstd(const ElfFile *file, const ElfSection *section, uint64_t size)
{
    ByteCursor packed = elf_file_cursor(file, section);
    cursor_take(&packed, gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
    g_autofree void *data =
        size / ZSTD_BEST_RATIO <= cursor_left(&packed) ? g_try_malloc(size) : NULL;
    if (!data || ZSTD_decompress(data, size, packed.at, cursor_left(&packed)) != size)
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&data), size);
}

static GBytes *read_section(const ElfFile *file, const ElfSection *section)
{
    GElf_Chdr header;
    if (is_zstd(section, &header))
        return decompress_zstd(file, section, header.ch_size);
    if ((section->header.sh_flags & SHF_COMPRESSED) && elf_compress(section->handle, 0, 0) < 0)
        return NULL;
    /* This call fails harmlessly if the section was too small to be compressed. */
    if (g_str_has_prefix(section->name, ".z"))
        elf_compress_gnu(section->handle, 0, 0);
    const ByteCursor bytes = elf_file_cursor(file, section);
    return g_bytes_new_static(bytes.at, cursor_left(&bytes));
}

/* Takes ownership of `more`. */
static void extend(DwarfSections *sections, DebugSection which, GBytes *more)
{
    if (!sections->bytes[which]) {
        sections->bytes[which] = more;
        return;
    }
    GByteArray *all = g_bytes_unref_to_array(sections->bytes[which]);
    g_byte_array_append(all, g_bytes_get_data(more, NULL), (guint)g_bytes_get_size(more));
    sections->bytes[which] = g_byte_array_free_to_bytes(all);
    g_bytes_unref(more);
}

DwarfSections *dwarf_sections_new(const ElfFile *file)
{
    DwarfSections *sections = g_new0(DwarfSections, 1);
    sections->file = file;
    return sections;
}

DwarfSections *dwarf_sections_read(const ElfFile *file)
{
    DwarfSections *sections = dwarf_sections_new(file);
    /* With -gsplit-dwarf=single, an object file has both plain and .dwo sections, and serves as the
     * .dwo file. */
    const bool is_split = file->header.e_type == ET_REL && elf_file_dwarf_section(file, "info.dwo");
    for (const ElfSection *section = file->sections; section < file->sections + file->section_count;
         section++) {
        const DebugSection which = identify(section);
        const bool is_index = which == DEBUG_CU_INDEX || which == DEBUG_TU_INDEX;
        if (which == DEBUG_SECTION_COUNT ||
            (!is_index && g_str_has_suffix(section->name, ".dwo") != is_split))
            continue;
        GBytes *bytes = read_section(file, section);
        if (!bytes) {
            dwarf_sections_free(sections);
            return NULL;
        }
        extend(sections, which, bytes);
    }
    return sections;
}

void dwarf_sections_free(DwarfSections *sections)
{
    if (!sections)
        return;
    for (DebugSection which = 0; which < DEBUG_SECTION_COUNT; which++)
        g_bytes_unref(sections->bytes[which]);
    g_free(sections);
}

/* A file with two sections of one name is not plain. GCC gives each type unit of a .dwo file a
 * section, and libdw reads only the first. In an object file that holds its own split sections,
 * libdw would prefer the other ones. */
bool dwarf_sections_are_plain(const ElfFile *file)
{
    bool is_seen[DEBUG_SECTION_COUNT] = {false};
    for (size_t i = 0; i < file->section_count; i++) {
        const DebugSection which = identify(&file->sections[i]);
        GElf_Chdr header;
        if (which == DEBUG_SECTION_COUNT)
            continue;
        if (is_seen[which] || is_zstd(&file->sections[i], &header))
            return false;
        is_seen[which] = true;
    }
    return true;
}

ByteCursor dwarf_sections_cursor(const DwarfSections *sections, DebugSection which)
{
    size_t size = 0;
    const uint8_t *start =
        sections->bytes[which] ? g_bytes_get_data(sections->bytes[which], &size) : NULL;
    if (!start)
        return elf_file_cursor(sections->file, NULL);
    return (ByteCursor){start, start + size,
                        sections->file->header.e_ident[EI_DATA] == ELFDATA2MSB};
}

void dwarf_sections_set(DwarfSections *sections, DebugSection which, GBytes *bytes)
{
    g_bytes_unref(sections->bytes[which]);
    sections->bytes[which] = bytes;
}

void dwarf_sections_append(DwarfSections *sections, DebugSection which, ByteCursor bytes)
{
    if (cursor_left(&bytes) > 0)
        extend(sections, which, g_bytes_new_static(bytes.at, cursor_left(&bytes)));
}

static bool add_section(Elf *elf, size_t name, uint32_t type, const void *bytes, size_t size)
{
    Elf_Scn *section = elf_newscn(elf);
    Elf_Data *data = elf_newdata(section);
    GElf_Shdr header = {.sh_name = (uint32_t)name, .sh_type = type, .sh_size = size};
    if (!data)
        return false;
    *data = (Elf_Data){(void *)bytes, ELF_T_BYTE, EV_CURRENT, size, .d_align = 1};
    return gelf_update_shdr(section, &header);
}

static bool write_elf(const DwarfSections *sections, const char *suffix, Elf *elf)
{
    const GElf_Ehdr *model = &sections->file->header;
    GElf_Ehdr header = {
        .e_type = model->e_type, .e_machine = model->e_machine, .e_version = EV_CURRENT};
    memcpy(header.e_ident, model->e_ident, EI_NIDENT);
    if (!gelf_newehdr(elf, model->e_ident[EI_CLASS]))
        return false;
    g_autoptr(GString) names = g_string_new_len("", 1);
    for (DebugSection which = 0; which < DEBUG_SECTION_COUNT; which++) {
        const ByteCursor bytes = dwarf_sections_cursor(sections, which);
        if (cursor_left(&bytes) == 0)
            continue;
        if (!add_section(elf, names->len, SHT_PROGBITS, bytes.at, cursor_left(&bytes)))
            return false;
        g_string_append_printf(names, ".debug_%s%s%c", NAMES[which], suffix, '\0');
        header.e_shstrndx++;
    }
    header.e_shstrndx++;
    return add_section(elf, 0, SHT_STRTAB, names->str, names->len) &&
           gelf_update_ehdr(elf, &header) && elf_update(elf, ELF_C_WRITE) >= 0;
}

ElfFile *dwarf_sections_write(const DwarfSections *sections, const char *suffix)
{
    const int descriptor = memfd_create("dwarf", MFD_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    Elf *elf = elf_begin(descriptor, ELF_C_WRITE, NULL);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);
    ElfFile *file = write_elf(sections, suffix, elf) ? elf_file_open(path, NULL) : NULL;
    elf_end(elf);
    close(descriptor);
    return file;
}
