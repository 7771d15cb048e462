/* Spells a type as C declares it: the declarator grows outwards from where a name would stand,
 * until an entry with a name of its own ends it. */
#include "driver/symbols/types/type_names.h"

#include <inttypes.h>
#include <string.h>

/* One name may be made of this many entries at most, which bounds the work on damaged DWARF. */
enum { ENTRY_LIMIT = 256 };

typedef struct {
    Binary *binary;
    TypeSpelling spelling;
    int entries_left;
} Speller;

static void append_type(Speller *speller, GString *out, Dwarf_Die *start, guint skipped);

static const char *word_for(int tag)
{
    static const struct {
        int tag;
        const char *word;
    } words[] = {
        {DW_TAG_structure_type, "struct"},  {DW_TAG_class_type, "class"},
        {DW_TAG_union_type, "union"},       {DW_TAG_enumeration_type, "enum"},
        {DW_TAG_const_type, "const"},       {DW_TAG_volatile_type, "volatile"},
        {DW_TAG_restrict_type, "restrict"}, {DW_TAG_atomic_type, "_Atomic"},
        {DW_TAG_pointer_type, "*"},         {DW_TAG_ptr_to_member_type, "::*"},
        {DW_TAG_reference_type, "&"},       {DW_TAG_rvalue_reference_type, "&&"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (words[i].tag == tag)
            return words[i].word;
    return NULL;
}

static bool is_cpp(int language)
{
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static void append_name(const Speller *speller, GString *out, Dwarf_Die *die)
{
    const char *keyword = word_for(dwarf_tag(die));
    const char *name = dwarf_tag(die) == DW_TAG_base_type
                           ? dwarf_diename(die)
                           : entry_qualified_name(speller->binary, die);
    const bool is_plain = speller->spelling == SPELL_AS_DECLARED && is_cpp(entry_language(die));
    if (keyword && (!name || (dwarf_diename(die) && !is_plain)))
        g_string_append_printf(out, "%s ", keyword);
    if (name) {
        g_string_append(out, name);
        return;
    }
    const SourceFrame source = entry_source(speller->binary, die);
    g_autofree char *file = source.file ? g_path_get_basename(source.file) : NULL;
    if (file)
        g_string_append_printf(out, "(anonymous at %s:%" PRIu32 ")", file, source.line);
    else
        g_string_append(out, "(anonymous)");
}

typedef struct {
    GString *qualifiers; /* These qualifiers wait for the pointer or name that they qualify. */
    GString *text;
    bool starts_with_pointer;
} Declarator;

static void add_qualifier(Declarator *declarator, const char *word)
{
    /* GCC qualifies both an array and its elements. */
    if (!strstr(declarator->qualifiers->str, word))
        g_string_append_printf(declarator->qualifiers, "%s ", word);
}

static void add_pointer(const Speller *speller, Declarator *declarator, Dwarf_Die *die)
{
    GString *qualifiers = declarator->qualifiers;
    if (qualifiers->len && !declarator->starts_with_pointer)
        g_string_truncate(qualifiers, qualifiers->len - 1);
    g_string_prepend(declarator->text, qualifiers->str);
    g_string_prepend(declarator->text, word_for(dwarf_tag(die)));
    g_string_truncate(qualifiers, 0);
    declarator->starts_with_pointer = true;

    Dwarf_Die owner;
    if (entry_type_at(speller->binary, die, DW_AT_containing_type, &owner)) {
        const char *name = entry_qualified_name(speller->binary, &owner);
        g_string_prepend(declarator->text, name ? name : "");
    }
}

static void bind_pointer(Declarator *declarator)
{
    if (declarator->starts_with_pointer)
        g_string_append_c(g_string_prepend_c(declarator->text, '('), ')');
    declarator->starts_with_pointer = false;
}

static void add_dimensions(Declarator *declarator, Dwarf_Die *array, guint skipped)
{
    g_autoptr(GArray) lengths = type_dimensions(array);
    if (entry_flag(array, DW_AT_GNU_vector)) {
        g_string_append_printf(declarator->qualifiers, "__vector(%" PRIu64 ") ",
                               g_array_index(lengths, uint64_t, 0));
        return;
    }
    bind_pointer(declarator);
    for (guint i = skipped; i < lengths->len; i++) {
        const uint64_t length = g_array_index(lengths, uint64_t, i);
        if (length == LENGTH_UNKNOWN)
            g_string_append(declarator->text, "[]");
        else
            g_string_append_printf(declarator->text, "[%" PRIu64 "]", length);
    }
}

static void add_parameters(Speller *speller, Declarator *declarator, Dwarf_Die *function)
{
    bind_pointer(declarator);
    GString *text = g_string_append_c(declarator->text, '(');
    const size_t start = text->len;
    Dwarf_Die child, type;
    FOR_EACH_CHILD(child, function)
    {
        if (entry_flag(&child, DW_AT_artificial))
            continue;
        if (text->len > start)
            g_string_append(text, ", ");
        if (speller->entries_left <= 0 || !entry_type(speller->binary, &child, &type)) {
            g_string_append(text, "...");
            break;
        }
        append_type(speller, text, &type, 0);
    }
    if (text->len == start && entry_flag(function, DW_AT_prototyped))
        g_string_append(text, "void");
    g_string_append_c(text, ')');
}

/* Returns false if the entry is not part of a declarator. */
static bool add_entry(Speller *speller, Declarator *declarator, Dwarf_Die *die, guint skipped)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
        add_qualifier(declarator, word_for(dwarf_tag(die)));
        return true;
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
    case DW_TAG_ptr_to_member_type:
        add_pointer(speller, declarator, die);
        return true;
    case DW_TAG_array_type:
        add_dimensions(declarator, die, skipped);
        return true;
    case DW_TAG_subroutine_type:
        add_parameters(speller, declarator, die);
        return true;
    default:
        return false;
    }
}

static void append_type(Speller *speller, GString *out, Dwarf_Die *start, guint skipped)
{
    g_autoptr(GString) qualifiers = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    Declarator declarator = {qualifiers, text};
    Dwarf_Die die = start ? *start : (Dwarf_Die){0};
    bool is_void = !start;
    for (; !is_void && speller->entries_left-- > 0; skipped = 0) {
        BareType bare = {.naming_entry = die};
        is_void = speller->spelling == SPELL_BARE && !type_strip(speller->binary, &die, &bare);
        die = bare.naming_entry;
        if (is_void || !add_entry(speller, &declarator, &die, skipped))
            break;
        is_void = !entry_type(speller->binary, &die, &die);
    }
    g_string_append(out, qualifiers->str);
    if (is_void || speller->entries_left < 0)
        g_string_append(out, is_void ? "void" : "...");
    else
        append_name(speller, out, &die);
    if (text->len && text->str[0] != '[')
        g_string_append_c(out, ' ');
    g_string_append(out, text->str);
}

static const char *spell(Binary *binary, Dwarf_Die *die, TypeSpelling spelling, guint skipped)
{
    g_autoptr(GString) name = g_string_new(NULL);
    append_type(&(Speller){binary, spelling, ENTRY_LIMIT}, name, die, skipped);
    return g_string_chunk_insert_const(binary_strings(binary), name->str);
}

const char *type_spell(Binary *binary, Dwarf_Die *die, TypeSpelling spelling)
{
    return spell(binary, die, spelling, 0);
}

const char *type_spell_row(Binary *binary, Dwarf_Die *array, guint skipped)
{
    return spell(binary, array, SPELL_BARE, skipped);
}
