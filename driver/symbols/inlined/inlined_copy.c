#include "driver/symbols/inlined/inlined_copy.h"

bool inlined_is_system(const InlinedCopy *copy)
{
    const char *file = copy->source.file;
    return file && (g_str_has_prefix(file, "/usr/include/") ||
                    g_str_has_prefix(file, "/usr/lib/") || g_str_has_prefix(file, "/rustc/"));
}
