#include "driver/symbols/types/rust_containers.h"

#include "driver/symbols/dwarf/entries.h"
#include "driver/symbols/types/type_index.h"
#include "driver/symbols/types/type_reader.h"

/* Any other function on the way, such as a program's own global allocator, may carve the block up.
 */
static bool is_on_way_to_allocator(const char *name)
{
    return g_str_has_prefix(name, "alloc::") || g_str_has_prefix(name, "std::") ||
           g_str_has_prefix(name, "core::") || g_str_has_prefix(name, "__");
}

static bool makes_box(const char *name)
{
    return g_pattern_match_simple("alloc::boxed::{impl#*}::new*", name) ||
           g_pattern_match_simple("alloc::boxed::{impl#*}::try_new*", name);
}

static bool is_vector_method(const char *name)
{
    return g_str_has_prefix(name, "alloc::vec::Vec<") ||
           g_str_has_prefix(name, "alloc::collections::vec_deque::VecDeque<");
}

/* The code that collects in place has a guard, whose two parameters are the old and the new type of
 * the elements. */
static void add_successor(GHashTable *successors, Binary *binary, Dwarf_Die *guard)
{
    const Type *from = type_first_parameter(binary, guard), *to = NULL;
    Dwarf_Die child;
    FOR_EACH_CHILD(child, guard)
    {
        if (dwarf_tag(&child) == DW_TAG_template_type_parameter)
            to = type_of(binary, &child);
    }
    if (!from || !to || type_same(from, to))
        return;
    if (!g_hash_table_contains(successors, from->name))
        g_hash_table_insert(successors, (void *)from->name, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(successors, from->name), (void *)to);
}

static const GPtrArray *find_successors(Binary *binary, const Type *element)
{
    static const BinaryTableKey key = {(GDestroyNotify)g_hash_table_unref};
    GHashTable *successors = binary_table(binary, &key);
    if (!successors) {
        successors = binary_attach(binary, &key,
                                   g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                         (GDestroyNotify)g_ptr_array_unref));
        /* Reading a type does not change the index. */
        GHashTableIter types;
        void *name, *entries;
        g_hash_table_iter_init(&types, type_index_of(binary));
        while (g_hash_table_iter_next(&types, &name, &entries))
            if (g_str_has_prefix(name, "InPlaceDstDataSrcBufDrop<"))
                add_successor(successors, binary, &g_array_index((GArray *)entries, Dwarf_Die, 0));
    }
    return g_hash_table_lookup(successors, element->name);
}

/* The optimiser keeps one of several functions that have the same code, so a function that is not
 * inlined may have been made for another type of the same size. Its caller then knows better. */
static void visit_function(RustContainerSearch *search, Binary *binary, Dwarf_Die *scope)
{
    Dwarf_Die function = scopes_declaration(scope);
    const char *name = entry_qualified_name(binary, &function);
    if (entry_language(scope) != DW_LANG_Rust || !name || !is_on_way_to_allocator(name)) {
        search->is_done = true;
    } else if (search->element) {
        const Type *type = is_vector_method(name) ? type_first_parameter(binary, &function) : NULL;
        search->is_done = !type || type->size != search->element->size;
        search->element = search->is_done ? search->element : type;
    } else if (makes_box(name) || g_str_has_prefix(name, "alloc::raw_vec::RawVec<")) {
        search->is_box = makes_box(name);
        search->container = search->is_box ? "a Box" : "a Vec";
        search->element = type_first_parameter(binary, &function);
        search->is_done = !search->element || search->is_box;
    }
}

void rust_container_search(RustContainerSearch *search, Binary *binary, uint64_t address)
{
    const Type *before = search->element;
    g_autoptr(GArray) scopes = scopes_at(binary, address);
    for (guint i = 0; !search->is_done && i < scopes->len; i++)
        visit_function(search, binary, &g_array_index(scopes, Dwarf_Die, i));
    if (search->element != before && search->element && !search->is_box &&
        type_has_members(type_innermost(search->element)))
        search->successors = find_successors(binary, search->element);
    else if (search->element != before)
        search->successors = NULL;
}
