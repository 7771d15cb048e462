#include "reports/profile/named_sums.h"

enum { RECENT_COUNT = 509 };

typedef struct {
    const char *op, *type;
    ProfileOperation *sum;
} Recent;

struct NamedSums {
    GHashTable *all; /* This is a set of ProfileOperation. */
    /* Rows share a few copies of each name, so their addresses spare most hashing of text. */
    Recent recent[RECENT_COUNT];
};

static guint hash_names(gconstpointer key)
{
    const ProfileOperation *entry = key;
    return g_str_hash(entry->op) * 31 + (entry->type ? g_str_hash(entry->type) : 0);
}

static gboolean names_equal(gconstpointer left, gconstpointer right)
{
    const ProfileOperation *a = left, *b = right;
    return g_str_equal(a->op, b->op) && g_strcmp0(a->type, b->type) == 0;
}

NamedSums *named_sums_new(void)
{
    NamedSums *sums = g_new0(NamedSums, 1);
    sums->all = g_hash_table_new_full(hash_names, names_equal, g_free, NULL);
    return sums;
}

void named_sums_free(NamedSums *sums)
{
    g_hash_table_unref(sums->all);
    g_free(sums);
}

static ProfileOperation *sum_named(NamedSums *sums, const ProfileOperation *names)
{
    ProfileOperation *sum = g_hash_table_lookup(sums->all, names);
    if (!sum) {
        sum = g_new(ProfileOperation, 1);
        *sum = (ProfileOperation){names->op, names->type};
        g_hash_table_add(sums->all, sum);
    }
    return sum;
}

void named_sums_add(NamedSums *sums, const ProfileOperation *part)
{
    if (part->count == 0)
        return;
    Recent *recent =
        &sums->recent[((uintptr_t)part->op * 31 + (uintptr_t)part->type) % RECENT_COUNT];
    if (!recent->sum || recent->op != part->op || recent->type != part->type) {
        recent->op = part->op;
        recent->type = part->type;
        recent->sum = sum_named(sums, part);
    }
    recent->sum->count += part->count;
}

void named_sums_to_operations(const NamedSums *sums, GArray *operations)
{
    g_array_set_size(operations, 0);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sums->all);
    for (gpointer entry; g_hash_table_iter_next(&iterator, &entry, NULL);)
        g_array_append_vals(operations, entry, 1);
    g_array_sort(operations, profile_operation_order);
}

void named_sums_to_counts(const NamedSums *sums, GArray *counts)
{
    g_autoptr(GArray) sorted = g_array_new(false, false, sizeof(ProfileOperation));
    named_sums_to_operations(sums, sorted);
    g_array_set_size(counts, 0);
    for (uint32_t i = 0; i < sorted->len; i++) {
        const ProfileOperation *entry = &g_array_index(sorted, ProfileOperation, i);
        ProfileCount count = {entry->op, entry->count};
        g_array_append_val(counts, count);
    }
}
