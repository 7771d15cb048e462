/* g_canonicalize_filename() would resolve a relative path against the current folder, which has
 * nothing to do with it. Distributions build with relative paths, and those must stay relative. */
#include "driver/symbols/names/paths.h"

#include <glib.h>
#include <string.h>

static bool is_within(const char *file, const char *folder)
{
    return g_str_has_prefix(file, folder) && file[strlen(folder)] == '/';
}

char *path_resolve(const char *folder, const char *file)
{
    /* libdw has already put the folder before the files that are directly in it. */
    if (!folder || g_path_is_absolute(file) || is_within(file, folder))
        folder = "";
    g_autofree char *whole = g_build_filename(folder, file, NULL);
    if (g_path_is_absolute(whole))
        return g_canonicalize_filename(whole, NULL);

    g_auto(GStrv) parts = g_strsplit(whole, "/", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (char **part = parts; *part; part++) {
        if (g_str_equal(*part, "..") && kept->len && !g_str_equal(kept->pdata[kept->len - 1], ".."))
            g_ptr_array_remove_index(kept, kept->len - 1);
        else if (**part && !g_str_equal(*part, "."))
            g_ptr_array_add(kept, *part);
    }
    g_ptr_array_add(kept, NULL);
    return g_strjoinv("/", (char **)kept->pdata);
}

bool path_ends_with(const char *path, const char *ending)
{
    if (!path || !g_str_has_suffix(path, ending))
        return false;
    const size_t start = strlen(path) - strlen(ending);
    return start == 0 || path[start - 1] == '/';
}
