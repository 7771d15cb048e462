/* A graph comes back as it was encoded, and a damaged one is refused. */
#include "tests/unit/reports/sample_graph.h"

#include <gio/gio.h>
#include <string.h>

/* Has distances of one, two and three bytes, and fills the encoder's buffer several times. */
static SampleGraph *random_graph(uint32_t count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    SampleGraph *graph = sample_graph_new();
    sample_write(graph, sample_memory(graph, "x", 4), NO);
    for (int32_t i = 2; i < (int32_t)count; i++)
        sample_float(graph, i % 3 ? "add" : "mul", (uint32_t)g_rand_int_range(random, 1, i),
                     i % 5 ? (uint32_t)i - 1 : NO);
    sample_graph_finish(graph);
    return graph;
}

static void assert_refused(const Profile *profile)
{
    g_autoptr(GError) error = NULL;
    assert_null(graph_decode(profile, &error));
    assert_contains(error->message, "graph is damaged");
}

static void set_bytes(Profile *profile, const char *bytes, size_t size)
{
    g_autoptr(GZlibCompressor) zlib = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_ZLIB, 1);
    guchar packed[256];
    gsize read = 0, written = 0;
    g_converter_convert(G_CONVERTER(zlib), bytes, size, packed, sizeof packed,
                        G_CONVERTER_INPUT_AT_END, &read, &written, NULL);
    g_autofree char *text = g_base64_encode(packed, written);
    profile->graph.nodes = profile_string(profile, text);
}
#define SET_BYTES(profile, bytes) set_bytes(profile, bytes, sizeof(bytes) - 1)

static void nodes_come_back_from_a_saved_profile(void **state)
{
    g_autoptr(SampleGraph) graph = random_graph(50000);
    g_autofree char *json = sample_screen(graph->profile, "json");
    g_autoptr(Profile) loaded = sample_load(json, strlen(json), NULL);
    assert_non_null(loaded);
    g_autoptr(GArray) nodes = graph_decode(loaded, NULL);
    assert_int_equal(nodes->len, 50000);
    assert_memory_equal(nodes->data, graph->nodes->data, 50000 * sizeof(GraphNode));
}

static void impossible_nodes_are_refused(void **state)
{
    g_autoptr(SampleGraph) graph = random_graph(4); /* The kinds are call, store, add and mul. */
    Profile *profile = graph->profile;
    SET_BYTES(profile, "\0\0\0\0\1\0\0\0\3\1\1\0");
    g_autoptr(GArray) nodes = graph_decode(profile, NULL);
    assert_int_equal(nodes->len, 3);
#define REFUSES(bytes) (SET_BYTES(profile, bytes), assert_refused(profile))
    REFUSES("");
    REFUSES("\1\0\0\0");                             /* The first node is no call. */
    REFUSES("\0\0\0\0\4\0\0\0");                     /* There is no such kind. */
    REFUSES("\0\0\0\0\2\2\0\0");                     /* The input is before the first node. */
    REFUSES("\0\0\0\0\1\0\0\0\2\0\1\0");             /* An unused input comes first. */
    REFUSES("\0\0\0\0\2\0\0");                       /* The text ends in a node. */
    REFUSES("\0\0\0\0\200");                         /* It ends in a number. */
    REFUSES("\0\0\0\0\202\200\200\200\20\0\0\0");    /* The number has 33 bits. */
    REFUSES("\0\0\0\0\202\200\200\200\200\0\0\0\0"); /* It has six bytes. */
}

static void impossible_kinds_are_refused(void **state)
{
    g_autoptr(SampleGraph) graph = random_graph(4);
    ProfileNodeKind *kinds = ROW(graph->profile->graph.kinds, ProfileNodeKind, 0);
    kinds[2].memory = 0;
    assert_refused(graph->profile);
    kinds[2].memory = NO;
    kinds[2].type = NULL;
    assert_refused(graph->profile);
}

/* Only a change to the unused bits of zlib's last byte, or to the padding, leaves it whole. */
static void damaged_text_is_refused(void **state)
{
    g_autoptr(SampleGraph) graph = random_graph(100);
    Profile *profile = graph->profile;
    const char *whole = profile->graph.nodes;
    for (size_t i = 0; i + 4 < strlen(whole); i++) {
        g_autofree char *text = g_strdup(whole);
        profile->graph.nodes = text;
        text[i] = text[i] == 'A' ? '/' : 'A';
        g_autoptr(GArray) nodes = graph_decode(profile, NULL);
        if (nodes)
            assert_memory_equal(nodes->data, graph->nodes->data, 100 * sizeof(GraphNode));
        text[i] = '\0';
        assert_refused(profile);
    }
    profile->graph.nodes = NULL;
    assert_refused(profile);
}

int main(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_come_back_from_a_saved_profile),
        cmocka_unit_test(impossible_nodes_are_refused),
        cmocka_unit_test(impossible_kinds_are_refused),
        cmocka_unit_test(damaged_text_is_refused),
    };
    return cmocka_run_group_tests_name("graph codec", tests, NULL, NULL);
}
