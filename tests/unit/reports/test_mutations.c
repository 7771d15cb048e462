/* Whatever is done to a saved profile, it is refused with a message or shown in every format. */
#include "reports/charts/bars.h"
#include "reports/charts/chart.h"
#include "reports/charts/field_heat_map.h"
#include "reports/charts/offsets.h"
#include "reports/models/open.h"
#include "reports/profile/merge/merge.h"
#include "tests/unit/reports/sample_graph.h"

#include <jansson.h>
#include <string.h>

enum { SEED = 1, ROUNDS = 600 };

static uint32_t below(GRand *random, size_t limit)
{
    return (uint32_t)g_rand_int_range(random, 0, (gint32)limit);
}

static json_t *random_value(GRand *random)
{
    static const char *const values[] = {
        "0",    "1",    "2",    "4",  "5",  "-1",      "4294967294", "9223372036854775807",
        "1e99", "null", "true", "[]", "{}", "\"0x0\"", "\"\"",       "\"\\u001b)>>(<\\n計\"",
    };
    return json_loads(values[below(random, G_N_ELEMENTS(values))], JSON_DECODE_ANY, NULL);
}

/* Replaces or removes one value, at any depth. */
static void mutate_tree(GRand *random, json_t *json)
{
    size_t size = json_array_size(json) + json_object_size(json);
    if (size == 0)
        return;
    uint32_t index = below(random, size);
    void *entry = json_object_iter(json);
    for (uint32_t i = 0; entry && i < index; i++)
        entry = json_object_iter_next(json, entry);
    json_t *child = entry ? json_object_iter_value(entry) : json_array_get(json, index);
    if ((json_is_object(child) || json_is_array(child)) && below(random, 8))
        mutate_tree(random, child);
    else if (below(random, 2))
        entry ? json_object_del(json, json_object_iter_key(entry)) : json_array_remove(json, index);
    else if (entry)
        json_object_iter_set_new(json, entry, random_value(random));
    else
        json_array_set_new(json, index, random_value(random));
}

static GString *mutate(GRand *random, const char *original)
{
    json_t *tree = json_loads(original, 0, NULL);
    for (uint32_t count = 1 + below(random, 3); count > 0; count--)
        mutate_tree(random, tree);
    char *dumped = json_dumps(tree, JSON_COMPACT);
    GString *text = g_string_new(dumped);
    free(dumped);
    json_decref(tree);
    if (below(random, 8) == 0)
        text->str[below(random, text->len)] = (char)below(random, 256);
    if (below(random, 16) == 0)
        g_string_truncate(text, below(random, text->len));
    return text;
}

static void assert_shows(GRand *random, const Profile *profile)
{
    static const char *const formats[] = {"text",      "csv",  "markdown", "json",
                                          "callgrind", "dhat", "dot"};
    g_autoptr(Model) model = model_open(below(random, 2) ? "asic-45nm" : "cortex-m4", NULL);
    g_autoptr(GPtrArray) models = g_ptr_array_new();
    g_ptr_array_add(models, model);
    const ReportOptions options = {
        .tables = below(random, 2) ? TABLES("all") : NULL,
        .annotate = true,
        .top = below(random, 3),
        .width = below(random, 120),
        .hardware = {models, 2e8, 48e3, .explore = profile->has[PART_GRAPH]}};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *text = sample_render(profile, formats[i], options);
        assert_true(g_utf8_validate(text, -1, NULL));
        assert_true(g_str_has_suffix(text, "\n"));
        assert_lacks(text, "\033");
    }
}

static void assert_charts_and_merges(const Profile *profile)
{
    static ChartBuilder *const builders[] = {charts_fields, charts_offsets, charts_misses};
    g_autoptr(Labels) labels = labels_new(profile);
    for (size_t i = 0; i < G_N_ELEMENTS(builders); i++) {
        g_autoptr(GString) data = g_string_new(NULL), commands = g_string_new(NULL);
        g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
        if (builders[i](&(Chart){NULL, data, commands, notes, notes}, labels))
            assert_contains(commands->str, "\nplot ");
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) sum = profile_merge((const Profile *[]){profile, profile}, 2, 3, &error);
    if (!sum)
        assert_contains(error->message, "overflows");
}

static void assert_mutations_are_handled(const Profile *sample, uint32_t rounds)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autofree char *original = sample_screen(sample, "json");
    uint32_t shown = 0;
    for (uint32_t round = 0; round < rounds; round++) {
        g_autoptr(GString) text = mutate(random, original);
        g_autoptr(GError) error = NULL;
        g_autoptr(Profile) profile = sample_load(text->str, text->len, &error);
        if (profile) {
            assert_shows(random, profile);
            assert_charts_and_merges(profile);
            shown++;
        } else {
            assert_contains(error->message, "profile.json");
            assert_lacks(error->message, "\n");
        }
    }
    assert_in_range(shown, rounds / 10, rounds - rounds / 10);
}

static void a_mutated_profile_is_refused_or_shown(void **state)
{
    g_autoptr(Profile) sample = sample_analysed();
    assert_mutations_are_handled(sample, ROUNDS);
}

static void a_mutated_graph_is_refused_or_scheduled(void **state)
{
    g_autoptr(SampleGraph) graph = sample_graph_new();
    const uint32_t memory = sample_memory(graph, SAMPLE_ODD_NAME, 64);
    for (uint32_t i = 0, store = NO; i < 8; i++) {
        if (i == 4)
            sample_call(graph);
        const uint32_t product = sample_float(graph, "mul", sample_read(graph, memory, NO), NO);
        const ProfileNodeKind add = {"add", "i32", .group = "sum"};
        const uint32_t sum = sample_node(graph, add, product, sample_read(graph, memory, store));
        store = sample_write(graph, memory, sample_node(graph, add, sum, NO));
    }
    sample_graph_finish(graph);
    assert_mutations_are_handled(graph->profile, ROUNDS / 2);
}

int main(void)
{
    /* GLib's complaints about its arguments are bugs too. */
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mutated_profile_is_refused_or_shown),
        cmocka_unit_test(a_mutated_graph_is_refused_or_scheduled),
    };
    return cmocka_run_group_tests_name("mutations", tests, NULL, NULL);
}
