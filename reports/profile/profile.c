/* Creates and frees a profile, and derives the sums that follow from its instructions. */
#include "reports/profile/profile.h"

#include "reports/profile/named_sums.h"
#include "reports/profile/schema/order.h"

G_DEFINE_QUARK(stepcount_profile_error, profile_error)

#define PART_ROW(id, name, Data, PartCounters)                                                     \
    [id] = {&name##_part, offsetof(Profile, name), offsetof(Counters, name)},
static const struct {
    const ProfilePart *part;
    size_t data, counters; /* These are the part's offsets in Profile and in Counters. */
} parts[PART_COUNT] = {PROFILE_PARTS(PART_ROW)};

const ProfilePart *profile_part(PartId id)
{
    return parts[id].part;
}

const void *profile_part_data(const Profile *profile, PartId id)
{
    return (const char *)profile + parts[id].data;
}

const void *profile_part_counters(const Counters *counters, PartId id)
{
    return (const char *)counters + parts[id].counters;
}

PartId profile_part_to_blame(const bool has[PART_COUNT], PartId id)
{
    const ProfilePart *part = profile_part(id);
    const bool went_with_another =
        part->is_default && part->depends_on != PART_CORE && !has[part->depends_on];
    return went_with_another ? profile_part_to_blame(has, part->depends_on) : id;
}

Profile *profile_new(void)
{
    Profile *profile = g_new(Profile, 1);
    schema_init(&profile_schema, profile);
    profile->complete = profile->has[PART_CORE] = true;
    profile->engine = profile->arch = "";
    profile->strings = g_string_chunk_new(1 << 16);
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    schema_clear(&profile_schema, profile);
    g_string_chunk_free(profile->strings);
    g_free(profile);
}

const char *profile_string(Profile *profile, const char *text)
{
    if (!text)
        return NULL;
    if (g_utf8_validate(text, -1, NULL))
        return g_string_chunk_insert_const(profile->strings, text);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_string_chunk_insert_const(profile->strings, valid);
}

const char *profile_copy_ascii(Profile *profile, const char *text)
{
    return g_string_chunk_insert(profile->strings, text);
}

void profile_add_note(Profile *profile, const char *text)
{
    /* profile_string() keeps each text once, so equal notes are equal pointers. */
    gpointer note = (gpointer)profile_string(profile, text);
    if (!g_ptr_array_find(profile->notes, note, NULL))
        g_ptr_array_add(profile->notes, note);
}

char *profile_region(const Profile *profile)
{
    const ProfileRun *run = &profile->run;
    /* A profile that has only the required keys does not say what was counted. */
    if (run->functions->len == 0 && run->command->len == 0)
        return NULL;
    GString *out = g_string_new(run->functions->len || run->from ? "" : "the whole program");
    if (run->from)
        g_string_append_printf(out, "all threads from %s to %s", run->from,
                               run->to ? run->to : "?");
    for (uint32_t i = 0; i < run->functions->len; i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "", (const char *)run->functions->pdata[i]);
    if (run->skip_calls > 0)
        g_string_append_printf(out, ", from call %" G_GUINT64_FORMAT " on", run->skip_calls + 1);
    if (run->self)
        g_string_append(out, ", without callees (--self)");
    for (uint32_t i = 0; i < run->skip->len; i++)
        g_string_append_printf(out, "%s%s", i ? ", " : ", skipping ",
                               (const char *)run->skip->pdata[i]);
    if (run->narrowed_from)
        g_string_append_printf(out, ", within %s", run->narrowed_from);
    return g_string_free(out, false);
}

const char *profile_incomplete(const Profile *profile)
{
    if (profile->complete)
        return NULL;
    return profile->incomplete_reason ? profile->incomplete_reason : "no reason was recorded";
}

int profile_source_line_order(const void *left, const void *right)
{
    const ProfileSourceLine *a = left, *b = right;
    return ORDER(a->number, b->number);
}

const char *profile_source_text(const Profile *profile, uint32_t file, uint32_t line)
{
    if (!profile_has_line(file, line))
        return NULL;
    const GArray *lines = g_array_index(profile->files, ProfileFile, file).lines;
    if (!lines || lines->len == 0)
        return NULL;
    const ProfileSourceLine key = {.number = line};
    const ProfileSourceLine *found =
        bsearch(&key, lines->data, lines->len, sizeof key, profile_source_line_order);
    return found ? found->text : NULL;
}

int profile_jump_order(const void *left, const void *right)
{
    const ProfileJump *a = left, *b = right;
    return ORDER_BY_TWO(a->from, b->from, a->to, b->to);
}

int profile_call_order(const void *left, const void *right)
{
    const ProfileCall *a = left, *b = right;
    return ORDER_BY_TWO(a->from, b->from, a->function, b->function);
}

int profile_software_order(const void *left, const void *right)
{
    const ProfileSoftware *a = left, *b = right;
    return ORDER_BY_TWO(b->count, a->count, a->function, b->function);
}

static void add_operations(NamedSums *sums, const GArray *operations)
{
    for (uint32_t k = 0; operations && k < operations->len; k++)
        named_sums_add(sums, &g_array_index(operations, ProfileOperation, k));
}

static void derive_role(const Profile *profile, bool any_has_role, const char *role,
                        GArray *operations)
{
    g_autoptr(NamedSums) sums = named_sums_new();
    const bool is_by_lane = profile->has[PART_DATA_PATH] && g_str_equal(role, "data");
    for (uint32_t i = 0; any_has_role && i < profile->instructions->len; i++) {
        const ProfileInstruction *row =
            &g_array_index(profile->instructions, ProfileInstruction, i);
        if (is_by_lane)
            add_operations(sums, row->data_operations);
        else if (g_strcmp0(row->role, role) == 0)
            add_operations(sums, row->operations);
    }
    named_sums_to_operations(sums, operations);
}

void profile_derive(Profile *profile)
{
    g_autoptr(NamedSums) opcodes = named_sums_new();
    g_autoptr(NamedSums) classes = named_sums_new();
    g_autoptr(NamedSums) operations = named_sums_new();
    profile->totals = (Cost){0};
    profile->counters = (Counters){};
    profile->critical_path = profile->timed_path.cycles = 0;
    ProfileFunction *functions = (ProfileFunction *)(void *)profile->functions->data;
    for (uint32_t i = 0; i < profile->functions->len; i++) {
        functions[i].self = (Cost){0};
        functions[i].counters = (Counters){};
    }

    bool any_has_role = false;
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row =
            &g_array_index(profile->instructions, ProfileInstruction, i);
        /* A narrowed profile keeps the calls of its function as rows that count nothing. */
        if (profile->run.narrowed_from && row->cost.instructions == 0)
            continue;
        cost_add(&profile->totals, &row->cost);
        counters_add(&profile->counters, &row->counters);
        profile->critical_path += row->on_path;
        profile->timed_path.cycles += row->path_cycles;
        if (row->function != PROFILE_NONE) {
            cost_add(&functions[row->function].self, &row->cost);
            counters_add(&functions[row->function].counters, &row->counters);
        }
        const char *opcode = row->opcode ? row->opcode : "(undecoded)";
        const char *class = row->class ? row->class : "unclassified";
        named_sums_add(opcodes, &(ProfileOperation){opcode, NULL, row->cost.instructions});
        named_sums_add(classes, &(ProfileOperation){class, NULL, row->cost.instructions});
        add_operations(operations, row->operations);
        any_has_role |= row->role || row->data_operations;
    }
    named_sums_to_counts(opcodes, profile->opcodes);
    named_sums_to_counts(classes, profile->classes);
    named_sums_to_operations(operations, profile->operations);
    derive_role(profile, any_has_role, "data", profile->dataflow.data);
    derive_role(profile, any_has_role, "address", profile->dataflow.address);
    derive_role(profile, any_has_role, "control", profile->dataflow.control);
}
