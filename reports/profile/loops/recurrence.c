/* A recurrence lies within one strongly connected component of the dependences between kinds. In
 * each entry of the loop, the longest path through a component's nodes is cut down to a whole
 * number of rounds, which leaves out the depth of any pipeline. The rounds of all entries give the
 * component's mean length for a turn.
 *
 * A kind may have many nodes in a turn: lanes, or those of an inner loop. A round returns to the
 * same one of them, since a value that moves on to another, as in a transposed FIR filter, soon
 * leaves the loop. Any node of the kind will do only if the path lasts as long as the entry, as it
 * does through the stages of an FFT. */
#include "reports/profile/loops/recurrence.h"

#include "reports/profile/loops/dependence_set.h"
#include "reports/profile/loops/loop_nest.h"
#include "reports/profile/schema/keys.h"

#include <math.h>

static const SchemaField step_keys[] = {
    MEMBER(STRING, RecurrenceStep, op),        MEMBER(STRING, RecurrenceStep, type),
    MEMBER(REAL, RecurrenceStep, count),       INDEX(RecurrenceStep, instruction, "instructions"),
    INDEX(RecurrenceStep, memory, "memories"), INDEX(RecurrenceStep, file, "files"),
    MEMBER(NUMBER, RecurrenceStep, line),
};
static const Schema step_schema = SCHEMA(RecurrenceStep, step_keys);

static bool has_no_steps(const void *object)
{
    return recurrence_is_none(object);
}

static const SchemaField recurrence_keys[] = {
    MEMBER(REAL, Recurrence, operations),
    MEMBER(REAL, Recurrence, cycles),
    MEMBER(FLAG, Recurrence, is_reduction),
    MEMBER(ROWS, Recurrence, steps, .schema = &step_schema, .sparse = true),
};
const Schema recurrence_schema = SCHEMA(Recurrence, recurrence_keys, .is_null = has_no_steps);

/* A cycle or an operation weighs this much. Every step weighs 1 more, so that a chain of nothing
 * but loads is found too. */
enum { UNIT_WEIGHT = 1 << 16 };

typedef struct {
    uint32_t component;     /* They are numbered from 1 here, and 0 stands for none. */
    uint32_t seen_in, seen; /* The turn that begins at node `seen_in` has had this many so far. */
    uint64_t weight;
    uint64_t count; /* The rounds pass the kind this often. */
} KindFacts;

typedef struct {
    uint32_t last;          /* The entry's longest path ends at this node, or PROFILE_NONE. */
    uint64_t weight, turns; /* These are sums over the rounds of all entries. */
    GArray *steps; /* The kinds (uint32_t) are in the order in which the rounds had them. */
    DependenceSet *links;
} Component;

typedef struct {
    uint32_t node, turn;
} PathStep;

typedef struct {
    const RecordedLoops *loops;
    KindFacts *kinds;
    GArray *components;
    LoopEntry entry;
    /* For each node of the entry, these have the weight of the longest path up to it, and how many
     * of its kind came before it in its turn. */
    uint64_t *weights;
    uint32_t *ordinals;
    GArray *path; /* Each is a PathStep. Joins are left out, and the last node comes first. */
    GHashTable *visits;
} Search;

static GArray *find_dependences(const RecordedLoops *loops, const RecordedLoop *loop)
{
    DependenceSet *set = dependence_set_new();
    for (uint32_t i = 0; i < loop->entries->len; i++) {
        const LoopEntry entry = recorded_loop_entry(loop, i);
        for (uint32_t at = entry.bounds[0]; entry.turns > 1 && at < entry.bounds[entry.turns];
             at++) {
            const GraphNode *node = recorded_node(loops, at);
            for (uint32_t k = 0; k < GRAPH_MAX_INPUTS; k++)
                if (loop_entry_has(entry, node->inputs[k]))
                    dependence_set_add(
                        set,
                        (KindDependence){recorded_node(loops, node->inputs[k])->kind, node->kind});
        }
    }
    return dependence_set_finish(set);
}

static GPtrArray *find_components(const RecordedLoops *loops, const GArray *dependences)
{
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(WeightedEdge));
    const uint32_t count = loops->profile->graph.kinds->len;
    const WeightedGraph graph = {.node_count = count, edges, g_new0(uint32_t, count + 1)};
    for (uint32_t i = 0; i < dependences->len; i++) {
        const KindDependence *dependence = &g_array_index(dependences, KindDependence, i);
        g_array_append_vals(edges, &(WeightedEdge){dependence->from, dependence->to}, 1);
        graph.first[dependence->from + 1]++;
    }
    for (uint32_t kind = 0; kind < count; kind++)
        graph.first[kind + 1] += graph.first[kind];
    GPtrArray *components = edges->len ? loop_nest_find_components(&graph) : g_ptr_array_new();
    g_free(graph.first);
    return components;
}

static KindFacts *facts_of(const Search *search, uint32_t node)
{
    return &search->kinds[recorded_node(search->loops, node)->kind];
}

static uint64_t weight_at(const Search *search, uint32_t node)
{
    return node == PROFILE_NONE ? 0 : search->weights[node - search->entry.bounds[0]];
}

/* Of equally late inputs the earliest node wins, so that a path keeps to one recurrence. */
static uint32_t latest_input(const Search *search, uint32_t node)
{
    const uint32_t *inputs = recorded_node(search->loops, node)->inputs;
    uint32_t latest = PROFILE_NONE;
    for (uint32_t k = 0; k < GRAPH_MAX_INPUTS; k++) {
        const uint32_t input = inputs[k];
        if (!loop_entry_has(search->entry, input) ||
            facts_of(search, input)->component != facts_of(search, node)->component)
            continue;
        const uint64_t weight = weight_at(search, input), best = weight_at(search, latest);
        if (weight > best || (weight == best && input < latest))
            latest = input;
    }
    return latest;
}

/* Adds each component that the entry has nodes of to `present`. */
static void weigh_paths(Search *search, GPtrArray *present)
{
    const uint32_t *bounds = search->entry.bounds;
    for (uint32_t turn = 0; turn < search->entry.turns; turn++) {
        for (uint32_t node = bounds[turn]; node < bounds[turn + 1]; node++) {
            KindFacts *kind = facts_of(search, node);
            if (!kind->component)
                continue;
            kind->seen = kind->seen_in == bounds[turn] ? kind->seen + 1 : 0;
            kind->seen_in = bounds[turn];
            search->ordinals[node - bounds[0]] = kind->seen;
            const uint64_t weight = weight_at(search, latest_input(search, node)) + kind->weight;
            search->weights[node - bounds[0]] = weight;
            Component *component =
                &g_array_index(search->components, Component, kind->component - 1);
            if (component->last == PROFILE_NONE)
                g_ptr_array_add(present, component);
            if (component->last == PROFILE_NONE || weight > weight_at(search, component->last))
                component->last = node;
        }
    }
}

static void trace_path(Search *search, uint32_t last)
{
    g_array_set_size(search->path, 0);
    PathStep step = {last, search->entry.turns - 1};
    for (; step.node != PROFILE_NONE; step.node = latest_input(search, step.node)) {
        step.turn = loop_entry_turn_of(search->entry, step.node, step.turn);
        if (facts_of(search, step.node)->weight)
            g_array_append_val(search->path, step);
    }
}

/* The rounds lead from `first` down to `last`, which is the same place in a later turn. */
typedef struct {
    const PathStep *first, *last;
} Rounds;

static uint32_t turns_of(Rounds rounds)
{
    return rounds.first ? rounds.last->turn - rounds.first->turn : 0;
}

/* Only the steps by which the path enters or leaves a turn need to be looked at. */
static Rounds find_rounds(Search *search, bool minds_ordinals)
{
    const PathStep *path = &g_array_index(search->path, PathStep, 0);
    Rounds best = {0};
    g_hash_table_remove_all(search->visits);
    for (uint32_t i = search->path->len; i-- > 0;) {
        if (i > 0 && i + 1 < search->path->len && path[i - 1].turn == path[i + 1].turn)
            continue;
        const uint64_t ordinal = search->ordinals[path[i].node - search->entry.bounds[0]];
        gpointer place = GSIZE_TO_POINTER((minds_ordinals ? ordinal << 32 : 0) |
                                          recorded_node(search->loops, path[i].node)->kind);
        const Rounds rounds = {g_hash_table_lookup(search->visits, place), &path[i]};
        if (!rounds.first)
            g_hash_table_insert(search->visits, place, (gpointer)&path[i]);
        else if (turns_of(rounds) > turns_of(best))
            best = rounds;
    }
    return best;
}

/* The last turn may only find that the loop is done. */
static bool computes_throughout(const Search *search)
{
    const PathStep *path = &g_array_index(search->path, PathStep, 0);
    const uint32_t length = search->path->len;
    bool computes = false;
    for (uint32_t i = 0; i < length; i++)
        computes |= search->loops->roles[recorded_node(search->loops, path[i].node)->kind] ==
                    NODE_OPERATION;
    return computes && path[length - 1].turn == 0 && path[0].turn + 2 >= search->entry.turns;
}

static void add_rounds(Search *search, Component *component)
{
    trace_path(search, component->last);
    component->last = PROFILE_NONE;
    if (search->path->len < 2)
        return;
    Rounds rounds = find_rounds(search, true);
    if (!rounds.first && computes_throughout(search))
        rounds = find_rounds(search, false);
    component->turns += turns_of(rounds);
    for (const PathStep *step = rounds.first; step != rounds.last; step--) {
        const uint32_t kind = recorded_node(search->loops, step->node)->kind;
        component->weight += search->kinds[kind].weight;
        if (search->kinds[kind].count++ == 0)
            g_array_append_val(component->steps, kind);
        if (component->links)
            dependence_set_add(component->links,
                               (KindDependence){kind,
                                                recorded_node(search->loops, step[-1].node)->kind,
                                                step[-1].turn - step->turn});
    }
}

static void search_entries(Search *search, const RecordedLoop *loop)
{
    uint32_t longest = 1;
    for (uint32_t i = 0; i < loop->entries->len; i++) {
        const LoopEntry entry = recorded_loop_entry(loop, i);
        longest = MAX(longest, entry.bounds[entry.turns] - entry.bounds[0]);
    }
    search->weights = g_new(uint64_t, longest);
    search->ordinals = g_new(uint32_t, longest);
    search->path = g_array_new(false, false, sizeof(PathStep));
    search->visits = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) present = g_ptr_array_new();
    for (uint32_t i = 0; i < loop->entries->len; i++) {
        search->entry = recorded_loop_entry(loop, i);
        if (search->entry.turns > 1)
            weigh_paths(search, present);
        while (present->len)
            add_rounds(search, g_ptr_array_steal_index(present, present->len - 1));
    }
    g_free(search->weights);
    g_free(search->ordinals);
    g_array_unref(search->path);
    g_hash_table_unref(search->visits);
}

/* An operation that the model lacks takes the least that it could. */
static uint64_t weight_of(const RecordedLoops *loops, uint32_t kind, const uint32_t *latencies)
{
    if (loops->roles[kind] > NODE_ACCESS)
        return 0;
    const uint64_t units = !latencies                        ? loops->roles[kind] == NODE_OPERATION
                           : latencies[kind] == PROFILE_NONE ? 1
                                                             : latencies[kind];
    return units * UNIT_WEIGHT + 1;
}

static void describe(const Search *search, const Component *component, const uint32_t *latencies,
                     Recurrence *recurrence)
{
    const GArray *instructions = search->loops->profile->instructions;
    double operations = 0, cycles = latencies ? 0 : NAN;
    for (uint32_t i = 0; i < component->steps->len; i++) {
        const uint32_t index = g_array_index(component->steps, uint32_t, i);
        const ProfileNodeKind *kind = recorded_kind(search->loops, index);
        const double count = (double)search->kinds[index].count;
        RecurrenceStep step = {
            index,        kind->op,     kind->type, kind->instruction,
            kind->memory, PROFILE_NONE, 0,          count / (double)component->turns};
        if (kind->instruction != PROFILE_NONE) {
            step.file = g_array_index(instructions, ProfileInstruction, kind->instruction).file;
            step.line = g_array_index(instructions, ProfileInstruction, kind->instruction).line;
        }
        g_array_append_val(recurrence->steps, step);
        if (latencies)
            cycles += latencies[index] == PROFILE_NONE ? NAN : count * latencies[index];
        operations += search->loops->roles[index] == NODE_OPERATION ? count : 0;
    }
    recurrence->operations = operations / (double)component->turns;
    recurrence->cycles = cycles / (double)component->turns;
}

static bool has_one_group(const Search *search, const Component *component)
{
    const char *group = NULL;
    for (uint32_t i = 0; i < component->steps->len; i++) {
        const uint32_t index = g_array_index(component->steps, uint32_t, i);
        const char *own = recorded_kind(search->loops, index)->group;
        if (search->loops->roles[index] != NODE_OPERATION)
            continue;
        if (!own || (group && !g_str_equal(own, group)))
            return false;
        group = own;
    }
    return group != NULL;
}

static bool is_step_of(const Search *search, const Component *component, uint32_t kind)
{
    const KindFacts *facts = &search->kinds[kind];
    return facts->count &&
           &g_array_index(search->components, Component, facts->component - 1) == component;
}

/* Tells whether nothing else in the loop sees the chain's partial results, not even as an address.
 */
static bool keeps_to_itself(const Search *search, const Component *component,
                            const GArray *dependences)
{
    const RecordedLoops *loops = search->loops;
    bool reaches_join = false, leaves_join = false;
    for (uint32_t i = 0; i < dependences->len; i++) {
        const KindDependence *edge = &g_array_index(dependences, KindDependence, i);
        const bool is_to_join = loops->roles[edge->to] == NODE_JOIN;
        const bool stays =
            is_to_join || (is_step_of(search, component, edge->to) &&
                           (!g_str_equal(recorded_kind(loops, edge->to)->op, "load") ||
                            g_str_equal(recorded_kind(loops, edge->from)->op, "store")));
        const bool is_from_step = is_step_of(search, component, edge->from);
        if (is_from_step && !stays)
            return false;
        reaches_join |= is_from_step && is_to_join;
        leaves_join |= loops->roles[edge->from] == NODE_JOIN && !stays;
    }
    return !(reaches_join && leaves_join);
}

static double rate_of(const Component *component)
{
    return component && component->turns ? (double)component->weight / (double)component->turns : 0;
}

Recurrence recurrence_find(const RecordedLoops *loops, const RecordedLoop *loop,
                           const uint32_t *latencies, GArray **links)
{
    Recurrence recurrence = {g_array_new(false, false, sizeof(RecurrenceStep)), .cycles = NAN};
    for (uint32_t i = 0; i < loop->entries->len; i++) {
        const uint32_t turns = recorded_loop_entry(loop, i).turns;
        recurrence.recorded_turns += turns > 1 ? turns : 0;
    }
    g_autoptr(GArray) dependences = find_dependences(loops, loop);
    g_autoptr(GPtrArray) members = find_components(loops, dependences);
    g_autoptr(GArray) components = g_array_new(false, false, sizeof(Component));
    Search search = {loops, g_new0(KindFacts, MAX(loops->profile->graph.kinds->len, 1)),
                     components};
    for (uint32_t i = 0; i < members->len; i++) {
        const GArray *kinds = members->pdata[i];
        for (uint32_t k = 0; k < kinds->len; k++) {
            const uint32_t kind = g_array_index(kinds, uint32_t, k);
            search.kinds[kind] =
                (KindFacts){i + 1, PROFILE_NONE, .weight = weight_of(loops, kind, latencies)};
        }
        const Component component = {PROFILE_NONE,
                                     .steps = g_array_new(false, false, sizeof(uint32_t)),
                                     .links = links ? dependence_set_new() : NULL};
        g_array_append_val(components, component);
    }
    if (components->len)
        search_entries(&search, loop);

    const Component *longest = NULL;
    for (uint32_t i = 0; i < components->len; i++)
        if (rate_of(&g_array_index(components, Component, i)) > rate_of(longest))
            longest = &g_array_index(components, Component, i);
    if (longest) {
        describe(&search, longest, latencies, &recurrence);
        recurrence.is_reduction =
            has_one_group(&search, longest) && keeps_to_itself(&search, longest, dependences);
    }
    if (links)
        *links = dependence_set_finish(longest ? longest->links : dependence_set_new());
    for (uint32_t i = 0; i < components->len; i++) {
        const Component *component = &g_array_index(components, Component, i);
        g_array_unref(component->steps);
        if (links && component != longest)
            g_array_unref(dependence_set_finish(component->links));
    }
    g_free(search.kinds);
    return recurrence;
}
