#include "tests/unit/reports/sample_graph.h"

#include "reports/models/open.h"
#include "reports/models/parse.h"
#include "reports/schedule/named_limits.h"

#include <string.h>

SampleGraph *sample_graph_new(void)
{
    SampleGraph *graph = g_new(SampleGraph, 1);
    *graph = (SampleGraph){profile_new(), g_array_new(false, false, sizeof(GraphNode))};
    Profile *profile = graph->profile;
    profile->arch = "x86-64";
    profile->engine = "fast";
    APPEND(profile->modules, ProfileModule, "/app");
    APPEND(profile->modules, ProfileModule, "/libc.so.6");
    profile->has[PART_DATAFLOW] = profile->has[PART_DATA_PATH] = profile->has[PART_GRAPH] = true;
    sample_call(graph);
    return graph;
}

static void clear_hardware(SampleGraph *graph)
{
    g_clear_pointer(&graph->hardware.accelerators, g_ptr_array_unref);
    g_clear_pointer(&graph->hardware.models, g_ptr_array_unref);
    g_clear_pointer(&graph->hardware.limits, g_array_unref);
}

void sample_graph_free(SampleGraph *graph)
{
    clear_hardware(graph);
    profile_free(graph->profile);
    g_array_unref(graph->nodes);
    g_free(graph);
}

uint32_t sample_memory(SampleGraph *graph, const char *name, uint64_t size)
{
    GArray *memories = graph->profile->data_path.memories;
    APPEND(memories, ProfileMemory, "globals", name, {NULL, NO, NO, NO}, size);
    return memories->len - 1;
}

static bool is_same_kind(const ProfileNodeKind *a, const ProfileNodeKind *b)
{
    return g_str_equal(a->op, b->op) && g_strcmp0(a->type, b->type) == 0 &&
           g_strcmp0(a->group, b->group) == 0 && a->memory == b->memory &&
           a->is_fused == b->is_fused && a->is_fixed == b->is_fixed;
}

/* The fused operations are those of one instruction, and the others those of a second. */
static void count_operation(Profile *profile, const ProfileNodeKind *kind)
{
    while (profile->instructions->len < 2) {
        ProfileInstruction *row = sample_add_function(profile, "kernel", 1);
        row->data_operations = g_array_new(false, false, sizeof(ProfileOperation));
        if (profile->instructions->len == 2)
            sample_add_operation(row, "fma", "f32", 1);
    }
    GArray *rows = ROW(profile->instructions, ProfileInstruction, kind->is_fused)->data_operations;
    for (uint32_t i = 0; i < rows->len; i++) {
        ProfileOperation *row = ROW(rows, ProfileOperation, i);
        if (g_str_equal(row->op, kind->op) && g_str_equal(row->type, kind->type)) {
            row->count++;
            return;
        }
    }
    APPEND(rows, ProfileOperation, kind->op, kind->type, 1);
}

uint32_t sample_node(SampleGraph *graph, ProfileNodeKind kind, uint32_t a, uint32_t b)
{
    Profile *profile = graph->profile;
    const bool is_load = g_str_equal(kind.op, "load"), is_store = g_str_equal(kind.op, "store");
    kind.instruction = NO;
    kind.memory = is_load || is_store ? kind.memory : NO;
    kind.bytes = is_load || is_store ? 4 : NO;
    if (is_load || is_store)
        traffic_add(&ROW(profile->data_path.memories, ProfileMemory, kind.memory)->traffic,
                    &(Traffic){is_load, is_store, 4 * is_load, 4 * is_store});
    if (kind.type)
        count_operation(profile, &kind);
    GArray *kinds = profile->graph.kinds;
    uint32_t index = 0;
    while (index < kinds->len && !is_same_kind(ROW(kinds, ProfileNodeKind, index), &kind))
        index++;
    if (index == kinds->len)
        g_array_append_val(kinds, kind);
    APPEND(graph->nodes, GraphNode, index, {a == NO ? b : a, a == NO ? NO : b, NO});
    return graph->nodes->len - 1;
}

uint32_t sample_call(SampleGraph *graph)
{
    graph->profile->calls = ++graph->profile->graph.calls;
    return sample_node(graph, (ProfileNodeKind){"call"}, NO, NO);
}

uint32_t sample_float(SampleGraph *graph, const char *op, uint32_t a, uint32_t b)
{
    return sample_node(graph, (ProfileNodeKind){op, "f32"}, a, b);
}

uint32_t sample_read(SampleGraph *graph, uint32_t memory, uint32_t store)
{
    return sample_node(graph, (ProfileNodeKind){"load", .memory = memory}, store, NO);
}

uint32_t sample_write(SampleGraph *graph, uint32_t memory, uint32_t value)
{
    return sample_node(graph, (ProfileNodeKind){"store", .memory = memory}, value, NO);
}

void sample_graph_finish(SampleGraph *graph)
{
    Profile *profile = graph->profile;
    g_autofree char *text = graph_encode(ROW(graph->nodes, GraphNode, 0), graph->nodes->len);
    profile->graph.nodes = profile_string(profile, text);
    profile_derive(profile);
    profile->data_path.followed =
        profile->totals.instructions * profile->graph.calls / MAX(profile->calls, 1);
}

Accelerator *sample_accelerator(SampleGraph *graph, const char *model, const char *units,
                                const char *ports, double budget, GError **error)
{
    HardwareOptions *hardware = &graph->hardware;
    clear_hardware(graph);
    sample_graph_finish(graph);
    *hardware =
        (HardwareOptions){g_ptr_array_new_with_free_func((GDestroyNotify)model_free), budget,
                          budget > 0, .limits = units || ports ? named_limits_new() : NULL};
    g_ptr_array_add(hardware->models, strchr(model, ':')
                                          ? model_parse(model, strlen(model), "text", NULL)
                                          : model_open(model, NULL));
    assert_non_null(hardware->models->pdata[0]);
    return (!units || named_limits_parse(hardware->limits, units, false, error)) &&
                   (!ports || named_limits_parse(hardware->limits, ports, true, error)) &&
                   accelerators_prepare(hardware, graph->profile, error)
               ? accelerator_of(hardware, 0)
               : NULL;
}

uint32_t sample_count(const Design *design, const char *name)
{
    const GArray *resources = design->space->resources;
    for (uint32_t i = 0; i < resources->len; i++)
        if (g_str_equal(resource_at(resources, i)->name, name))
            return design->counts[i];
    return 0;
}
