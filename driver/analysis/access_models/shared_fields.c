#include "driver/analysis/access_models/shared_fields.h"

#include "driver/decode/bits.h"
#include "driver/util/compare.h"

/* Once there are so many sums, those for further offsets have this offset, and no field. */
enum { MAX_SUMS = 1 << 18 };
#define ANY_OFFSET UINT64_MAX

typedef struct {
    const ModelOperand *operand;
    const DataObject *object;
    uint64_t offset;
    SharingCounters transfers;
} OffsetSum;

struct SharedFields {
    GHashTable *sums;
};

static guint hash_sum(const void *data)
{
    const OffsetSum *sum = data;
    const uint64_t key = ((uintptr_t)sum->operand * 31 + sum->object->id) * 8191 + sum->offset;
    return (guint)(key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static gboolean sums_equal(const void *left, const void *right)
{
    const OffsetSum *a = left, *b = right;
    return a->operand == b->operand && a->object == b->object && a->offset == b->offset;
}

SharedFields *shared_fields_new(void)
{
    SharedFields *fields = g_new(SharedFields, 1);
    fields->sums = g_hash_table_new_full(hash_sum, sums_equal, g_free, NULL);
    return fields;
}

void shared_fields_free(SharedFields *fields)
{
    g_hash_table_unref(fields->sums);
    g_free(fields);
}

void shared_fields_add(SharedFields *fields, const ModelOperand *operand, const DataObject *object,
                       uint64_t offset, const SharingCounters *transfers)
{
    OffsetSum key = {operand, object, object->has_offsets ? offset : ANY_OFFSET};
    OffsetSum *sum = g_hash_table_lookup(fields->sums, &key);
    if (!sum && g_hash_table_size(fields->sums) >= MAX_SUMS) {
        key.offset = ANY_OFFSET;
        sum = g_hash_table_lookup(fields->sums, &key);
    }
    if (!sum) {
        sum = g_memdup2(&key, sizeof key);
        g_hash_table_add(fields->sums, sum);
    }
    sharing_counters_add(&sum->transfers, transfers);
}

static const Member *member_at(const Type *type, uint64_t offset)
{
    for (const Member *member = type->members; member < type->members + type->member_count;
         member++)
        if (offset >= member->offset && (offset - member->offset < member->size ||
                                         (member->size == 0 && member->type->is_flexible)))
            return member;
    return NULL;
}

/* Returns the name of the field in which an offset lies, or NULL. The name ends at a union, since
 * an offset does not tell its members apart. */
static const char *name_field(Profile *profile, const InferredType *inferred, uint64_t offset)
{
    const Type *type = offset < inferred->start ? inferred->header : inferred->element;
    if (!type)
        return NULL;
    if (offset >= inferred->start) {
        offset -= inferred->start;
        if (inferred->repeats && type->size > 0)
            offset %= type->size;
    }
    g_autoptr(GString) name = g_string_new(NULL);
    for (const Member *member; type->kind == KIND_STRUCT && (member = member_at(type, offset));) {
        if (member->name)
            g_string_append_printf(name, "%s%s", name->len ? "." : "", member->name);
        offset -= member->offset;
        type = type_innermost(member->type);
        if (type != member->type && type->kind == KIND_STRUCT && type->size > 0) {
            g_string_append(name, "[]");
            offset %= type->size;
        }
    }
    return name->len ? profile_string(profile, name->str) : NULL;
}

static void free_type(void *inferred)
{
    inferred_type_clear(inferred);
    g_free(inferred);
}

/* `types` keeps the InferredType of each BlockGroup. */
static const char *field_of(Profile *profile, GHashTable *types, const OffsetSum *sum)
{
    if (sum->offset == ANY_OFFSET)
        return NULL;
    const BlockGroups *groups = &sum->object->usage.groups;
    const uint32_t group = sum->offset >> GROUP_SHIFT;
    InferredType *inferred = g_hash_table_lookup(types, groups_at(groups, group));
    if (!inferred) {
        inferred = g_new(InferredType, 1);
        *inferred = groups_infer(groups, group);
        g_hash_table_insert(types, (void *)groups_at(groups, group), inferred);
    }
    return name_field(profile, inferred, sum->offset & bits_low(GROUP_SHIFT));
}

static int compare_rows(const void *left, const void *right)
{
    const ProfileSharedAccess *a = left, *b = right;
    if (a->instruction != b->instruction)
        return COMPARE(a->instruction, b->instruction);
    if (a->object != b->object)
        return COMPARE(a->object, b->object);
    const int order = g_strcmp0(a->kind, b->kind);
    return order ? order : g_strcmp0(a->field, b->field);
}

void shared_fields_write(const SharedFields *fields, ProfileBuilder *builder)
{
    Profile *profile = builder_profile(builder);
    GArray *rows = profile->sharing.accesses;
    g_autoptr(GHashTable) types = g_hash_table_new_full(NULL, NULL, NULL, free_type);
    GHashTableIter sums;
    g_hash_table_iter_init(&sums, fields->sums);
    for (void *key; g_hash_table_iter_next(&sums, &key, NULL);) {
        const OffsetSum *sum = key;
        const char *writing = sum->operand->reads ? "update" : "store";
        const ProfileSharedAccess row = {builder_instruction(builder, sum->operand->site),
                                         sum->object->id, sum->operand->writes ? writing : "load",
                                         field_of(profile, types, sum), sum->transfers};
        g_array_append_val(rows, row);
    }
    g_array_sort(rows, compare_rows);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < rows->len; i++) {
        ProfileSharedAccess *row = &g_array_index(rows, ProfileSharedAccess, i);
        if (i + 1 < rows->len && compare_rows(row, row + 1) == 0)
            sharing_counters_add(&row[1].transfers, &row->transfers);
        else
            g_array_index(rows, ProfileSharedAccess, kept++) = *row;
    }
    g_array_set_size(rows, kept);
}
