#include "driver/target/choice.h"

enum { MAX_NAMES = 3 };

static const char keep_it_apart[] =
    "choose a function that holds it, or rebuild with __attribute__((noinline)) on it";

Choice *choice_new(const char *name, Role role, GError **error)
{
    Pattern *pattern = pattern_new(name, error);
    if (!pattern)
        return NULL;
    Choice *choice = g_new(Choice, 1);
    *choice = (Choice){.pattern = pattern, .role = role, .functions = g_ptr_array_new()};
    return choice;
}

void choice_free(Choice *choice)
{
    g_ptr_array_unref(choice->functions);
    pattern_free(choice->pattern);
    g_free(choice);
}

GPtrArray *choice_match(Choice *choice, Module *module)
{
    const bool settled =
        pattern_is_address(choice->pattern)
            ? choice->in_user_code || module->is_system
            : choice->in_user_code && module->is_system && choice->role == ROLE_CHOSEN;
    if (settled || module->is_vdso)
        return g_ptr_array_new();
    GPtrArray *matches = pattern_match(choice->pattern, module->binary);
    g_ptr_array_extend(choice->functions, matches, NULL, NULL);
    choice->in_user_code |= matches->len > 0 && !module->is_system;
    return matches;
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

/* "'a' and 'b'", or NULL if it was inlined nowhere in the user's code. */
static char *name_hosts(const Choice *choice, const GPtrArray *modules)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    for (uint32_t i = 0; i < modules->len; i++) {
        const Module *module = modules->pdata[i];
        if (!module->is_system)
            g_ptr_array_extend_and_steal(hosts,
                                         pattern_inlined_into(choice->pattern, module->binary));
    }
    GString *text = g_string_new(NULL);
    append_names(text, (const char *const *)hosts->pdata, hosts->len, " and ");
    return g_string_free(text, hosts->len == 0);
}

char *choice_explain_missing(const Choice *choice, const GPtrArray *modules, const char *program)
{
    const char *name = pattern_text(choice->pattern);
    g_autofree char *hosts = name_hosts(choice, modules);
    if (hosts)
        return g_strdup_printf("'%s' has no code of its own in %s: it was inlined into %s; %s",
                               name, program, hosts, keep_it_apart);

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
    if (near[0] && (!stripped || pattern_is_address(choice->pattern))) {
        g_string_append(text, "did you mean ");
        append_names(text, (const char *const *)near, g_strv_length(near), " or ");
        g_string_append_c(text, '?');
    } else if (stripped) {
        g_string_append(text, "it is stripped, so give an address that --list shows");
    } else {
        g_string_append(text, "--list shows those that it has");
        if (executable && !binary_has_debug_info(executable))
            g_string_append(text, " (if it was inlined, a build with -g can say where)");
    }
    return g_string_free(text, FALSE);
}

char *choice_explain_unused(const Choice *choice, const GPtrArray *modules)
{
    const char *name = pattern_text(choice->pattern);
    g_autofree char *hosts = name_hosts(choice, modules);
    if (hosts)
        return g_strdup_printf("'%s' was never entered: it was inlined into %s; %s", name, hosts,
                               keep_it_apart);
    return g_strdup_printf("'%s' was never entered: this run did not call it, or the compiler "
                           "inlined or removed the calls",
                           name);
}

char *choice_explain_inlined(const Choice *choice, const GPtrArray *modules)
{
    g_autofree char *hosts = name_hosts(choice, modules);
    if (!hosts)
        return NULL;
    return g_strdup_printf("'%s' was also inlined into %s; copies outside the chosen functions "
                           "are not counted",
                           pattern_text(choice->pattern), hosts);
}
