/* A copy's DW_AT_entry_pc names only one of the places where its calls begin. GCC marks every one
 * of them in the line table, with a statement at the line and column of the function's name. */
#include "driver/symbols/inlined/host_function.h"

#include <dwarf.h>
#include <string.h>

#include "driver/symbols/dwarf/scopes.h"
#include "driver/symbols/inlined/copy_search.h"
#include "driver/util/compare.h"

enum { DEPTH_LIMIT = 1024 };

/* A copy in the host that has a DW_AT_entry_pc. */
typedef struct {
    Dwarf_Die die;
    LineRow name; /* This has the position of the function's name, and the address of the entry. */
    bool has_marked_entry;
} Candidate;

typedef struct {
    Binary *binary;
    DwarfUnit *unit;
    InlinedHost *host;
    GHashTable
        *artificial_entries; /* Functions that the compiler made up begin at these addresses. */
    GHashTable *candidates;  /* This maps position_key() to a GArray of Candidate. */
} HostReader;

guint line_row_hash(const void *row)
{
    return ((const LineRow *)row)->line * 257 + ((const LineRow *)row)->column;
}

gboolean line_rows_equal(const void *a, const void *b)
{
    const LineRow *left = a, *right = b;
    return left->line == right->line && left->column == right->column && left->file == right->file;
}

static void *position_key(const LineRow *row)
{
    return GSIZE_TO_POINTER((uint64_t)row->line << 32 | row->column);
}

static uint64_t row_address(Dwarf_Lines *lines, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(lines, index), &address);
    return address;
}

static void read_row(HostReader *reader, Dwarf_Line *source, uint64_t address)
{
    bool ends_sequence = false, is_statement = false;
    int line = 0, column = 0;
    Dwarf_Files *files;
    size_t file = 0;
    dwarf_lineendsequence(source, &ends_sequence);
    if (ends_sequence)
        return;
    dwarf_linebeginstatement(source, &is_statement);
    dwarf_lineno(source, &line);
    dwarf_linecol(source, &column);
    dwarf_line_file(source, &files, &file);
    const LineRow row = {address, debug_info_numbered_file(reader->binary, reader->unit, file),
                         (uint32_t)line, (uint32_t)column};
    GArray *rows = reader->host->rows;
    /* GCC repeats the last row where a basic block or a range begins with no position. */
    if (is_statement || rows->len == 0 ||
        !line_rows_equal(&row, &g_array_index(rows, LineRow, rows->len - 1)))
        g_array_append_val(rows, row);
    if (is_statement)
        g_array_append_val(reader->host->statements, row);
    else
        reader->host->marks_statements = !reader->host->is_from_llvm;
}

static void read_rows(HostReader *reader)
{
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(&reader->unit->die, &lines, &count) != 0)
        return;
    for (uint32_t s = 0; s < reader->host->spans->len; s++) {
        const Span *span = &g_array_index(reader->host->spans, Span, s);
        for (size_t i = PARTITION_POINT(row, count, row_address(lines, row) < span->low);
             i < count && row_address(lines, i) < span->high; i++)
            read_row(reader, dwarf_onesrcline(lines, i), row_address(lines, i));
    }
}

/* A function that a macro defines has a single position, so a statement there need not be an
 * entry. */
static bool has_other_position(const HostReader *reader, Candidate *candidate)
{
    GArray *rows = reader->host->rows;
    for (RangeIterator range = {0};
         debug_info_next_range(reader->binary, &candidate->die, &range);) {
        for (size_t i = addresses_up_to(rows, range.span.high - 1); i-- > 0;) {
            const LineRow *row = &g_array_index(rows, LineRow, i);
            if (!line_rows_equal(row, &candidate->name))
                return true;
            if (row->address <= range.span.low)
                break;
        }
    }
    return false;
}

static void add_candidate(HostReader *reader, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr entry;
    int line, column;
    if (dwarf_formaddr(dwarf_attr(die, DW_AT_entry_pc, &attribute), &entry) != 0)
        return;
    if (dwarf_decl_line(die, &line) != 0 || dwarf_decl_column(die, &column) != 0) {
        g_hash_table_add(reader->artificial_entries, GSIZE_TO_POINTER(entry));
        return;
    }
    Candidate candidate = {
        *die, {entry, scopes_defining_file(reader->binary, die), (uint32_t)line, (uint32_t)column}};
    if (!has_other_position(reader, &candidate))
        return;
    GArray *alike = g_hash_table_lookup(reader->candidates, position_key(&candidate.name));
    if (!alike) {
        alike = g_array_new(FALSE, FALSE, sizeof(Candidate));
        g_hash_table_insert(reader->candidates, position_key(&candidate.name), alike);
    }
    g_array_append_val(alike, candidate);
}

static void find_candidates(HostReader *reader, Dwarf_Die *scope, int depth)
{
    Dwarf_Die child;
    FOR_EACH_CHILD(child, scope)
    {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine)
            add_candidate(reader, &child);
        if (depth < DEPTH_LIMIT && (tag == DW_TAG_inlined_subroutine || scopes_is_block(tag)))
            find_candidates(reader, &child, depth + 1);
    }
}

/* Returns the distance from `address` to the copy's next instruction. */
static uint64_t distance_to(const HostReader *reader, Candidate *candidate, uint64_t address)
{
    uint64_t distance = UINT64_MAX;
    for (RangeIterator range = {0}; debug_info_next_range(reader->binary, &candidate->die, &range);)
        if (address < range.span.high)
            distance = MIN(distance, MAX(address, range.span.low) - address);
    return distance;
}

/* Chooses which of the copies of one function or template a statement enters. */
static Candidate *entered_copy(const HostReader *reader, GArray *alike, const LineRow *statement)
{
    Candidate *first = &g_array_index(alike, Candidate, 0), *nearest = NULL;
    for (Candidate *candidate = first; candidate < first + alike->len; candidate++) {
        if (line_rows_equal(statement, &candidate->name) && !candidate->has_marked_entry &&
            statement->address == candidate->name.address) {
            candidate->has_marked_entry = true;
            return candidate;
        }
    }
    /* The entry of a coroutine's body has the position of the coroutine's own name. */
    if (g_hash_table_contains(reader->artificial_entries, GSIZE_TO_POINTER(statement->address)))
        return NULL;
    uint64_t least = UINT64_MAX;
    for (Candidate *candidate = first; candidate < first + alike->len; candidate++) {
        if (!line_rows_equal(statement, &candidate->name))
            continue;
        const uint64_t distance = distance_to(reader, candidate, statement->address);
        if (distance <= least) { /* A tie goes to the inner copy, which comes later. */
            nearest = candidate;
            least = distance;
        }
    }
    return nearest;
}

static void find_entries(const HostReader *reader)
{
    for (uint32_t i = 0; i < reader->host->statements->len; i++) {
        const LineRow *statement = &g_array_index(reader->host->statements, LineRow, i);
        GArray *alike = g_hash_table_lookup(reader->candidates, position_key(statement));
        const Candidate *candidate = alike ? entered_copy(reader, alike, statement) : NULL;
        const InlinedEntry entry = {statement->address,
                                    candidate ? inlined_known_copy(reader->binary, &candidate->die)
                                              : NULL};
        if (entry.copy)
            g_array_append_val(reader->host->entries, entry);
    }
}

static bool is_from_llvm(Dwarf_Die *function)
{
    Dwarf_Die root;
    Dwarf_Attribute attribute;
    const char *producer = dwarf_diecu(function, &root, NULL, NULL)
                               ? dwarf_formstring(dwarf_attr(&root, DW_AT_producer, &attribute))
                               : NULL;
    return producer && (strstr(producer, "clang") || strstr(producer, "LLVM"));
}

InlinedHost *inlined_host_read(Binary *binary, const Function *function)
{
    InlinedHost *host = g_new(InlinedHost, 1);
    *host = (InlinedHost){g_array_new(FALSE, FALSE, sizeof(Span)),
                          g_array_new(FALSE, FALSE, sizeof(LineRow)),
                          g_array_new(FALSE, FALSE, sizeof(LineRow)),
                          g_array_new(FALSE, FALSE, sizeof(InlinedEntry))};
    Dwarf_Die die;
    if (!scopes_function_at(binary, function->address, &die))
        return host;
    for (RangeIterator range = {0}; debug_info_next_range(binary, &die, &range);)
        g_array_append_val(host->spans, range.span);
    spans_sort(host->spans);

    g_autoptr(GHashTable) artificial_entries = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) candidates =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    HostReader reader = {binary, debug_info_unit_at(binary, function->address), host,
                         artificial_entries, candidates};
    host->is_from_llvm = is_from_llvm(&die);
    read_rows(&reader);
    find_candidates(&reader, &die, 0);
    find_entries(&reader);
    return host;
}

void inlined_host_free(InlinedHost *host)
{
    g_array_unref(host->spans);
    g_array_unref(host->rows);
    g_array_unref(host->statements);
    g_array_unref(host->entries);
    g_free(host);
}
