/* Each function's name, cut down to its namespaces and its own word, gets a cost for how far it is
 * from what was typed. The cheapest names are offered. */
#include "driver/symbols/match/suggest.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "driver/symbols/functions/functions.h"
#include "driver/symbols/inlined/copy_search.h"
#include "driver/symbols/names/edit_distance.h"
#include "driver/symbols/names/symbol_name.h"
#include "driver/util/compare.h"

typedef struct {
    char *text;
    unsigned cost;
} Suggestion;

typedef struct {
    const NameQuery *query;
    char *wanted;        /* This is signature_bare_name() of what was typed. */
    GArray *suggestions; /* Suggestion */
} SuggestionSearch;

static unsigned cost_of(const SuggestionSearch *search, const char *name)
{
    const char *glob = search->query->glob, *word = name_without_scopes(name);
    if (glob) {
        if (fnmatch(glob, name, FNM_CASEFOLD) == 0)
            return COST_CASE;
        return fnmatch(glob, word, FNM_CASEFOLD) == 0 ? COST_SCOPE : COST_TOO_FAR;
    }
    return edit_distance_cost(search->wanted, name);
}

static void consider(SuggestionSearch *search, const char *symbol)
{
    g_autofree char *full = name_for_display(symbol);
    g_autofree char *bare = name_is_mangled(symbol) ? signature_bare_name(full) : g_strdup(full);
    Suggestion suggestion = {.cost = cost_of(search, bare)};
    if (suggestion.cost >= COST_TOO_FAR)
        return;
    /* The name is right, so the parameters or template arguments are wrong: show the real ones. */
    const bool is_overload =
        suggestion.cost == 0 && strcmp(search->wanted, search->query->normalized) != 0;
    suggestion.text = g_strdup(is_overload ? full : bare);
    g_array_append_val(search->suggestions, suggestion);
}

static void consider_names(SuggestionSearch *search, Binary *binary)
{
    size_t count;
    const Symbol *symbols = functions_symbols(binary, &count);
    for (size_t i = 0; i < count; i++)
        if (symbols[i].function)
            consider(search, symbols[i].name);
}

typedef struct {
    SuggestionSearch *search;
    Binary *binary;
    GHashTable *seen; /* The keys are the addresses of symbols' texts. */
} InlinedSearch;

static void consider_copy(const InlinedSubroutine *subroutine, void *context)
{
    const InlinedSearch *inlined = context;
    const char *symbol = inlined_symbol(inlined->binary, subroutine);
    if (symbol && g_hash_table_add(inlined->seen, (void *)symbol))
        consider(inlined->search, symbol);
}

static void consider_inlined(SuggestionSearch *search, Binary *binary)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    inlined_visit_all(binary, consider_copy, &(InlinedSearch){search, binary, seen});
}

static void consider_address(SuggestionSearch *search, Binary *binary, uint64_t address)
{
    const Function *function = binary_function_at(binary, address);
    if (!function)
        return;
    const Suggestion suggestion = {.text = function->kind == FUNCTION_STUB
                                               ? g_strdup_printf("0x%" PRIx64, function->address)
                                               : g_strdup(binary_function_name(binary, function))};
    g_array_append_val(search->suggestions, suggestion);
}

static bool matches_any(const char *text, Binary *const *binaries, size_t count)
{
    g_autoptr(Pattern) pattern = pattern_new(text, NULL);
    for (size_t i = 0; pattern && i < count; i++) {
        g_autoptr(GPtrArray) matches = pattern_match(pattern, binaries[i]);
        if (matches->len > 0)
            return true;
    }
    g_autoptr(GPtrArray) copies = pattern ? pattern_match_inlined(pattern, binaries[0]) : NULL;
    return copies && copies->len > 0;
}

static int compare_costs(const void *left, const void *right)
{
    const Suggestion *a = left, *b = right;
    return COMPARE(a->cost, b->cost);
}

static void suggestion_clear(void *suggestion)
{
    g_free(((Suggestion *)suggestion)->text);
}

GStrv pattern_suggest(const Pattern *pattern, Binary *const *binaries, size_t count, size_t limit)
{
    g_autoptr(GArray) suggestions = g_array_new(false, false, sizeof(Suggestion));
    g_array_set_clear_func(suggestions, suggestion_clear);
    g_autofree char *wanted =
        pattern->is_address ? NULL : signature_bare_name(pattern->name.normalized);
    SuggestionSearch search = {&pattern->name, wanted, suggestions};
    for (size_t i = 0; i < count; i++) {
        if (pattern->is_address)
            consider_address(&search, binaries[i], pattern->address);
        else
            consider_names(&search, binaries[i]);
        if (i == 0 && !pattern->is_address)
            consider_inlined(&search, binaries[i]);
    }
    /* The sort is stable, so earlier binaries win ties. */
    g_array_sort(suggestions, compare_costs);

    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(seen, pattern->text);
    g_autoptr(GStrvBuilder) best = g_strv_builder_new();
    for (guint i = 0; i < suggestions->len && limit > 0; i++) {
        char *text = g_array_index(suggestions, Suggestion, i).text;
        if (g_hash_table_add(seen, text) && matches_any(text, binaries, count)) {
            g_strv_builder_add(best, text);
            limit--;
        }
    }
    return g_strv_builder_end(best);
}
