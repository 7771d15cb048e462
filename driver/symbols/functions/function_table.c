/* The table is built in one pass, by address, over three sorted lists: symbols, PLT entries and the
 * extents in .eh_frame. Compiled code is simple, as it has a symbol with a size. In assembly,
 * labels may have neither type nor size, and may lie inside one another. Stripped code has only its
 * extents. */
#include "driver/symbols/functions/function_table.h"

#include <string.h>

#include "driver/symbols/elf/eh_frame.h"
#include "driver/symbols/elf/plt.h"

/* What the three lists say of one address at which a function may start. */
typedef struct {
    uint64_t address;
    const Symbol *aliases;
    size_t alias_count;
    const Function *stub;
    const Span *extent;
} Candidate;

typedef struct {
    Binary *binary;
    FunctionTable *table;
    /* If the last function has no known size, this is its symbol. The next function will end it. */
    const Symbol *open;
} FunctionTableBuilder;

static Function *function_number(const FunctionTable *table, size_t number)
{
    return number ? &g_array_index(table->functions, Function, number - 1) : NULL;
}

static bool covers(const Function *function, uint64_t address)
{
    return address - function->address < function->size;
}

/* Searches outwards from function `number`, which counts from 1, for one that covers `address`.
 * Returns its number, or 0. */
static uint32_t number_around(const FunctionTable *table, uint32_t number, uint64_t address)
{
    while (number && !covers(function_number(table, number), address))
        number = g_array_index(table->outer, uint32_t, number - 1);
    return number;
}

/* Tells whether a local label is part of the function of unknown size before it. */
static bool continues_open_function(const FunctionTableBuilder *builder, const Symbol *label)
{
    const FunctionTable *table = builder->table;
    if (!builder->open || !covers(function_number(table, table->functions->len), label->address))
        return false;
    /* The C runtime's frame_dummy has no size, and comes just before the user's first file. */
    return !builder->open->file || g_strcmp0(builder->open->file, label->file) == 0;
}

static bool starts_function(const FunctionTableBuilder *builder, const Candidate *candidate,
                            bool is_inside)
{
    if (candidate->stub || (candidate->aliases && !symbol_is_local_label(candidate->aliases)))
        return true;
    if (is_inside)
        return false;
    return candidate->extent ||
           (candidate->aliases && !continues_open_function(builder, candidate->aliases));
}

/* The function's size stays 0 if neither a symbol nor an extent gives it. */
static Function make_function(Binary *binary, const Candidate *candidate)
{
    if (candidate->stub)
        return *candidate->stub;
    Function function = {.address = candidate->address, .kind = FUNCTION_UNNAMED};
    if (candidate->aliases) {
        function.symbol = candidate->aliases->name;
        function.kind = name_kind(function.symbol);
    } else {
        function.symbol = binary_address_name(binary, candidate->address);
    }
    for (size_t i = 0; candidate->aliases && i < candidate->alias_count; i++) {
        function.size = MAX(function.size, candidate->aliases[i].size);
        if (candidate->aliases[i].type == STT_GNU_IFUNC)
            function.kind = FUNCTION_RESOLVER;
    }
    if (function.size == 0 && candidate->extent)
        function.size = candidate->extent->high - candidate->address;
    return function;
}

static void add_if_function(FunctionTableBuilder *builder, const Candidate *candidate)
{
    FunctionTable *table = builder->table;
    const uint64_t address = candidate->address;
    const uint32_t last = table->functions->len;
    const uint32_t outer = number_around(
        table, builder->open ? g_array_index(table->outer, uint32_t, last - 1) : last, address);
    const Span *code = binary_code_at(builder->binary, address);
    if (!code || !starts_function(builder, candidate, outer != 0))
        return;

    if (builder->open) {
        Function *previous = function_number(table, last);
        previous->size = MIN(previous->size, address - previous->address);
    }
    Function function = make_function(builder->binary, candidate);
    builder->open = function.size == 0 ? candidate->aliases : NULL;
    if (builder->open) {
        const Function *around = function_number(table, outer);
        function.size = (around ? around->address + around->size : code->high) - address;
    }
    function.size = MIN(function.size, code->high - address);
    g_array_append_val(table->functions, function);
    g_array_append_val(table->outer, outer);
}

/* A position in a sorted array whose elements begin with an address. */
typedef struct {
    const char *at, *end;
    size_t stride;
} MergeInput;

static MergeInput input_over(GArray *array)
{
    const size_t stride = g_array_get_element_size(array);
    return array->len ? (MergeInput){array->data, array->data + array->len * stride, stride}
                      : (MergeInput){0};
}

static uint64_t input_address(const MergeInput *input)
{
    return input->at != input->end ? *(const uint64_t *)input->at : UINT64_MAX;
}

/* Consumes the elements at `address`, and returns the first of them or NULL. */
static const void *input_take(MergeInput *input, uint64_t address, size_t *count)
{
    const void *first = input->at;
    for (*count = 0; input_address(input) == address; ++*count)
        input->at += input->stride;
    return *count ? first : NULL;
}

static void find_functions(Binary *binary, FunctionTable *table)
{
    g_autoptr(GArray) all_stubs = plt_read_stubs(binary, table->symbols);
    g_autoptr(GArray) all_extents = eh_frame_extents(binary_file(binary));
    addresses_sort(all_extents);
    MergeInput symbols = input_over(table->symbols);
    MergeInput stubs = input_over(all_stubs);
    MergeInput extents = input_over(all_extents);

    FunctionTableBuilder builder = {.binary = binary, .table = table};
    for (;;) {
        Candidate candidate = {.address = MIN(input_address(&stubs), input_address(&extents))};
        candidate.address = MIN(candidate.address, input_address(&symbols));
        if (candidate.address == UINT64_MAX)
            return;
        size_t count;
        candidate.aliases = input_take(&symbols, candidate.address, &candidate.alias_count);
        candidate.stub = input_take(&stubs, candidate.address, &count);
        candidate.extent = input_take(&extents, candidate.address, &count);
        add_if_function(&builder, &candidate);
    }
}

static void link_symbols(FunctionTable *table)
{
    MergeInput functions = input_over(table->functions);
    for (guint i = 0; i < table->symbols->len; i++) {
        Symbol *symbol = &g_array_index(table->symbols, Symbol, i);
        while (input_address(&functions) < symbol->address)
            functions.at += functions.stride;
        const Function *function = (const Function *)functions.at;
        if (functions.at != functions.end && function->address == symbol->address &&
            function->kind != FUNCTION_STUB)
            symbol->function = function;
    }
}

FunctionTable *function_table_new(Binary *binary)
{
    FunctionTable *table = g_new0(FunctionTable, 1);
    table->symbols = symbol_table_read(binary, SYMBOLS_OF_CODE);
    table->functions = g_array_new(false, false, sizeof(Function));
    table->outer = g_array_new(false, false, sizeof(uint32_t));
    table->assumed = g_ptr_array_new_with_free_func(g_free);
    find_functions(binary, table);
    link_symbols(table);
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

/* Most addresses are near the one before, which spares the search. */
static const Function *known_function_at(FunctionTable *table, uint64_t address)
{
    const Function *last = function_number(table, table->nearest);
    if (!last || address < last->address || table->nearest == table->functions->len ||
        address >= last[1].address)
        table->nearest = (uint32_t)addresses_up_to(table->functions, address);
    return function_number(table, number_around(table, table->nearest, address));
}

const Function *function_table_at(FunctionTable *table, uint64_t address)
{
    const Function *function = known_function_at(table, address);
    for (guint i = 0; !function && i < table->assumed->len; i++)
        if (covers(table->assumed->pdata[i], address))
            function = table->assumed->pdata[i];
    return function;
}

const Function *function_table_assume(FunctionTable *table, Binary *binary, uint64_t address)
{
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

/* Of several symbols with one name, a program would be linked to the one of highest precedence. */
static int precedence(const Symbol *symbol)
{
    if (symbol->binding == STB_LOCAL)
        return 0;
    return symbol->old_version ? 1 : 2;
}

const Function *function_table_by_symbol(const FunctionTable *table, const char *symbol)
{
    /* Only a few dozen names are ever asked for: scanning costs less than building an index. */
    const size_t count = table->symbols->len;
    const Symbol *symbols = (const Symbol *)table->symbols->data, *best = NULL;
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
