/* Paths of source files, as text: the files may be on another machine, or long gone. */
#pragma once

#include <stdbool.h>

/* `file` as seen from `folder`, which may be NULL, without "." and needless "..". The result is
 * relative if both are. The caller frees it. */
char *path_resolve(const char *folder, const char *file);

/* Whether the last components of `path` are those of `ending`. Both come from path_resolve. */
bool path_ends_with(const char *path, const char *ending);
