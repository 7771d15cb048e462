#include "driver/cli/run/stdio_replay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "driver/cli/output_file.h"

enum {
    OUTPUTS = 2,
    CHUNK_SIZE = 1 << 16,
    /* How long to wait for the other end of an empty input pipe to be closed. */
    WRITER_MS = 250,
};

/* Standard output or standard error. A descriptor that is not open is -1. */
typedef struct {
    int fd;
    const char *name;
    int original; /* A duplicate of `fd` as stepcount inherited it. */
    int file;
} Output;

struct Replay {
    off_t input_start; /* The offset to rewind standard input to, or -1 if there is no need. */
    Output outputs[OUTPUTS];
    /* Output and error go to the same place, so they share one file, which keeps their order. */
    bool is_joined;
    bool is_redirected;
};

/* If stepcount was started without this descriptor, one of its own files may have got the number.
 * Those files are close-on-exec, which an inherited one is not. */
static bool is_inherited(int fd)
{
    return fcntl(fd, F_GETFD) == 0;
}

static bool is_device(const struct stat *status, const char *path)
{
    struct stat device;
    return S_ISCHR(status->st_mode) && stat(path, &device) == 0 &&
           device.st_rdev == status->st_rdev;
}

static bool has_ended(const struct stat *status)
{
    struct pollfd input = {STDIN_FILENO, POLLIN};
    char byte;
    if (poll(&input, 1, WRITER_MS) != 1)
        return false;
    if (S_ISSOCK(status->st_mode))
        return recv(STDIN_FILENO, &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 0;
    return !(input.revents & POLLIN);
}

/* Returns a description of standard input if it cannot be replayed, and otherwise NULL. */
static const char *examine_input(off_t *start)
{
    struct stat status;
    *start = -1;
    if (!is_inherited(STDIN_FILENO) || fstat(STDIN_FILENO, &status) != 0 ||
        is_device(&status, "/dev/null") || is_device(&status, "/dev/zero"))
        return NULL;
    if (S_ISFIFO(status.st_mode))
        return has_ended(&status) ? NULL : "a pipe";
    if (S_ISSOCK(status.st_mode))
        return has_ended(&status) ? NULL : "a socket";
    if (S_ISCHR(status.st_mode))
        return isatty(STDIN_FILENO) ? "a terminal" : "a device";
    *start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    return *start < 0 ? "a file that cannot be rewound" : NULL;
}

static bool is_one_file(int a, int b)
{
    struct stat first, second;
    return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static int copy_descriptor(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

static void close_descriptor(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

Replay *replay_new(GError **error)
{
    off_t start;
    const char *kind = examine_input(&start);
    if (kind) {
        g_set_error(error, CLI_ERROR, 0,
                    "--verify runs the program more than once, and cannot replay its standard "
                    "input, which is %s; add '< FILE', or '< /dev/null' if it reads nothing",
                    kind);
        return NULL;
    }
    Replay *replay = g_new(Replay, 1);
    *replay = (Replay){
        .input_start = start,
        .outputs = {{STDOUT_FILENO, "standard output", -1, -1},
                    {STDERR_FILENO, "standard error", -1, -1}},
        .is_joined = is_one_file(STDOUT_FILENO, STDERR_FILENO),
    };
    for (Output *output = replay->outputs; output < replay->outputs + OUTPUTS; output++)
        if (is_inherited(output->fd))
            output->original = copy_descriptor(output->fd);
    return replay;
}

void replay_free(Replay *replay)
{
    replay_restore(replay);
    for (Output *output = replay->outputs; output < replay->outputs + OUTPUTS; output++) {
        close_descriptor(&output->original);
        close_descriptor(&output->file);
    }
    g_free(replay);
}

static bool make_file(Output *output, GError **error)
{
    g_autofree char *path = NULL;
    const int fd = g_file_open_tmp("stepcount-XXXXXX", &path, error);
    if (fd < 0) {
        g_prefix_error(error, "--verify cannot keep the program's output; set TMPDIR: ");
        return false;
    }
    unlink(path);
    output->file = copy_descriptor(fd);
    close(fd);
    return true;
}

bool replay_begin(Replay *replay, GError **error)
{
    if (replay->input_start >= 0 && lseek(STDIN_FILENO, replay->input_start, SEEK_SET) < 0) {
        g_set_error(error, CLI_ERROR, 0, "cannot rewind standard input: %s", g_strerror(errno));
        return false;
    }
    int file = -1;
    replay->is_redirected = true;
    for (Output *output = replay->outputs; output < replay->outputs + OUTPUTS; output++) {
        close_descriptor(&output->file);
        if (output->original < 0)
            continue;
        if (file < 0 || !replay->is_joined) {
            if (!make_file(output, error))
                return false;
            file = output->file;
        }
        dup2(file, output->fd);
    }
    return true;
}

void replay_restore(Replay *replay)
{
    for (Output *output = replay->outputs; output < replay->outputs + OUTPUTS; output++)
        if (replay->is_redirected && output->original >= 0)
            dup2(output->original, output->fd);
    replay->is_redirected = false;
}

/* Reads the next chunk of what was printed, and returns false at the end. */
static bool read_chunk(const Output *output, off_t *offset, GString *chunk)
{
    g_string_set_size(chunk, CHUNK_SIZE);
    const ssize_t size =
        output->file < 0 ? 0 : pread(output->file, chunk->str, chunk->len, *offset);
    g_string_truncate(chunk, (size_t)MAX(size, 0));
    *offset += (off_t)chunk->len;
    return chunk->len > 0;
}

bool replay_show(Replay *replay, GError **error)
{
    g_autoptr(GString) chunk = g_string_new(NULL);
    for (Output *output = replay->outputs; output < replay->outputs + OUTPUTS; output++)
        for (off_t offset = 0; read_chunk(output, &offset, chunk);)
            if (!output_write_fd(output->original, output->name, chunk, error))
                return false;
    return true;
}

char *replay_digest(Replay *replay)
{
    g_autoptr(GString) chunk = g_string_new(NULL);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    for (Output *output = replay->outputs; output < replay->outputs + OUTPUTS; output++)
        for (off_t offset = 0; read_chunk(output, &offset, chunk);)
            g_checksum_update(checksum, (const guchar *)chunk->str, (gssize)chunk->len);
    return g_strdup(g_checksum_get_string(checksum));
}
