/* Describes each loop as its source does: by the line of its test, and by how often its body ran.
 */
#include "reports/profile/loops/loops.h"

#include "reports/profile/loops/loop_nest.h"
#include "reports/profile/named_sums.h"
#include "reports/profile/schema/keys.h"

#define PER_ITERATION(name) FIELD(REAL, #name, ProfileLoop, per_iteration.name)
static const SchemaField per_iteration_keys[] = {
    PER_ITERATION(instructions), PER_ITERATION(operations),    PER_ITERATION(flops),
    PER_ITERATION(bytes_read),   PER_ITERATION(bytes_written),
};
static const Schema per_iteration_schema = SCHEMA(ProfileLoop, per_iteration_keys);

static const SchemaField loop_keys[] = {
    INDEX(ProfileLoop, parent, "loops"),
    MEMBER(NUMBER, ProfileLoop, depth),
    INDEX(ProfileLoop, header, "instructions"),
    INDEX(ProfileLoop, function, "functions"),
    INDEX(ProfileLoop, file, "files"),
    MEMBER(NUMBER, ProfileLoop, line),
    MEMBER(COUNT, ProfileLoop, entries),
    MEMBER(COUNT, ProfileLoop, iterations),
    FIELD(COUNT, "instructions", ProfileLoop, cost.instructions),
    GROUP(ProfileLoop, cost, &cost_details_schema),
    MEMBER(COUNT, ProfileLoop, calls),
    SUBOBJECT("per_iteration", &per_iteration_schema),
    MEMBER(ROWS, ProfileLoop, operations, .schema = &operation_schema),
    FIELD(COUNT, "recorded_turns", ProfileLoop, recurrence.recorded_turns, .part = PART_GRAPH),
    MEMBER(OBJECT, ProfileLoop, recurrence, .schema = &recurrence_schema, .part = PART_GRAPH),
};
const Schema loop_schema = SCHEMA(ProfileLoop, loop_keys);

typedef struct {
    const LoopNest *nest;
    const WeightedGraph *graph;
    uint32_t index;
    const NestedLoop *loop;
    const uint32_t *nodes;
    uint32_t size; /* This many of `nodes` are instructions. Dispatch nodes come after them. */
} Body;

static const ProfileInstruction *row_at(const Body *body, uint32_t position)
{
    return weighted_graph_instruction(body->graph, body->nodes[position]);
}

static uint64_t exits_at(const Body *body, uint32_t position)
{
    const ProfileInstruction *row = row_at(body, position);
    const uint64_t staying = loop_nest_staying(body->nest, body->index, body->nodes[position]);
    return row->cost.branches ? row->cost.instructions - MIN(staying, row->cost.instructions) : 0;
}

/* Tells whether an instruction is a branch out of the loop, even if it never went that way. */
static bool can_exit(const Body *body, uint32_t position)
{
    const ProfileInstruction *row = row_at(body, position);
    if (row->cost.branches == 0)
        return false;
    if (position == body->size - 1 || exits_at(body, position) > 0)
        return true;
    const char *operand = row->text ? g_strrstr(row->text, "0x") : NULL;
    return operand && row->cost.branches_taken == 0 &&
           g_ascii_strtoull(operand, NULL, 16) > row_at(body, body->size - 1)->offset;
}

static bool leads_to_header(const Body *body, uint32_t position)
{
    const uint32_t node = body->nodes[position];
    for (const WeightedEdge *edge = weighted_graph_begin(body->graph, node);
         edge < weighted_graph_end(body->graph, node); edge++)
        if (edge->to == body->loop->header)
            return true;
    return false;
}

/* Code that was inlined into a function lies in another file, or before the function's first line.
 */
static bool is_inlined(const Body *body, const ProfileInstruction *row)
{
    if (row->function == PROFILE_NONE)
        return false;
    const ProfileFunction *function =
        &g_array_index(body->graph->profile->functions, ProfileFunction, row->function);
    return row->file != function->file || row->line < function->line;
}

/* Returns the instruction that has the loop's line. That is the first in the source of those that
 * end the loop or begin its next turn, and is the function's own code if possible. */
static const ProfileInstruction *find_test(const Body *body)
{
    const ProfileInstruction *best = NULL;
    uint64_t best_rank = UINT64_MAX;
    for (uint32_t i = 0; i < body->size; i++) {
        const ProfileInstruction *row = row_at(body, i);
        if (!profile_has_line(row->file, row->line))
            continue;
        const bool jumps = row->cost.branches || instruction_is_of(row, "jump");
        const bool is_test = can_exit(body, i) || (jumps && leads_to_header(body, i));
        const bool is_inner = body->nest->innermost[body->nodes[i]] != body->index;
        const uint64_t rank = (uint64_t)!is_test << 34 | (uint64_t)is_inner << 33 |
                              (uint64_t)is_inlined(body, row) << 32 | row->line;
        if (rank < best_rank) {
            best = row;
            best_rank = rank;
        }
    }
    return best;
}

/* `for (;;) { if (done) break; ... }` compiles to the same code as `while (!done)`. */
static bool is_if_statement(const Body *body, const ProfileInstruction *test)
{
    const char *text = profile_source_text(body->graph->profile, test->file, test->line);
    return text && g_regex_match_simple("^\\s*if\\b(?!.*\\b(for|while)\\b)", text, G_REGEX_RAW, 0);
}

/* Tells by the source lines whether the test at `position`, in the code from `begin` to `end`, is
 * the loop's condition. The rest of the loop then has no earlier line than the test, and does not
 * end before the code that leads up to it. */
static bool is_condition(const Body *body, uint32_t begin, uint32_t end, uint32_t position)
{
    const ProfileInstruction *test = row_at(body, position);
    if (!profile_has_line(test->file, test->line))
        return true;
    uint32_t last_before = 0, last_of_rest = 0;
    for (uint32_t i = 0; i < body->size; i++) {
        const ProfileInstruction *row = row_at(body, i);
        if (!profile_has_line(row->file, row->line) || row->file != test->file ||
            is_inlined(body, row) != is_inlined(body, test))
            continue;
        if ((i < begin || i >= end) && row->line < test->line)
            return false;
        uint32_t *last = i >= begin && i <= position ? &last_before : &last_of_rest;
        *last = MAX(*last, row->line);
    }
    return (last_of_rest == 0 || last_before <= last_of_rest) && !is_if_statement(body, test);
}

static bool does_nothing_from(const Body *body, uint32_t position)
{
    for (uint32_t i = position; i < body->size; i++)
        if (!instruction_is_of(row_at(body, i), "jump") &&
            !instruction_is_of(row_at(body, i), "nop"))
            return false;
    return true;
}

/* An optimiser that enters a loop in its middle may have put only copies of registers before that.
 */
static bool only_copies_before(const Body *body, uint32_t position)
{
    for (uint32_t i = 0; i < position; i++)
        if (!instruction_is_of(row_at(body, i), "move") ||
            traffic_accesses(&row_at(body, i)->cost.traffic) > 0)
            return false;
    return true;
}

/* Counts the turns that ended in a condition at the top of the loop, before its body. Unoptimised
 * loops have one: GCC lays it out after the body and enters there, and Clang before the body, with
 * a single exit. */
static uint64_t count_empty_turns(const Body *body)
{
    uint32_t begin = 0, end = body->size;
    while (begin < body->size && body->nodes[begin] != body->loop->header)
        begin++;
    if (begin == 0) {
        if (row_at(body, end - 1)->cost.branches && leads_to_header(body, end - 1))
            return 0;
        for (end = 1; end < body->size && !can_exit(body, end - 1);)
            end++;
        if (does_nothing_from(body, end))
            return 0;
    } else if (only_copies_before(body, begin)) {
        return 0;
    }
    uint64_t empty = 0;
    for (uint32_t i = begin; i < end; i++) {
        if (body->nest->innermost[body->nodes[i]] != body->index || leads_to_header(body, i))
            return 0;
        const uint64_t exits = exits_at(body, i);
        if (exits > 0 && is_condition(body, begin, end, i))
            empty += exits;
    }
    return empty;
}

static void add_costs(const Body *body, ProfileLoop *loop)
{
    g_autoptr(NamedSums) sums = named_sums_new();
    uint64_t operations = 0;
    for (uint32_t i = 0; i < body->size; i++) {
        const ProfileInstruction *row = row_at(body, i);
        cost_add(&loop->cost, &row->cost);
        if (instruction_is_of(row, "call"))
            loop->calls += row->cost.instructions - row->skipped;
        for (uint32_t k = 0; row->operations && k < row->operations->len; k++) {
            const ProfileOperation *part = &g_array_index(row->operations, ProfileOperation, k);
            named_sums_add(sums, part);
            operations += part->count;
        }
    }
    named_sums_to_operations(sums, loop->operations);
    const double iterations = (double)MAX(loop->iterations, 1);
    loop->per_iteration.instructions = (double)loop->cost.instructions / iterations;
    loop->per_iteration.operations = (double)operations / iterations;
    loop->per_iteration.flops = (double)loop->cost.flops / iterations;
    loop->per_iteration.bytes_read = (double)loop->cost.traffic.bytes_read / iterations;
    loop->per_iteration.bytes_written = (double)loop->cost.traffic.bytes_written / iterations;
}

static ProfileLoop describe(const LoopNest *nest, uint32_t index)
{
    const NestedLoop *nested = loop_nest_at(nest, index);
    Body body = {nest, nest->graph, index, nested, (const uint32_t *)(void *)nested->nodes->data};
    while (body.size < nested->nodes->len && row_at(&body, body.size))
        body.size++;
    const bool has_header = weighted_graph_instruction(nest->graph, nested->header) != NULL;
    const uint32_t header = has_header ? nested->header : body.nodes[0];
    const ProfileInstruction *test = find_test(&body);
    const uint64_t empty_turns = MIN(count_empty_turns(&body), nested->turns);
    ProfileLoop loop = {
        .parent = nested->parent,
        .header = header,
        .function = (test ? test : weighted_graph_instruction(nest->graph, header))->function,
        .file = test ? test->file : PROFILE_NONE,
        .line = test ? test->line : 0,
        .entries = nested->entries,
        .iterations = nested->turns - empty_turns,
        .empty_turns = empty_turns,
        .operations = g_array_new(false, false, sizeof(ProfileOperation)),
    };
    add_costs(&body, &loop);
    return loop;
}

static void clear_loop(void *loop)
{
    schema_clear(&loop_schema, loop);
}

GArray *profile_find_loops(const Profile *profile)
{
    g_autoptr(WeightedGraph) graph = weighted_graph_new(profile);
    g_autoptr(LoopNest) nest = loop_nest_new(graph);
    GArray *loops = g_array_sized_new(false, false, sizeof(ProfileLoop), nest->loops->len);
    g_array_set_clear_func(loops, clear_loop);
    for (uint32_t i = 0; i < nest->loops->len; i++) {
        ProfileLoop loop = describe(nest, i);
        loop.depth = loop.parent == PROFILE_NONE
                         ? 1
                         : g_array_index(loops, ProfileLoop, loop.parent).depth + 1;
        g_array_append_val(loops, loop);
    }
    return loops;
}

bool loops_add_recurrences(GArray *loops, const Profile *profile, const uint32_t *latencies,
                           GError **error)
{
    if (!profile->has[PART_GRAPH] || loops->len == 0)
        return true;
    g_autoptr(RecordedLoops) recorded = recorded_loops_new(profile, error);
    /* If nested loops have one header, its markers are those of the innermost. */
    g_autoptr(GHashTable) headers = g_hash_table_new(NULL, NULL);
    for (uint32_t i = loops->len; recorded && i-- > 0;) {
        ProfileLoop *loop = &g_array_index(loops, ProfileLoop, i);
        const RecordedLoop *turns = recorded_loops_find(recorded, loop->header);
        if (turns && g_hash_table_add(headers, GUINT_TO_POINTER(loop->header)))
            loop->recurrence = recurrence_find(recorded, turns, latencies, NULL);
    }
    return recorded != NULL;
}
