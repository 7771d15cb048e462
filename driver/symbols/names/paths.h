/* Handles the paths of source files purely as text, since the files may be on another machine or
 * long gone. */
#pragma once

#include <stdbool.h>

/* Resolves `file` against `folder`, which may be NULL, and removes "." and needless "..". The
 * result is relative if both arguments are. The caller frees it. */
char *path_resolve(const char *folder, const char *file);

/* Tells whether `path` ends in the components of `ending`. Both must come from path_resolve(). */
bool path_ends_with(const char *path, const char *ending);
