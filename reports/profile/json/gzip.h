/* Compresses or decompresses a stream in the format of gzip, piece by piece. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Gzip Gzip;

/* Tells whether data begins the way that a gzip file does. */
bool gzip_has_magic(const char *data, size_t size);

Gzip *gzip_new_compressor(void);
/* As gzip does, the decompressor joins members that follow each other, and ignores zero bytes after
 * the last. */
Gzip *gzip_new_decompressor(void);
void gzip_free(Gzip *gzip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gzip, gzip_free)

/* Converts the next piece, and appends to `out` what is ready. An empty piece ends the stream. Only
 * decompression fails, and its message is "is cut short" or "is damaged". */
bool gzip_convert(Gzip *gzip, const char *data, size_t size, GString *out, GError **error);
