#include "reports/profile/schema/merger.h"

#include <string.h>

enum { MAX_KEY_NUMBERS = 12 };

/* Identifies a row of `rows`. Strings and indexes are the sum's, so each member is one number. */
typedef struct {
    const GArray *rows;
    uint32_t count;
    uint64_t numbers[MAX_KEY_NUMBERS];
} RowKey;

static guint hash_key(gconstpointer data)
{
    const RowKey *key = data;
    uint64_t hash = (uintptr_t)key->rows;
    for (uint32_t i = 0; i < key->count; i++)
        hash = (hash ^ key->numbers[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (guint)(hash >> 32);
}

static gboolean keys_equal(gconstpointer left, gconstpointer right)
{
    const RowKey *a = left, *b = right;
    return a->rows == b->rows && a->count == b->count &&
           memcmp(a->numbers, b->numbers, a->count * sizeof *a->numbers) == 0;
}

static uint32_t look_up(GHashTable *table, const RowKey *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
}

static void store(GHashTable *table, const RowKey *key, uint32_t value)
{
    g_hash_table_insert(table, g_memdup2(key, sizeof *key), GUINT_TO_POINTER(value));
}

static void extend_key(RowKey *key, uint64_t number)
{
    g_assert(key->count < MAX_KEY_NUMBERS);
    key->numbers[key->count++] = number;
}

Merger merger_make(GStringChunk *strings)
{
    return (Merger){
        .strings = strings,
        .rows = g_hash_table_new_full(hash_key, keys_equal, g_free, NULL),
        .namesakes = g_hash_table_new_full(hash_key, keys_equal, g_free, NULL),
        .indexes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
    };
}

void merger_clear(Merger *merger)
{
    g_hash_table_unref(merger->rows);
    g_hash_table_unref(merger->namesakes);
    g_hash_table_unref(merger->indexes);
}

void merger_next_input(Merger *merger, uint64_t calls, uint64_t clock)
{
    merger->input_calls = calls;
    merger->clock_base = clock;
    merger->thread_base = merger->last_thread;
    g_hash_table_remove_all(merger->namesakes);
    g_hash_table_remove_all(merger->indexes);
}

const char *merger_string(Merger *merger, const char *text)
{
    return text ? g_string_chunk_insert_const(merger->strings, text) : NULL;
}

uint32_t merger_index(const Merger *merger, const char *array, uint32_t index)
{
    const uint32_t *map =
        index == PROFILE_NONE ? NULL : g_hash_table_lookup(merger->indexes, array);
    return map ? map[index] : PROFILE_NONE;
}

/* A shift keeps the gaps, which stand for uncounted threads: those may have allocated. */
uint32_t merger_thread(Merger *merger, uint32_t number)
{
    if (number == 0 || number == PROFILE_NONE)
        return number;
    if (number >= PROFILE_NONE - merger->thread_base)
        merger->overflowed = true;
    number += merger->thread_base;
    merger->last_thread = MAX(merger->last_thread, number);
    return number;
}

/* Returns a member that is neither a struct nor an array, in the sum's terms. */
static uint64_t translate(Merger *merger, const SchemaField *field, const void *member)
{
    switch (field->type) {
    case FIELD_STRING:
        return (uintptr_t)merger_string(merger, *(const char *const *)member);
    case FIELD_INDEX:
        return merger_index(merger, field->target, *(const uint32_t *)member);
    case FIELD_NUMBER:
        return *(const uint32_t *)member;
    case FIELD_FLAG:
        return *(const bool *)member;
    default:
        return *(const uint64_t *)member;
    }
}

static void copy_value(Merger *merger, const SchemaField *field, void *sum, const void *input)
{
    if (field->type == FIELD_STRINGS) {
        const GPtrArray *strings = *(GPtrArray *const *)input;
        for (uint32_t i = 0; i < strings->len; i++)
            g_ptr_array_add(*(GPtrArray **)sum, (gpointer)merger_string(merger, strings->pdata[i]));
    } else if (field->type == FIELD_STRING) {
        *(const char **)sum = merger_string(merger, *(const char *const *)input);
    } else if (field->type == FIELD_INDEX || field->type == FIELD_NUMBER) {
        *(uint32_t *)sum = (uint32_t)translate(merger, field, input);
    } else if (field->type == FIELD_SCALAR) {
        *(Scalar *)sum = *(const Scalar *)input;
    } else if (field->type == FIELD_NUMBERS) {
        *(NumberList *)sum = *(const NumberList *)input;
    } else if (field->type == FIELD_FLAG) {
        *(bool *)sum = *(const bool *)input;
    } else {
        *(uint64_t *)sum = *(const uint64_t *)input;
    }
}

static void collect_key(Merger *merger, const Schema *schema, const void *row, RowKey *key)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const SchemaField *field = &schema->fields[i];
        const void *member = (const char *)row + field->offset;
        if (field->merge == MERGE_KEY && schema_is_struct(field))
            collect_key(merger, field->schema, member, key);
        else if (field->merge == MERGE_KEY)
            extend_key(key, translate(merger, field, member));
    }
    if (schema->identify)
        extend_key(key, schema->identify(merger, row));
}

static void add_members(Merger *merger, const Schema *schema, void *sum, const void *input,
                        bool is_first, bool is_in_row);

static MergedRow append_row(Merger *merger, const Schema *schema, GArray *sums, const void *input)
{
    const uint32_t index = sums->len;
    void *row = schema_row(schema, g_array_set_size(sums, index + 1), index);
    schema_init(schema, row);
    add_members(merger, schema, row, input, true, true);
    return (MergedRow){row, index, true};
}

MergedRow merger_add_row(Merger *merger, const Schema *schema, GArray *sums, const void *input,
                         uint64_t detail)
{
    RowKey key = {sums};
    collect_key(merger, schema, input, &key);
    if (detail)
        extend_key(&key, detail);
    if (key.count == 0)
        return append_row(merger, schema, sums, input);
    if (schema->has_namesakes) {
        const uint32_t earlier = look_up(merger->namesakes, &key);
        store(merger->namesakes, &key, earlier + 1);
        extend_key(&key, earlier);
    }
    const uint32_t index = look_up(merger->rows, &key) - 1;
    if (index == PROFILE_NONE) {
        store(merger->rows, &key, sums->len + 1);
        return append_row(merger, schema, sums, input);
    }
    void *row = schema_row(schema, sums, index);
    add_members(merger, schema, row, input, false, true);
    return (MergedRow){row, index, false};
}

void merger_add_array(Merger *merger, const SchemaField *array, GArray *sums, const GArray *inputs)
{
    uint32_t *map = g_new(uint32_t, inputs->len);
    g_hash_table_insert(merger->indexes, (gpointer)array->key, map);
    for (uint32_t i = 0; i < inputs->len; i++)
        map[i] =
            merger_add_row(merger, array->schema, sums, schema_row(array->schema, inputs, i), 0)
                .index;
}

/* Adds an array that lies inside a row. With MERGE_FIRST its rows are copied as they are. */
static void add_inner_rows(Merger *merger, const SchemaField *field, GArray **sums,
                           const GArray *inputs)
{
    if (inputs && !*sums)
        *sums = g_array_new(false, true, field->schema->size);
    for (uint32_t i = 0; inputs && i < inputs->len; i++) {
        const void *input = schema_row(field->schema, inputs, i);
        if (field->merge == MERGE_FIRST)
            append_row(merger, field->schema, *sums, input);
        else
            merger_add_row(merger, field->schema, *sums, input, 0);
    }
}

static void add_member(Merger *merger, const SchemaField *field, void *sum, const void *input,
                       bool is_first, bool is_in_row)
{
    if (field->merge == MERGE_BY_HAND || (field->merge == MERGE_FIRST && !is_first))
        return;
    if (schema_is_struct(field))
        add_members(merger, field->schema, sum, input, is_first, is_in_row);
    else if (field->type == FIELD_ROWS && is_in_row)
        add_inner_rows(merger, field, sum, *(GArray *const *)input);
    else if (field->type == FIELD_ROWS)
        merger_add_array(merger, field, *(GArray **)sum, *(GArray *const *)input);
    else if (field->type == FIELD_COUNT && field->merge == MERGE_BY_TYPE)
        merger_count(merger, sum, *(const uint64_t *)input);
    else if (field->merge == MERGE_MAX)
        *(uint64_t *)sum = MAX(*(uint64_t *)sum, *(const uint64_t *)input);
    else if (field->merge == MERGE_ANY)
        *(bool *)sum |= *(const bool *)input;
    else if (is_first)
        copy_value(merger, field, sum, input);
}

static void add_members(Merger *merger, const Schema *schema, void *sum, const void *input,
                        bool is_first, bool is_in_row)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const SchemaField *field = &schema->fields[i];
        if (merger->has[field->part])
            add_member(merger, field, (char *)sum + field->offset,
                       (const char *)input + field->offset, is_first, is_in_row);
    }
    if (schema->merge)
        schema->merge(merger, sum, input);
}

void merger_add(Merger *merger, const Schema *schema, void *sum, const void *input, bool is_first)
{
    add_members(merger, schema, sum, input, is_first, false);
}
