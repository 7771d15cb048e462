/* A function's variables are read when they are first needed. Each location that DWARF gives is
 * clipped to the variable's scope, and then split wherever the frame base changes. */
#include "driver/symbols/variables/locals.h"

#include <string.h>

#include "driver/symbols/dwarf/entries.h"
#include "driver/symbols/dwarf/location_expression.h"
#include "driver/symbols/dwarf/scopes.h"
#include "driver/symbols/functions/source_frames.h"
#include "driver/symbols/types/type_reader.h"

enum { DEPTH_LIMIT = 1024, WIDEST_REGISTER = 64 };

typedef struct {
    Span span;
    SimpleLocation simple;
} LocationListEntry;

typedef struct {
    Binary *binary;
    Locals *locals;
    GArray *frame_bases; /* The LocationListEntry array is sorted by address. */
    bool is_from_clang;
    /* A damaged sibling link can lead back to entries up to this one, which were read already. */
    const void *last;
} LocalsReader;

typedef struct {
    GArray *spans; /* The Spans are sorted by address. */
    const char *function;
} LexicalScope;

/* A single location is returned as a list with one span of all addresses. */
static GArray *read_location_list(Dwarf_Die *die, unsigned name)
{
    GArray *list = g_array_new(false, false, sizeof(LocationListEntry));
    Dwarf_Attribute attribute;
    if (!dwarf_attr(die, name, &attribute))
        return list;
    Dwarf_Addr base;
    LocationListEntry entry;
    for (ptrdiff_t offset = 0;;) {
        LocationExpression expression = {&attribute};
        offset = dwarf_getlocations(&attribute, offset, &base, &entry.span.low, &entry.span.high,
                                    &expression.operations, &expression.count);
        if (offset <= 0)
            return list;
        while (entry.span.low < entry.span.high &&
               expression_next_location(&expression, &entry.simple))
            if (entry.simple.base != BASE_ADDRESS)
                g_array_append_val(list, entry);
    }
}

static GArray *read_spans(const Binary *binary, Dwarf_Die *die)
{
    GArray *spans = g_array_new(false, false, sizeof(Span));
    for (RangeIterator range = {0}; debug_info_next_range(binary, die, &range);)
        g_array_append_val(spans, range.span);
    spans_sort(spans);
    return spans;
}

/* Iterates over the elements of a sorted array that overlap `span`. `index` starts at SIZE_MAX. */
static const void *next_overlap(GArray *spans, Span span, size_t *index, Span *overlap)
{
    if (*index == SIZE_MAX)
        *index = MAX(addresses_up_to(spans, span.low), 1) - 1;
    while (*index < spans->len) {
        const Span *other = (void *)(spans->data + (*index)++ * g_array_get_element_size(spans));
        if (other->low >= span.high)
            break;
        *overlap = (Span){MAX(span.low, other->low), MIN(span.high, other->high)};
        if (overlap->low < overlap->high)
            return other;
    }
    return NULL;
}

static void add_location(const LocalsReader *reader, const Declaration *variable, Span span,
                         const SimpleLocation *simple, bool is_scope_wide)
{
    const uint64_t size = variable->type->size;
    if (simple->base == BASE_FRAME || (simple->base == BASE_CFA && simple->is_value) ||
        (simple->part_size && simple->part_offset >= size))
        return;
    const LocationKind in_memory =
        simple->base == BASE_CFA ? LOCATION_AT_CFA : LOCATION_AT_REGISTER;
    const Location location = {
        .span = span,
        .variable = variable,
        .kind = simple->is_value ? LOCATION_REGISTER : in_memory,
        .dwarf_register = simple->dwarf_register,
        .offset = (int64_t)simple->offset,
        .part_offset = simple->part_offset,
        .part_size = simple->part_size ? MIN(simple->part_size, size - simple->part_offset) : size,
        .is_scope_wide = is_scope_wide};
    g_array_append_val(reader->locals->locations, location);
}

static void add_in_frame(const LocalsReader *reader, const Declaration *variable, Span span,
                         SimpleLocation simple, bool is_scope_wide)
{
    const uint64_t offset = simple.offset;
    const LocationListEntry *frame;
    Span part;
    for (size_t i = SIZE_MAX; (frame = next_overlap(reader->frame_bases, span, &i, &part));) {
        simple.base = frame->simple.base;
        simple.dwarf_register = frame->simple.dwarf_register;
        simple.offset = frame->simple.offset + offset;
        add_location(reader, variable, part, &simple, is_scope_wide);
    }
}

static bool is_whole(const SimpleLocation *simple, const Type *type)
{
    return simple->part_offset == 0 && (simple->part_size == 0 || simple->part_size == type->size);
}

/* Recent versions of Clang describe a struct or array in the frame by a location list, which covers
 * only the pieces and ranges in which that memory is up to date. The memory belongs to the variable
 * throughout its scope all the same. This finds that "home", provided that all the pieces agree on
 * it and that they cannot all be spilled registers. */
static bool find_home(const GArray *list, const Type *type, SimpleLocation *home)
{
    bool is_found = false, is_proven = false;
    for (guint i = 0; i < list->len; i++) {
        const SimpleLocation *simple = &g_array_index(list, LocationListEntry, i).simple;
        if (simple->is_value && is_whole(simple, type))
            return false;
        if (simple->is_value)
            continue;
        const SimpleLocation start = {simple->base, simple->dwarf_register,
                                      simple->offset - simple->part_offset};
        if (is_found && (start.base != home->base || start.dwarf_register != home->dwarf_register ||
                         start.offset != home->offset))
            return false;
        *home = start;
        is_found = true;
        is_proven |= is_whole(simple, type) || simple->part_size > WIDEST_REGISTER;
    }
    return is_proven;
}

/* Replaces the locations in memory by the single one that older versions of Clang give. */
static void restore_home(GArray *list, const Type *type)
{
    LocationListEntry home = {.span.high = UINT64_MAX};
    if (!(type_has_members(type) || type->kind == KIND_ARRAY) ||
        !find_home(list, type, &home.simple))
        return;
    for (guint i = list->len; i-- > 0;)
        if (!g_array_index(list, LocationListEntry, i).simple.is_value)
            g_array_remove_index(list, i);
    g_array_append_val(list, home);
}

static void read_variable(const LocalsReader *reader, Dwarf_Die *die, const LexicalScope *scope)
{
    g_autoptr(GArray) list = read_location_list(die, DW_AT_location);
    const Type *type = list->len ? type_of(reader->binary, die) : NULL;
    if (!type)
        return;
    if (reader->is_from_clang)
        restore_home(list, type);
    const char *name = dwarf_diename(die);
    Declaration declaration = {name ? name : "(unnamed)", type, entry_source(reader->binary, die)};
    declaration.declared.function = scope->function;
    declaration.is_parameter = dwarf_tag(die) == DW_TAG_formal_parameter;
    Dwarf_Attribute attribute;
    dwarf_formudata(dwarf_attr_integrate(die, DW_AT_alignment, &attribute), &declaration.alignment);
    const Declaration *variable = debug_info_keep(reader->binary, &declaration, sizeof declaration);
    for (guint i = 0; i < list->len; i++) {
        const LocationListEntry *entry = &g_array_index(list, LocationListEntry, i);
        const bool is_scope_wide = entry->span.high == UINT64_MAX;
        Span span;
        for (size_t j = SIZE_MAX; next_overlap(scope->spans, entry->span, &j, &span);) {
            if (entry->simple.base == BASE_FRAME)
                add_in_frame(reader, variable, span, entry->simple, is_scope_wide);
            else
                add_location(reader, variable, span, &entry->simple, is_scope_wide);
        }
    }
}

static void read_scope(LocalsReader *reader, Dwarf_Die *die, const LexicalScope *scope, int depth);

static void read_inner_scope(LocalsReader *reader, Dwarf_Die *die, const LexicalScope *outer,
                             int depth)
{
    g_autoptr(GArray) spans = read_spans(reader->binary, die);
    LexicalScope scope = {spans, outer->function};
    if (dwarf_tag(die) == DW_TAG_inlined_subroutine)
        scope.function = scopes_source_name(reader->binary, die);
    else if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
        scope.spans = outer->spans; /* A block without addresses only groups its variables. */
    read_scope(reader, die, &scope, depth);
}

static void read_scope(LocalsReader *reader, Dwarf_Die *die, const LexicalScope *scope, int depth)
{
    Dwarf_Die child;
    FOR_EACH_CHILD(child, die)
    {
        if ((const void *)child.addr <= reader->last)
            return;
        reader->last = child.addr;
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            read_variable(reader, &child, scope);
        else if (depth < DEPTH_LIMIT && (scopes_is_block(tag) || tag == DW_TAG_inlined_subroutine ||
                                         tag == DW_TAG_GNU_formal_parameter_pack))
            read_inner_scope(reader, &child, scope, depth + 1);
    }
}

static bool is_from_clang(Dwarf_Die *die)
{
    Dwarf_Die root;
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(
        dwarf_attr(dwarf_diecu(die, &root, NULL, NULL), DW_AT_producer, &attribute));
    return producer && strstr(producer, "clang");
}

static Locals *read_locals(Binary *binary, Dwarf_Die *function)
{
    /* The part with the entry point is listed first, even if a .cold part lies lower. */
    RangeIterator first = {0};
    debug_info_next_range(binary, function, &first);
    Locals *locals = g_new(Locals, 1);
    *locals = (Locals){.entry = first.span.low,
                       .spans = read_spans(binary, function),
                       .returns = type_of(binary, function),
                       .locations = g_array_new(false, false, sizeof(Location))};
    g_autoptr(GArray) frame_bases = read_location_list(function, DW_AT_frame_base);
    spans_sort(frame_bases);
    const LexicalScope scope = {locals->spans, binary_function_name_at(binary, locals->entry)};
    read_scope(&(LocalsReader){binary, locals, frame_bases, is_from_clang(function)}, function,
               &scope, 0);
    addresses_sort(locals->locations);
    return locals;
}

static void locals_free(void *data)
{
    Locals *locals = data;
    g_array_unref(locals->spans);
    g_array_unref(locals->locations);
    g_free(locals);
}

const Locals *binary_locals_at(Binary *binary, uint64_t address)
{
    Dwarf_Die function;
    if (!scopes_function_at(binary, address, &function))
        return NULL;
    static const BinaryTableKey key = {(GDestroyNotify)g_hash_table_unref};
    GHashTable *by_entry = binary_table(binary, &key);
    if (!by_entry)
        by_entry =
            binary_attach(binary, &key, g_hash_table_new_full(NULL, NULL, NULL, locals_free));
    Locals *locals = g_hash_table_lookup(by_entry, function.addr);
    if (!locals) {
        locals = read_locals(binary, &function);
        g_hash_table_insert(by_entry, function.addr, locals);
    }
    return locals;
}
