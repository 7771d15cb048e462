#include "reports/exports/dot.h"

#include "reports/labels/graph_labels.h"
#include "reports/models/node_latencies.h"
#include "reports/profile/loops/dependence_set.h"
#include "reports/util/display.h"

#include <stdlib.h>

#define RED "\"#c0392b\""
#define RECURRENCE_STYLE "color=" RED ", penwidth=2.2"

/* A value that is kept for many turns passes a join in each. The first few of them show all the
 * edges that the rest would. */
enum { MOST_JOINS = 32, LONGEST_TEXT = 100 };

typedef struct {
    const Labels *labels;
    const RecordedLoops *loops;
    const RecordedLoop *loop;
    const ProfileLoop *source; /* This describes the same loop, or is NULL. */
    const char *turn_name;
    uint64_t turns;   /* These leave out the turns that only found that the loop was done. */
    uint32_t *counts; /* The loop has this many nodes of each kind. */
    GArray *edges, *links;
    Recurrence recurrence;
    GString *out;
} Drawing;

static void add_edges(const RecordedLoops *loops, LoopEntry entry, uint32_t turn, uint32_t node,
                      DependenceSet *edges)
{
    uint32_t readers[MOST_JOINS + 1] = {node}, count = 1;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t *inputs = recorded_node(loops, readers[i])->inputs;
        for (uint32_t k = 0; k < GRAPH_MAX_INPUTS; k++) {
            if (!loop_entry_has(entry, inputs[k]))
                continue;
            const uint32_t kind = recorded_node(loops, inputs[k])->kind;
            if (loops->roles[kind] <= NODE_ACCESS)
                dependence_set_add(
                    edges, (KindDependence){kind, recorded_node(loops, node)->kind,
                                            turn - loop_entry_turn_of(entry, inputs[k], turn)});
            else if (count <= MOST_JOINS)
                readers[count++] = inputs[k];
        }
    }
}

static void collect(Drawing *drawing)
{
    const RecordedLoops *loops = drawing->loops;
    DependenceSet *edges = dependence_set_new();
    for (uint32_t i = 0; i < drawing->loop->entries->len; i++) {
        const LoopEntry entry = recorded_loop_entry(drawing->loop, i);
        drawing->turns += entry.turns;
        for (uint32_t turn = 0; turn < entry.turns; turn++) {
            for (uint32_t node = entry.bounds[turn]; node < entry.bounds[turn + 1]; node++) {
                const uint32_t kind = recorded_node(loops, node)->kind;
                if (loops->roles[kind] > NODE_ACCESS)
                    continue;
                drawing->counts[kind]++;
                add_edges(loops, entry, turn, node, edges);
            }
        }
    }
    drawing->edges = dependence_set_finish(edges);
    const ProfileLoop *source = drawing->source;
    if (source && source->entries) {
        const double share = MIN((double)source->empty_turns / (double)source->entries, 1);
        drawing->turns -= MIN((uint64_t)(share * drawing->loop->entries->len), drawing->turns - 1);
    }
}

/* Frees the text. Graphviz gives a meaning to backslashes, and to entities such as &amp;. */
static void put_line(const Drawing *drawing, char *text)
{
    if (!text)
        return;
    g_autofree char *clean = display_clean(text);
    g_autofree char *brief = display_elide(clean, LONGEST_TEXT, ELIDE_END);
    for (const char *at = brief; *at; at++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(drawing->out, '\\');
        g_string_append_len(drawing->out, *at == '&' ? "&amp;" : at, *at == '&' ? -1 : 1);
    }
    g_string_append(drawing->out, "\\n");
    g_free(text);
}

static char *describe_subject(const Drawing *drawing)
{
    if (!drawing->source)
        return profile_region(drawing->labels->profile) ?: g_strdup("the program");
    g_autofree char *place = labels_loop(drawing->labels, drawing->source);
    return g_strdup_printf("the loop at %s in %s", place ?: "?",
                           labels_function(drawing->labels, drawing->source->function) ?: "?");
}

static void put_title(const Drawing *drawing)
{
    g_autofree char *subject = describe_subject(drawing);
    g_autofree char *turns = display_quantity(drawing->turns, drawing->turn_name);
    g_autofree char *length = labels_recurrence_length(&drawing->recurrence);
    g_string_append(drawing->out, "  label=\"");
    put_line(drawing, g_strdup_printf("Data path of %s", subject));
    put_line(
        drawing,
        g_strdup_printf("Counts are for each %s, from %s%s", drawing->turn_name, turns,
                        drawing->labels->profile->graph.is_cut ? " before the graph was cut" : ""));
    put_line(drawing, g_strdup_printf("Dashed arrows come from an earlier %s", drawing->turn_name));
    if (!recurrence_is_none(&drawing->recurrence))
        put_line(drawing, g_strdup_printf("Recurrence, in red: %s", length));
    else if (drawing->recurrence.recorded_turns)
        put_line(drawing, g_strdup("No recurrence"));
    g_string_append(drawing->out, "\";\n");
}

static bool is_step(const Drawing *drawing, uint32_t kind)
{
    const GArray *steps = drawing->recurrence.steps;
    for (uint32_t i = 0; i < steps->len; i++)
        if (g_array_index(steps, RecurrenceStep, i).kind == kind)
            return true;
    return false;
}

/* The title has named the loop's own file. */
static char *place_of(const Drawing *drawing, const ProfileNodeKind *kind)
{
    const GArray *instructions = drawing->labels->profile->instructions;
    const ProfileInstruction *row =
        kind->instruction == PROFILE_NONE
            ? NULL
            : &g_array_index(instructions, ProfileInstruction, kind->instruction);
    if (row && drawing->source && profile_has_line(row->file, row->line) &&
        row->file == drawing->source->file)
        return g_strdup_printf("line %u", row->line);
    return labels_node_place(drawing->labels, kind);
}

static void put_node(const Drawing *drawing, uint32_t index)
{
    const ProfileNodeKind *kind = recorded_kind(drawing->loops, index);
    g_autofree char *name = labels_node(drawing->labels, kind);
    g_autofree char *times = labels_times((double)drawing->counts[index] / (double)drawing->turns);
    g_string_append_printf(drawing->out, "  n%u [label=\"", index);
    put_line(drawing, g_strdup_printf("%s%s × %s", name, kind->is_fused ? " (fused)" : "", times));
    put_line(drawing, place_of(drawing, kind));
    g_string_append_printf(drawing->out, "\"%s%s];\n",
                           kind->memory == PROFILE_NONE ? ""
                                                        : ", style=filled, fillcolor=\"#eaf2f8\"",
                           is_step(drawing, index) ? ", " RECURRENCE_STYLE : "");
}

static void put_memory(const Drawing *drawing, uint32_t index)
{
    const ProfileMemory *memory =
        &g_array_index(drawing->labels->profile->data_path.memories, ProfileMemory, index);
    g_string_append_printf(drawing->out,
                           "  m%u [shape=cylinder, style=filled, fillcolor=\"#d4e6f1\", label=\"",
                           index);
    put_line(drawing, g_strdup(memory->name));
    put_line(drawing, display_quantity(memory->size, "byte"));
    g_string_append(drawing->out, "\"];\n");
}

/* A memory that is read stands above its loads, so the edges of its stores do not rank it. */
static void put_memories(const Drawing *drawing)
{
    const Profile *profile = drawing->labels->profile;
    g_autoptr(GHashTable) drawn = g_hash_table_new(NULL, NULL), read = g_hash_table_new(NULL, NULL);
    for (uint32_t stores = 0; stores < 2; stores++) {
        for (uint32_t i = 0; i < profile->graph.kinds->len; i++) {
            const ProfileNodeKind *kind = recorded_kind(drawing->loops, i);
            if (!drawing->counts[i] || kind->memory == PROFILE_NONE ||
                !g_str_equal(kind->op, stores ? "store" : "load"))
                continue;
            gpointer key = GUINT_TO_POINTER(kind->memory);
            if (g_hash_table_add(drawn, key))
                put_memory(drawing, kind->memory);
            if (stores) {
                g_string_append_printf(
                    drawing->out, "  n%u -> m%u [color=gray60%s];\n", i, kind->memory,
                    g_hash_table_contains(read, key) ? ", constraint=false" : "");
            } else {
                g_hash_table_add(read, key);
                g_string_append_printf(drawing->out, "  m%u -> n%u [color=gray60];\n", kind->memory,
                                       i);
            }
        }
    }
}

static bool has(const GArray *dependences, const KindDependence *dependence)
{
    return dependences->len && bsearch(dependence, dependences->data, dependences->len,
                                       sizeof *dependence, dependence_order);
}

static void put_edge(const Drawing *drawing, const KindDependence *edge)
{
    g_string_append_printf(drawing->out, "  n%u -> n%u [%s%s", edge->from, edge->to,
                           has(drawing->links, edge) ? RECURRENCE_STYLE ", fontcolor=" RED
                                                     : "color=black",
                           edge->distance ? ", style=dashed, constraint=false" : "");
    if (edge->distance > 1)
        g_string_append_printf(drawing->out, ", label=\" %u back\"", edge->distance);
    g_string_append(drawing->out, "];\n");
}

/* Of nested loops with one header, the graph has the innermost. */
static const ProfileLoop *find_source(const GArray *found, uint32_t header)
{
    for (uint32_t i = found ? found->len : 0; i-- > 0;)
        if (g_array_index(found, ProfileLoop, i).header == header)
            return &g_array_index(found, ProfileLoop, i);
    return NULL;
}

static void draw(const RecordedLoops *loops, const HardwareOptions *hardware, GString *out)
{
    const Profile *profile = loops->profile;
    g_autoptr(Labels) labels = labels_new(profile);
    g_autofree uint32_t *latencies = node_latencies(profile, hardware);
    const RecordedLoop *loop = recorded_loops_hottest(loops);
    g_autoptr(GArray) found = profile->has[PART_CALLS] ? profile_find_loops(profile) : NULL;
    Drawing drawing = {labels,
                       loops,
                       loop,
                       find_source(found, loop->header),
                       loop == loops->calls ? "call" : "iteration",
                       .counts = g_new0(uint32_t, profile->graph.kinds->len),
                       .out = out};
    collect(&drawing);
    drawing.recurrence = recurrence_find(loops, loop, latencies, &drawing.links);
    put_title(&drawing);
    for (uint32_t i = 0; i < profile->graph.kinds->len; i++)
        if (drawing.counts[i])
            put_node(&drawing, i);
    put_memories(&drawing);
    for (uint32_t i = 0; i < drawing.edges->len; i++)
        put_edge(&drawing, &g_array_index(drawing.edges, KindDependence, i));
    for (uint32_t i = 0; i < drawing.links->len; i++)
        if (!has(drawing.edges, &g_array_index(drawing.links, KindDependence, i)))
            put_edge(&drawing, &g_array_index(drawing.links, KindDependence, i));
    g_free(drawing.counts);
    g_array_unref(drawing.edges);
    g_array_unref(drawing.links);
    g_array_unref(drawing.recurrence.steps);
}

void exports_dot(const Profile *profile, const HardwareOptions *hardware, GString *out)
{
    g_autoptr(RecordedLoops) loops =
        profile->has[PART_GRAPH] ? recorded_loops_new(profile, NULL) : NULL;
    g_string_append(out, "digraph data_path {\n"
                         "  graph [fontname=Helvetica, labelloc=t];\n"
                         "  node [fontname=Helvetica, fontsize=11, shape=box, style=rounded];\n"
                         "  edge [fontname=Helvetica, fontsize=10];\n");
    if (loops)
        draw(loops, hardware, out);
    g_string_append(out, "}\n");
}
