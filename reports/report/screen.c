#include "reports/report/screen.h"

#include "reports/formats/text.h"

/* A run with a further analysis gets two screens. Each leaves a few lines for the footer. */
enum { SCREEN_LINES = 55, FOOTER_LINES = 5 };

/* These tables may be left out. The most wanted come first. */
static const char *const spare[] = {
    "cache",       "sharing",       "stalls",      "branches",  "tlb",      "parallelism",
    "fields",      "mispredicts",   "objects",     "layout",    "strides",  "operations",
    "roles",       "miss_curve",    "tlb_objects", "tlb_lines", "path",     "types",
    "patterns",    "reuse_objects", "software",    "memory",    "per_call", "threads",
    "allocations", "classes",       "opcodes",     "syscalls",  "vdso",     NULL,
};

static uint32_t count_lines(Document document, const bool *is_kept)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (uint32_t i = 0; i < document.tables->len; i++)
        if (is_kept[i])
            g_ptr_array_add(kept, document.tables->pdata[i]);
    document.tables = kept;
    g_autoptr(GString) text = g_string_new(NULL);
    formats_text(&document, text);
    uint32_t lines = 0;
    for (const char *at = text->str; *at; at++)
        lines += *at == '\n';
    return lines;
}

static uint32_t room_for(const Profile *profile)
{
    for (PartId id = PART_CORE + 1; id < PART_COUNT; id++)
        if (profile->has[id] && !profile_part(id)->is_default)
            return 2 * (SCREEN_LINES - FOOTER_LINES);
    return SCREEN_LINES - FOOTER_LINES;
}

static const char *name_at(const GPtrArray *tables, uint32_t index)
{
    return ((const Table *)tables->pdata[index])->name;
}

void screen_fit(const Profile *profile, const Document *document)
{
    GPtrArray *tables = document->tables;
    bool *is_kept = g_new0(bool, tables->len + 1);
    for (uint32_t i = 0; i < tables->len; i++)
        is_kept[i] = !g_strv_contains(spare, name_at(tables, i));
    const uint32_t room = room_for(profile);
    for (const char *const *name = spare; *name; name++) {
        for (uint32_t i = 0; i < tables->len; i++) {
            if (!g_str_equal(name_at(tables, i), *name))
                continue;
            is_kept[i] = true;
            is_kept[i] = count_lines(*document, is_kept) <= room;
            /* The tables of a series are ranked, so none may stand in for an earlier one. */
            if (!is_kept[i])
                break;
        }
    }
    for (uint32_t i = tables->len; i-- > 0;)
        if (!is_kept[i])
            g_ptr_array_remove_index(tables, i);
    g_free(is_kept);
}
