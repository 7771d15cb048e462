/* There may be millions of rows, so each text is escaped once. */
#include "reports/streamed_csv/allocations.h"

#include "reports/document/document.h"
#include "reports/formats/csv.h"
#include "reports/labels/labels.h"

#define HEADER                                                                                     \
    "id,size,loads,stores,bytes_read,bytes_written,thread,replaces,born,died,address,"             \
    "made_in_region,freed,allocator,function,file,line,module,offset"

struct AllocationCsv {
    GString *out;
    GHashTable *allocators; /* This maps the address of a name to its escaped cell. */
    GHashTable *sites;      /* This maps the index of a site to its escaped cells. */
    bool with_misses;
};

AllocationCsv *allocation_csv_new(GString *out, bool with_misses)
{
    g_string_append(out, with_misses ? HEADER ",d1_misses,ll_misses\n" : HEADER "\n");
    AllocationCsv *csv = g_new(AllocationCsv, 1);
    *csv = (AllocationCsv){out, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           g_hash_table_new_full(NULL, NULL, NULL, g_free), with_misses};
    return csv;
}

void allocation_csv_free(AllocationCsv *csv)
{
    g_hash_table_unref(csv->allocators);
    g_hash_table_unref(csv->sites);
    g_free(csv);
}

static const char *site_cells(AllocationCsv *csv, const Profile *profile, uint32_t site)
{
    char *text = g_hash_table_lookup(csv->sites, GUINT_TO_POINTER(site));
    if (text)
        return text;
    const Labels paths = {profile};
    const ProfileFrame *frame = &g_array_index(profile->heap.sites, ProfileSite, site).frame;
    const Cell cells[] = {
        cell_text(frame->function),
        cell_text(labels_file_path(&paths, frame->file)),
        cell_if(profile_has_line(frame->file, frame->line), cell_number(frame->line)),
        cell_text(labels_module_path(&paths, frame->module)),
        cell_if(frame->module != PROFILE_NONE, cell_address(frame->offset)),
    };
    GString *line = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        formats_csv_field(line, cells[i]);
    text = g_string_free(line, false);
    g_hash_table_insert(csv->sites, GUINT_TO_POINTER(site), text);
    return text;
}

void allocation_csv_add(AllocationCsv *csv, const Profile *profile, const ProfileAllocation *block)
{
    const Traffic *traffic = &block->traffic;
    const uint64_t numbers[] = {
        block->id,       block->size,         traffic->loads,
        traffic->stores, traffic->bytes_read, traffic->bytes_written,
        block->thread,   block->replaces,     block->born,
        block->died,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        formats_csv_number(csv->out, numbers[i], 10);
    formats_csv_number(csv->out, block->address, 16);
    g_string_append(csv->out, block->made_in_region ? "true," : "false,");
    g_string_append(csv->out, block->freed ? "true," : "false,");
    g_string_append(csv->out, formats_csv_name(csv->allocators, block->allocator));
    g_string_append(csv->out, site_cells(csv, profile, block->site));
    if (csv->with_misses) {
        formats_csv_number(csv->out, block->misses.d1, 10);
        formats_csv_number(csv->out, block->misses.ll, 10);
    }
    formats_csv_end_record(csv->out);
}
