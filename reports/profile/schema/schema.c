#include "reports/profile/schema/schema.h"

#include <string.h>

static void init_members(const Schema *schema, void *object)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const SchemaField *field = &schema->fields[i];
        void *member = (char *)object + field->offset;
        if (field->type == FIELD_INDEX)
            *(uint32_t *)member = PROFILE_NONE;
        else if (field->type == FIELD_STRINGS)
            *(GPtrArray **)member = g_ptr_array_new();
        else if (schema_is_struct(field))
            init_members(field->schema, member);
        else if (field->type == FIELD_ROWS && !field->sparse)
            *(GArray **)member = g_array_new(false, true, field->schema->size);
    }
}

void schema_init(const Schema *schema, void *object)
{
    memset(object, 0, schema->size);
    init_members(schema, object);
}

/* Frees the arrays of `count` structs that lie `stride` bytes apart. It goes by field and then by
 * struct, since most fields own nothing, and a large profile has millions of rows. */
static void clear_each(const Schema *schema, char *first, size_t stride, uint32_t count)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const SchemaField *field = &schema->fields[i];
        char *members = first + field->offset;
        if (schema_is_struct(field))
            clear_each(field->schema, members, stride, count);
        for (uint32_t k = 0; field->type == FIELD_STRINGS && k < count; k++)
            g_ptr_array_unref(*(GPtrArray **)(void *)(members + k * stride));
        for (uint32_t k = 0; field->type == FIELD_ROWS && k < count; k++) {
            GArray *rows = *(GArray **)(void *)(members + k * stride);
            if (rows && rows->len > 0)
                clear_each(field->schema, rows->data, field->schema->size, rows->len);
            if (rows)
                g_array_unref(rows);
        }
    }
}

void schema_clear(const Schema *schema, void *object)
{
    clear_each(schema, object, 0, 1);
}

/* The result has no key if there is no such field. */
static SchemaField search(const Schema *schema, const char *key)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        SchemaField found = schema->fields[i];
        if (found.type == FIELD_GROUP) {
            found = search(found.schema, key);
            found.offset += schema->fields[i].offset;
        }
        if (g_strcmp0(found.key, key) == 0)
            return found;
    }
    return (SchemaField){0};
}

SchemaField schema_find(const Schema *schema, const char *key)
{
    const SchemaField found = search(schema, key);
    g_assert(found.key);
    return found;
}

bool schema_settings_agree(const Schema *schema, const void *a, const void *b)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const SchemaField *field = &schema->fields[i];
        const void *left = (const char *)a + field->offset,
                   *right = (const char *)b + field->offset;
        if (field->merge == MERGE_SETTING && *(const uint64_t *)left != *(const uint64_t *)right)
            return false;
        if (schema_is_struct(field) && !schema_settings_agree(field->schema, left, right))
            return false;
    }
    return true;
}

void schema_visit(const Schema *schema, void *object, SchemaVisitor *visit, void *context)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const SchemaField *field = &schema->fields[i];
        void *member = (char *)object + field->offset;
        const GArray *rows = field->type == FIELD_ROWS ? *(GArray **)member : NULL;
        for (uint32_t row = 0; rows && row < rows->len; row++)
            schema_visit(field->schema, schema_row(field->schema, rows, row), visit, context);
        if (schema_is_struct(field))
            schema_visit(field->schema, member, visit, context);
        visit(field, member, context);
    }
}
