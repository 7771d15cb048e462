#include "reports/tables/memory/fields.h"

#include "reports/struct_layout/heat.h"

#include <inttypes.h>
#include <string.h>

/* Rewords a profile's `typed_by`, which may be NULL, for people. */
static const char *describe_evidence(Table *table, const char *typed_by)
{
    static const char received[] = "received by ";
    if (!typed_by || !g_str_has_prefix(typed_by, received))
        return typed_by;
    return table_printf(table, "assigned to %s", typed_by + strlen(received));
}

/* Repeats in full the evidence for types that are in doubt. The doubt is at the end of the
 * evidence, which a narrow table cuts off. */
static void remark_on_doubts(Table *table)
{
    enum { MOST = 4 };
    static const char *const signs[] = {", but ", ", an array by", ", for the first"};
    for (uint32_t row = 0, count = 0; row < table->rows->len && count < MOST; row++) {
        const Cell *object = table_cell(table, row, table_column(table, "object"));
        const Cell *reason = table_cell(table, row, table_column(table, "typed_by"));
        const char *doubt = NULL;
        for (size_t i = 0; reason->type == CELL_TEXT && !doubt && i < G_N_ELEMENTS(signs); i++)
            doubt = strstr(reason->text, signs[i]);
        if (doubt && object->type == CELL_TEXT) {
            table_remark(table, "Check %s: %s.", object->text,
                         describe_evidence(table, reason->text));
            count++;
        }
    }
}

static void tables_types(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "accesses", .title = "Accesses"},
        {.key = "object"},
        {.title = "Object", .elision = ELIDE_END},
        {.key = "site"},
        {.key = "type"},
        {.title = "Type", .elision = ELIDE_NAME},
        {.key = "typed_by"},
        {.title = "Evidence", .elision = ELIDE_END},
    };
    const GArray *objects = labels->profile->objects.rows;
    TABLE_SET_COLUMNS(table, columns);
    const char *untyped_site = NULL;
    uint64_t untyped_accesses = 0;
    for (uint32_t i = 0; i < objects->len; i++) {
        const ProfileObject *object = &g_array_index(objects, ProfileObject, i);
        if (g_strcmp0(object->area, "heap") != 0)
            continue;
        const uint64_t accesses = traffic_accesses(&object->traffic);
        const char *site = table_keep(table, labels_frame(labels, &object->frame));
        const char *label = table_keep(table, labels_object(labels, object));
        /* The evidence for a type already names a source line, so a typed object needs only its
         * short label. */
        TABLE_ADD(table, cell_count(accesses), cell_text(label),
                  cell_text(object->type ? labels_object_brief(labels, i) : label), cell_text(site),
                  cell_text(object->type), cell_text(object->type ? object->type : "(no type)"),
                  cell_text(object->typed_by),
                  cell_text(describe_evidence(table, object->typed_by)));
        if (!object->type && site && accesses > untyped_accesses) {
            untyped_site = site;
            untyped_accesses = accesses;
        }
    }
    table_sort(table, "accesses");
    remark_on_doubts(table);
    if (untyped_site)
        table_remark(table,
                     "Blocks with no type are counted by offset. --type SITE=TYPE names one: "
                     "--type '%s=struct NAME'",
                     untyped_site);
}

/* Returns the row of an earlier field of a union that has the same offset and counts. If there is
 * none, it notes in `seen` that this field is the table's next row, and returns NULL. */
static Row *find_alias(const Table *table, GHashTable *seen, const ProfileField *field)
{
    if (!field->in_union)
        return NULL;
    g_autofree char *key =
        g_strdup_printf("%u %" PRIu64 " %" PRIu64 " %" PRIu64 " %d", field->layout, field->offset,
                        field->heat.loads, field->heat.stores, field->is_incomplete);
    void *index;
    if (g_hash_table_lookup_extended(seen, key, NULL, &index))
        return table->rows->pdata[GPOINTER_TO_UINT(index)];
    g_hash_table_insert(seen, g_steal_pointer(&key), GUINT_TO_POINTER(table->rows->len));
    return NULL;
}

/* One variant's name alone would claim that the enum had that variant. */
static void add_variant_name(Table *table, Row *row, const ProfileField *field)
{
    Cell *name = &row->cells[table_column(table, "field")];
    /* The column for people has no key, so it is found through its neighbour. */
    Cell *label = &row->cells[table_column(table, "in_union") - 1];
    *name = cell_text(table_keep(table, field_names_join(name->text, field->field)));
    *label = cell_text(table_printf(table, "%s *", name->text));
}

static const char *label_field(Table *table, const ProfileField *field)
{
    if (!field->in_union && !field->is_incomplete)
        return field->field;
    return table_printf(table, "%s%s%s", field->field, field->in_union ? " *" : "",
                        field->is_incomplete ? " ?" : "");
}

static void tables_fields(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "type"},
        {.key = "field"},
        {.key = "accesses"},
        {.key = "loads", .title = "Loads"},
        {.key = "stores", .title = "Stores"},
        {.key = "percent", .title = "Share"},
        DATA_MISS_COLUMNS,
        {.key = "offset", .title = "Offset", .optional = true},
        {.key = "size", .title = "Size", .optional = true},
        {.key = "bit_offset"},
        {.key = "bit_size"},
        {.key = "field_type"},
        {.key = "object"},
        {.title = "Type", .elision = ELIDE_NAME, .goes_first = true},
        {.title = "Field", .elision = ELIDE_START, .goes_first = true},
        {.key = "in_union"},
        {.key = "is_incomplete"},
    };
    const Profile *profile = labels->profile;
    TABLE_SET_COLUMNS(table, columns);
    bool has_union = false;
    const ProfileField *incomplete = NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < profile->fields.rows->len; i++) {
        const ProfileField *field = &g_array_index(profile->fields.rows, ProfileField, i);
        if (field->is_payload)
            continue;
        /* One union's members would otherwise fill all the top rows. */
        Row *alias = table->top ? find_alias(table, seen, field) : NULL;
        if (alias) {
            if (field->in_variant)
                add_variant_name(table, alias, field);
            else
                table->hidden.count++;
            continue;
        }
        const uint64_t accesses = heat_accesses(&field->heat);
        has_union |= field->in_union && accesses > 0;
        const bool known = !field->is_incomplete || accesses > 0;
        incomplete = !incomplete && field->is_incomplete ? field : incomplete;
        const char *object = labels_object_brief(labels, field->object);
        TABLE_ADD(
            table, cell_text(field->type), cell_text(field->field),
            cell_if(known, cell_count(accesses)), cell_if(known, cell_count(field->heat.loads)),
            cell_if(known, cell_count(field->heat.stores)),
            cell_if(known, cell_share(accesses, traffic_accesses(&profile->totals.traffic))),
            cell_if(known, cell_count(field->heat.misses.d1)),
            cell_if(known, cell_count(field->heat.misses.ll)), cell_count(field->offset),
            cell_count(field->size), cell_if(field->bit_size, cell_count(field->bit_offset)),
            cell_if(field->bit_size, cell_count(field->bit_size)), cell_text(field->field_type),
            cell_text(object),
            cell_text(object ? table_printf(table, "%s %s", field->type, object) : field->type),
            cell_text(label_field(table, field)), cell_text(field->in_union ? "true" : "false"),
            cell_text(field->is_incomplete ? "true" : "false"));
    }
    if (has_union)
        table_remark(table, "* In a union: the count is of all accesses to these bytes, whichever "
                            "member was meant. Only --top 0 lists each one.");
    if (incomplete)
        table_remark(table,
                     "? Unknown or too low, as for %s of %s: some heap blocks may hold other data "
                     "there, so their accesses are in (no field).",
                     incomplete->field, incomplete->type);
    table_sort(table, "accesses");
    /* A wide access counts for each field that it covers. */
    table->shares_overlap = true;
    if (table->rows->len == 0)
        g_ptr_array_add(
            table->findings,
            g_strdup("The counted code accessed no struct, class or union of a known type."));
}

const TableKind field_tables[] = {
    {"types", "Types of heap objects", tables_types, .on_screen = tables_always,
     .needs = PART_FIELDS},
    {"fields", "Most accessed fields", tables_fields, .on_screen = tables_always,
     .needs = PART_FIELDS},
    {0},
};
