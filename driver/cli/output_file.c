#include "driver/cli/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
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

/* Tries to create a file, because permission bits are no guide for root or on a read-only file
 * system. */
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
        if (count < 0 && errno == EAGAIN) /* The program may have left the terminal non-blocking. */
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

struct OutputStream {
    int fd;
    char *name;
    char *destination; /* The file to replace, or NULL if the output is a stream. */
    char *temporary;   /* The new file's name until it is finished, or NULL. */
};

static char *temporary_name(const char *destination)
{
    g_autofree char *directory = g_path_get_dirname(destination);
    g_autofree char *unique = g_uuid_string_random();
    return g_strdup_printf("%s/.stepcount-%s", directory, unique);
}

/* A file without a name is not seen by the program, nor left behind if stepcount is killed. */
static int open_replacement(OutputStream *stream)
{
    g_autofree char *directory = g_path_get_dirname(stream->destination);
    const bool can_be_named = access("/proc/self/fd", F_OK) == 0;
    const int fd = can_be_named ? open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
    if (fd >= 0)
        return fd;
    stream->temporary = temporary_name(stream->destination);
    return open(stream->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
}

OutputStream *output_stream_open(const char *path, GError **error)
{
    const bool is_standard = strcmp(path, "-") == 0;
    OutputStream *stream = g_new(OutputStream, 1);
    *stream = (OutputStream){.name = g_strdup(is_standard ? "standard output" : path),
                             .destination = is_stream(path) ? NULL : resolve(path)};
    if (stream->destination)
        stream->fd = open_replacement(stream);
    else if (is_standard)
        stream->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else
        stream->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (stream->fd >= 0)
        return stream;
    refuse(stream->name, errno, error);
    output_stream_free(stream);
    return NULL;
}

bool output_stream_write(OutputStream *stream, const GString *text, GError **error)
{
    return output_write_fd(stream->fd, stream->name, text, error);
}

bool output_stream_sync(OutputStream *stream, GError **error)
{
    struct stat old;
    if (!stream->destination || stat(stream->destination, &old) != 0 || old.st_size == 0)
        return true;
    /* EINVAL means that the file system cannot do it. */
    return TEMP_FAILURE_RETRY(fsync(stream->fd)) == 0 || errno == EINVAL ||
           refuse(stream->name, errno, error);
}

bool output_stream_finish(OutputStream *stream, GError **error)
{
    if (!stream->destination)
        return true;
    if (!stream->temporary) {
        g_autofree char *nameless = g_strdup_printf("/proc/self/fd/%d", stream->fd);
        stream->temporary = temporary_name(stream->destination);
        if (linkat(AT_FDCWD, nameless, AT_FDCWD, stream->temporary, AT_SYMLINK_FOLLOW) != 0)
            return refuse(stream->name, errno, error);
    }
    /* Some file systems report that they are full only at the close. */
    const int closed = close(stream->fd);
    stream->fd = -1;
    if (closed != 0 || rename(stream->temporary, stream->destination) != 0)
        return refuse(stream->name, errno, error);
    g_clear_pointer(&stream->temporary, g_free);
    return true;
}

void output_stream_free(OutputStream *stream)
{
    if (stream->fd >= 0)
        close(stream->fd);
    if (stream->temporary)
        unlink(stream->temporary);
    g_free(stream->temporary);
    g_free(stream->destination);
    g_free(stream->name);
    g_free(stream);
}
