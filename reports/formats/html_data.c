#include "reports/formats/html_data.h"

#include <gio/gio.h>
#include <stdbool.h>

/* A browser unpacks this many bytes in a few milliseconds, and larger chunks are no smaller. */
enum { CHUNK_SIZE = 512 * 1024 };

struct HtmlData {
    GString *elements; /* These hold the chunks that are finished. */
    GString *chunk;    /* This has the fragments from `first` on, each ended by a form feed. */
    uint32_t first, count;
};

HtmlData *html_data_new(void)
{
    HtmlData *data = g_new(HtmlData, 1);
    *data = (HtmlData){g_string_new(NULL), g_string_new(NULL)};
    return data;
}

void html_data_free(HtmlData *data)
{
    g_string_free(data->elements, true);
    g_string_free(data->chunk, true);
    g_free(data);
}

static void finish_chunk(HtmlData *data)
{
    if (data->chunk->len == 0)
        return;
    g_autoptr(GZlibCompressor) gzip = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);
    g_autoptr(GOutputStream) memory = g_memory_output_stream_new_resizable();
    g_autoptr(GOutputStream) stream = g_converter_output_stream_new(memory, G_CONVERTER(gzip));
    g_output_stream_write_all(stream, data->chunk->str, data->chunk->len, NULL, NULL, NULL);
    g_output_stream_close(stream, NULL, NULL);
    g_autoptr(GBytes) bytes = g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(memory));
    g_autofree char *text = g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    g_string_append_printf(data->elements, "<script type=text/plain data-first=%u>%s</script>\n",
                           data->first, text);
    g_string_truncate(data->chunk, 0);
    data->first = data->count;
}

uint32_t html_data_add(HtmlData *data, const GString *fragment)
{
    if (data->chunk->len + fragment->len > CHUNK_SIZE)
        finish_chunk(data);
    g_string_append_c(g_string_append_len(data->chunk, fragment->str, (gssize)fragment->len), '\f');
    return data->count++;
}

void html_data_write(HtmlData *data, GString *out)
{
    finish_chunk(data);
    g_string_append_len(out, data->elements->str, (gssize)data->elements->len);
}
