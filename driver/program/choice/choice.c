#include "driver/program/choice/choice.h"

#include <stdlib.h>
#include <string.h>

#include "driver/symbols/dwarf/debug_info.h"
#include "driver/symbols/functions/functions.h"
#include "driver/symbols/match/identical_code.h"
#include "driver/symbols/match/suggest.h"
#include "driver/symbols/names/signature.h"
#include "driver/util/compare.h"

enum { MAX_NAMES = 3 };

static const char keep_it_apart[] =
    "rebuild with __attribute__((noipa)) on it, or with Clang noinline and not static";

Choice *choice_new(const char *name, Role role, GError **error)
{
    Pattern *pattern = pattern_new(name, error);
    if (!pattern)
        return NULL;
    Choice *choice = g_new(Choice, 1);
    *choice = (Choice){
        .pattern = pattern,
        .role = role,
        .functions = g_ptr_array_new(),
        .copies = g_ptr_array_new(),
        .found = g_hash_table_new(NULL, NULL),
        .hosts = g_ptr_array_new(),
        .stubs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .aliases = g_hash_table_new(g_str_hash, g_str_equal),
        .maybe_folded = g_hash_table_new(g_str_hash, g_str_equal),
    };
    return choice;
}

Choice *choice_new_pool(const char *option, const char *text, AllocatorKind kind, GError **error)
{
    const char *sign = strrchr(text, '=');
    Allocator allocator;
    if (!sign || !allocator_parse(sign + 1, kind, &allocator)) {
        g_set_error(error, PATTERN_ERROR, 0, "%s takes %s; not '%s'", option,
                    kind == ALLOCATOR_FREES
                        ? "NAME=ARG, where ARG is the argument that holds the block, arg1 to arg6"
                        : "NAME=SIZE, where SIZE is an argument from arg1 to arg6, a number of "
                          "bytes, or a product such as arg1*arg2",
                    text);
        return NULL;
    }
    g_autofree char *name = g_strndup(text, (size_t)(sign - text));
    Choice *choice = choice_new(name, ROLE_ALLOCATOR, error);
    if (choice) {
        choice->allocator = allocator;
        choice->allocator.name = pattern_text(choice->pattern);
    }
    return choice;
}

void choice_free(Choice *choice)
{
    g_hash_table_unref(choice->maybe_folded);
    g_hash_table_unref(choice->aliases);
    g_hash_table_unref(choice->stubs);
    g_ptr_array_unref(choice->hosts);
    g_hash_table_unref(choice->found);
    g_ptr_array_unref(choice->copies);
    g_ptr_array_unref(choice->functions);
    pattern_free(choice->pattern);
    g_free(choice);
}

void choice_add_aliases(Choice *choice, const Module *module, const Function *chosen,
                        const Function *other)
{
    folding_add_aliases(choice->pattern, module->binary, chosen, other, choice->aliases);
}

GPtrArray *choice_match(Choice *choice, Module *module)
{
    const bool settled =
        pattern_is_address(choice->pattern)
            ? choice->in_user_code || module->is_system
            : choice->in_user_code && module->is_system && choice->role != ROLE_SKIPPED;
    if (settled || module->is_vdso)
        return g_ptr_array_new();
    GPtrArray *matches = pattern_match(choice->pattern, module->binary);
    g_ptr_array_extend(choice->functions, matches, NULL, NULL);
    choice->in_user_code |= matches->len > 0 && !module->is_system;
    for (uint32_t i = 0; choice->role == ROLE_SKIPPED && i < matches->len; i++)
        binary_add_stub_names(module->binary, matches->pdata[i], choice->stubs);
    for (uint32_t i = 0; i < matches->len; i++) {
        choice_add_aliases(choice, module, matches->pdata[i], matches->pdata[i]);
        if (!module->is_system)
            folding_add_candidates(module->binary, matches->pdata[i], choice->maybe_folded);
    }
    return matches;
}

static void add_host(GPtrArray *hosts, const Module *module, const InlinedCopy *copy)
{
    const char *name = binary_function_name(module->binary, copy->host);
    if (hosts->len == 0 || hosts->pdata[hosts->len - 1] != name)
        g_ptr_array_add(hosts, (void *)name);
}

GPtrArray *choice_match_inlined(Choice *choice, Module *module)
{
    GPtrArray *copies = g_ptr_array_new();
    if (module->is_system)
        return copies;
    g_autoptr(GPtrArray) all = pattern_match_inlined(choice->pattern, module->binary);
    for (uint32_t i = 0; i < all->len; i++) {
        const InlinedCopy *copy = all->pdata[i];
        if (copy->spans->len == 0)
            continue;
        g_ptr_array_add(copies, (void *)copy);
        if (g_hash_table_add(choice->found, (void *)copy)) {
            g_ptr_array_add(choice->copies, (void *)copy);
            add_host(choice->hosts, module, copy);
        }
        /* A function such as atoi that was inlined from a system header is in its library too. */
        choice->in_user_code |= !inlined_is_system(copy);
    }
    return copies;
}

bool choice_keeps_arguments(const Function *function)
{
    static const char *const changes[] = {".constprop", ".isra", ".part", ".specialized"};
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        if (strstr(function->symbol, changes[i]))
            return false;
    return function->kind == FUNCTION_PLAIN || function->kind == FUNCTION_UNNAMED ||
           function->kind == FUNCTION_RESOLVER;
}

bool choice_is_found(const Choice *choice)
{
    if (choice->role != ROLE_ALLOCATOR)
        return choice->functions->len > 0 || choice->copies->len > 0;
    for (uint32_t i = 0; i < choice->functions->len; i++)
        if (choice_keeps_arguments(choice->functions->pdata[i]))
            return true;
    return false;
}

static void append_names(GString *text, const char *const *names, size_t count, const char *last)
{
    const size_t shown = MIN(count, MAX_NAMES);
    for (size_t i = 0; i < shown; i++)
        g_string_append_printf(text, "%s'%s'",
                               i == 0           ? ""
                               : i + 1 == count ? last
                                                : ", ",
                               names[i]);
    if (count > shown)
        g_string_append_printf(text, "%s%zu more", last, count - shown);
}

/* Returns a list such as "'a' and 'b'", or NULL if there are no hosts. */
static char *name_hosts(const GPtrArray *hosts)
{
    /* Bare names are used, since the full name of one template can fill several lines. */
    g_autoptr(GPtrArray) bare = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = 0; i < hosts->len; i++)
        g_ptr_array_add(bare, signature_bare_name(hosts->pdata[i]));
    g_ptr_array_sort(bare, compare_strings);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (uint32_t i = 0; i < bare->len; i++)
        if (i == 0 || strcmp(bare->pdata[i - 1], bare->pdata[i]) != 0)
            g_ptr_array_add(names, bare->pdata[i]);
    GString *text = g_string_new(NULL);
    append_names(text, (const char *const *)names->pdata, names->len, " and ");
    return g_string_free(text, names->len == 0);
}

static char *name_hosts_of_empty_copies(const Choice *choice, const GPtrArray *modules)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    for (uint32_t m = 0; m < modules->len; m++) {
        const Module *module = modules->pdata[m];
        if (module->is_system)
            continue;
        g_autoptr(GPtrArray) copies = pattern_match_inlined(choice->pattern, module->binary);
        for (uint32_t i = 0; i < copies->len; i++)
            add_host(hosts, module, copies->pdata[i]);
    }
    return name_hosts(hosts);
}

/* Returns NULL if a pool's function has been neither inlined nor cloned. */
static char *explain_unseen_calls(const Choice *choice)
{
    g_autofree char *hosts = name_hosts(choice->hosts);
    const char *name = pattern_text(choice->pattern);
    if (hosts)
        return g_strdup_printf("'%s' was inlined into %s, where its blocks cannot be followed; %s",
                               name, hosts, keep_it_apart);
    for (uint32_t i = 0; i < choice->functions->len; i++) {
        const Function *function = choice->functions->pdata[i];
        /* If no head was inlined, an outlined part is only reached through the function itself. */
        if (!choice_keeps_arguments(function) &&
            (function->kind == FUNCTION_PLAIN || !choice_is_found(choice)))
            return g_strdup_printf("'%s' was cloned as %s, whose arguments are unknown, so that "
                                   "its blocks cannot be followed; %s",
                                   name, function->symbol, keep_it_apart);
    }
    return NULL;
}

/* Returns NULL unless the debug information defines the function and no code is left of it. */
static char *explain_lost(const Choice *choice, const GPtrArray *modules, const char *program)
{
    for (uint32_t m = 0; m < modules->len; m++) {
        const Module *module = modules->pdata[m];
        SourceFrame place;
        if (module->is_system || !folding_find_eliminated(choice->pattern, module->binary, &place))
            continue;
        g_autofree char *file = g_path_get_basename(place.file ? place.file : "?");
        return g_strdup_printf("'%s' (%s:%u) has no code in %s: the compiler folded it into an "
                               "identical function, or removed it; rebuild with -fno-ipa-icf, or "
                               "with __attribute__((noipa)) on it",
                               place.function, file, place.line, program);
    }
    return NULL;
}

/* Returns NULL unless some debug information of the user's own code could not be read. */
static char *explain_unread(const GPtrArray *modules)
{
    char *unread = NULL;
    for (uint32_t m = 0; !unread && m < modules->len; m++) {
        const Module *module = modules->pdata[m];
        if (!module->is_system)
            unread = binary_explain_unread_debug_info(module->binary);
    }
    return unread;
}

char *choice_explain_missing(const Choice *choice, const GPtrArray *modules, const char *program)
{
    const char *name = pattern_text(choice->pattern);
    char *unseen = choice->role == ROLE_ALLOCATOR ? explain_unseen_calls(choice) : NULL;
    if (unseen)
        return unseen;
    g_autofree char *hosts = name_hosts_of_empty_copies(choice, modules);
    if (hosts)
        return g_strdup_printf("'%s' has no instructions in %s: it was inlined into %s and "
                               "optimised away; rebuild with __attribute__((noinline)) on it",
                               name, program, hosts);
    char *lost = explain_lost(choice, modules, program);
    if (lost)
        return lost;

    g_autoptr(GPtrArray) binaries = g_ptr_array_new();
    for (uint32_t i = 0; i < modules->len; i++)
        if (!((const Module *)modules->pdata[i])->is_vdso)
            g_ptr_array_add(binaries, ((const Module *)modules->pdata[i])->binary);
    g_auto(GStrv) near = pattern_suggest(choice->pattern, (Binary *const *)binaries->pdata,
                                         binaries->len, MAX_NAMES);

    GString *text = g_string_new(NULL);
    g_string_printf(text, "no function '%s' in %s; ", name, program);
    Binary *executable = binaries->len ? binaries->pdata[0] : NULL;
    const bool stripped = executable && binary_is_stripped(executable);
    g_autofree char *unread = explain_unread(modules);
    if (unread)
        g_string_append_printf(text, "%s; ", unread);
    if (near[0] && (!stripped || pattern_is_address(choice->pattern))) {
        g_string_append(text, "did you mean ");
        append_names(text, (const char *const *)near, g_strv_length(near), " or ");
        g_string_append_c(text, '?');
    } else if (stripped) {
        g_string_append(text, "it is stripped, so give an address that --list shows");
    } else {
        g_string_append(text, "--list shows those that it has");
        if (executable && !unread && !binary_has_debug_info(executable))
            g_string_append(text, " (if it was inlined, a build with -g can say where)");
    }
    return g_string_free(text, FALSE);
}

char *choice_explain_unused(const Choice *choice)
{
    const char *name = pattern_text(choice->pattern);
    g_autofree char *hosts = name_hosts(choice->hosts);
    if (hosts)
        return g_strdup_printf("'%s' was never entered, not even where it was inlined into %s",
                               name, hosts);
    return g_strdup_printf("'%s' was never entered: this run did not call it, or the compiler "
                           "inlined or removed the calls",
                           name);
}

static bool may_mix_overloads(const Choice *choice)
{
    for (uint32_t i = 0; i < choice->copies->len; i++)
        if (((const InlinedCopy *)choice->copies->pdata[i])->lacks_parameters)
            return pattern_has_parameters(choice->pattern);
    return false;
}

char *choice_explain_copies(const Choice *choice)
{
    if (choice->role == ROLE_ALLOCATOR)
        return explain_unseen_calls(choice);
    g_autofree char *hosts = name_hosts(choice->hosts);
    if (!hosts)
        return NULL;
    const uint32_t count = choice->copies->len;
    return g_strdup_printf(
        "'%s' is %s with its %u inlined %s, in %s%s", pattern_text(choice->pattern),
        choice->role == ROLE_CHOSEN ? "counted" : "left out", count, count == 1 ? "copy" : "copies",
        hosts,
        may_mix_overloads(choice) ? "; the debug information cannot tell its overloads apart" : "");
}

char *choice_explain_sharing(const Choice *choice)
{
    const bool is_certain = g_hash_table_size(choice->aliases) > 0;
    guint count = 0;
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(
        is_certain ? choice->aliases : choice->maybe_folded, &count);
    if (count == 0)
        return NULL;
    qsort((void *)names, count, sizeof *names, compare_strings);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "'%s' %s its code with ", pattern_text(choice->pattern),
                    is_certain ? "shares" : "may share");
    append_names(text, names, count, " and ");
    g_string_append_printf(text, "%s calls of %s are %s",
                           is_certain ? ";" : ", of which the compiler left none; if so,",
                           count == 1 ? "both" : "all",
                           choice->role == ROLE_SKIPPED ? "left out" : "counted");
    if (!is_certain)
        g_string_append(text, ", and -fno-ipa-icf keeps them apart");
    return g_string_free(text, FALSE);
}
