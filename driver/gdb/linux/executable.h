/* Finds the file of the program that the user named, and checks that it can be traced. */
#pragma once

#include "driver/symbols/binary.h"

/* Returns the path that a shell would run. */
char *executable_find_path(const char *name, GError **error);
bool executable_is_script(const char *path);
/* Opens a program. The file has to be marked executable, unless a server or an emulator
 * `runs_it`. */
Binary *executable_open(const char *path, bool runs_it, GError **error);
