/* A profile's memory, and the sums that follow from its instructions. */
#include "reports/profile/profile.h"

#include "reports/profile/schema/schema.h"

Profile *profile_new(void)
{
    Profile *profile = g_new(Profile, 1);
    schema_init(&schema_profile, profile);
    profile->complete = true;
    profile->engine = profile->arch = "";
    profile->strings = g_string_chunk_new(1 << 16);
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    schema_clear(&schema_profile, profile);
    g_string_chunk_free(profile->strings);
    g_free(profile);
}

const char *profile_string(Profile *profile, const char *text)
{
    if (!text)
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_string_chunk_insert_const(profile->strings, valid);
}

/* A set of ProfileOperation, summed by their two names. Opcodes and classes have no second one. */
static guint tally_hash(gconstpointer key)
{
    const ProfileOperation *entry = key;
    return g_str_hash(entry->op) * 31 + (entry->type ? g_str_hash(entry->type) : 0);
}

static gboolean tally_equal(gconstpointer left, gconstpointer right)
{
    const ProfileOperation *a = left, *b = right;
    return g_str_equal(a->op, b->op) && g_strcmp0(a->type, b->type) == 0;
}

static GHashTable *tally_new(void)
{
    return g_hash_table_new_full(tally_hash, tally_equal, g_free, NULL);
}

static void tally_add(GHashTable *tally, ProfileOperation part)
{
    if (part.count == 0)
        return;
    ProfileOperation *sum = g_hash_table_lookup(tally, &part);
    if (sum)
        sum->count += part.count;
    else
        g_hash_table_add(tally, g_memdup2(&part, sizeof part));
}

static int largest_first(gconstpointer left, gconstpointer right)
{
    const ProfileOperation *a = left, *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    int order = g_strcmp0(a->op, b->op);
    return order ? order : g_strcmp0(a->type, b->type);
}

static void tally_to_operations(GHashTable *tally, GArray *operations)
{
    g_array_set_size(operations, 0);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tally);
    for (gpointer entry; g_hash_table_iter_next(&iterator, &entry, NULL);)
        g_array_append_vals(operations, entry, 1);
    g_array_sort(operations, largest_first);
}

static void tally_to_counts(GHashTable *tally, GArray *counts)
{
    g_autoptr(GArray) sorted = g_array_new(false, false, sizeof(ProfileOperation));
    tally_to_operations(tally, sorted);
    g_array_set_size(counts, 0);
    for (uint32_t i = 0; i < sorted->len; i++) {
        const ProfileOperation *entry = &g_array_index(sorted, ProfileOperation, i);
        ProfileCount count = {entry->op, entry->count};
        g_array_append_val(counts, count);
    }
}

static void derive_role(const Profile *profile, const char *role, GArray *operations)
{
    g_autoptr(GHashTable) tally = tally_new();
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row =
            &g_array_index(profile->instructions, ProfileInstruction, i);
        for (uint32_t k = 0;
             g_strcmp0(row->role, role) == 0 && row->operations && k < row->operations->len; k++)
            tally_add(tally, g_array_index(row->operations, ProfileOperation, k));
    }
    tally_to_operations(tally, operations);
}

void profile_derive(Profile *profile)
{
    g_autoptr(GHashTable) opcodes = tally_new();
    g_autoptr(GHashTable) classes = tally_new();
    g_autoptr(GHashTable) operations = tally_new();
    profile->totals = (Cost){0};
    profile->misses = (Misses){0};
    profile->critical_path = profile->timed_path.cycles = 0;
    ProfileFunction *functions = (ProfileFunction *)(void *)profile->functions->data;
    for (uint32_t i = 0; i < profile->functions->len; i++) {
        functions[i].self = (Cost){0};
        functions[i].misses = (Misses){0};
    }

    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row =
            &g_array_index(profile->instructions, ProfileInstruction, i);
        cost_add(&profile->totals, &row->cost);
        misses_add(&profile->misses, &row->misses);
        profile->critical_path += row->on_path;
        profile->timed_path.cycles += row->path_cycles;
        if (row->function != PROFILE_NONE) {
            cost_add(&functions[row->function].self, &row->cost);
            misses_add(&functions[row->function].misses, &row->misses);
        }
        const char *opcode = row->opcode ? row->opcode : "(undecoded)";
        const char *class = row->class ? row->class : "unclassified";
        tally_add(opcodes, (ProfileOperation){opcode, NULL, row->cost.instructions});
        tally_add(classes, (ProfileOperation){class, NULL, row->cost.instructions});
        for (uint32_t k = 0; row->operations && k < row->operations->len; k++)
            tally_add(operations, g_array_index(row->operations, ProfileOperation, k));
    }
    tally_to_counts(opcodes, profile->opcodes);
    tally_to_counts(classes, profile->classes);
    tally_to_operations(operations, profile->operations);
    derive_role(profile, "data", profile->dataflow.data);
    derive_role(profile, "address", profile->dataflow.address);
    derive_role(profile, "control", profile->dataflow.control);
}
