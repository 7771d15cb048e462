/* stepcount --complete PREFIX FILE
 *
 * Pressing Tab must be quick and offer few names, so a library's function is offered only if the
 * program calls it through its PLT. */
#include "driver/cli/commands/complete.h"

#include <string.h>

#include "driver/cli/output_file.h"
#include "driver/gdb/linux/executable.h"
#include "driver/symbols/functions/functions.h"
#include "driver/symbols/match/pattern.h"
#include "driver/symbols/names/signature.h"
#include "driver/symbols/names/symbol_name.h"
#include "reports/profile/json/read.h"
#include "reports/util/display.h"

typedef struct {
    const char *prefix;
    GHashTable *names;
    GHashTable *overloads; /* The full signatures that the short names in `names` stand for. */
} Completions;

/* Adds `name` if it starts with `prefix`, and returns whether it does. A name with a control
 * character is left out, since it could span lines or control the terminal. */
static bool add_if_fitting(GHashTable *set, const char *name, const char *prefix)
{
    if (!*name || !g_str_has_prefix(name, prefix))
        return false;
    g_autofree char *shown = display_clean(name);
    if (g_str_equal(shown, name))
        g_hash_table_add(set, g_steal_pointer(&shown));
    return true;
}

/* The short name chooses every overload, and is enough until the prefix goes beyond it. */
static void offer_signature(Completions *offer, const char *demangled)
{
    const Signature parts = signature_parse(demangled);
    g_autoptr(GString) brief = g_string_new(NULL);
    g_autoptr(GString) whole = g_string_new(NULL);
    signature_shorten(brief, parts.name, parts.parameters, OMIT_ALL);
    signature_shorten(whole, parts.name, parts.end, OMIT_ABI_TAGS | OMIT_ANONYMOUS);
    const bool is_enough = add_if_fitting(offer->names, brief->str, offer->prefix);
    add_if_fitting(is_enough ? offer->overloads : offer->names, whole->str, offer->prefix);
}

static void offer_function(Completions *offer, const Function *function)
{
    const bool is_stub = function->kind == FUNCTION_STUB;
    if (function->kind == FUNCTION_UNNAMED || (is_stub && !strchr(function->symbol, '@')))
        return;
    g_autofree char *symbol = g_strndup(function->symbol, is_stub ? strcspn(function->symbol, "@")
                                                                  : strlen(function->symbol));
    g_autofree char *name = name_for_display(symbol);
    if (name_is_mangled(symbol))
        offer_signature(offer, name);
    else
        add_if_fitting(offer->names, name, offer->prefix);
}

static void offer_program(Completions *offer, Binary *program)
{
    size_t count = 0;
    const Function *functions = binary_functions(program, &count);
    for (size_t i = 0; i < count; i++)
        offer_function(offer, &functions[i]);

    g_autoptr(Pattern) everything = pattern_new("*", NULL);
    g_autoptr(GPtrArray) copies = pattern_match_inlined(everything, program);
    for (uint32_t i = 0; i < copies->len; i++) {
        const InlinedCopy *copy = copies->pdata[i];
        if (copy->spans->len > 0 && !inlined_is_system(copy))
            offer_signature(offer, copy->source.function);
    }
}

static bool offer_profile(Completions *offer, const char *path, GError **error)
{
    g_autoptr(Profile) profile = profile_load(path, error);
    for (uint32_t i = 0; profile && i < profile->functions->len; i++)
        add_if_fitting(offer->names, g_array_index(profile->functions, ProfileFunction, i).name,
                       offer->prefix);
    return profile;
}

static bool offer_file(Completions *offer, const char *name, GError **error)
{
    g_autofree char *path = strchr(name, '/') ? g_strdup(name) : executable_find_path(name, NULL);
    /* Only a regular file is read, since a pipe would keep the shell waiting. */
    if (!g_file_test(path ? path : name, G_FILE_TEST_IS_REGULAR)) {
        g_set_error(error, CLI_ERROR, 0, "no program or profile '%s' to take names from", name);
        return false;
    }
    g_autoptr(Binary) program = binary_open(path ? path : name, NULL);
    if (program)
        offer_program(offer, program);
    return program || offer_profile(offer, path ? path : name, error);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

bool complete_functions(const char *prefix, const char *file, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) overloads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!offer_file(&(Completions){prefix, names, overloads}, file, error))
        return false;
    g_autoptr(GList) list = g_hash_table_get_keys(names);
    if (g_hash_table_size(names) == 1 && g_hash_table_size(overloads) > 1) {
        g_hash_table_remove(overloads, list->data);
        list = g_list_concat(list, g_hash_table_get_keys(overloads));
    }
    list = g_list_sort(list, compare_names);
    g_autoptr(GString) text = g_string_new(NULL);
    for (const GList *each = list; each; each = each->next)
        g_string_append_printf(text, "%s\n", (const char *)each->data);
    return output_write("-", text, error);
}
