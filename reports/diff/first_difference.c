/* Walks the schema, so whatever a profile saves is compared, under the name that its JSON has. */
#include "reports/diff/first_difference.h"

#include <inttypes.h>
#include <string.h>

#include "reports/labels/labels.h"
#include "reports/profile/schema/schema.h"
#include "reports/util/display.h"

typedef struct {
    const Profile *profiles[2];
    const char *labels[2];
    /* Indexes are ignored at first, because one extra row shifts them in many other rows, which
     * would then be reported in its place. */
    bool ignores_indexes;
    bool has_threads; /* Several threads were counted. */
} Comparison;

static char *compare_objects(const Comparison *comparison, const Schema *schema, const void *a,
                             const void *b);

/* Takes ownership of the values. */
static char *contrast(const Comparison *comparison, const char *what, char *a, char *b)
{
    char *text = g_strdup_printf("%s is %s %s and %s %s", what, a, comparison->labels[0], b,
                                 comparison->labels[1]);
    g_free(a);
    g_free(b);
    return text;
}

static char *quote(const char *text)
{
    return text ? g_strdup_printf("'%s'", text) : g_strdup("absent");
}

static char *show_value(const SchemaField *field, const void *member)
{
    if (field->type == FIELD_COUNT)
        return display_count(*(const uint64_t *)member);
    if (field->type == FIELD_SIGNED)
        return display_signed(*(const int64_t *)member);
    if (field->type == FIELD_ADDRESS)
        return g_strdup_printf("0x%" PRIx64, *(const uint64_t *)member);
    if (field->type == FIELD_FLAG)
        return g_strdup(*(const bool *)member ? "true" : "false");
    if (field->type == FIELD_STRING)
        return quote(*(const char *const *)member);
    if (field->type == FIELD_SCALAR)
        return ((const Scalar *)member)->kind ? scalar_text(*(const Scalar *)member) : quote(NULL);
    if (field->type == FIELD_NUMBERS)
        return number_list_text(member, ",");
    const uint32_t number = *(const uint32_t *)member;
    return number == PROFILE_NONE ? quote(NULL) : g_strdup_printf("%" PRIu32, number);
}

static bool values_equal(const SchemaField *field, const void *a, const void *b)
{
    if (field->type == FIELD_STRING)
        return g_strcmp0(*(const char *const *)a, *(const char *const *)b) == 0;
    if (field->type == FIELD_COUNT || field->type == FIELD_SIGNED || field->type == FIELD_ADDRESS)
        return *(const uint64_t *)a == *(const uint64_t *)b;
    if (field->type == FIELD_FLAG)
        return *(const bool *)a == *(const bool *)b;
    if (field->type == FIELD_SCALAR || field->type == FIELD_NUMBERS) {
        g_autofree char *left = show_value(field, a), *right = show_value(field, b);
        return g_str_equal(left, right);
    }
    return *(const uint32_t *)a == *(const uint32_t *)b;
}

static char *compare_strings(const Comparison *comparison, const char *key, const GPtrArray *a,
                             const GPtrArray *b)
{
    for (uint32_t i = 0; i < MAX(a->len, b->len); i++) {
        const char *left = i < a->len ? a->pdata[i] : NULL;
        const char *right = i < b->len ? b->pdata[i] : NULL;
        if (g_strcmp0(left, right) != 0) {
            g_autofree char *what = g_strdup_printf("%s[%" PRIu32 "]", key, i);
            return contrast(comparison, what, quote(left), quote(right));
        }
    }
    return NULL;
}

/* A row is named by its first member if that is a string on which both profiles agree, and
 * otherwise by its index. */
static char *name_row(const Schema *schema, const void *a, const void *b, uint32_t index)
{
    const SchemaField *first = &schema->fields[0];
    const char *name =
        first->type == FIELD_STRING ? G_STRUCT_MEMBER(const char *, a, first->offset) : NULL;
    if (name && g_strcmp0(name, G_STRUCT_MEMBER(const char *, b, first->offset)) == 0)
        return g_strdup(name);
    return g_strdup_printf("%" PRIu32, index);
}

static char *compare_rows(const Comparison *comparison, const SchemaField *field, const GArray *a,
                          const GArray *b)
{
    const uint32_t lengths[] = {a ? a->len : 0, b ? b->len : 0};
    for (uint32_t i = 0; i < lengths[0] && i < lengths[1]; i++) {
        const void *left = schema_row(field->schema, a, i);
        const void *right = schema_row(field->schema, b, i);
        g_autofree char *inner = compare_objects(comparison, field->schema, left, right);
        g_autofree char *name = inner ? name_row(field->schema, left, right, i) : NULL;
        if (inner)
            return g_strdup_printf("%s[%s].%s", field->key, name, inner);
    }
    if (lengths[0] == lengths[1])
        return NULL;
    g_autofree char *what = g_strconcat("the number of ", field->key, NULL);
    return contrast(comparison, what, display_count(lengths[0]), display_count(lengths[1]));
}

static char *compare_members(const Comparison *comparison, const SchemaField *field, const void *a,
                             const void *b)
{
    if (field->type == FIELD_STRINGS)
        return compare_strings(comparison, field->key, *(GPtrArray *const *)a,
                               *(GPtrArray *const *)b);
    if (field->type == FIELD_ROWS)
        return compare_rows(comparison, field, *(GArray *const *)a, *(GArray *const *)b);
    if (field->type == FIELD_GROUP)
        return compare_objects(comparison, field->schema, a, b);
    if (field->type == FIELD_OBJECT) {
        g_autofree char *inner = compare_objects(comparison, field->schema, a, b);
        return inner ? g_strconcat(field->key, ".", inner, NULL) : NULL;
    }
    if ((field->type == FIELD_INDEX && comparison->ignores_indexes) || values_equal(field, a, b))
        return NULL;
    return contrast(comparison, field->key, show_value(field, a), show_value(field, b));
}

/* With several threads, timing decides the numbers of calls, the order of calling contexts,
 * which of two equally deep stacks came first, and when the heap's peak was. */
static bool depends_on_timing(const Comparison *comparison, const SchemaField *field)
{
    static const char *const keys[] = {"worst_call",       "difference", "call_tree",
                                       "stack_peak_calls", "peak_time",  NULL};
    return comparison->has_threads && field->key && g_strv_contains(keys, field->key);
}

static char *compare_objects(const Comparison *comparison, const Schema *schema, const void *a,
                             const void *b)
{
    char *difference = NULL;
    for (size_t i = 0; !difference && i < schema->field_count; i++) {
        const SchemaField *field = &schema->fields[i];
        if ((schema != &profile_schema || g_strcmp0(field->key, "engine") != 0) &&
            !depends_on_timing(comparison, field))
            difference = compare_members(comparison, field, (const char *)a + field->offset,
                                         (const char *)b + field->offset);
    }
    return difference;
}

/* A kind of row that has an identity of its own, by which it is matched and described. */
typedef struct {
    const char *array; /* This is the JSON key of the rows' array. */
    bool (*is_same)(const Profile *, const void *, const Profile *, const void *);
    char *(*describe)(const Labels *labels, const void *row);
    char *(*contrast_lone)(const Comparison *comparison, const void *row, int side);
} Subject;

static const char *module_of(const Profile *profile, const ProfileInstruction *row)
{
    return labels_module_path(&(Labels){profile}, row->module);
}

static bool is_same_instruction(const Profile *first, const void *a, const Profile *second,
                                const void *b)
{
    const ProfileInstruction *left = a, *right = b;
    return left->offset == right->offset && g_strcmp0(left->bytes, right->bytes) == 0 &&
           g_strcmp0(module_of(first, left), module_of(second, right)) == 0;
}

static char *describe_instruction(const Labels *labels, const void *data)
{
    const ProfileInstruction *row = data;
    const char *module = labels_module(labels, row->module);
    const char *function = labels_function(labels, row->function);
    g_autofree char *line = labels_line(labels, row->file, row->line);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s+0x%" PRIx64, module ? module : "(unknown)", row->offset);
    if (function)
        g_string_append_printf(text, " in %s", function);
    if (line)
        g_string_append_printf(text, " at %s", line);
    if (row->text)
        g_string_append_printf(text, ", '%s'", row->text);
    return g_string_free(text, false);
}

static char *contrast_lone_instruction(const Comparison *comparison, const void *row, int side)
{
    uint64_t counts[2] = {0};
    counts[side] = ((const ProfileInstruction *)row)->cost.instructions;
    return contrast(comparison, "count", display_count(counts[0]), display_count(counts[1]));
}

static bool is_same_allocation(const Profile *first, const void *a, const Profile *second,
                               const void *b)
{
    return ((const ProfileAllocation *)a)->id == ((const ProfileAllocation *)b)->id;
}

static char *describe_allocation(const Labels *labels, const void *data)
{
    const ProfileAllocation *row = data;
    const GArray *sites = labels->profile->heap.sites;
    g_autofree char *size = display_quantity(row->size, "byte");
    g_autofree char *site =
        row->site == PROFILE_NONE
            ? NULL
            : labels_frame(labels, &g_array_index(sites, ProfileSite, row->site).frame);
    return g_strdup_printf("block %" PRIu64 " of %s from %s", row->id, size,
                           site ? site : "an unknown site");
}

static char *contrast_lone_row(const Comparison *comparison, const void *row, int side)
{
    return g_strconcat("it is listed only ", comparison->labels[side], NULL);
}

static bool is_same_object(const Profile *first, const void *a, const Profile *second,
                           const void *b)
{
    const ProfileObject *left = a, *right = b;
    return g_strcmp0(left->area, right->area) == 0 && g_strcmp0(left->name, right->name) == 0 &&
           left->frame.line == right->frame.line && left->frame.offset == right->frame.offset;
}

static char *describe_object(const Labels *labels, const void *row)
{
    g_autofree char *label = labels_object(labels, row);
    return g_strconcat("object ", label, NULL);
}

static bool is_same_field(const Profile *first, const void *a, const Profile *second, const void *b)
{
    const ProfileField *left = a, *right = b;
    return g_strcmp0(left->type, right->type) == 0 && g_strcmp0(left->field, right->field) == 0;
}

static char *describe_field(const Labels *labels, const void *data)
{
    const ProfileField *row = data;
    const char *object = labels_object_brief(labels, row->object);
    return g_strdup_printf("field %s of %s", row->field, object ? object : row->type);
}

static bool is_same_stride(const Profile *first, const void *a, const Profile *second,
                           const void *b)
{
    const ProfileStride *left = a, *right = b;
    return left->instruction == right->instruction && left->object == right->object;
}

static char *describe_stride(const Labels *labels, const void *data)
{
    const ProfileStride *row = data;
    const GArray *code = labels->profile->instructions;
    const char *object = labels_object_brief(labels, row->object);
    g_autofree char *instruction =
        row->instruction == PROFILE_NONE
            ? g_strdup("(unknown)")
            : describe_instruction(labels,
                                   &g_array_index(code, ProfileInstruction, row->instruction));
    return g_strdup_printf("a stride through %s by %s", object ? object : "(unknown)", instruction);
}

static const Subject subjects[] = {
    {"instructions", is_same_instruction, describe_instruction, contrast_lone_instruction},
    {"allocations", is_same_allocation, describe_allocation, contrast_lone_row},
    {"objects", is_same_object, describe_object, contrast_lone_row},
    {"fields", is_same_field, describe_field, contrast_lone_row},
    {"strides", is_same_stride, describe_stride, contrast_lone_row},
};

/* Returns NULL for an index past the last row. */
static const void *row_of(const SchemaField *array, const Profile *profile, uint32_t index)
{
    const GArray *rows = G_STRUCT_MEMBER(const GArray *, profile, array->offset);
    return index < rows->len ? schema_row(array->schema, rows, index) : NULL;
}

/* Tells whether one side has a row at `index` that the other side has neither there nor later. */
static bool is_lone(const Comparison *comparison, const Subject *subject, const SchemaField *array,
                    int side, uint32_t index)
{
    const Profile *own = comparison->profiles[side], *other = comparison->profiles[!side];
    const void *row = row_of(array, own, index);
    for (const void *match; row && (match = row_of(array, other, index)); index++)
        if (subject->is_same(own, row, other, match))
            return false;
    return row != NULL;
}

/* Takes ownership of `difference`. */
static char *blame(const Subject *subject, const Profile *profile, const void *row,
                   char *difference)
{
    g_autoptr(Labels) labels = labels_new(profile);
    g_autofree char *description = subject->describe(labels, row);
    char *text = g_strconcat(description, ": ", difference, NULL);
    g_free(difference);
    return text;
}

static char *compare_subject(const Comparison *comparison, const Subject *subject,
                             const SchemaField *array)
{
    const Profile *const *profiles = comparison->profiles;
    for (uint32_t i = 0;; i++) {
        const void *rows[] = {row_of(array, profiles[0], i), row_of(array, profiles[1], i)};
        for (int side = 0; side < 2; side++)
            if (is_lone(comparison, subject, array, side, i))
                return blame(subject, profiles[side], rows[side],
                             subject->contrast_lone(comparison, rows[side], side));
        if (!rows[0] || !rows[1] || !subject->is_same(profiles[0], rows[0], profiles[1], rows[1]))
            return NULL; /* The rows have ended, or differ only in their order. */
        char *difference = compare_objects(comparison, array->schema, rows[0], rows[1]);
        if (difference)
            return blame(subject, profiles[0], rows[0], difference);
    }
}

char *compare_profiles(const Profile *first, const char *first_label, const Profile *second,
                       const char *second_label)
{
    Comparison comparison = {
        {first, second}, {first_label, second_label}, true, first->threads->len > 1};
    for (size_t i = 0; i < G_N_ELEMENTS(subjects); i++) {
        const SchemaField array = schema_find(&profile_schema, subjects[i].array);
        char *difference = compare_subject(&comparison, &subjects[i], &array);
        if (difference)
            return difference;
    }
    comparison.ignores_indexes = false;
    return compare_objects(&comparison, &profile_schema, first, second);
}
