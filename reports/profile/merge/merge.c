/* Chooses the parts that the sum can have, adds one profile at a time as the key tables say, and
 * sorts once at the end.
 *
 * Totals are summed like the rest and not derived again: a loaded profile need not list its
 * instructions, and every sum has to be checked. */
#include "reports/profile/merge/merge.h"

#include "reports/profile/call_limit.h"
#include "reports/profile/schema/merger.h"
#include "reports/profile/schema/order.h"

#include <string.h>

typedef struct {
    const Profile *const *profiles;
    size_t count;
} Inputs;

/* A stop at --calls must not hide that another run was cut short. */
static const char *choose_reason(Profile *sum, Inputs inputs)
{
    const char *limit = NULL;
    for (size_t i = 0; i < inputs.count; i++) {
        const Profile *input = inputs.profiles[i];
        if (!input->complete && !call_limit_is_only_reason(input))
            return profile_string(sum, input->incomplete_reason);
        limit = limit ? limit : profile_incomplete(input);
    }
    g_autofree char *reason =
        limit && inputs.count > 1 ? call_limit_reason_of_sum(limit) : g_strdup(limit);
    return profile_string(sum, reason);
}

static void describe_sum(Merger *merger, Profile *sum, Inputs inputs)
{
    sum->engine = profile_string(sum, inputs.profiles[0]->engine);
    for (size_t i = 0; i < inputs.count; i++) {
        const Profile *input = inputs.profiles[i];
        if (g_strcmp0(input->engine, sum->engine) != 0)
            sum->engine = "mixed";
        sum->complete &= input->complete;
        for (uint32_t k = 0; k < input->notes->len; k++)
            profile_add_note(sum, input->notes->pdata[k]);
        merger_count(merger, &sum->run.summed, MAX(input->run.summed, inputs.count > 1));
    }
    sum->incomplete_reason = choose_reason(sum, inputs);
}

/* Returns why the sum cannot have a part that some input has, or NULL. The caller frees it. */
static char *find_obstacle(const Merger *merger, Inputs inputs, PartId id)
{
    const ProfilePart *part = profile_part(id);
    if (part->is_of_one_run && inputs.count > 1)
        return g_strdup("they are not kept in a sum of runs");
    for (size_t i = 0; i < inputs.count; i++)
        if (!inputs.profiles[i]->has[id])
            return g_strdup("some of the merged profiles lack them");
    for (size_t i = 1; i < inputs.count; i++)
        if (!schema_settings_agree(&part->data, profile_part_data(inputs.profiles[0], id),
                                   profile_part_data(inputs.profiles[i], id)))
            return g_strconcat("the merged profiles differ in their ", part->settings, NULL);
    if (merger->has_lost[part->depends_on])
        return g_strconcat("they need the ", profile_part(part->depends_on)->name, NULL);
    return NULL;
}

/* An earlier sum may have given the true reason already, and now merely lack the part. */
static void note_loss(Profile *sum, const ProfilePart *part, const char *reason)
{
    g_autofree char *start =
        g_strdup_printf("%c%s are left out: ", g_ascii_toupper(*part->name), part->name + 1);
    for (uint32_t i = 0; i < sum->notes->len; i++)
        if (g_str_has_prefix(sum->notes->pdata[i], start))
            return;
    g_autofree char *note = g_strconcat(start, reason, ".", NULL);
    profile_add_note(sum, note);
}

static void choose_parts(Merger *merger, Profile *sum, Inputs inputs)
{
    merger->has[PART_CORE] = true;
    for (PartId id = PART_CORE + 1; id < PART_COUNT; id++) {
        bool is_in_any = false;
        for (size_t i = 0; i < inputs.count; i++)
            is_in_any |= inputs.profiles[i]->has[id];
        if (!is_in_any)
            continue;
        const ProfilePart *part = profile_part(id);
        g_autofree char *obstacle = find_obstacle(merger, inputs, id);
        merger->has[id] = sum->has[id] = !obstacle;
        merger->has_lost[id] = obstacle != NULL;
        if (obstacle && !(part->is_detail && merger->has_lost[part->depends_on]))
            note_loss(sum, part, obstacle);
    }
}

static void limit_allocations(Merger *merger, Inputs inputs, uint32_t limit)
{
    g_autofree const ProfileHeap **heaps = g_new(const ProfileHeap *, inputs.count);
    for (size_t i = 0; i < inputs.count; i++)
        heaps[i] = &inputs.profiles[i]->heap;
    profile_heap_limit_merge(merger, heaps, inputs.count, limit);
}

static void add_profile(Merger *merger, Profile *sum, const Profile *input, bool is_first)
{
    /* Other rows refer to these, so they are merged first, whatever their place in the JSON. */
    static const char *const code[] = {"modules", "files", "functions", "instructions"};
    merger_next_input(merger, input->calls, sum->totals.instructions);
    for (size_t i = 0; i < G_N_ELEMENTS(code); i++) {
        const SchemaField array = schema_find(&profile_schema, code[i]);
        merger_add_array(merger, &array, G_STRUCT_MEMBER(GArray *, sum, array.offset),
                         G_STRUCT_MEMBER(GArray *, input, array.offset));
    }
    merger_add(merger, &profile_schema, sum, input, is_first);
}

/* Orders pointers to rows. At one offset the shorter comes first, as in a recorded profile. */
static int compare_instructions(gconstpointer left, gconstpointer right)
{
    const ProfileInstruction *a = *(ProfileInstruction *const *)left;
    const ProfileInstruction *b = *(ProfileInstruction *const *)right;
    int order = ORDER(a->module, b->module);
    if (order == 0)
        order = ORDER(a->offset, b->offset);
    if (order == 0 && a->bytes && b->bytes)
        order = ORDER(strlen(a->bytes), strlen(b->bytes));
    return order ? order : g_strcmp0(a->bytes, b->bytes);
}

static void renumber_instruction(const SchemaField *field, void *member, void *moved_to)
{
    uint32_t *index = member;
    if (field->type == FIELD_INDEX && *index != PROFILE_NONE &&
        strcmp(field->target, "instructions") == 0)
        *index = ((const uint32_t *)moved_to)[*index];
}

static void sort_array(const SchemaField *field, void *member, void *unused)
{
    if (field->order && *(GArray **)member)
        g_array_sort(*(GArray **)member, field->order);
}

static void sort_rows(Profile *sum)
{
    g_autoptr(GArray) unsorted = g_steal_pointer(&sum->instructions);
    g_autoptr(GPtrArray) order = g_ptr_array_sized_new(unsorted->len);
    ProfileInstruction *rows = (ProfileInstruction *)(void *)unsorted->data;
    for (uint32_t i = 0; i < unsorted->len; i++)
        g_ptr_array_add(order, &rows[i]);
    g_ptr_array_sort(order, compare_instructions);

    uint32_t *moved_to = g_new(uint32_t, order->len);
    GArray *sorted = g_array_sized_new(false, true, sizeof *rows, order->len);
    for (uint32_t i = 0; i < order->len; i++) {
        const ProfileInstruction *row = order->pdata[i];
        moved_to[row - rows] = i;
        g_array_append_vals(sorted, row, 1);
    }
    /* The instructions are taken out of the profile during these visits, because they are many and
     * need neither. */
    schema_visit(&profile_schema, sum, renumber_instruction, moved_to);
    schema_visit(&profile_schema, sum, sort_array, NULL);
    sum->instructions = sorted;
    g_free(moved_to);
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
        g_set_error(error, PROFILE_ERROR, 0,
                    "profile 1 is for %s and profile %zu for %s; merge each architecture apart",
                    profiles[0]->arch, i + 1, profiles[i]->arch);
        return false;
    }
    return true;
}

Profile *profile_merge(const Profile *const *profiles, size_t count, uint32_t max_allocations,
                       GError **error)
{
    if (!check_inputs(profiles, count, error))
        return NULL;
    const Inputs inputs = {profiles, count};
    g_autoptr(Profile) sum = profile_new();
    g_auto(Merger) merger = merger_make(sum->strings);
    describe_sum(&merger, sum, inputs);
    choose_parts(&merger, sum, inputs);
    if (sum->has[PART_HEAP])
        limit_allocations(&merger, inputs, max_allocations);
    for (size_t i = 0; i < count; i++) {
        add_profile(&merger, sum, profiles[i], i == 0);
        if (merger.overflowed) {
            g_set_error(error, PROFILE_ERROR, 0,
                        "a sum overflows when profile %zu is added; merge fewer profiles", i + 1);
            return NULL;
        }
    }
    sort_rows(sum);
    return g_steal_pointer(&sum);
}
