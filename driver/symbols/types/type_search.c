/* Both names are respelled alike before they are compared, since neither users nor compilers agree
 * on spaces, or on how to write "unsigned long". */
#include "driver/symbols/types/type_search.h"

#include <string.h>

#include "driver/symbols/dwarf/entries.h"
#include "driver/symbols/names/edit_distance.h"
#include "driver/symbols/names/respell.h"
#include "driver/symbols/names/signature.h"
#include "driver/symbols/types/type_index.h"
#include "driver/symbols/types/type_names.h"
#include "driver/symbols/types/type_reader.h"
#include "driver/util/compare.h"

/* A match's rank is a set of these flags, and a lower rank is better. */
enum { OTHER_KIND = 1, UNQUALIFIED = 2, RANK_COUNT = 4 };

typedef struct {
    char *name; /* The name is normalized, and has no keyword such as "struct". */
    bool has_keyword;
} Query;

static Query query_parse(const char *text)
{
    static const char *const keywords[] = {"struct ", "class ", "union ", "enum "};
    g_autoptr(GString) name = g_string_new(text);
    signature_normalize(name);
    size_t start = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
        if (g_str_has_prefix(name->str, keywords[i]))
            start = strlen(keywords[i]);
    return (Query){g_strdup(name->str + start), start > 0};
}

/* A typedef such as size_t is looked for as it is, so only a name of several words or with
 * template arguments is respelled. */
static char *canonical(const char *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    signature_shorten(text, name, name + strlen(name), OMIT_ANONYMOUS);
    static const char *const shorthands[] = {"short", "long", "unsigned", "signed", NULL};
    if (!strpbrk(text->str, "< ") && !g_strv_contains(shorthands, text->str))
        return g_strdup(text->str);
    g_autofree char *signature = g_strdup_printf("f(%s)", text->str);
    g_autofree char *respelled = respell_signature(signature);
    g_string_truncate(text, 0);
    if (!g_str_has_prefix(respelled, "f(") || !g_str_has_suffix(respelled, ")"))
        return g_strdup(name);
    /* Clang writes 3UL where GCC writes 3. */
    bool in_number = false;
    for (const char *at = respelled + strlen("f("); at[0] && at[1]; at++) {
        if (!signature_is_word_character(at[-1]) || !signature_is_word_character(*at))
            in_number = g_ascii_isdigit(*at);
        if (!in_number || !strchr("uUlL", *at))
            g_string_append_c(text, *at);
    }
    return g_strdup(text->str);
}

static bool ends_with_name(const char *qualified, const char *name)
{
    if (!g_str_has_suffix(qualified, name))
        return false;
    const size_t start = strlen(qualified) - strlen(name);
    return start == 0 || qualified[start - 1] == ':';
}

static bool may_match(const char *wanted, const char *own_name, GArray *entries)
{
    g_autofree char *stem = g_strndup(own_name, strcspn(own_name, "<"));
    if (!strstr(wanted, stem) &&
        dwarf_tag(&g_array_index(entries, Dwarf_Die, 0)) != DW_TAG_base_type)
        return false;
    g_autofree char *own = canonical(own_name);
    return ends_with_name(wanted, own);
}

static void rank_entries(Binary *binary, const Query *query, const char *wanted, GArray *entries,
                         GArray *const *ranks)
{
    const char *last = NULL;
    g_autofree char *name = NULL;
    for (guint i = 0; i < entries->len; i++) {
        Dwarf_Die *die = &g_array_index(entries, Dwarf_Die, i);
        const char *qualified = entry_qualified_name(binary, die);
        if (!name || qualified != last) {
            g_free(name);
            name = canonical(qualified);
            last = qualified;
        }
        if (!ends_with_name(name, wanted))
            continue;
        /* In C, "node" and "struct node" may be different types. */
        const bool is_tag = dwarf_tag(die) != DW_TAG_typedef && dwarf_tag(die) != DW_TAG_base_type;
        const int rank = (strcmp(name, wanted) == 0 ? 0 : UNQUALIFIED) |
                         (is_tag == query->has_keyword ? 0 : OTHER_KIND);
        g_array_append_val(ranks[rank], *die);
    }
}

static const Type *search(Binary *binary, const char *text, bool *is_ambiguous)
{
    const Query query = query_parse(text);
    g_autofree char *wanted = canonical(query.name + (g_str_has_prefix(query.name, "::") ? 2 : 0));
    GArray *ranks[RANK_COUNT];
    for (int i = 0; i < RANK_COUNT; i++)
        ranks[i] = g_array_new(false, false, sizeof(Dwarf_Die));
    GHashTableIter names;
    void *name, *entries;
    for (g_hash_table_iter_init(&names, type_index_of(binary));
         g_hash_table_iter_next(&names, &name, &entries);)
        if (may_match(wanted, name, entries))
            rank_entries(binary, &query, wanted, entries, ranks);

    /* Where the namespace is left out, a typedef in one is no better a match than a class in
     * another. */
    GArray *others = ranks[UNQUALIFIED | OTHER_KIND];
    if (!query.has_keyword)
        g_array_append_vals(ranks[UNQUALIFIED], others->data, others->len);
    const Type *type = NULL;
    *is_ambiguous = false;
    for (int i = 0; i < RANK_COUNT; i++) {
        if (!type && !*is_ambiguous)
            type = type_common_definition(binary, ranks[i], is_ambiguous);
        g_array_unref(ranks[i]);
    }
    g_free(query.name);
    return type;
}

const Type *binary_find_type(Binary *binary, const char *name)
{
    bool is_ambiguous;
    return search(binary, name, &is_ambiguous);
}

bool binary_type_is_ambiguous(Binary *binary, const char *name)
{
    bool is_ambiguous;
    search(binary, name, &is_ambiguous);
    return is_ambiguous;
}

typedef struct {
    unsigned cost;
    const char *name;
} Suggestion;

static int compare_suggestions(const void *left, const void *right)
{
    const Suggestion *a = left, *b = right;
    return a->cost != b->cost ? COMPARE(a->cost, b->cost) : strcmp(a->name, b->name);
}

static char *without_arguments(const char *name)
{
    GString *bare = g_string_new(NULL);
    signature_shorten(bare, name, name + strlen(name), OMIT_ALL);
    return g_string_free(bare, false);
}

static void suggest_entries(Binary *binary, const char *wanted, GArray *entries, GArray *out)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < entries->len; i++) {
        Dwarf_Die *die = &g_array_index(entries, Dwarf_Die, i);
        const char *name = type_spell(binary, die, SPELL_AS_DECLARED);
        if (!g_hash_table_add(seen, (void *)name))
            continue;
        g_autofree char *bare = without_arguments(entry_qualified_name(binary, die));
        const Suggestion suggestion = {edit_distance_cost(wanted, bare), name};
        if (suggestion.cost < COST_TOO_FAR)
            g_array_append_val(out, suggestion);
    }
}

const char *binary_suggest_type(Binary *binary, const char *name)
{
    enum { MOST_TRIED = 16 }; /* Each try costs a whole search. */
    g_autofree char *typed = query_parse(name).name;
    g_autofree char *wanted = without_arguments(typed);
    g_autoptr(GArray) suggestions = g_array_new(false, false, sizeof(Suggestion));
    GHashTableIter names;
    void *own, *entries;
    for (g_hash_table_iter_init(&names, type_index_of(binary));
         g_hash_table_iter_next(&names, &own, &entries);) {
        g_autofree char *stem = g_strndup(own, strcspn(own, "<"));
        if (edit_distance_cost(wanted, stem) < COST_TOO_FAR)
            suggest_entries(binary, wanted, entries, suggestions);
    }
    g_array_sort(suggestions, compare_suggestions);
    for (guint i = 0; i < MIN(suggestions->len, MOST_TRIED); i++) {
        const char *suggestion = g_array_index(suggestions, Suggestion, i).name;
        if (binary_find_type(binary, suggestion))
            return suggestion;
    }
    return NULL;
}
