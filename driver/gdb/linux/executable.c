#include "driver/gdb/linux/executable.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "driver/gdb/errors.h"
#include "driver/gdb/machines.h"

char *executable_find_path(const char *name, GError **error)
{
    char *path = strchr(name, '/') ? g_strdup(name) : g_find_program_in_path(name);
    if (path && g_file_test(path, G_FILE_TEST_EXISTS))
        return path;
    if (path)
        g_set_error(error, TARGET_ERROR, TARGET_ERROR_NOT_FOUND, "cannot run %s: no such file",
                    name);
    else if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        g_set_error(error, TARGET_ERROR, TARGET_ERROR_NOT_FOUND,
                    "no program '%s' on the PATH; did you mean ./%s?", name, name);
    else
        g_set_error(error, TARGET_ERROR, TARGET_ERROR_NOT_FOUND, "no program '%s' on the PATH",
                    name);
    g_free(path);
    return NULL;
}

bool executable_is_script(const char *path)
{
    char start[2] = {0};
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const bool is_script =
        read(file, start, sizeof start) > 0 && start[0] == '#' && start[1] == '!';
    close(file);
    return is_script;
}

Binary *executable_open(const char *path, bool runs_it, GError **error)
{
    g_autofree char *machines = machine_list_names();
    g_autoptr(GError) cause = NULL;
    g_autoptr(Binary) binary = binary_open(path, &cause);
    if (!binary)
        g_set_error_literal(error, TARGET_ERROR, TARGET_ERROR_CANNOT_RUN, cause->message);
    else if (!machine_named(binary_arch(binary)))
        g_set_error(error, TARGET_ERROR, TARGET_ERROR_CANNOT_RUN,
                    "%s is built for %s; stepcount traces programs for %s", path,
                    binary_arch(binary), machines);
    else if (!binary_is_runnable(binary) || (binary_entry(binary) == 0 && !runs_it))
        g_set_error(error, TARGET_ERROR, TARGET_ERROR_CANNOT_RUN,
                    "%s is not a program; link it into one, or trace a program that loads it",
                    path);
    else if (!runs_it && access(path, X_OK) != 0)
        g_set_error(error, TARGET_ERROR, TARGET_ERROR_CANNOT_RUN,
                    "cannot run %s: it is not marked executable (try chmod +x)", path);
    else
        return g_steal_pointer(&binary);
    return NULL;
}
