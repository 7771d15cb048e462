#include "driver/symbols/types/type_origin.h"

#include <string.h>

static bool matches_any(const char *text, const char *const *patterns)
{
    while (*patterns && !g_pattern_match_simple(*patterns, text))
        patterns++;
    return *patterns;
}

/* Returns the end of `path` from the first folder that `other` does not have. */
static const char *past_common_folders(const char *path, const char *other)
{
    g_autofree char *folder = g_strconcat(other ? other : "", "/", NULL);
    const char *rest = path;
    for (size_t i = 0; path[i] && path[i] == folder[i]; i++)
        rest = path[i] == '/' ? path + i : rest;
    return rest;
}

/* Package managers and projects keep other people's code in these folders. One that the compiler
 * itself ran in says nothing, as the user may be working there. */
static bool is_dependency_file(Dwarf_Die *die, const char *path)
{
    static const char *const patterns[] = {
        "*/third_party/*", "*/third-party/*",   "*/thirdparty/*", "*/3rdparty/*",     "*/vendor/*",
        "*/external/*",    "*/extern/*",        "*/_deps/*",      "*/subprojects/*",  "*/.conan*/*",
        "*/vcpkg*/*",      "*/site-packages/*", "/nix/store/*",   "/opt/*/include/*", NULL};
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_diecu(die, &unit, NULL, NULL)
                             ? dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute))
                             : NULL;
    return matches_any(past_common_folders(path, folder), patterns);
}

static bool is_library_file(Dwarf_Die *die, const char *file)
{
    static const char *const patterns[] = {
        "/usr/include/*",           "/usr/local/include/*", "/usr/lib/*",
        "/usr/*-linux-*/include/*", "*/include/c++/*",      "*/sysroot/*include/*",
        "*-none-eabi/*include/*",   "*/cargo/registry/*",   "*/.cargo/registry/*",
        "*/.cargo/git/*",           "/rust/deps/*",         NULL};
    g_autofree char *path = g_canonicalize_filename(file, "/");
    return matches_any(path, patterns) || is_dependency_file(die, path);
}

/* Returns the file of the first function that the entry has, at any depth, or NULL. */
static const char *first_function_file(Binary *binary, Dwarf_Die *die, uint32_t depth)
{
    enum { DEEPEST = 16 };
    if (dwarf_tag(die) == DW_TAG_subprogram)
        return entry_source(binary, die).file;
    Dwarf_Die child;
    FOR_EACH_CHILD(child, die)
    {
        const char *file = depth < DEEPEST ? first_function_file(binary, &child, depth + 1) : NULL;
        /* The standard library's macros put their own code into a crate. */
        if (file && !g_str_has_prefix(file, "/rustc/") && !strstr(file, "/rustlib/"))
            return file;
    }
    return NULL;
}

static void add_crates(Binary *binary, Dwarf_Die *unit, GHashTable *crates)
{
    Dwarf_Die child;
    FOR_EACH_CHILD(child, unit)
    {
        const char *name = dwarf_tag(&child) == DW_TAG_namespace ? dwarf_diename(&child) : NULL;
        const char *file = name && !g_hash_table_contains(crates, name)
                               ? first_function_file(binary, &child, 0)
                               : NULL;
        if (file)
            g_hash_table_insert(crates, (void *)name, GINT_TO_POINTER(is_library_file(unit, file)));
    }
}

/* Rust gives types no file, so this goes by the functions of the type's crate. */
static bool is_of_library_crate(Binary *binary, Dwarf_Die *die, const char *name)
{
    static const BinaryTableKey key = {(GDestroyNotify)g_hash_table_unref};
    GHashTable *crates = binary_table(binary, &key);
    if (!crates) {
        crates = binary_attach(binary, &key, g_hash_table_new(g_str_hash, g_str_equal));
        Dwarf *dwarf = dwarf_cu_getdwarf(die->cu);
        Dwarf_Die unit;
        for (Dwarf_CU *next = NULL;
             dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL) == 0;)
            if (entry_language(&unit) == DW_LANG_Rust)
                add_crates(binary, &unit, crates);
    }
    g_autofree char *crate = g_strndup(name, strcspn(name, ":"));
    return g_hash_table_lookup(crates, crate);
}

/* Rust's tuples, references and closures are the compiler's. */
static bool is_library_name(const char *name, bool is_rust)
{
    static const char *const rust[] = {"std::*", "core::*", "alloc::*", "hashbrown::*",
                                       "(*",     "&*",      NULL};
    static const char *const others[] = {"std::*",    "__gnu_cxx::*", "_IO_*",
                                         "__class_*", "__vtype_*",    NULL};
    g_autofree char *head = g_strndup(name, strcspn(name, "<"));
    return matches_any(head, is_rust ? rust : others) || (is_rust && strstr(head, "_env#"));
}

/* Takes an entry with no name. GCC gives a lambda's struct its functions, and Clang makes it a
 * class. */
static bool is_closure(Dwarf_Die *die)
{
    Dwarf_Die child;
    FOR_EACH_CHILD(child, die)
    {
        const char *name = dwarf_diename(&child);
        if (name && (g_str_has_prefix(name, "operator()") || g_str_has_prefix(name, "~<lambda")))
            return true;
    }
    return dwarf_tag(die) == DW_TAG_class_type;
}

/* DWARF does not record #[repr(C)]. It shows only where the members are in the order of their
 * declaration although that leaves a hole. */
static bool shows_c_order(Dwarf_Die *die, const Type *type)
{
    Dwarf_Die child;
    uint64_t last = 0, offset = 0;
    FOR_EACH_CHILD(child, die)
    {
        if (entry_number(&child, DW_AT_data_member_location, &offset) && offset < last)
            return false;
        last = offset;
    }
    for (uint32_t i = 1; i < type->member_count; i++)
        if (type->members[i - 1].offset + type->members[i - 1].size < type->members[i].offset)
            return true;
    return false;
}

void type_origin_find(Binary *binary, Dwarf_Die *die, Type *type)
{
    const bool is_rust = entry_language(die) == DW_LANG_Rust;
    const char *name = entry_qualified_name(binary, die);
    type->is_library = (type->file && is_library_file(die, type->file)) ||
                       (name && is_library_name(name, is_rust)) ||
                       (name && is_rust && is_of_library_crate(binary, die, name)) ||
                       (!dwarf_diename(die) && is_closure(die));
    type->has_free_order = is_rust && !shows_c_order(die, type);
}
