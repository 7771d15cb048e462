#include "driver/symbols/types/type_origin.h"

#include <string.h>

static bool matches_any(const char *text, const char *const *patterns)
{
    while (*patterns && !g_pattern_match_simple(*patterns, text))
        patterns++;
    return *patterns;
}

static bool is_library_file(const char *file)
{
    static const char *const patterns[] = {"/usr/include/*",
                                           "/usr/local/include/*",
                                           "/usr/lib/*",
                                           "/usr/*-linux-*/include/*",
                                           "*/include/c++/*",
                                           "*/sysroot/*include/*",
                                           "*-none-eabi/*include/*",
                                           NULL};
    g_autofree char *path = g_canonicalize_filename(file, "/");
    return matches_any(path, patterns);
}

/* Rust gives types no file. Its tuples, references and closures are the compiler's. */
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
    type->is_library = (type->file && is_library_file(type->file)) ||
                       (name && is_library_name(name, is_rust)) ||
                       (!dwarf_diename(die) && is_closure(die));
    type->has_free_order = is_rust && !shows_c_order(die, type);
}
