/* Drives GIO's zlib converters directly, as its streams would stop at the end of the first
 * member. */
#include "reports/profile/json/gzip.h"

#include "reports/profile/profile.h"

#include <gio/gio.h>

/* On a profile, zlib's default level of 6 takes over half as long again to save a fifth. */
enum { LEVEL = 3 };

struct Gzip {
    GConverter *converter;
    bool is_between_members;
};

bool gzip_has_magic(const char *data, size_t size)
{
    return size >= 2 && data[0] == '\x1f' && data[1] == '\x8b';
}

static Gzip *gzip_new(void *converter)
{
    return g_memdup2(&(Gzip){converter}, sizeof(Gzip));
}

Gzip *gzip_new_compressor(void)
{
    return gzip_new(g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, LEVEL));
}

Gzip *gzip_new_decompressor(void)
{
    return gzip_new(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP));
}

void gzip_free(Gzip *gzip)
{
    g_object_unref(gzip->converter);
    g_free(gzip);
}

bool gzip_convert(Gzip *gzip, const char *data, size_t size, GString *out, GError **error)
{
    const bool is_end = size == 0;
    while (is_end ? !gzip->is_between_members : size > 0) {
        char buffer[1 << 16];
        size_t taken = 1, made = 0;
        if (!gzip->is_between_members || *data != 0) {
            const GConverterResult result = g_converter_convert(
                gzip->converter, data, size, buffer, sizeof buffer,
                is_end ? G_CONVERTER_INPUT_AT_END : G_CONVERTER_NO_FLAGS, &taken, &made, NULL);
            if (result == G_CONVERTER_ERROR) {
                g_set_error_literal(error, PROFILE_ERROR, 0,
                                    is_end ? "is cut short" : "is damaged");
                return false;
            }
            gzip->is_between_members = result == G_CONVERTER_FINISHED;
            if (gzip->is_between_members)
                g_converter_reset(gzip->converter);
        }
        g_string_append_len(out, buffer, (gssize)made);
        data += taken;
        size -= taken;
    }
    return true;
}
