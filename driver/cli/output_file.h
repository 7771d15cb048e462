/* Writes the files that the user asked for. A regular file is replaced whole or not at all. The
 * path "-" is standard output. */
#pragma once

#include "driver/cli/cli.h"

/* These find out, before a long run, whether writing will work. They leave nothing behind. */
bool output_check_file(const char *path, GError **error);
bool output_check_directory(const char *path, GError **error);
/* Fails if writing `path` would replace `other`, which `what` describes. Either may be NULL. */
bool output_check_distinct(const char *path, const char *other, const char *what, GError **error);

bool output_write(const char *path, const GString *text, GError **error);
bool output_write_fd(int fd, const char *name, const GString *text, GError **error);
bool output_make_directory(const char *path, GError **error);

/* A file that is written piece by piece. It replaces the old file only when it is finished. */
typedef struct OutputStream OutputStream;

OutputStream *output_stream_open(const char *path, GError **error);
bool output_stream_write(OutputStream *stream, const GString *text, GError **error);
/* Waits for the disk if there is an old file, so that a crash of the machine cannot lose both. */
bool output_stream_sync(OutputStream *stream, GError **error);
bool output_stream_finish(OutputStream *stream, GError **error);
void output_stream_free(OutputStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputStream, output_stream_free)
