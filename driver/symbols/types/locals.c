/* The variables of one function, read when it is first asked for. Each place that DWARF gives is
 * cut down to the variable's scope, and then to the stretches in which one frame base holds. */
#include "driver/symbols/types/locations.h"

#include "driver/symbols/types/location_expression.h"
#include "driver/symbols/types/types_private.h"

#include <string.h>

enum { DEPTH_LIMIT = 1024, WIDEST_REGISTER = 64 };

typedef struct {
    Span span;
    Place place;
} PlacedSpan;

typedef struct {
    Binary *binary;
    Locals *locals;
    GArray *frame_bases; /* PlacedSpan, ascending */
    bool is_from_clang;
    const void *last; /* a damaged link to a sibling can lead to entries that were read */
} Reader;

typedef struct {
    GArray *spans; /* Span, ascending */
    const char *function;
} Scope;

/* A single location comes with a span of all addresses. */
static GArray *read_places(Dwarf_Die *die, unsigned name)
{
    GArray *places = g_array_new(false, false, sizeof(PlacedSpan));
    Dwarf_Attribute attribute;
    if (!dwarf_attr(die, name, &attribute))
        return places;
    Dwarf_Addr base;
    PlacedSpan entry;
    for (ptrdiff_t offset = 0;;) {
        Expression expression = {&attribute};
        offset = dwarf_getlocations(&attribute, offset, &base, &entry.span.low, &entry.span.high,
                                    &expression.operations, &expression.count);
        if (offset <= 0)
            return places;
        while (entry.span.low < entry.span.high && expression_next_place(&expression, &entry.place))
            if (entry.place.base != BASE_ADDRESS)
                g_array_append_val(places, entry);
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

/* Visits the elements of a sorted array that overlap `span`. Start `index` from SIZE_MAX. */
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

static void add_location(const Reader *reader, const Declaration *variable, Span span,
                         const Place *place, bool is_loose)
{
    const uint64_t size = variable->type->size;
    if (place->base == BASE_FRAME || (place->base == BASE_CFA && place->is_value) ||
        (place->part_size && place->part_offset >= size))
        return;
    const LocationKind in_memory = place->base == BASE_CFA ? LOCATION_AT_CFA : LOCATION_AT_REGISTER;
    const Location location = {
        .span = span,
        .variable = variable,
        .kind = place->is_value ? LOCATION_REGISTER : in_memory,
        .dwarf_register = place->dwarf_register,
        .offset = (int64_t)place->offset,
        .part_offset = place->part_offset,
        .part_size = place->part_size ? MIN(place->part_size, size - place->part_offset) : size,
        .is_loose = is_loose};
    g_array_append_val(reader->locals->locations, location);
}

static void add_in_frame(const Reader *reader, const Declaration *variable, Span span, Place place,
                         bool is_loose)
{
    const uint64_t offset = place.offset;
    const PlacedSpan *frame;
    Span part;
    for (size_t i = SIZE_MAX; (frame = next_overlap(reader->frame_bases, span, &i, &part));) {
        place.base = frame->place.base;
        place.dwarf_register = frame->place.dwarf_register;
        place.offset = frame->place.offset + offset;
        add_location(reader, variable, part, &place, is_loose);
    }
}

static bool is_whole(const Place *place, const Type *type)
{
    return place->part_offset == 0 && (place->part_size == 0 || place->part_size == type->size);
}

/* Recent versions of Clang describe a struct or array that lives in the frame by a list, which has
 * only the pieces and stretches in which that memory is up to date. The memory is the variable's
 * throughout its scope all the same. Finds it, if all the pieces agree and are no spilled
 * registers.
 */
static bool find_home(const GArray *places, const Type *type, Place *home)
{
    bool is_found = false, is_proven = false;
    for (guint i = 0; i < places->len; i++) {
        const Place *place = &g_array_index(places, PlacedSpan, i).place;
        if (place->is_value && is_whole(place, type))
            return false;
        if (place->is_value)
            continue;
        const Place start = {place->base, place->dwarf_register,
                             place->offset - place->part_offset};
        if (is_found && (start.base != home->base || start.dwarf_register != home->dwarf_register ||
                         start.offset != home->offset))
            return false;
        *home = start;
        is_found = true;
        is_proven |= is_whole(place, type) || place->part_size > WIDEST_REGISTER;
    }
    return is_proven;
}

/* Replaces the places in memory by the one that older versions of Clang give. */
static void restore_home(GArray *places, const Type *type)
{
    PlacedSpan home = {.span.high = UINT64_MAX};
    if (!(type_has_members(type) || type->kind == KIND_ARRAY) ||
        !find_home(places, type, &home.place))
        return;
    for (guint i = places->len; i-- > 0;)
        if (!g_array_index(places, PlacedSpan, i).place.is_value)
            g_array_remove_index(places, i);
    g_array_append_val(places, home);
}

static void read_variable(const Reader *reader, Dwarf_Die *die, const Scope *scope)
{
    g_autoptr(GArray) places = read_places(die, DW_AT_location);
    const Type *type = places->len ? type_of(reader->binary, die) : NULL;
    if (!type)
        return;
    if (reader->is_from_clang)
        restore_home(places, type);
    const char *name = dwarf_diename(die);
    Declaration declaration = {name ? name : "(unnamed)", type, entry_source(reader->binary, die)};
    declaration.declared.function = scope->function;
    Dwarf_Attribute attribute;
    dwarf_formudata(dwarf_attr_integrate(die, DW_AT_alignment, &attribute), &declaration.alignment);
    const Declaration *variable = debug_info_keep(reader->binary, &declaration, sizeof declaration);
    for (guint i = 0; i < places->len; i++) {
        const PlacedSpan *entry = &g_array_index(places, PlacedSpan, i);
        const bool is_loose = entry->span.high == UINT64_MAX;
        Span span;
        for (size_t j = SIZE_MAX; next_overlap(scope->spans, entry->span, &j, &span);) {
            if (entry->place.base == BASE_FRAME)
                add_in_frame(reader, variable, span, entry->place, is_loose);
            else
                add_location(reader, variable, span, &entry->place, is_loose);
        }
    }
}

static void read_scope(Reader *reader, Dwarf_Die *die, const Scope *scope, int depth);

static void read_inner_scope(Reader *reader, Dwarf_Die *die, const Scope *outer, int depth)
{
    g_autoptr(GArray) spans = read_spans(reader->binary, die);
    Scope scope = {spans, outer->function};
    if (dwarf_tag(die) == DW_TAG_inlined_subroutine)
        scope.function = scopes_source_name(reader->binary, die);
    else if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
        scope.spans = outer->spans; /* it only groups its variables */
    read_scope(reader, die, &scope, depth);
}

static void read_scope(Reader *reader, Dwarf_Die *die, const Scope *scope, int depth)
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
    /* The part that is entered is listed first, though a .cold part lies lower. */
    RangeIterator first = {0};
    debug_info_next_range(binary, function, &first);
    Locals *locals = g_new(Locals, 1);
    *locals = (Locals){.entry = first.span.low,
                       .spans = read_spans(binary, function),
                       .returns = type_of(binary, function),
                       .locations = g_array_new(false, false, sizeof(Location))};
    g_autoptr(GArray) frame_bases = read_places(function, DW_AT_frame_base);
    spans_sort(frame_bases);
    const Scope scope = {locals->spans, scopes_holder_name(binary, locals->entry, function)};
    read_scope(&(Reader){binary, locals, frame_bases, is_from_clang(function)}, function, &scope,
               0);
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
    DebugInfo *info = debug_info_of(binary);
    if (!info->locals)
        info->locals = g_hash_table_new_full(NULL, NULL, NULL, locals_free);
    Locals *locals = g_hash_table_lookup(info->locals, function.addr);
    if (!locals) {
        locals = read_locals(binary, &function);
        g_hash_table_insert(info->locals, function.addr, locals);
    }
    return locals;
}
