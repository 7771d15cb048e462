/* Each node is written as its kind, and then the distance back to each of its inputs, or 0 for
 * none, all in LEB128. A loop repeats those numbers, so zlib shrinks them to almost nothing. The
 * text is the result in base64. */
#include "reports/profile/graph/data_graph.h"

#include <gio/gio.h>

/* Better compression takes several times as long on irregular graphs. */
enum { COMPRESSION_LEVEL = 3, BUFFER_SIZE = 1 << 16, MOST_NODE_BYTES = 5 * (1 + GRAPH_MAX_INPUTS) };

static uint8_t *put_number(uint8_t *at, uint32_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    return at;
}

char *graph_encode(const GraphNode *nodes, uint32_t count)
{
    g_autoptr(GOutputStream) packed = g_memory_output_stream_new_resizable();
    g_autoptr(GZlibCompressor) zlib =
        g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_ZLIB, COMPRESSION_LEVEL);
    g_autoptr(GOutputStream) stream = g_converter_output_stream_new(packed, G_CONVERTER(zlib));
    uint8_t buffer[BUFFER_SIZE + MOST_NODE_BYTES], *at = buffer;
    for (uint32_t i = 0; i < count; i++) {
        at = put_number(at, nodes[i].kind);
        for (uint32_t k = 0; k < GRAPH_MAX_INPUTS; k++)
            at = put_number(at, nodes[i].inputs[k] == PROFILE_NONE ? 0 : i - nodes[i].inputs[k]);
        if (at - buffer >= BUFFER_SIZE || i + 1 == count) {
            g_output_stream_write_all(stream, buffer, (size_t)(at - buffer), NULL, NULL, NULL);
            at = buffer;
        }
    }
    g_output_stream_close(stream, NULL, NULL);
    GMemoryOutputStream *memory = G_MEMORY_OUTPUT_STREAM(packed);
    return g_base64_encode(g_memory_output_stream_get_data(memory),
                           g_memory_output_stream_get_data_size(memory));
}

typedef struct {
    GArray *nodes;
    uint32_t kinds;
    uint32_t numbers[1 + GRAPH_MAX_INPUTS], count; /* These are of the node being read. */
    uint64_t number;
    uint32_t shift;
} Reader;

static bool add_node(Reader *reader)
{
    const uint32_t index = reader->nodes->len;
    GraphNode node = {reader->numbers[0]};
    for (uint32_t k = 0; k < GRAPH_MAX_INPUTS; k++) {
        const uint32_t distance = reader->numbers[1 + k];
        if (distance > index || (distance && k > 0 && !reader->numbers[k]))
            return false;
        node.inputs[k] = distance ? index - distance : PROFILE_NONE;
    }
    g_array_append_val(reader->nodes, node);
    reader->count = 0;
    return node.kind < reader->kinds && index < GRAPH_MAX_NODES;
}

static bool read_byte(Reader *reader, uint8_t byte)
{
    reader->number |= (uint64_t)(byte & 0x7f) << reader->shift;
    reader->shift += 7;
    if (reader->number > UINT32_MAX || byte & 0x80)
        return reader->number <= UINT32_MAX && reader->shift < 32;
    reader->numbers[reader->count++] = (uint32_t)reader->number;
    reader->number = reader->shift = 0;
    return reader->count <= GRAPH_MAX_INPUTS || add_node(reader);
}

static bool read_nodes(Reader *reader, const char *text)
{
    gsize size = 0;
    guchar *bytes = g_base64_decode(text, &size);
    g_autoptr(GInputStream) packed =
        g_memory_input_stream_new_from_data(bytes, (gssize)size, g_free);
    g_autoptr(GZlibDecompressor) zlib = g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_ZLIB);
    g_autoptr(GInputStream) stream = g_converter_input_stream_new(packed, G_CONVERTER(zlib));
    uint8_t buffer[BUFFER_SIZE];
    gssize count = 0;
    while ((count = g_input_stream_read(stream, buffer, sizeof buffer, NULL, NULL)) > 0)
        for (gssize i = 0; i < count; i++)
            if (!read_byte(reader, buffer[i]))
                return false;
    return count == 0 && reader->count == 0 && reader->shift == 0;
}

static bool kinds_are_whole(const GArray *kinds)
{
    static const char *const no_work[] = {"join", "call", "turn", "exit", NULL};
    for (uint32_t i = 0; i < kinds->len; i++) {
        const ProfileNodeKind *kind = &g_array_index(kinds, ProfileNodeKind, i);
        if (!kind->op)
            return false;
        const bool is_access = g_str_equal(kind->op, "load") || g_str_equal(kind->op, "store");
        const bool is_operation = !is_access && !g_strv_contains(no_work, kind->op);
        if ((!is_access && kind->memory != PROFILE_NONE) || is_operation != (kind->type != NULL))
            return false;
    }
    return true;
}

GArray *graph_decode(const Profile *profile, GError **error)
{
    const ProfileGraph *graph = &profile->graph;
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(GraphNode));
    if (graph->nodes && kinds_are_whole(graph->kinds) &&
        read_nodes(&(Reader){nodes, graph->kinds->len}, graph->nodes) && nodes->len > 0) {
        const uint32_t first = g_array_index(nodes, GraphNode, 0).kind;
        if (g_str_equal(g_array_index(graph->kinds, ProfileNodeKind, first).op, "call"))
            return g_steal_pointer(&nodes);
    }
    g_set_error(error, PROFILE_ERROR, 0,
                "the profile's graph is damaged; record it again with --dataflow");
    return NULL;
}
