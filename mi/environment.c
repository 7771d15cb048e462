#include "mi/environment.h"

#include <unistd.h>

/* GDB embeds Python and Guile, and converts text with iconv. */
static const char *const withheld[] = {"LD_",         "GLIBC_TUNABLES=", "MALLOC_",
                                       "GCONV_PATH=", "PYTHON",          "GUILE_"};

bool mi_environment_withholds(const char *entry)
{
    for (size_t i = 0; i < G_N_ELEMENTS(withheld); i++)
        if (g_str_has_prefix(entry, withheld[i]))
            return true;
    return false;
}

GStrv mi_environment_new(void)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **entry = environ; *entry; entry++)
        if (!mi_environment_withholds(*entry))
            g_strv_builder_add(kept, *entry);
    return g_strv_builder_end(kept);
}
