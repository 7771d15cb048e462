/* Shows the strides with which data objects were accessed, by instruction and by object. */
#include "reports/tables/memory/strides.h"

#include "reports/document/top_rows.h"
#include "reports/profile/schema/order.h"

/* Rows of the profile's strides are summed if their keys are equal. Unused members are zero. */
typedef struct {
    uint32_t instruction, function, file, line, object;
    const char *kind;
    bool regular;
    int64_t stride;
} Key;

typedef struct {
    Key key;
    uint64_t count, misses;
} Sum;

typedef Key KeyMaker(const Profile *profile, const ProfileStride *row);

static int compare_sums(gconstpointer left, gconstpointer right)
{
    const Key *a = &((const Sum *)left)->key, *b = &((const Sum *)right)->key;
    if (a->object != b->object || a->instruction != b->instruction)
        return ORDER_BY_TWO(a->object, b->object, a->instruction, b->instruction);
    const int orders[] = {
        ORDER(a->function, b->function), ORDER(a->file, b->file),
        ORDER(a->line, b->line),         a->kind == b->kind ? 0 : g_strcmp0(a->kind, b->kind),
        ORDER(b->regular, a->regular),   ORDER(a->stride, b->stride),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

static uint32_t hash_key(const Key *key)
{
    const uint64_t parts[] = {key->instruction, key->function,         key->file,   key->line,
                              key->object,      (uint64_t)key->stride, key->regular};
    uint64_t hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        hash = (hash ^ parts[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(hash >> 32);
}

static bool add_if_equal(Sum *sum, const Sum *part)
{
    if (compare_sums(sum, part) != 0)
        return false;
    sum->count += part->count;
    sum->misses += part->misses;
    return true;
}

/* Returns a Sum for each distinct key, in the order of compare_sums(). */
static GArray *sum_by(const Profile *profile, KeyMaker *key_of)
{
    GArray *sums = g_array_sized_new(false, false, sizeof(Sum), profile->objects.strides->len);
    /* Most rows have the key of a recent sum, which leaves few to sort. */
    enum { RECENT_COUNT = 1 << 16 };
    uint32_t *recent = g_new0(uint32_t, RECENT_COUNT);
    for (uint32_t i = 0; i < profile->objects.strides->len; i++) {
        const ProfileStride *row = &g_array_index(profile->objects.strides, ProfileStride, i);
        const Sum part = {key_of(profile, row), row->count, row->misses.d1};
        uint32_t *index = &recent[hash_key(&part.key) % RECENT_COUNT];
        if (*index < sums->len && add_if_equal(&g_array_index(sums, Sum, *index), &part))
            continue;
        *index = sums->len;
        g_array_append_val(sums, part);
    }
    g_free(recent);
    g_array_sort(sums, compare_sums);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < sums->len; i++) {
        const Sum *part = &g_array_index(sums, Sum, i);
        if (kept == 0 || !add_if_equal(&g_array_index(sums, Sum, kept - 1), part))
            g_array_index(sums, Sum, kept++) = *part;
    }
    return g_array_set_size(sums, kept);
}

static const ProfileInstruction *instruction_of(const Profile *profile, const ProfileStride *row)
{
    static const ProfileInstruction unknown = {PROFILE_NONE, PROFILE_NONE, PROFILE_NONE};
    return row->instruction == PROFILE_NONE
               ? &unknown
               : &g_array_index(profile->instructions, ProfileInstruction, row->instruction);
}

static Key by_operand(const Profile *profile, const ProfileStride *row)
{
    return (Key){.instruction = row->instruction, .kind = row->kind};
}

static Key by_object_and_stride(const Profile *profile, const ProfileStride *row)
{
    return (Key){
        .object = row->object, .regular = row->regular, .stride = row->regular ? row->stride : 0};
}

/* Code without line information is grouped by function. */
static Key by_line_object_and_stride(const Profile *profile, const ProfileStride *row)
{
    const ProfileInstruction *at = instruction_of(profile, row);
    const bool has_line = profile_has_line(at->file, at->line);
    Key key = by_object_and_stride(profile, row);
    key.function = has_line ? PROFILE_NONE : at->function;
    key.file = has_line ? at->file : PROFILE_NONE;
    key.line = has_line ? at->line : 0;
    return key;
}

static const char *object_label(const Labels *labels, uint32_t object)
{
    const char *label = labels_object_brief(labels, object);
    return label ? label : "(unknown)";
}

/* Returns a sentence on the source line and stride with the most D1 misses or, without misses, the
 * most accesses. `all_accesses` is the sum over all strides, in which a read-modify-write counts
 * once. */
static char *headline(const Labels *labels, uint64_t all_accesses)
{
    const uint64_t all_misses = labels->profile->counters.cache.d1;
    g_autoptr(GArray) sums = sum_by(labels->profile, by_line_object_and_stride);
    const Sum *top = NULL;
    for (uint32_t i = 0; i < sums->len; i++) {
        const Sum *sum = &g_array_index(sums, Sum, i);
        if (!top ||
            (sum->misses != top->misses ? sum->misses > top->misses : sum->count > top->count))
            top = sum;
    }
    if (!top || all_accesses == 0)
        return NULL;
    const Cell cell =
        all_misses ? cell_share(top->misses, all_misses) : cell_share(top->count, all_accesses);
    g_autofree char *share = cell_display(&cell);
    g_autofree char *line = labels_line(labels, top->key.file, top->key.line);
    g_autofree char *stride = display_signed(top->key.stride);
    const char *place = line ? line : labels_function(labels, top->key.function);
    const char *object = object_label(labels, top->key.object);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s of %s: %s ", share, all_misses ? "D1 misses" : "accesses",
                    place ? place : "code in no function");
    if (!top->key.regular)
        g_string_append_printf(text, "accesses %s with no regular stride", object);
    else if (top->key.stride == 0)
        g_string_append_printf(text, "returns to the same address in %s (stride 0)", object);
    else
        g_string_append_printf(text, "walks %s with stride %s", object, stride);
    return g_string_free(text, false);
}

/* clang-format off */
#define STRIDE_COLUMNS {.key = "regular"}, {.key = "stride"}, {.title = "Stride"}
#define STRIDE_CELLS(at)                                                                           \
    cell_text((at)->regular ? "true" : "false"),                                                   \
    cell_if((at)->regular, cell_signed((at)->stride)),                                             \
    (at)->regular ? cell_signed((at)->stride) : cell_text("irregular")
/* clang-format on */

static void tables_strides(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "d1_misses", .title = "D1 misses", .needs = PART_CACHE},
        {.key = "d1_percent", .title = "Share", .needs = PART_CACHE},
        {.key = "ll_misses", .needs = PART_CACHE},
        {.key = "count", .title = "Accesses"},
        {.key = "percent"},
        {.key = "operand_percent", .title = "Of instruction"},
        STRIDE_COLUMNS,
        {.key = "kind", .title = "Kind", .optional = true},
        {.key = "object", .title = "Object", .elision = ELIDE_END},
        {.key = "instruction"},
        LOCATION_COLUMNS,
    };
    const Profile *profile = labels->profile;
    TABLE_SET_COLUMNS(table, columns);
    g_autoptr(GArray) operands = sum_by(profile, by_operand);
    uint64_t all_accesses = 0;
    for (uint32_t i = 0; i < operands->len; i++)
        all_accesses += g_array_index(operands, Sum, i).count;
    const uint64_t all_misses = profile->counters.cache.d1;
    g_autoptr(TopRows) top = top_rows_new(table);
    for (uint32_t i = 0; i < profile->objects.strides->len; i++) {
        const ProfileStride *row = &g_array_index(profile->objects.strides, ProfileStride, i);
        if (!top_rows_admit(top, (RowRank){row->misses.d1, row->count},
                            all_misses ? cell_share(row->misses.d1, all_misses)
                                       : cell_share(row->count, all_accesses)))
            continue;
        const ProfileInstruction *at = instruction_of(profile, row);
        guint operand = 0;
        g_array_binary_search(operands, &(Sum){by_operand(profile, row)}, compare_sums, &operand);
        TABLE_ADD(table, cell_count(row->misses.d1), cell_share(row->misses.d1, all_misses),
                  cell_count(row->misses.ll), cell_count(row->count),
                  cell_share(row->count, all_accesses),
                  cell_share(row->count, g_array_index(operands, Sum, operand).count),
                  STRIDE_CELLS(row), cell_text(row->kind),
                  cell_text(object_label(labels, row->object)), cell_text(at->text),
                  LOCATION_CELLS(table, labels, at));
    }
    table_sort_by_two(table, "d1_misses", "count");
    table->subtitle = table_keep(table, headline(labels, all_accesses));
    if (table->rows->len)
        table_remark(table, "Strides are in bytes. 'Of instruction' is the stride's share of that "
                            "instruction's accesses.");
}

static void tables_patterns(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "object", .title = "Object", .elision = ELIDE_END},
        STRIDE_COLUMNS,
        {.key = "count", .title = "Accesses"},
        {.key = "object_count"},
        {.key = "object_percent", .title = "Of object's accesses"},
        {.key = "d1_misses", .needs = PART_CACHE},
        {.key = "object_d1_misses", .needs = PART_CACHE},
        {.key = "object_d1_percent", .title = "Of object's D1 misses", .needs = PART_CACHE},
    };
    TABLE_SET_COLUMNS(table, columns);
    table->shares_overlap = true;
    g_autoptr(GArray) sums = sum_by(labels->profile, by_object_and_stride);
    for (uint32_t i = 0; i < sums->len;) {
        const Sum *top = &g_array_index(sums, Sum, i);
        uint64_t count = 0, misses = 0;
        for (; i < sums->len && g_array_index(sums, Sum, i).key.object == top->key.object; i++) {
            const Sum *sum = &g_array_index(sums, Sum, i);
            count += sum->count;
            misses += sum->misses;
            if (sum->count > top->count)
                top = sum;
        }
        TABLE_ADD(table, cell_text(object_label(labels, top->key.object)), STRIDE_CELLS(&top->key),
                  cell_count(top->count), cell_count(count), cell_share(top->count, count),
                  cell_count(top->misses), cell_count(misses), cell_share(top->misses, misses));
    }
    table_sort_by_two(table, "object_d1_misses", "object_count");
}

const TableKind stride_tables[] = {
    {"patterns", "Dominant stride by data object", tables_patterns, .on_screen = tables_always,
     .needs = PART_OBJECTS},
    {"strides", "Strides by load and store", tables_strides, .on_screen = tables_always,
     .needs = PART_OBJECTS},
    {0},
};
