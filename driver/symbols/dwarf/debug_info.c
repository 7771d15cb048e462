/* Opens DWARF and indexes its units by their own ranges: libdw's look-up by address relies on
 * .debug_aranges, which Clang does not emit. */
#include "driver/symbols/dwarf/debug_info.h"

#include <dwarf.h>

#include "driver/symbols/binary.h"
#include "driver/symbols/files/debug_file.h"
#include "driver/symbols/names/paths.h"

typedef struct {
    Span span;
    DwarfUnit *unit;
} UnitSpan;

static void unit_free(void *data)
{
    DwarfUnit *unit = data;
    g_clear_pointer(&unit->paths, g_ptr_array_unref);
    g_clear_pointer(&unit->lines, g_array_unref);
    g_clear_pointer(&unit->subprograms, g_array_unref);
    g_clear_pointer(&unit->out_of_line, g_hash_table_unref);
    g_clear_pointer(&unit->parents, g_array_unref);
    g_clear_pointer(&unit->typedef_names, g_hash_table_unref);
    g_free(unit);
}

static DwarfUnit *unit_for(DebugInfo *info, const Dwarf_Die *root)
{
    DwarfUnit *unit = g_hash_table_lookup(info->units, root->cu);
    if (!unit) {
        unit = g_new0(DwarfUnit, 1);
        unit->die = *root;
        g_hash_table_insert(info->units, root->cu, unit);
    }
    return unit;
}

bool debug_info_next_range(const Binary *binary, Dwarf_Die *die, RangeIterator *range)
{
    Span *span = &range->span;
    do
        range->offset = dwarf_ranges(die, range->offset, &range->base, &span->low, &span->high);
    while (range->offset > 0 &&
           (span->low == 0 || span->low >= span->high || !binary_code_at(binary, span->low)));
    return range->offset > 0;
}

/* Returns a copy that libdw can read, or NULL if the file is damaged. */
static ElfFile *make_readable_copy(const ElfFile *file, bool has_standard_link)
{
    g_autoptr(DwarfSections) sections = dwarf_sections_read(file);
    if (!sections)
        return NULL;
    if (has_standard_link)
        supplement_rewrite_forms(sections);
    /* libdw refuses a file that has only strings, which dwz makes when nothing else is shared. */
    if (!sections->bytes[DEBUG_LINE])
        dwarf_sections_set(sections, DEBUG_LINE, g_bytes_new_static("", 1));
    return dwarf_sections_write(sections, "");
}

/* Left to itself, libdw would accept a file from any build, and keep it open across exec. */
static bool open_supplement(DebugInfo *info, const ElfFile *owner, const SupplementLink *link)
{
    g_autoptr(ElfFile) file = debug_file_find_supplement(owner, link);
    if (!file)
        return false;
    info->supplement_file = dwarf_sections_are_plain(file) && elf_file_dwarf_section(file, "line")
                                ? g_steal_pointer(&file)
                                : make_readable_copy(file, false);
    if (info->supplement_file)
        info->supplement = dwarf_begin_elf(info->supplement_file->elf, DWARF_C_READ, NULL);
    return info->supplement != NULL;
}

/* Returns the path of a file that is needed and cannot be read, or NULL. */
static const char *open_dwarf(Binary *binary, DebugInfo *info)
{
    const ElfFile *debug_file = binary_debug_file(binary);
    const ElfFile *owner = debug_file ? debug_file : binary_file(binary);
    /* Stripping leaves the link to a supplementary file, though nothing refers to that file
     * then. */
    if (!elf_file_dwarf_section(owner, "info"))
        return NULL;
    SupplementLink link;
    const bool has_link = supplement_read_link(owner, &link) && *link.path;
    if (has_link && !open_supplement(info, owner, &link))
        return link.path;
    const bool has_standard_link = has_link && link.is_standard;
    if (has_standard_link || !dwarf_sections_are_plain(owner)) {
        info->copy = make_readable_copy(owner, has_standard_link);
        if (!info->copy)
            return owner->path;
    }

    const ElfFile *file = info->copy ? info->copy : owner;
    info->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (!info->dwarf)
        return NULL;
    if (info->supplement)
        dwarf_setalt(info->dwarf, info->supplement);
    /* libdw has decompressed the sections by now. */
    info->line_programs = elf_file_cursor(file, elf_file_dwarf_section(file, "line"));
    info->split_units = split_units_new(binary_file(binary), owner, file, info->dwarf);
    return NULL;
}

static void index_units(const Binary *binary, DebugInfo *info)
{
    Dwarf_CU *handle = NULL;
    uint8_t type;
    Dwarf_Die root;
    while (dwarf_get_units(info->dwarf, handle, &handle, NULL, &type, &root, NULL) == 0) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        DwarfUnit *unit = NULL;
        for (RangeIterator range = {0}; debug_info_next_range(binary, &root, &range);) {
            unit = unit_for(info, &root);
            const UnitSpan entry = {range.span, unit};
            g_array_append_val(info->unit_spans, entry);
        }
        if (unit)
            g_ptr_array_add(info->code_units, unit);
    }
    spans_sort(info->unit_spans);
}

static void debug_info_free(DebugInfo *info)
{
    g_ptr_array_unref(info->allocations);
    g_hash_table_unref(info->die_names);
    g_hash_table_unref(info->skeletons);
    g_hash_table_unref(info->units);
    g_array_unref(info->unit_spans);
    g_ptr_array_unref(info->code_units);
    g_clear_pointer(&info->type_units, g_hash_table_unref);
    g_ptr_array_unref(info->unread);
    split_units_free(info->split_units);
    dwarf_end(info->dwarf);
    dwarf_end(info->supplement);
    elf_file_free(info->copy);
    elf_file_free(info->supplement_file);
    g_free(info);
}

static const BinaryTableKey DEBUG_INFO_KEY = {(GDestroyNotify)debug_info_free};

DebugInfo *debug_info_of(Binary *binary)
{
    DebugInfo *info = binary_table(binary, &DEBUG_INFO_KEY);
    if (info)
        return info;
    info = binary_attach(binary, &DEBUG_INFO_KEY, g_new0(DebugInfo, 1));
    info->code_units = g_ptr_array_new();
    info->unit_spans = g_array_new(false, false, sizeof(UnitSpan));
    info->units = g_hash_table_new_full(NULL, NULL, NULL, unit_free);
    info->skeletons = g_hash_table_new(NULL, NULL);
    info->die_names = g_hash_table_new(NULL, NULL);
    info->allocations = g_ptr_array_new_with_free_func(g_free);
    info->unread = g_ptr_array_new_with_free_func(g_free);

    const char *unread = open_dwarf(binary, info);
    if (unread)
        g_ptr_array_add(info->unread, g_strdup(unread));
    if (info->dwarf)
        index_units(binary, info);
    return info;
}

void *debug_info_keep(Binary *binary, const void *data, size_t size)
{
    void *copy = g_memdup2(data, size);
    g_ptr_array_add(debug_info_of(binary)->allocations, copy);
    return copy;
}

bool binary_has_debug_info(Binary *binary)
{
    return debug_info_of(binary)->code_units->len > 0;
}

char *binary_explain_unread_debug_info(const Binary *binary)
{
    const DebugInfo *info = binary_table(binary, &DEBUG_INFO_KEY);
    const GPtrArray *unread = info ? info->unread : NULL;
    if (!unread || unread->len == 0)
        return NULL;
    g_autofree char *others =
        unread->len > 1 ? g_strdup_printf(" and %u more are", unread->len - 1) : g_strdup(" is");
    return g_strdup_printf("%s%s missing, damaged or from another build, so inlined functions and "
                           "types in %s may be unknown",
                           (const char *)unread->pdata[0], others, binary_path(binary));
}

DwarfUnit *debug_info_unit_at(Binary *binary, uint64_t address)
{
    const UnitSpan *entry = spans_find(debug_info_of(binary)->unit_spans, address);
    return entry ? entry->unit : NULL;
}

DwarfUnit *debug_info_unit_of(Binary *binary, Dwarf_CU *handle)
{
    Dwarf_Die root;
    if (!dwarf_cu_die(handle, &root, NULL, NULL, NULL, NULL, NULL, NULL))
        return NULL;
    return unit_for(debug_info_of(binary), &root);
}

Dwarf_Die debug_info_unit_root(Binary *binary, DwarfUnit *unit)
{
    if (unit->root.addr)
        return unit->root;
    DebugInfo *info = debug_info_of(binary);
    unit->root = unit->die;
    uint8_t type;
    if (dwarf_cu_info(unit->die.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0 ||
        type != DW_UT_skeleton || dwarf_cu_getdwarf(unit->die.cu) != info->dwarf)
        return unit->root;
    char *missing = NULL;
    if (split_units_find(info->split_units, &unit->die, &unit->root, &missing))
        g_hash_table_insert(info->skeletons, unit->root.cu, unit);
    else if (missing)
        g_ptr_array_add(info->unread, missing);
    return unit->root;
}

static void index_type_units(GHashTable *index, Dwarf *split)
{
    uint8_t type;
    uint64_t signature;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(split, unit, &unit, NULL, &type, NULL, NULL) == 0;)
        if ((type == DW_UT_type || type == DW_UT_split_type) &&
            dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &signature, NULL, NULL) == 0)
            g_hash_table_insert(index, GSIZE_TO_POINTER(signature), unit);
}

static GHashTable *split_type_units(Binary *binary)
{
    DebugInfo *info = debug_info_of(binary);
    if (info->type_units)
        return info->type_units;
    info->type_units = g_hash_table_new(NULL, NULL);
    for (Dwarf_CU *handle = NULL;
         dwarf_get_units(info->dwarf, handle, &handle, NULL, NULL, NULL, NULL) == 0;) {
        DwarfUnit *unit = debug_info_unit_of(binary, handle);
        Dwarf *split = unit ? dwarf_cu_getdwarf(debug_info_unit_root(binary, unit).cu) : NULL;
        if (split && split != info->dwarf)
            index_type_units(info->type_units, split);
    }
    return info->type_units;
}

bool debug_info_follow(Binary *binary, Dwarf_Attribute *reference, Dwarf_Die *target)
{
    if (dwarf_formref_die(reference, target))
        return true;
    if (!dwarf_hasform(reference, DW_FORM_ref_sig8))
        return false;
    /* A package keeps one copy of each type unit, with the first unit that had it. */
    Dwarf_Attribute number = {reference->code, DW_FORM_data8, reference->valp, reference->cu};
    Dwarf_Word signature;
    Dwarf_CU *unit =
        dwarf_formudata(&number, &signature) == 0
            ? g_hash_table_lookup(split_type_units(binary), GSIZE_TO_POINTER(signature))
            : NULL;
    return unit && dwarf_cu_info(unit, NULL, NULL, NULL, target, NULL, NULL, NULL) == 0;
}

static const char *resolve(Binary *binary, DwarfUnit *unit, const char *file)
{
    if (!file)
        return NULL;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
    g_autofree char *path = path_resolve(folder, file);
    return g_string_chunk_insert_const(binary_strings(binary), path);
}

const char *debug_info_unit_source(Binary *binary, DwarfUnit *unit)
{
    Dwarf_Die root = debug_info_unit_root(binary, unit);
    return resolve(binary, unit, dwarf_diename(&root));
}

const char *debug_info_numbered_file(Binary *binary, DwarfUnit *unit, uint64_t number)
{
    if (unit->paths && number < unit->paths->len && unit->paths->pdata[number])
        return unit->paths->pdata[number];

    Dwarf_Files *files;
    size_t count;
    if (dwarf_getsrcfiles(&unit->die, &files, &count) != 0 || number >= count)
        return NULL;
    const char *file = dwarf_filesrc(files, number, NULL, NULL);
    /* Before DWARF 5, file 0 means no file, and libdw names it "???". */
    if (g_strcmp0(file, "???") == 0)
        return NULL;
    if (!unit->paths) {
        unit->paths = g_ptr_array_new();
        g_ptr_array_set_size(unit->paths, (int)count);
    }
    unit->paths->pdata[number] = (void *)resolve(binary, unit, file);
    return unit->paths->pdata[number];
}

const char *debug_info_attribute_file(Binary *binary, Dwarf_Attribute *attribute)
{
    /* The file number belongs to the unit that holds the attribute. After LTO or dwz, that is not
     * the unit that has the code. A split unit uses the files of its skeleton. */
    Dwarf_Word number;
    Dwarf_Die root;
    if (dwarf_formudata(attribute, &number) != 0 ||
        !dwarf_cu_die(attribute->cu, &root, NULL, NULL, NULL, NULL, NULL, NULL))
        return NULL;
    DebugInfo *info = debug_info_of(binary);
    DwarfUnit *skeleton = g_hash_table_lookup(info->skeletons, attribute->cu);
    return debug_info_numbered_file(binary, skeleton ? skeleton : unit_for(info, &root), number);
}
