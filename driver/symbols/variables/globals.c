/* The index holds only the address at which each variable starts. Finding its end takes its type,
 * which is read only when an address falls after that start. */
#include "driver/symbols/variables/globals.h"

#include "driver/symbols/dwarf/debug_info.h"
#include "driver/symbols/dwarf/entries.h"
#include "driver/symbols/dwarf/location_expression.h"
#include "driver/symbols/elf/data_symbols.h"
#include "driver/symbols/types/member_reader.h"
#include "driver/symbols/types/type_reader.h"

typedef struct {
    uint64_t address;
    uint64_t part_offset, size; /* Until `is_read`, a size of 0 means the whole variable. */
    Dwarf_Die die;
    bool is_read;
    const Declaration *declaration;
} GlobalEntry;

typedef struct {
    GArray *globals, *externs; /* GlobalEntry */
    /* This maps a name to its Variable, until an extern declaration has claimed it. */
    GHashTable *symbols;
} GlobalIndex;

/* With a copy relocation, a variable that a library defines lies in the program, which only
 * declares it. */
static void index_extern(Dwarf_Die *die, GlobalIndex *index)
{
    Dwarf_Attribute attribute;
    if (!entry_flag(die, DW_AT_declaration) || !entry_flag(die, DW_AT_external))
        return;
    const char *name = dwarf_formstring(dwarf_attr(die, DW_AT_linkage_name, &attribute));
    name = name ? name : dwarf_diename(die);
    void *symbol;
    if (name && g_hash_table_steal_extended(index->symbols, name, NULL, &symbol))
        g_array_append_vals(index->externs,
                            &(GlobalEntry){((Variable *)symbol)->address, .die = *die}, 1);
}

static void index_entry(Dwarf_Die *die, Dwarf_Die *parent, void *context)
{
    GlobalIndex *index = context;
    Dwarf_Attribute attribute;
    LocationExpression expression = {&attribute};
    if (dwarf_tag(die) != DW_TAG_variable)
        return;
    if (!dwarf_attr(die, DW_AT_location, &attribute)) {
        index_extern(die, index);
        return;
    }
    /* libdw keeps every expression that it parses, so the many that describe locals are skipped
     * first. */
    Dwarf_Block block;
    if (dwarf_formblock(&attribute, &block) != 0 || block.length == 0 ||
        block.data[0] == DW_OP_fbreg ||
        dwarf_getlocation(&attribute, &expression.operations, &expression.count) != 0)
        return;
    for (SimpleLocation location; expression_next_location(&expression, &location);) {
        const GlobalEntry global = {location.offset, location.part_offset, location.part_size,
                                    *die};
        if (location.base == BASE_ADDRESS && !location.is_value)
            g_array_append_vals(index->globals, &global, 1);
    }
}

static GArray *index_globals(Binary *binary)
{
    g_autoptr(GArray) externs = g_array_new(false, false, sizeof(GlobalEntry));
    g_autoptr(GHashTable) symbols = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint64_t low, high = 0; high != UINT64_MAX;) {
        const uint64_t address = high;
        const Variable *variable = binary_variable_at(binary, address, &low, &high);
        if (variable)
            g_hash_table_insert(symbols, (void *)variable->symbol, (void *)variable);
    }
    GlobalIndex index = {g_array_new(false, false, sizeof(GlobalEntry)), externs, symbols};
    entries_visit_all(binary, index_entry, &index);
    addresses_sort(index.globals);
    for (uint32_t i = externs->len; i-- > 0;) {
        const uint64_t address = g_array_index(externs, GlobalEntry, i).address;
        if (addresses_up_to(index.globals, address) > addresses_up_to(index.globals, address - 1))
            g_array_remove_index_fast(externs, i);
    }
    addresses_sort(g_array_append_vals(index.globals, externs->data, externs->len));
    return index.globals;
}

/* Returns 0 unless a symbol starts at `address`. */
static uint64_t symbol_size(Binary *binary, uint64_t address)
{
    uint64_t low, high;
    return binary_variable_at(binary, address, &low, &high) && low == address ? high - low : 0;
}

static const Declaration *read_declaration(Binary *binary, GlobalEntry *global)
{
    Dwarf_Die *die = &global->die, scope, declared_type;
    const Type *type = type_of(binary, die);
    if (!type && global->size == 0 && entry_type(binary, die, &declared_type))
        type = type_opaque(binary, die, symbol_size(binary, global->address));
    if (!type || !dwarf_diename(die))
        return NULL;
    Declaration declaration = {dwarf_diename(die), type, entry_source(binary, die)};
    if (entry_scope(binary, die, &scope) &&
        (dwarf_tag(&scope) == DW_TAG_subprogram || dwarf_tag(&scope) == DW_TAG_inlined_subroutine))
        declaration.declared.function = scopes_source_name(binary, &scope);
    else
        declaration.name = entry_qualified_name(binary, die);
    return debug_info_keep(binary, &declaration, sizeof declaration);
}

static void read_global(Binary *binary, GlobalEntry *global)
{
    /* The pieces of a variable share one Declaration. */
    static const BinaryTableKey key = {(GDestroyNotify)g_hash_table_unref};
    GHashTable *declarations = binary_table(binary, &key);
    if (!declarations)
        declarations = binary_attach(binary, &key, g_hash_table_new(NULL, NULL));
    global->is_read = true;
    global->declaration = g_hash_table_lookup(declarations, global->die.addr);
    if (!global->declaration)
        global->declaration = read_declaration(binary, global);
    if (!global->declaration) {
        global->size = 0;
        return;
    }
    g_hash_table_insert(declarations, global->die.addr, (void *)global->declaration);
    const Type *type = global->declaration->type;
    if (global->size)
        global->size = MIN(global->size, type->size - MIN(global->part_offset, type->size));
    else if (type->is_flexible) /* An initialiser gives a flexible array its length. */
        global->size = MAX(type->size, symbol_size(binary, global->address));
    else
        global->size = type->size;
}

const Declaration *binary_declaration_at(Binary *binary, uint64_t address, uint64_t *offset)
{
    static const BinaryTableKey key = {(GDestroyNotify)g_array_unref};
    GArray *globals = binary_table(binary, &key);
    if (!globals)
        globals = binary_attach(binary, &key, index_globals(binary));
    GlobalEntry *all = (GlobalEntry *)globals->data;
    const size_t end = addresses_up_to(globals, address);
    if (end == 0)
        return NULL;
    /* Several variables may start together: aliases, empty ones, and one for each defining unit. */
    for (size_t i = addresses_up_to(globals, all[end - 1].address - 1); i < end; i++) {
        if (!all[i].is_read)
            read_global(binary, &all[i]);
        if (address - all[i].address < all[i].size) {
            *offset = all[i].part_offset + (address - all[i].address);
            return all[i].declaration;
        }
    }
    return NULL;
}
