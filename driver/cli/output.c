#include "driver/cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool refuse(const char *path, int code, GError **error)
{
    g_set_error(error, CLI_ERROR, 0, "cannot write %s: %s", path, g_strerror(code));
    return false;
}

/* Devices, pipes and descriptors such as /dev/stdout are written to, not replaced. */
static bool is_stream(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 || g_str_has_prefix(path, "/dev/std") ||
           g_str_has_prefix(path, "/dev/fd/") ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

/* Follows links, so that the file is replaced and not the link to it. */
static char *resolve(const char *path)
{
    char *real = realpath(path, NULL);
    return real ? real : g_canonicalize_filename(path, NULL);
}

/* Permission bits are no guide for root, or on a read-only file system. */
static bool check_creation(const char *directory, const char *path, GError **error)
{
    g_autofree char *probe = g_build_filename(directory, ".stepcount-XXXXXX", NULL);
    const int fd = g_mkstemp(probe);
    if (fd < 0)
        return refuse(path, errno, error);
    close(fd);
    unlink(probe);
    return true;
}

bool output_check_file(const char *path, GError **error)
{
    if (!path || strcmp(path, "-") == 0)
        return true;
    if (!*path)
        return refuse("a file with an empty name", ENOENT, error);
    if (g_file_test(path, G_FILE_TEST_IS_DIR) || g_str_has_suffix(path, "/"))
        return refuse(path, EISDIR, error);
    if (access(path, W_OK) != 0 && errno != ENOENT)
        return refuse(path, errno, error);
    g_autofree char *real = resolve(path);
    g_autofree char *directory = g_path_get_dirname(real);
    return is_stream(path) || check_creation(directory, path, error);
}

bool output_check_directory(const char *path, GError **error)
{
    if (!path)
        return true;
    if (!*path)
        return refuse("a folder with an empty name", ENOENT, error);
    g_autofree char *existing = resolve(path);
    while (!g_file_test(existing, G_FILE_TEST_EXISTS)) {
        char *parent = g_path_get_dirname(existing);
        g_free(existing);
        existing = parent;
    }
    return check_creation(existing, path, error);
}

bool output_check_distinct(const char *path, const char *other, const char *what, GError **error)
{
    if (!path || !other || is_stream(path))
        return true;
    g_autofree char *first = resolve(path);
    g_autofree char *second = resolve(other);
    if (strcmp(first, second) != 0)
        return true;
    g_set_error(error, CLI_ERROR, 0, "will not write %s: it is also %s", path, what);
    return false;
}

bool output_write_fd(int fd, const char *name, const GString *text, GError **error)
{
    for (size_t done = 0; done < text->len;) {
        const ssize_t count = TEMP_FAILURE_RETRY(write(fd, text->str + done, text->len - done));
        if (count < 0 && errno == EAGAIN) /* the program may have left the terminal so */
            g_poll(&(GPollFD){fd, G_IO_OUT}, 1, -1);
        else if (count < 0)
            return refuse(name, errno, error);
        else
            done += (size_t)count;
    }
    return true;
}

bool output_write(const char *path, const GString *text, GError **error)
{
    if (strcmp(path, "-") == 0)
        return output_write_fd(STDOUT_FILENO, "standard output", text, error);
    if (is_stream(path)) {
        const int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        if (fd < 0)
            return refuse(path, errno, error);
        const bool written = output_write_fd(fd, path, text, error);
        close(fd);
        return written;
    }
    g_autofree char *real = resolve(path);
    if (g_file_set_contents(real, text->str, (gssize)text->len, error))
        return true;
    g_prefix_error(error, "cannot write %s: ", path);
    return false;
}

bool output_make_directory(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 || refuse(path, errno, error);
}
