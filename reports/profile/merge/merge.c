/* Adds one profile at a time, finding each row in a hash table, and sorts once at the end.
 *
 * Totals are summed like the rest and not derived again: a loaded profile need not list its
 * instructions, and every sum has to be checked. */
#include "reports/profile/merge/merge.h"

#include "reports/profile/json/json.h"
#include "reports/profile/merge/state.h"
#include "reports/profile/software.h"
#include "reports/util/display.h"

#include <string.h>

static guint hash_key(gconstpointer data)
{
    const MergeKey *key = data;
    uint64_t hash = (uintptr_t)key->rows;
    hash = hash * 31 + (key->name ? g_str_hash(key->name) : 0);
    hash = hash * 31 + (key->detail ? g_str_hash(key->detail) : 0);
    for (size_t i = 0; i < G_N_ELEMENTS(key->numbers); i++)
        hash = (hash ^ key->numbers[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (guint)(hash >> 32);
}

static gboolean keys_equal(gconstpointer left, gconstpointer right)
{
    const MergeKey *a = left, *b = right;
    return a->rows == b->rows && memcmp(a->numbers, b->numbers, sizeof a->numbers) == 0 &&
           g_strcmp0(a->name, b->name) == 0 && g_strcmp0(a->detail, b->detail) == 0;
}

MergeSlot merge_row(Merge *merge, MergeKey key)
{
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(merge->known, &key)) - 1;
    const bool is_new = index == PROFILE_NONE;
    if (is_new) {
        index = key.rows->len;
        g_array_set_size(key.rows, index + 1);
        g_hash_table_insert(merge->known, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(index + 1));
    }
    const size_t size = g_array_get_element_size(key.rows);
    return (MergeSlot){key.rows->data + index * size, index, is_new};
}

MergeSlot merge_namesake(Merge *merge, MergeKey key, GHashTable *taken)
{
    for (;; key.numbers[G_N_ELEMENTS(key.numbers) - 1]++) {
        const MergeSlot slot = merge_row(merge, key);
        if (g_hash_table_add(taken, GUINT_TO_POINTER(slot.index)))
            return slot;
    }
}

/* A shift keeps the gaps, which stand for uncounted threads: those may have allocated. */
uint32_t merge_thread(Merge *merge, uint32_t number)
{
    if (number == 0 || number == PROFILE_NONE)
        return number;
    if (number >= PROFILE_NONE - merge->thread_base)
        merge->overflowed = true;
    number += merge->thread_base;
    merge->last_thread = MAX(merge->last_thread, number);
    return number;
}

static void add_cost(Merge *merge, Cost *sum, const Cost *part)
{
    merge_count(merge, &sum->instructions, part->instructions);
    merge_traffic(merge, &sum->traffic, &part->traffic);
    merge_count(merge, &sum->branches, part->branches);
    merge_count(merge, &sum->branches_taken, part->branches_taken);
    merge_count(merge, &sum->flops, part->flops);
}

static void add_misses(Merge *merge, Misses *sum, const Misses *part)
{
    if (merge->result->has_cache) {
        merge_count(merge, &sum->i1, part->i1);
        merge_count(merge, &sum->d1, part->d1);
        merge_count(merge, &sum->ll, part->ll);
        merge_count(merge, &sum->d1_stores, part->d1_stores);
        merge_count(merge, &sum->ll_stores, part->ll_stores);
        merge_count(merge, &sum->ll_fetches, part->ll_fetches);
    }
    if (merge->result->has_branch) {
        merge_count(merge, &sum->mispredicts, part->mispredicts);
        merge_count(merge, &sum->indirect_branches, part->indirect_branches);
        merge_count(merge, &sum->indirect_mispredicts, part->indirect_mispredicts);
    }
}

static void add_counts(Merge *merge, GArray *sums, const GArray *parts)
{
    for (uint32_t i = 0; i < parts->len; i++) {
        const ProfileCount *part = &g_array_index(parts, ProfileCount, i);
        const MergeSlot slot = merge_row(merge, (MergeKey){sums, part->name});
        ProfileCount *sum = slot.row;
        if (slot.is_new)
            sum->name = profile_string(merge->result, part->name);
        merge_count(merge, &sum->count, part->count);
    }
}

static void add_operations(Merge *merge, GArray *sums, const GArray *parts)
{
    for (uint32_t i = 0; i < parts->len; i++) {
        const ProfileOperation *part = &g_array_index(parts, ProfileOperation, i);
        const MergeSlot slot = merge_row(merge, (MergeKey){sums, part->op, part->type});
        ProfileOperation *sum = slot.row;
        if (slot.is_new)
            *sum = (ProfileOperation){profile_string(merge->result, part->op),
                                      profile_string(merge->result, part->type)};
        merge_count(merge, &sum->count, part->count);
    }
}

static uint32_t add_module(Merge *merge, const ProfileModule *part)
{
    const MergeSlot slot = merge_row(merge, (MergeKey){merge->result->modules, part->path});
    if (slot.is_new)
        *(ProfileModule *)slot.row = (ProfileModule){profile_string(merge->result, part->path)};
    return slot.index;
}

static uint32_t add_file(Merge *merge, const ProfileFile *part)
{
    const MergeSlot slot = merge_row(merge, (MergeKey){merge->result->files, part->path});
    ProfileFile *file = slot.row;
    if (slot.is_new)
        *file = (ProfileFile){profile_string(merge->result, part->path),
                              g_array_new(false, true, sizeof(ProfileSourceLine))};
    for (uint32_t i = 0; i < part->lines->len; i++) {
        const ProfileSourceLine *line = &g_array_index(part->lines, ProfileSourceLine, i);
        ProfileSourceLine *kept =
            merge_row(merge, (MergeKey){file->lines, .numbers = {line->number}}).row;
        if (!kept->text)
            *kept = (ProfileSourceLine){line->number, profile_string(merge->result, line->text)};
    }
    return slot.index;
}

static uint32_t add_function(Merge *merge, const ProfileFunction *part)
{
    const uint32_t module = merge_index(merge->modules, part->module);
    const uint32_t file = merge_index(merge->files, part->file);
    const MergeSlot slot = merge_row(
        merge, (MergeKey){merge->result->functions, part->name, .numbers = {module, file}});
    ProfileFunction *sum = slot.row;
    if (slot.is_new)
        *sum = (ProfileFunction){profile_string(merge->result, part->name), module, file};
    /* A run that entered only a split-off part saw the function begin further down. */
    if (part->line && (!sum->line || part->line < sum->line))
        sum->line = part->line;
    add_cost(merge, &sum->self, &part->self);
    add_misses(merge, &sum->misses, &part->misses);
    if (merge->result->has_calls) {
        add_cost(merge, &sum->inclusive, &part->inclusive);
        add_misses(merge, &sum->inclusive_misses, &part->inclusive_misses);
        merge_count(merge, &sum->calls, part->calls);
        sum->is_helper |= part->is_helper;
    }
    return slot.index;
}

static uint32_t add_instruction(Merge *merge, const ProfileInstruction *part)
{
    Profile *result = merge->result;
    const uint32_t module = merge_index(merge->modules, part->module);
    const MergeSlot slot = merge_row(
        merge, (MergeKey){result->instructions, part->bytes, .numbers = {module, part->offset}});
    ProfileInstruction *sum = slot.row;
    if (slot.is_new)
        *sum = (ProfileInstruction){
            .module = module,
            .function = merge_index(merge->functions, part->function),
            .file = merge_index(merge->files, part->file),
            .line = part->line,
            .offset = part->offset,
            .bytes = profile_string(result, part->bytes),
            .text = profile_string(result, part->text),
            .opcode = profile_string(result, part->opcode),
            .class = profile_string(result, part->class),
        };
    add_cost(merge, &sum->cost, &part->cost);
    merge_count(merge, &sum->skipped, part->skipped);
    add_misses(merge, &sum->misses, &part->misses);
    if (result->has_dataflow) {
        merge_count(merge, &sum->on_path, part->on_path);
        sum->recurrent |= part->recurrent;
        if (!sum->role || g_strcmp0(part->role, "data") == 0)
            sum->role = profile_string(result, part->role);
    }
    if (result->has_timed_path) {
        sum->on_timed_path = part->on_timed_path;
        sum->path_cycles = part->path_cycles;
    }
    if (part->operations) {
        if (!sum->operations)
            sum->operations = g_array_new(false, true, sizeof(ProfileOperation));
        add_operations(merge, sum->operations, part->operations);
    }
    return slot.index;
}

static void add_code(Merge *merge)
{
    const Profile *input = merge->input;
    merge->modules = g_renew(uint32_t, merge->modules, input->modules->len);
    for (uint32_t i = 0; i < input->modules->len; i++)
        merge->modules[i] = add_module(merge, &g_array_index(input->modules, ProfileModule, i));

    merge->files = g_renew(uint32_t, merge->files, input->files->len);
    for (uint32_t i = 0; i < input->files->len; i++)
        merge->files[i] = add_file(merge, &g_array_index(input->files, ProfileFile, i));

    merge->functions = g_renew(uint32_t, merge->functions, input->functions->len);
    for (uint32_t i = 0; i < input->functions->len; i++)
        merge->functions[i] =
            add_function(merge, &g_array_index(input->functions, ProfileFunction, i));

    merge->instructions = g_renew(uint32_t, merge->instructions, input->instructions->len);
    for (uint32_t i = 0; i < input->instructions->len; i++)
        merge->instructions[i] =
            add_instruction(merge, &g_array_index(input->instructions, ProfileInstruction, i));
}

static void add_edges(Merge *merge)
{
    for (uint32_t i = 0; i < merge->input->jumps->len; i++) {
        const ProfileJump *part = &g_array_index(merge->input->jumps, ProfileJump, i);
        const uint32_t from = merge_index(merge->instructions, part->from);
        const uint32_t to = merge_index(merge->instructions, part->to);
        ProfileJump *sum =
            merge_row(merge, (MergeKey){merge->result->jumps, .numbers = {from, to}}).row;
        sum->from = from;
        sum->to = to;
        merge_count(merge, &sum->count, part->count);
    }
    for (uint32_t i = 0; i < merge->input->call_edges->len; i++) {
        const ProfileCall *part = &g_array_index(merge->input->call_edges, ProfileCall, i);
        const uint32_t from = merge_index(merge->instructions, part->from);
        const uint32_t to = merge_index(merge->functions, part->function);
        ProfileCall *sum =
            merge_row(merge, (MergeKey){merge->result->call_edges, .numbers = {from, to}}).row;
        sum->from = from;
        sum->function = to;
        merge_count(merge, &sum->count, part->count);
        merge_count(merge, &sum->reentries, part->reentries);
        add_cost(merge, &sum->inclusive, &part->inclusive);
        add_misses(merge, &sum->inclusive_misses, &part->inclusive_misses);
    }
}

static void add_software(Merge *merge)
{
    Profile *result = merge->result;
    for (uint32_t i = 0; result->has_calls && i < merge->input->software_operations->len; i++) {
        const ProfileSoftware *part =
            &g_array_index(merge->input->software_operations, ProfileSoftware, i);
        const uint32_t function = merge_index(merge->functions, part->function);
        ProfileSoftware *sum = merge_row(merge, (MergeKey){result->software_operations, part->op,
                                                           part->type, .numbers = {function}})
                                   .row;
        sum->op = profile_string(result, part->op);
        sum->type = profile_string(result, part->type);
        sum->function = function;
        merge_count(merge, &sum->count, part->count);
        merge_count(merge, &sum->instructions, part->instructions);
    }
}

static void add_profile(Merge *merge, const Profile *input)
{
    Profile *result = merge->result;
    merge->input = input;
    merge->clock_base = result->totals.instructions;
    merge->thread_base = merge->last_thread;

    merge_count(merge, &result->calls, input->calls);
    merge_count(merge, &result->uncounted_threads, input->uncounted_threads);
    add_cost(merge, &result->totals, &input->totals);
    add_misses(merge, &result->misses, &input->misses);
    add_counts(merge, result->opcodes, input->opcodes);
    add_counts(merge, result->classes, input->classes);
    add_counts(merge, result->system_calls, input->system_calls);
    add_counts(merge, result->vdso_calls, input->vdso_calls);
    add_operations(merge, result->operations, input->operations);
    if (result->has_dataflow) {
        merge_count(merge, &result->critical_path, input->critical_path);
        merge_count(merge, &result->path_calls, profile_calls_on_path(input, input->path_calls));
        add_operations(merge, result->dataflow.data, input->dataflow.data);
        add_operations(merge, result->dataflow.address, input->dataflow.address);
        add_operations(merge, result->dataflow.control, input->dataflow.control);
    }
    for (uint32_t i = 0; i < input->threads->len; i++) {
        ProfileThread thread = g_array_index(input->threads, ProfileThread, i);
        thread.number = merge_thread(merge, thread.number);
        g_array_append_val(result->threads, thread);
    }
    add_code(merge);
    add_software(merge);
    if (result->has_calls)
        add_edges(merge);
    merge_add_memory(merge);
    merge_add_objects(merge);
}

static int compare_counts(gconstpointer left, gconstpointer right)
{
    const ProfileCount *a = left, *b = right;
    return a->count != b->count ? MERGE_COMPARE(b->count, a->count) : g_strcmp0(a->name, b->name);
}

static int compare_operations(gconstpointer left, gconstpointer right)
{
    const ProfileOperation *a = left, *b = right;
    const int order =
        compare_counts(&(ProfileCount){a->op, a->count}, &(ProfileCount){b->op, b->count});
    return order ? order : g_strcmp0(a->type, b->type);
}

static int compare_lines(gconstpointer left, gconstpointer right)
{
    const ProfileSourceLine *a = left, *b = right;
    return MERGE_COMPARE(a->number, b->number);
}

static int compare_jumps(gconstpointer left, gconstpointer right)
{
    const ProfileJump *a = left, *b = right;
    return a->from != b->from ? MERGE_COMPARE(a->from, b->from) : MERGE_COMPARE(a->to, b->to);
}

static int compare_calls(gconstpointer left, gconstpointer right)
{
    const ProfileCall *a = left, *b = right;
    return compare_jumps(&(ProfileJump){a->from, a->function},
                         &(ProfileJump){b->from, b->function});
}

/* Of two pointers to rows. At one place the shorter comes first, as in a recorded profile. */
static int compare_instructions(gconstpointer left, gconstpointer right)
{
    const ProfileInstruction *a = *(ProfileInstruction *const *)left;
    const ProfileInstruction *b = *(ProfileInstruction *const *)right;
    int order = MERGE_COMPARE(a->module, b->module);
    if (order == 0)
        order = MERGE_COMPARE(a->offset, b->offset);
    if (order == 0 && a->bytes && b->bytes)
        order = MERGE_COMPARE(strlen(a->bytes), strlen(b->bytes));
    return order ? order : g_strcmp0(a->bytes, b->bytes);
}

static void sort_code(Profile *result)
{
    g_autoptr(GArray) unsorted = result->instructions;
    g_autoptr(GPtrArray) order = g_ptr_array_sized_new(unsorted->len);
    ProfileInstruction *rows = (ProfileInstruction *)(void *)unsorted->data;
    for (uint32_t i = 0; i < unsorted->len; i++)
        g_ptr_array_add(order, &rows[i]);
    g_ptr_array_sort(order, compare_instructions);

    uint32_t *moved_to = g_new(uint32_t, order->len);
    result->instructions = g_array_sized_new(false, true, sizeof *rows, order->len);
    for (uint32_t i = 0; i < order->len; i++) {
        const ProfileInstruction *row = order->pdata[i];
        moved_to[row - rows] = i;
        g_array_append_vals(result->instructions, row, 1);
    }
    for (uint32_t i = 0; i < result->jumps->len; i++) {
        ProfileJump *jump = &g_array_index(result->jumps, ProfileJump, i);
        jump->from = merge_index(moved_to, jump->from);
        jump->to = merge_index(moved_to, jump->to);
    }
    for (uint32_t i = 0; i < result->call_edges->len; i++) {
        ProfileCall *call = &g_array_index(result->call_edges, ProfileCall, i);
        call->from = merge_index(moved_to, call->from);
    }
    for (uint32_t i = 0; i < result->strides->len; i++) {
        ProfileStride *stride = &g_array_index(result->strides, ProfileStride, i);
        stride->instruction = merge_index(moved_to, stride->instruction);
    }
    g_free(moved_to);
    g_array_sort(result->jumps, compare_jumps);
    g_array_sort(result->call_edges, compare_calls);
}

static void sort_rows(Merge *merge)
{
    Profile *result = merge->result;
    g_array_sort(result->opcodes, compare_counts);
    g_array_sort(result->classes, compare_counts);
    g_array_sort(result->system_calls, compare_counts);
    g_array_sort(result->vdso_calls, compare_counts);
    g_array_sort(result->operations, compare_operations);
    g_array_sort(result->software_operations, software_most_first);
    g_array_sort(result->dataflow.data, compare_operations);
    g_array_sort(result->dataflow.address, compare_operations);
    g_array_sort(result->dataflow.control, compare_operations);
    for (uint32_t i = 0; i < result->files->len; i++)
        g_array_sort(g_array_index(result->files, ProfileFile, i).lines, compare_lines);
    sort_code(result);
    merge_sort_memory(merge);
    merge_sort_objects(merge);
}

static bool check_inputs(const Profile *const *profiles, size_t count, GError **error)
{
    if (count == 0) {
        g_set_error(error, PROFILE_ERROR, 0, "there are no profiles to merge");
        return false;
    }
    for (size_t i = 1; i < count; i++) {
        if (g_strcmp0(profiles[i]->arch, profiles[0]->arch) == 0)
            continue;
        g_autofree char *first = display_clean(profiles[0]->arch);
        g_autofree char *other = display_clean(profiles[i]->arch);
        g_set_error(error, PROFILE_ERROR, 0,
                    "profile 1 is for %s and profile %zu for %s; merge each architecture apart",
                    first, i + 1, other);
        return false;
    }
    return true;
}

static void merge_clear(Merge *merge)
{
    profile_free(merge->result);
    g_hash_table_unref(merge->known);
    g_free(merge->modules);
    g_free(merge->files);
    g_free(merge->functions);
    g_free(merge->instructions);
    g_free(merge->sites);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Merge, merge_clear)

Profile *profile_merge(const Profile *const *profiles, size_t count, uint32_t max_allocations,
                       GError **error)
{
    if (!check_inputs(profiles, count, error))
        return NULL;
    g_auto(Merge) merge = {.result = profile_new(),
                           .known = g_hash_table_new_full(hash_key, keys_equal, g_free, NULL)};
    merge_describe(&merge, profiles, count);
    if (merge.result->has_heap)
        merge_choose_allocations(&merge, profiles, count, max_allocations);
    for (size_t i = 0; i < count; i++) {
        add_profile(&merge, profiles[i]);
        if (merge.overflowed) {
            g_set_error(error, PROFILE_ERROR, 0,
                        "a sum overflows when profile %zu is added; merge fewer profiles", i + 1);
            return NULL;
        }
    }
    sort_rows(&merge);
    return g_steal_pointer(&merge.result);
}
