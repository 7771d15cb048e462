#include "reports/util/tool_environment.h"

#include <unistd.h>

GStrv environment_for_tools(void)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **entry = environ; *entry; entry++)
        if (!g_regex_match_simple("^(LD_|GLIBC_TUNABLES=|MALLOC_)", *entry, G_REGEX_RAW, 0))
            g_strv_builder_add(kept, *entry);
    return g_strv_builder_end(kept);
}
