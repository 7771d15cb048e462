/* The table of functions is one sweep, by address, over three kinds of evidence: symbols, PLT
 * entries and the extents in .eh_frame. Compiled code has a symbol with a size. The other cases are
 * assembly, whose labels may have neither type nor size and may lie inside one another, and
 * stripped code, which has only its extents. */
#include "driver/symbols/functions/functions.h"

#include "driver/symbols/elf/eh_frame.h"
#include "driver/symbols/elf/stubs.h"
#include "driver/symbols/functions/coroutines.h"
#include "driver/symbols/functions/outlined.h"
#include "driver/symbols/names/names.h"

#include <string.h>

struct FunctionTable {
    GArray *symbols;    /* Symbol */
    GArray *functions;  /* Function */
    GArray *outer;      /* for each function, 1 + the index of the one that it starts in, or 0 */
    GPtrArray *assumed; /* Function: made on the user's word, in the gaps between the others */
};

/* All that is known of one address. */
typedef struct {
    uint64_t address;
    const Symbol *aliases;
    size_t alias_count;
    const Function *stub;
    const Span *extent;
} Evidence;

typedef struct {
    Binary *binary;
    FunctionTable *table;
    /* The symbol of the last function, if nothing gave its size: the next one will end it. */
    const Symbol *open;
} Sweep;

static Function *function_number(const FunctionTable *table, size_t number)
{
    return number ? &g_array_index(table->functions, Function, number - 1) : NULL;
}

static bool covers(const Function *function, uint64_t address)
{
    return address - function->address < function->size;
}

/* Going outwards from function `number`, the first that covers `address`; 0 if none does. */
static uint32_t number_around(const FunctionTable *table, uint32_t number, uint64_t address)
{
    while (number && !covers(function_number(table, number), address))
        number = g_array_index(table->outer, uint32_t, number - 1);
    return number;
}

/* Whether a local label at `label` is part of the function of unknown size before it. */
static bool continues_open_function(const Sweep *sweep, const Symbol *label)
{
    const FunctionTable *table = sweep->table;
    if (!sweep->open || !covers(function_number(table, table->functions->len), label->address))
        return false;
    /* The C runtime's frame_dummy has no size, and comes just before the user's first file. */
    return !sweep->open->file || g_strcmp0(sweep->open->file, label->file) == 0;
}

static bool starts_function(const Sweep *sweep, const Evidence *evidence, bool is_inside)
{
    if (evidence->stub || (evidence->aliases && !symbol_is_local_label(evidence->aliases)))
        return true;
    if (is_inside)
        return false;
    return evidence->extent ||
           (evidence->aliases && !continues_open_function(sweep, evidence->aliases));
}

/* Leaves the size at 0 if nothing gives it. */
static Function describe(Binary *binary, const Evidence *evidence)
{
    if (evidence->stub)
        return *evidence->stub;
    Function function = {.address = evidence->address, .kind = FUNCTION_UNNAMED};
    if (evidence->aliases) {
        function.symbol = evidence->aliases->name;
        function.kind = name_kind(function.symbol);
    } else {
        function.symbol = binary_address_name(binary, evidence->address);
    }
    for (size_t i = 0; evidence->aliases && i < evidence->alias_count; i++) {
        function.size = MAX(function.size, evidence->aliases[i].size);
        if (evidence->aliases[i].type == STT_GNU_IFUNC)
            function.kind = FUNCTION_RESOLVER;
    }
    if (function.size == 0 && evidence->extent)
        function.size = evidence->extent->high - evidence->address;
    return function;
}

static void consider(Sweep *sweep, const Evidence *evidence)
{
    FunctionTable *table = sweep->table;
    const uint64_t address = evidence->address;
    const uint32_t last = table->functions->len;
    const uint32_t outer = number_around(
        table, sweep->open ? g_array_index(table->outer, uint32_t, last - 1) : last, address);
    const Span *code = binary_code_at(sweep->binary, address);
    if (!code || !starts_function(sweep, evidence, outer != 0))
        return;

    if (sweep->open) {
        Function *previous = function_number(table, last);
        previous->size = MIN(previous->size, address - previous->address);
    }
    Function function = describe(sweep->binary, evidence);
    sweep->open = function.size == 0 ? evidence->aliases : NULL;
    if (sweep->open) {
        const Function *around = function_number(table, outer);
        function.size = (around ? around->address + around->size : code->high) - address;
    }
    function.size = MIN(function.size, code->high - address);
    g_array_append_val(table->functions, function);
    g_array_append_val(table->outer, outer);
}

/* A sorted array whose elements begin with an address, and how far the sweep has come in it. */
typedef struct {
    const char *at, *end;
    size_t stride;
} Stream;

static Stream stream_over(GArray *array)
{
    const size_t stride = g_array_get_element_size(array);
    return array->len ? (Stream){array->data, array->data + array->len * stride, stride}
                      : (Stream){0};
}

static uint64_t stream_address(const Stream *stream)
{
    return stream->at != stream->end ? *(const uint64_t *)stream->at : UINT64_MAX;
}

/* Moves over the elements at `address`, and returns the first of them or NULL. */
static const void *stream_take(Stream *stream, uint64_t address, size_t *count)
{
    const void *first = stream->at;
    for (*count = 0; stream_address(stream) == address; ++*count)
        stream->at += stream->stride;
    return *count ? first : NULL;
}

static void find_functions(Binary *binary, FunctionTable *table)
{
    g_autoptr(GArray) all_stubs = stubs_read(binary, table->symbols);
    g_autoptr(GArray) all_extents = eh_frame_extents(binary->file);
    addresses_sort(all_extents);
    Stream symbols = stream_over(table->symbols);
    Stream stubs = stream_over(all_stubs);
    Stream extents = stream_over(all_extents);

    Sweep sweep = {.binary = binary, .table = table};
    for (;;) {
        Evidence evidence = {.address = MIN(stream_address(&stubs), stream_address(&extents))};
        evidence.address = MIN(evidence.address, stream_address(&symbols));
        if (evidence.address == UINT64_MAX)
            return;
        size_t count;
        evidence.aliases = stream_take(&symbols, evidence.address, &evidence.alias_count);
        evidence.stub = stream_take(&stubs, evidence.address, &count);
        evidence.extent = stream_take(&extents, evidence.address, &count);
        consider(&sweep, &evidence);
    }
}

static void link_symbols(FunctionTable *table)
{
    Stream functions = stream_over(table->functions);
    for (guint i = 0; i < table->symbols->len; i++) {
        Symbol *symbol = &g_array_index(table->symbols, Symbol, i);
        while (stream_address(&functions) < symbol->address)
            functions.at += functions.stride;
        const Function *function = (const Function *)functions.at;
        if (functions.at != functions.end && function->address == symbol->address &&
            function->kind != FUNCTION_STUB)
            symbol->function = function;
    }
}

static FunctionTable *function_table(Binary *binary)
{
    if (binary->functions)
        return binary->functions;
    FunctionTable *table = g_new(FunctionTable, 1);
    table->symbols = symbol_table_read(binary, SYMBOLS_OF_CODE);
    table->functions = g_array_new(false, false, sizeof(Function));
    table->outer = g_array_new(false, false, sizeof(uint32_t));
    table->assumed = g_ptr_array_new_with_free_func(g_free);
    find_functions(binary, table);
    link_symbols(table);
    binary->functions = table;
    coroutines_mark(binary, table->functions, table->symbols);
    outlined_adopt(binary, table->functions, table->symbols);
    return table;
}

void function_table_free(FunctionTable *table)
{
    g_array_unref(table->symbols);
    g_array_unref(table->functions);
    g_array_unref(table->outer);
    g_ptr_array_unref(table->assumed);
    g_free(table);
}

const Function *binary_functions(Binary *binary, size_t *count)
{
    const FunctionTable *table = function_table(binary);
    *count = table->functions->len;
    return (const Function *)table->functions->data;
}

const Symbol *functions_symbols(Binary *binary, size_t *count)
{
    const FunctionTable *table = function_table(binary);
    *count = table->symbols->len;
    return (const Symbol *)table->symbols->data;
}

const Symbol *functions_symbols_of(Binary *binary, const Function *function, size_t *count)
{
    GArray *all = function_table(binary)->symbols;
    const size_t end = addresses_up_to(all, function->address);
    size_t first = end;
    while (first > 0 && g_array_index(all, Symbol, first - 1).address == function->address)
        first--;
    *count = end - first;
    return *count ? &g_array_index(all, Symbol, first) : NULL;
}

static const Function *known_function_at(const FunctionTable *table, uint64_t address)
{
    const uint32_t nearest = (uint32_t)addresses_up_to(table->functions, address);
    return function_number(table, number_around(table, nearest, address));
}

const Function *binary_function_at(Binary *binary, uint64_t address)
{
    const FunctionTable *table = function_table(binary);
    const Function *function = known_function_at(table, address);
    for (guint i = 0; !function && i < table->assumed->len; i++)
        if (covers(table->assumed->pdata[i], address))
            function = table->assumed->pdata[i];
    return function;
}

const Function *functions_starting_at(Binary *binary, uint64_t address)
{
    FunctionTable *table = function_table(binary);
    const Function *known = known_function_at(table, address);
    const Span *code = binary_code_at(binary, address);
    if (known || !code)
        return known && known->address == address ? known : NULL;

    uint64_t end = code->high;
    const size_t before = addresses_up_to(table->functions, address);
    if (before < table->functions->len)
        end = MIN(end, g_array_index(table->functions, Function, before).address);
    for (guint i = 0; i < table->assumed->len; i++) {
        Function *other = table->assumed->pdata[i];
        if (other->address == address)
            return other;
        if (other->address > address)
            end = MIN(end, other->address);
        else
            other->size = MIN(other->size, address - other->address);
    }
    Function *function = g_new(Function, 1);
    *function =
        (Function){address, end - address, FUNCTION_UNNAMED, binary_address_name(binary, address)};
    g_ptr_array_add(table->assumed, function);
    return function;
}

/* Which of several symbols of one name a program would be linked to. */
static int precedence(const Symbol *symbol)
{
    if (symbol->binding == STB_LOCAL)
        return 0;
    return symbol->old_version ? 1 : 2;
}

const Function *binary_function_by_symbol(Binary *binary, const char *symbol)
{
    /* Only a few dozen names are ever asked for: scanning costs less than building an index. */
    size_t count;
    const Symbol *symbols = functions_symbols(binary, &count), *best = NULL;
    const size_t length = strlen(symbol);
    for (size_t i = 0; i < count; i++) {
        const Symbol *candidate = &symbols[i];
        if (candidate->length == length && candidate->function &&
            strcmp(candidate->name, symbol) == 0 &&
            (!best || precedence(candidate) > precedence(best)))
            best = candidate;
    }
    return best ? best->function : NULL;
}

void binary_add_stub_names(Binary *binary, const Function *function, GHashTable *names)
{
    size_t count;
    const Symbol *symbols = functions_symbols_of(binary, function, &count);
    for (size_t i = 0; i < count; i++)
        if (symbols[i].binding != STB_LOCAL || function->kind == FUNCTION_RESOLVER)
            g_hash_table_add(names, g_strconcat(symbols[i].name, "@plt", NULL));
}

const char *binary_function_name(Binary *binary, const Function *function)
{
    return binary_display_name(binary, function->symbol);
}
