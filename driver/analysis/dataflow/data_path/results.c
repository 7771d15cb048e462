#include "driver/analysis/dataflow/data_path/results.h"

#include <inttypes.h>
#include <math.h>

#include "driver/decode/lifter.h"
#include "driver/objects/object_names.h"
#include "reports/profile/software_operations.h"

struct Results {
    Profile *profile;
    Memories *memories;
    uint32_t *memory_rows; /* Each memory has its row in the profile, or PROFILE_NONE. */
    bool *is_counted;      /* Each instruction has a flag. */
    uint32_t uncounted;
};

Results *results_new(Profile *profile, Memories *memories)
{
    Results *results = g_new(Results, 1);
    *results = (Results){profile, memories, g_new(uint32_t, memories_count(memories)),
                         g_new0(bool, profile->instructions->len + 1), profile->instructions->len};
    for (uint32_t i = 0; i < memories_count(memories); i++)
        results->memory_rows[i] = PROFILE_NONE;
    profile->has[PART_DATA_PATH] = true;
    return results;
}

bool results_lack_instructions(const Results *results)
{
    return results->uncounted > 0;
}

static ProfileInstruction *row_at(const Results *results, uint32_t row)
{
    return &g_array_index(results->profile->instructions, ProfileInstruction, row);
}

/* Where the graph is cut, a few executions lack the nodes that only later ones would have needed.
 * So a count that is that close to a multiple of the executions stands for that multiple. */
static uint64_t scale(uint64_t count, uint64_t followed, uint64_t executions)
{
    enum { LOOSE_EXECUTIONS = 2 };
    if (followed == executions || followed == 0)
        return count;
    const double each = (double)count / (double)followed, whole = round(each);
    const bool is_regular = followed > 8 * LOOSE_EXECUTIONS && whole > 0 &&
                            fabs(each - whole) * (double)followed <= LOOSE_EXECUTIONS * whole;
    return is_regular ? (uint64_t)whole * executions : (uint64_t)llround(each * (double)executions);
}

static void add_operation(Results *results, uint32_t row, const char *op, const char *type,
                          uint64_t count)
{
    GArray **operations = &row_at(results, row)->data_operations;
    if (count == 0)
        return;
    if (!*operations)
        *operations = g_array_new(FALSE, TRUE, sizeof(ProfileOperation));
    const ProfileOperation part = {profile_string(results->profile, op),
                                   profile_string(results->profile, type), count};
    for (uint32_t i = 0; i < (*operations)->len; i++) {
        ProfileOperation *known = &g_array_index(*operations, ProfileOperation, i);
        if (known->op == part.op && known->type == part.type) {
            known->count += count;
            return;
        }
    }
    g_array_append_val(*operations, part);
}

static OperandType narrowed_type(const NodeKind *kind)
{
    const OperandType type = kind->key.type;
    if (type >= TYPE_BF16 || kind->key.operation == OPERATION_CONVERT)
        return type;
    const uint32_t bytes =
        MIN(kind->input_bytes, kind->key.is_truncatable ? kind->used_bytes : UINT8_MAX);
    return MIN(type, integer_type_of_size(MAX(bytes, 1)));
}

static ProfileNodeKind describe_kind(const NodeKind *kind)
{
    static const char *const forms[] = {
        [FORM_LOAD] = "load", [FORM_STORE] = "store", [FORM_JOIN] = "join",
        [FORM_CALL] = "call", [FORM_TURN] = "turn",   [FORM_EXIT] = "exit"};
    static const char *const groups[] = {
        [GROUP_SUM] = "sum", [GROUP_AND] = "and", [GROUP_OR] = "or",
        [GROUP_XOR] = "xor", [GROUP_MIN] = "min", [GROUP_MAX] = "max"};
    const KindKey *key = &kind->key;
    ProfileNodeKind row = {kind->op ? kind->op : forms[key->form],
                           kind->type,
                           kind->site ? kind->site->row : PROFILE_NONE,
                           PROFILE_NONE,
                           PROFILE_NONE,
                           groups[key->group],
                           key->is_fused,
                           key->is_fixed};
    if (key->form == FORM_OPERATION) {
        row.op = operation_kind_name(key->operation);
        row.type = operand_type_name(narrowed_type(kind));
    }
    return row;
}

static ProfileMemory *memory_row(Results *results, uint32_t memory)
{
    GArray *rows = results->profile->data_path.memories;
    if (results->memory_rows[memory] == PROFILE_NONE) {
        results->memory_rows[memory] = rows->len;
        g_array_append_val(rows, memories_at(results->memories, memory)->row);
    }
    return &g_array_index(rows, ProfileMemory, results->memory_rows[memory]);
}

static void add_traffic(Results *results, uint32_t memory, bool is_store, uint64_t count,
                        uint32_t bytes)
{
    const Traffic traffic = traffic_of(!is_store, is_store, count, count * bytes);
    traffic_add(&memory_row(results, memory)->traffic, &traffic);
}

static const GArray *shares_of(const Results *results, const Site *site, bool is_store)
{
    const Instruction *instruction = &site->instruction;
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (is_store ? instruction->operands[i].writes : instruction->operands[i].reads)
            return memories_operand(results->memories, site, i)->shares;
    return NULL;
}

/* The run knows which memories an instruction accessed after the graph ended. */
static void scale_traffic(Results *results, const NodeKind *kind, uint64_t followed)
{
    const bool is_store = kind->key.form == FORM_STORE;
    const uint32_t row = kind->site->row;
    const uint64_t executions = row_at(results, row)->cost.instructions;
    const GArray *shares = shares_of(results, kind->site->site, is_store);
    const uint64_t count = scale(kind->count, followed, executions);
    const bool is_spread = followed < executions && shares && shares->len > 1;
    add_traffic(results, kind->key.memory, is_store, is_spread ? 0 : count, kind->key.bytes);
    for (uint32_t i = 0; is_spread && i < shares->len; i++) {
        const MemoryShare *share = &g_array_index(shares, MemoryShare, i);
        add_traffic(results, share->memory, is_store, scale(count, executions, share->count),
                    kind->key.bytes);
    }
}

/* What calls pass on in registers is in no memory. */
static bool is_access(const NodeKind *kind)
{
    return (kind->key.form == FORM_LOAD || kind->key.form == FORM_STORE) &&
           kind->key.memory != MEMORY_NONE;
}

void results_add_graph(Results *results, Nodes *nodes, const Coverage *coverage)
{
    Profile *profile = results->profile;
    uint32_t *numbers = g_new(uint32_t, nodes->kinds->len);
    for (uint32_t i = 0; i < nodes->kinds->len; i++) {
        const NodeKind *kind = nodes_kind_at(nodes, i);
        if (kind->count == 0)
            continue;
        ProfileNodeKind row = describe_kind(kind);
        row.op = profile_string(profile, row.op);
        row.type = profile_string(profile, row.type);
        if (is_access(kind)) {
            memory_row(results, kind->key.memory);
            row.memory = results->memory_rows[kind->key.memory];
            row.bytes = kind->key.bytes;
        }
        numbers[i] = profile->graph.kinds->len;
        g_array_append_val(profile->graph.kinds, row);
    }
    for (uint32_t i = 0; i < nodes->count; i++)
        nodes->all[i].kind = numbers[nodes->all[i].kind];
    g_free(numbers);

    g_autofree char *text = graph_encode(nodes->all, nodes->count);
    profile->has[PART_GRAPH] = coverage->calls > 0;
    profile->data_path.followed = coverage->instructions;
    profile->graph.nodes = profile_copy_ascii(profile, text);
    profile->graph.calls = coverage->calls;
    profile->graph.is_cut = coverage->is_cut;
}

/* A sample may begin within a helper, whose own operations are not the data path's. */
void results_add_counts(Results *results, const LiftedCode *code, const Nodes *nodes)
{
    const bool is_sample = results->uncounted < results->profile->instructions->len;
    for (uint32_t i = 0; i < nodes->kinds->len; i++) {
        const NodeKind *kind = nodes_kind_at(nodes, i);
        const ProfileNodeKind row = describe_kind(kind);
        if (kind->count == 0 || row.instruction == PROFILE_NONE ||
            results->is_counted[row.instruction] || (is_sample && kind->site->is_helper))
            continue;
        const uint64_t followed = code->followed[row.instruction];
        if (is_access(kind))
            scale_traffic(results, kind, followed);
        else if (row.type)
            add_operation(
                results, row.instruction, row.op, row.type,
                scale(kind->count, followed, row_at(results, row.instruction)->cost.instructions));
    }
    for (uint32_t i = 0; i < results->profile->instructions->len; i++) {
        results->uncounted -= code->followed[i] > 0 && !results->is_counted[i];
        results->is_counted[i] |= code->followed[i] > 0;
    }
}

static void assume_operations(Results *results, uint32_t index)
{
    const ProfileInstruction *row = row_at(results, index);
    for (uint32_t i = 0;
         row->operations && g_strcmp0(row->role, "data") == 0 && i < row->operations->len; i++) {
        const ProfileOperation *part = &g_array_index(row->operations, ProfileOperation, i);
        const bool is_fused = g_str_equal(part->op, "fma");
        if (is_fused)
            add_operation(results, index, "mul", part->type, part->count);
        if (!g_str_equal(part->op, "select"))
            add_operation(results, index,
                          is_fused                          ? "add"
                          : g_str_equal(part->op, "minmax") ? "compare"
                                                            : part->op,
                          part->type, part->count);
    }
}

static void assume_traffic(Results *results, const LiftedCode *code, const Site *site,
                           bool is_store)
{
    const GArray *shares = shares_of(results, site, is_store);
    const uint32_t size = site->instruction.operands[0].size;
    for (uint32_t i = 0;
         shares && g_array_index(code->roles, SourceRole, site->id).is_indexed && i < shares->len;
         i++) {
        const MemoryShare *share = &g_array_index(shares, MemoryShare, i);
        const uint32_t declared = memories_at(results->memories, share->memory)->element_size;
        const uint32_t element =
            size > sizeof(uint64_t) ? declared ? declared : sizeof(uint32_t) : size;
        add_traffic(results, share->memory, is_store, share->count * (size / element), element);
    }
}

void results_assume_the_rest(Results *results, const LiftedCode *code)
{
    const Profile *profile = results->profile;

    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        if (results->is_counted[i] || software_is_in_helper(profile, i))
            continue;
        assume_operations(results, i);
        assume_traffic(results, code, code->by_row[i], false);
        assume_traffic(results, code, code->by_row[i], true);
    }
    for (uint32_t i = 0; i < profile->call_edges->len; i++) {
        const ProfileCall *call = &g_array_index(profile->call_edges, ProfileCall, i);
        ProfileOperation each;
        if (call->from != PROFILE_NONE && !results->is_counted[call->from] &&
            !software_is_in_helper(profile, call->from) &&
            software_find_operation(profile, call->function, &each))
            add_operation(results, call->from, each.op, each.type, call->count * each.count);
    }
}

/* Memories with one name, and heap blocks without one, get their places. Those that are still alike
 * get numbers. */
static void name_memories(Profile *profile)
{
    const GArray *rows = profile->data_path.memories;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < rows->len; i++) {
        ProfileMemory *row = &g_array_index(rows, ProfileMemory, i);
        const bool is_nameless_block = !row->name && g_str_equal(row->area, "heap");
        row->name = profile_string(profile, row->name ? row->name : row->area);
        if (!g_hash_table_add(seen, (void *)row->name) || is_nameless_block)
            g_hash_table_add(shared, (void *)row->name);
    }
    g_hash_table_remove_all(seen);
    for (uint32_t i = 0; i < rows->len; i++) {
        ProfileMemory *row = &g_array_index(rows, ProfileMemory, i);
        g_autofree char *place =
            g_hash_table_contains(shared, row->name) ? object_location(profile, &row->frame) : NULL;
        g_autofree char *stem = g_strjoin("@", row->name, place, NULL);
        row->name = profile_string(profile, stem);
        for (uint32_t number = 2; !g_hash_table_add(seen, (void *)row->name); number++) {
            g_autofree char *name = g_strdup_printf("%s#%u", stem, number);
            row->name = profile_string(profile, name);
        }
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const ProfileMemory *)a)->name, ((const ProfileMemory *)b)->name);
}

/* The order in which memories are first accessed differs from build to build. */
static void sort_memories(Profile *profile)
{
    GArray *rows = profile->data_path.memories;
    g_autoptr(GArray) unsorted = g_array_copy(rows);
    g_array_sort(rows, compare_names);
    for (uint32_t i = 0; i < profile->graph.kinds->len; i++) {
        uint32_t *memory = &g_array_index(profile->graph.kinds, ProfileNodeKind, i).memory;
        if (*memory != PROFILE_NONE)
            g_array_binary_search(rows, &g_array_index(unsorted, ProfileMemory, *memory),
                                  compare_names, memory);
    }
}

static void note_scaling(Profile *profile)
{
    uint64_t instructions = 0;
    for (uint32_t i = 0; i < profile->instructions->len; i++)
        instructions +=
            g_array_index(profile->instructions, ProfileInstruction, i).cost.instructions;
    if (profile->data_path.followed >= instructions)
        return;
    g_autofree char *note =
        g_strdup_printf("the data path's graph has only the first %" PRIu64 " of the %" PRIu64
                        " instructions; the data path's counts for the rest are scaled from a "
                        "sample of each instruction",
                        profile->data_path.followed, instructions);
    profile_add_note(profile, note);
}

void results_finish(Results *results)
{
    name_memories(results->profile);
    sort_memories(results->profile);
    note_scaling(results->profile);
    g_free(results->memory_rows);
    g_free(results->is_counted);
    g_free(results);
}
