#include "driver/analysis/access_models/shared_fields.h"

#include "driver/analysis/access_models/line_transfers.h"
#include "driver/decode/bits.h"
#include "driver/util/compare.h"

/* Once there are so many sums, those for further lines have no places, and so no field. */
enum { MAX_SUMS = 1 << 18 };

typedef struct {
    const ModelOperand *operand;
    const DataObject *object;
    LinePlaces places;
    SharingCounters transfers;
} OffsetSum;

struct SharedFields {
    GHashTable *sums;
};

SharingCounters line_places_share(LinePlaces places, int place, SharingCounters transfers)
{
    const uint64_t count = (uint64_t)__builtin_popcountll(places.starts);
    const uint64_t before =
        (uint64_t)__builtin_popcountll(places.starts & bits_low((uint32_t)place));
    return (SharingCounters){share_of(transfers.false_sharing, before, 1, count),
                             share_of(transfers.true_sharing, before, 1, count)};
}

static guint hash_sum(const void *data)
{
    const OffsetSum *sum = data;
    const uint64_t key = ((uintptr_t)sum->operand * 31 + sum->object->id) * 8191 + sum->places.line;
    return (guint)(key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static gboolean sums_equal(const void *left, const void *right)
{
    const OffsetSum *a = left, *b = right;
    return a->operand == b->operand && a->object == b->object && a->places.line == b->places.line &&
           a->places.starts == b->places.starts;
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
                       LinePlaces places, SharingCounters transfers)
{
    OffsetSum key = {operand, object, object->has_offsets ? places : (LinePlaces){0}};
    OffsetSum *sum = g_hash_table_lookup(fields->sums, &key);
    if (!sum && g_hash_table_size(fields->sums) >= MAX_SUMS) {
        key.places = (LinePlaces){0};
        sum = g_hash_table_lookup(fields->sums, &key);
    }
    if (!sum) {
        sum = g_memdup2(&key, sizeof key);
        g_hash_table_add(fields->sums, sum);
    }
    sharing_counters_add(&sum->transfers, &transfers);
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
    if (type->kind != KIND_STRUCT)
        return NULL;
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
static const InferredType *type_at(GHashTable *types, const DataObject *object, uint64_t offset)
{
    const BlockGroups *groups = &object->usage.groups;
    const uint32_t group = offset >> GROUP_SHIFT;
    InferredType *inferred = g_hash_table_lookup(types, groups_at(groups, group));
    if (!inferred) {
        inferred = g_new(InferredType, 1);
        *inferred = groups_infer(groups, group);
        g_hash_table_insert(types, (void *)groups_at(groups, group), inferred);
    }
    return inferred;
}

static int compare_rows(const void *left, const void *right, void *unused)
{
    const ProfileSharedAccess *a = left, *b = right;
    if (a->instruction != b->instruction)
        return COMPARE(a->instruction, b->instruction);
    if (a->object != b->object)
        return COMPARE(a->object, b->object);
    const int order = g_strcmp0(a->kind, b->kind);
    return order ? order : g_strcmp0(a->field, b->field);
}

static void add_row(GTree *rows, const ProfileSharedAccess *row)
{

    ProfileSharedAccess *known = g_tree_lookup(rows, row);
    if (known) {
        sharing_counters_add(&known->transfers, &row->transfers);
    } else {
        known = g_memdup2(row, sizeof *row);
        g_tree_insert(rows, known, known);
    }
}

static void add_sum(GTree *rows, ProfileBuilder *builder, GHashTable *types, const OffsetSum *sum)
{
    const ModelOperand *operand = sum->operand;
    const char *writing =
        operand->reads || operand->site->instruction.exclusive ? "update" : "store";
    ProfileSharedAccess row = {builder_instruction(builder, operand->site), sum->object->id,
                               operand->writes ? writing : "load", NULL, sum->transfers};
    const LinePlaces places = sum->places;
    const InferredType *type =
        places.starts
            ? type_at(types, sum->object, places.line + (uint64_t)__builtin_ctzll(places.starts))
            : NULL;
    if (!type || (!type->header && (!type->element || type->element->kind != KIND_STRUCT))) {
        add_row(rows, &row);
        return;
    }
    for (uint64_t left = places.starts; left; left &= left - 1) {
        const int place = __builtin_ctzll(left);
        row.transfers = line_places_share(places, place, sum->transfers);
        if (row.transfers.false_sharing + row.transfers.true_sharing == 0)
            continue;
        row.field = name_field(builder_profile(builder), type,
                               (places.line + (uint64_t)place) & bits_low(GROUP_SHIFT));
        add_row(rows, &row);
    }
}

void shared_fields_write(const SharedFields *fields, ProfileBuilder *builder)
{
    g_autoptr(GHashTable) types = g_hash_table_new_full(NULL, NULL, NULL, free_type);
    g_autoptr(GTree) rows = g_tree_new_full(compare_rows, NULL, g_free, NULL);
    GHashTableIter sums;
    g_hash_table_iter_init(&sums, fields->sums);
    for (void *sum; g_hash_table_iter_next(&sums, &sum, NULL);)
        add_sum(rows, builder, types, sum);
    for (GTreeNode *node = g_tree_node_first(rows); node; node = g_tree_node_next(node))
        g_array_append_vals(builder_profile(builder)->sharing.accesses, g_tree_node_key(node), 1);
}
