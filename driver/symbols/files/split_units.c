/* A split unit takes its addresses from its skeleton, and libdw joins the two only if it has itself
 * opened the file that the skeleton names. So libdw is given copies of the skeletons, which all
 * name one file descriptor. That descriptor is pointed at each split file in turn, whether the file
 * was found on disk or written in memory. */
#include "driver/symbols/files/split_units.h"

#include <dwarf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "driver/symbols/files/debug_file.h"
#include "driver/symbols/files/dwarf_package.h"

#define TWO_BYTE_LEB128(number) (((number) % 128) | 128), ((number) / 128)

/* The copied skeletons are in GNU's form, which libdw joins to split units of DWARF 4 and 5
 * alike. */
/* clang-format off */
static const uint8_t ABBREVIATIONS[] = {
    1, DW_TAG_compile_unit, DW_CHILDREN_no,
    TWO_BYTE_LEB128(DW_AT_GNU_dwo_id), DW_FORM_data8,
    TWO_BYTE_LEB128(DW_AT_GNU_addr_base), DW_FORM_data8,
    TWO_BYTE_LEB128(DW_AT_GNU_ranges_base), DW_FORM_data8,
    DW_AT_low_pc, DW_FORM_addr,
    TWO_BYTE_LEB128(DW_AT_GNU_dwo_name), DW_FORM_string,
    0, 0, 0,
};
/* clang-format on */

struct SplitUnits {
    const ElfFile *program, *owner, *source;
    Dwarf *originals;

    /* The remaining fields are set when the first unit is sought. */
    GHashTable *offsets; /* This maps a skeleton's Dwarf_CU to the offset of its copy's entry. */
    int descriptor;
    ElfFile *copies_file;
    Dwarf *copies;         /* This handle owns the split units. */
    DwarfPackage *package; /* This is NULL if the program has no package. */
};

SplitUnits *split_units_new(const ElfFile *program, const ElfFile *owner, const ElfFile *source,
                            Dwarf *dwarf)
{
    SplitUnits *units = g_new(SplitUnits, 1);
    *units = (SplitUnits){program, owner, source, dwarf, .descriptor = -1};
    return units;
}

void split_units_free(SplitUnits *units)
{
    if (!units)
        return;
    g_clear_pointer(&units->package, dwarf_package_free);
    dwarf_end(units->copies);
    elf_file_free(units->copies_file);
    if (units->descriptor >= 0)
        close(units->descriptor);
    g_clear_pointer(&units->offsets, g_hash_table_unref);
    g_free(units);
}

/* DWARF 5 and GNU's extension of DWARF 4 each have a name for the attribute. */
static Dwarf_Attribute *either(Dwarf_Die *die, unsigned standard, unsigned gnu,
                               Dwarf_Attribute *out)
{
    return dwarf_attr(die, standard, out) ? out : dwarf_attr(die, gnu, out);
}

static ByteCursor section_of(const SplitUnits *units, const char *name)
{
    return elf_file_cursor(units->source, elf_file_dwarf_section(units->source, name));
}

static void append_number(GByteArray *out, const ByteCursor *model, size_t size, uint64_t value)
{
    g_byte_array_set_size(out, out->len + (guint)size);
    cursor_encode(model, out->data + out->len - size, size, value);
}

static void append_copy(SplitUnits *units, Dwarf_Die *skeleton, const char *path, GByteArray *out)
{
    uint64_t id = 0;
    uint8_t address_size = 0;
    Dwarf_Word addresses = 0, ranges = 0;
    Dwarf_Addr base = 0;
    Dwarf_Attribute attribute;
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, &address_size, NULL);
    dwarf_formudata(either(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base, &attribute), &addresses);
    dwarf_formudata(dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &attribute), &ranges);
    dwarf_formaddr(dwarf_attr(skeleton, DW_AT_low_pc, &attribute), &base);

    const ByteCursor model = section_of(units, "info");
    const guint start = out->len;
    append_number(out, &model, 4, 0); /* The unit's length is set below. */
    append_number(out, &model, 2, 4); /* This is the DWARF version. */
    append_number(out, &model, 4, 0); /* This is the offset of the abbreviations. */
    append_number(out, &model, 1, address_size);
    g_hash_table_insert(units->offsets, skeleton->cu, GUINT_TO_POINTER(out->len));
    append_number(out, &model, 1, ABBREVIATIONS[0]);
    append_number(out, &model, 8, id);
    append_number(out, &model, 8, addresses);
    append_number(out, &model, 8, ranges);
    append_number(out, &model, address_size, base);
    g_byte_array_append(out, (const uint8_t *)path, (guint)strlen(path) + 1);
    cursor_encode(&model, out->data + start, 4, out->len - start - 4);
}

static void copy_skeletons(SplitUnits *units)
{
    units->offsets = g_hash_table_new(NULL, NULL);
    units->descriptor = open("/dev/null", O_RDONLY | O_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", units->descriptor);
    GByteArray *info = g_byte_array_new();
    uint8_t type;
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(units->originals, unit, &unit, NULL, &type, &root, NULL) == 0;)
        if (type == DW_UT_skeleton)
            append_copy(units, &root, path, info);

    g_autoptr(DwarfSections) sections = dwarf_sections_new(units->source);
    dwarf_sections_set(sections, DEBUG_INFO, g_byte_array_free_to_bytes(info));
    dwarf_sections_set(sections, DEBUG_ABBREV,
                       g_bytes_new_static(ABBREVIATIONS, sizeof ABBREVIATIONS));
    dwarf_sections_append(sections, DEBUG_ADDR, section_of(units, "addr"));
    dwarf_sections_append(sections, DEBUG_RANGES, section_of(units, "ranges"));
    units->copies_file = dwarf_sections_write(sections, "");
    if (units->copies_file)
        units->copies = dwarf_begin_elf(units->copies_file->elf, DWARF_C_READ, NULL);
}

static void open_package(SplitUnits *units)
{
    g_auto(GStrv) paths = debug_file_package_paths(units->program, units->owner);
    for (char **path = paths; *path && !units->package; path++)
        units->package = dwarf_package_open(*path);
}

static bool has_unit(const ElfFile *file, uint64_t wanted)
{
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    bool is_found = false;
    uint8_t type;
    uint64_t id;
    for (Dwarf_CU *unit = NULL;
         dwarf && !is_found && dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL) == 0;)
        is_found = type == DW_UT_split_compile &&
                   dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL) == 0 &&
                   id == wanted;
    dwarf_end(dwarf);
    return is_found;
}

/* Returns NULL unless the file has the unit with that id. */
static ElfFile *open_split_file(const char *path, uint64_t id)
{
    g_autoptr(ElfFile) file = elf_file_open(path, NULL);
    if (file && !dwarf_sections_are_plain(file)) {
        DwarfSections *sections = dwarf_sections_read(file);
        ElfFile *copy = sections ? dwarf_sections_write(sections, ".dwo") : NULL;
        dwarf_sections_free(sections);
        elf_file_free(file);
        file = copy;
    }
    return file && has_unit(file, id) ? g_steal_pointer(&file) : NULL;
}

static ElfFile *find_split_file(const SplitUnits *units, Dwarf_Die *skeleton, char *const *paths)
{
    uint64_t id = 0;
    uint8_t offset_size = 0;
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, &offset_size);
    g_autoptr(DwarfSections) packaged =
        units->package ? dwarf_package_extract(units->package, id, offset_size) : NULL;
    ElfFile *file = packaged ? dwarf_sections_write(packaged, ".dwo") : NULL;
    for (; !file && *paths; paths++)
        file = open_split_file(*paths, id);
    return file;
}

/* libdw tries only once for each skeleton. It maps the file, and needs no descriptor after that. */
static bool join(const SplitUnits *units, const Dwarf_Die *skeleton, const ElfFile *file,
                 Dwarf_Die *root)
{
    const Dwarf_Off offset = GPOINTER_TO_UINT(g_hash_table_lookup(units->offsets, skeleton->cu));
    Dwarf_Die copy, split;
    if (!offset || !dwarf_offdie(units->copies, offset, &copy) ||
        dup3(file->descriptor, units->descriptor, O_CLOEXEC) < 0 ||
        dwarf_cu_info(copy.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) != 0 || !split.addr)
        return false;
    *root = split;
    return true;
}

bool split_units_find(SplitUnits *units, Dwarf_Die *skeleton, Dwarf_Die *root, char **missing)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(either(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute));
    if (!name)
        return false;
    if (!units->offsets) {
        copy_skeletons(units);
        open_package(units);
    }
    const char *folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
    g_auto(GStrv) paths = debug_file_split_paths(units->owner, folder, name);
    g_autoptr(ElfFile) file = find_split_file(units, skeleton, paths);
    if (file && join(units, skeleton, file, root))
        return true;
    *missing = g_strdup(paths[0]);
    return false;
}
