#include "reports/labels/function_search.h"

#include <string.h>

#include "reports/profile/schema/order.h"

enum { MOST_SUGGESTIONS = 8 };

static const ProfileFunction *function_at(const Profile *profile, uint32_t index)
{
    return &g_array_index(profile->functions, ProfileFunction, index);
}

static bool is_named(const Labels *labels, uint32_t index, const char *wanted)
{
    const ProfileFunction *function = function_at(labels->profile, index);
    const char *path = labels_file_path(labels, function->file);
    g_autofree char *file = g_path_get_basename(path ? path : "");
    if (g_str_equal(labels_function(labels, index), wanted))
        return true;
    if (g_str_has_prefix(wanted, file) && wanted[strlen(file)] == ':')
        wanted += strlen(file) + 1;
    if (!g_str_has_prefix(function->name, wanted))
        return false;
    const char next = function->name[strlen(wanted)];
    return next == '\0' || next == '(';
}

GArray *labels_find_functions(const Labels *labels, const char *wanted)
{
    GArray *found = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < labels->profile->functions->len; i++)
        if (!wanted || is_named(labels, i, wanted))
            g_array_append_val(found, i);
    return found;
}

static int hottest_first(gconstpointer left, gconstpointer right, gpointer profile)
{
    const uint64_t a = function_at(profile, *(const uint32_t *)left)->self.instructions;
    const uint64_t b = function_at(profile, *(const uint32_t *)right)->self.instructions;
    return ORDER(b, a);
}

static char *list_functions(const Labels *labels, const char *wanted)
{
    g_autoptr(GArray) found = labels_find_functions(labels, wanted);
    g_array_sort_with_data(found, hottest_first, (gpointer)labels->profile);
    GString *list = g_string_new(found->len ? "" : "none");
    for (uint32_t i = 0; i < MIN(found->len, MOST_SUGGESTIONS); i++)
        g_string_append_printf(list, "%s'%s'", i ? ", " : "",
                               labels_function(labels, g_array_index(found, uint32_t, i)));
    return g_string_free(g_string_append(list, found->len > MOST_SUGGESTIONS ? ", ..." : ""),
                         false);
}

uint32_t labels_choose_function(const Labels *labels, const char *wanted, const char *source,
                                GError **error)
{
    g_autoptr(GArray) found = labels_find_functions(labels, wanted);
    if (found->len == 1 && labels->profile->instructions->len > 0)
        return g_array_index(found, uint32_t, 0);
    g_autofree char *list = list_functions(labels, found->len ? wanted : NULL);
    if (found->len == 1)
        g_set_error(error, PROFILE_ERROR, 0,
                    "%s lists no instructions, so it can only be used whole, without --func",
                    source);
    else if (found->len)
        g_set_error(error, PROFILE_ERROR, 0, "%s has several functions '%s'; choose from %s",
                    source, wanted, list);
    else
        g_set_error(error, PROFILE_ERROR, 0, "no function '%s' was counted in %s; it has %s",
                    wanted, source, list);
    return PROFILE_NONE;
}
