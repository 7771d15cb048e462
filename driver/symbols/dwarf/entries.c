/* Entries have no link to their parents, and searching for one costs a walk over the unit. So a
 * unit is walked once, when a name in it is first needed, to record where the parent changes. */
#include "driver/symbols/dwarf/entries.h"

#include "driver/symbols/names/signature.h"

/* No compiler nests this deep, but damaged DWARF can. */
enum { DEPTH_LIMIT = 256 };

/* The entries from address `start` up to the next ParentRange have this parent. */
typedef struct {
    uint64_t start;
    Dwarf_Die parent;
} ParentRange;

bool entry_number(Dwarf_Die *die, unsigned name, uint64_t *value)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    if (dwarf_formudata(dwarf_attr(die, name, &attribute), &number) != 0)
        return false;
    *value = number;
    return true;
}

bool entry_flag(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    bool flag;
    return dwarf_formflag(dwarf_attr(die, name, &attribute), &flag) == 0 && flag;
}

static bool follow(Binary *binary, Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
    Dwarf_Attribute attribute;
    Dwarf_Die found;
    if (!debug_info_follow(binary, dwarf_attr(die, name, &attribute), &found))
        return false;
    *target = found;
    return true;
}

bool entry_type_at(Binary *binary, Dwarf_Die *die, unsigned name, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    if (!debug_info_follow(binary, dwarf_attr_integrate(die, name, &attribute), type))
        return false;
    /* With -fdebug-types-section, the entry may only stand in for one in a type unit. */
    follow(binary, type, DW_AT_signature, type);
    return true;
}

bool entry_type(Binary *binary, Dwarf_Die *die, Dwarf_Die *type)
{
    return entry_type_at(binary, die, DW_AT_type, type);
}

SourceFrame entry_source(Binary *binary, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0, column = 0;
    dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_line, &attribute), &line);
    dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_column, &attribute), &column);
    return (SourceFrame){NULL, scopes_defining_file(binary, die), (uint32_t)line, (uint32_t)column};
}

int entry_language(Dwarf_Die *die)
{
    Dwarf_Die root;
    return dwarf_diecu(die, &root, NULL, NULL) ? dwarf_srclang(&root) : -1;
}

typedef struct {
    EntryVisitor *visit;
    void *context;
    /* A damaged sibling link can lead back to entries up to this one, which were visited
     * already. */
    const void *last;
} TreeWalk;

static bool is_named_scope(int tag)
{
    return tag_has_members(tag) || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_subprogram;
}

static void walk_below(TreeWalk *walk, Dwarf_Die *parent, int depth)
{
    Dwarf_Die child;
    FOR_EACH_CHILD(child, parent)
    {
        if ((const void *)child.addr <= walk->last)
            return;
        walk->last = child.addr;
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_formal_parameter)
            continue;
        walk->visit(&child, parent, walk->context);
        if (depth < DEPTH_LIMIT && (is_named_scope(tag) || scopes_is_block(tag) ||
                                    tag == DW_TAG_inlined_subroutine || tag == DW_TAG_common_block))
            walk_below(walk, &child, depth + 1);
    }
}

typedef struct {
    GArray *ranges;   /* Stretch */
    GArray *typedefs; /* Dwarf_Die */
} UnitIndex;

static void index_entry(Dwarf_Die *die, Dwarf_Die *parent, void *context)
{
    const UnitIndex *index = context;
    GArray *all = index->ranges;
    if (all->len == 0 ||
        g_array_index(all, ParentRange, all->len - 1).parent.addr != parent->addr) {
        const ParentRange range = {(uintptr_t)die->addr, *parent};
        g_array_append_val(all, range);
    }
    if (dwarf_tag(die) == DW_TAG_typedef)
        g_array_append_val(index->typedefs, *die);
}

static Dwarf_Die *parent_in(GArray *ranges, const Dwarf_Die *die)
{
    const size_t count = addresses_up_to(ranges, (uintptr_t)die->addr);
    return count ? &g_array_index(ranges, ParentRange, count - 1).parent : NULL;
}

/* Only a typedef in the same scope names an unnamed type. A container's value_type does not. */
static void index_typedef(Binary *binary, DwarfUnit *unit, Dwarf_Die *alias)
{
    Dwarf_Die type;
    if (!entry_type(binary, alias, &type))
        return;
    for (int i = 0; i < 2; i++)
        if (dwarf_tag(&type) == DW_TAG_const_type || dwarf_tag(&type) == DW_TAG_volatile_type)
            follow(binary, &type, DW_AT_type, &type);
    if (type.cu != alias->cu || dwarf_diename(&type) ||
        g_hash_table_contains(unit->typedef_names, type.addr))
        return;
    const Dwarf_Die *own = parent_in(unit->parents, alias), *its = parent_in(unit->parents, &type);
    if (own && its && own->addr == its->addr)
        g_hash_table_insert(unit->typedef_names, type.addr, (void *)dwarf_diename(alias));
}

static DwarfUnit *indexed_unit(Binary *binary, Dwarf_Die *die)
{
    DwarfUnit *unit = debug_info_unit_of(binary, die->cu);
    if (!unit || unit->parents)
        return unit;
    unit->parents = g_array_new(false, false, sizeof(ParentRange));
    unit->typedef_names = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) typedefs = g_array_new(false, false, sizeof(Dwarf_Die));
    walk_below(&(TreeWalk){index_entry, &(UnitIndex){unit->parents, typedefs}}, &unit->die, 0);
    for (guint i = 0; i < typedefs->len; i++)
        index_typedef(binary, unit, &g_array_index(typedefs, Dwarf_Die, i));
    return unit;
}

bool entry_scope(Binary *binary, Dwarf_Die *die, Dwarf_Die *scope)
{
    Dwarf_Die at = scopes_declaration(die);
    const DwarfUnit *unit = indexed_unit(binary, &at);
    for (Dwarf_Die *parent = &at; unit && (parent = parent_in(unit->parents, parent));) {
        if (is_named_scope(dwarf_tag(parent)) || dwarf_tag(parent) == DW_TAG_inlined_subroutine) {
            *scope = *parent;
            follow(binary, scope, DW_AT_signature, scope);
            return true;
        }
    }
    return false;
}

static const char *own_name(Binary *binary, Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    if (name || dwarf_tag(die) == DW_TAG_namespace)
        return name ? name : ANONYMOUS_NAMESPACE;
    const DwarfUnit *unit = indexed_unit(binary, die);
    return unit ? g_hash_table_lookup(unit->typedef_names, die->addr) : NULL;
}

const char *entry_qualified_name(Binary *binary, Dwarf_Die *die)
{
    const char *own = own_name(binary, die);
    if (!own || scopes_language_is_c(entry_language(die)))
        return own;
    g_autoptr(GString) name = g_string_new(own);
    Dwarf_Die scope = *die;
    for (int i = 0; i < DEPTH_LIMIT && entry_scope(binary, &scope, &scope); i++) {
        const char *part = own_name(binary, &scope);
        if (part)
            g_string_prepend(g_string_prepend(name, "::"), part);
    }
    return g_string_chunk_insert_const(binary_strings(binary), name->str);
}

typedef struct {
    Binary *binary;
    EntryVisitor *visit;
    void *context;
    GArray *roots;    /* These are the root entries (Dwarf_Die) of the units to visit. */
    GHashTable *seen; /* This is the set of the roots' addresses. */
} UnitQueue;

static void add_root(UnitQueue *queue, const Dwarf_Die *root)
{
    if (root->addr && g_hash_table_add(queue->seen, root->addr))
        g_array_append_val(queue->roots, *root);
}

static void add_units(UnitQueue *queue, Binary *binary, Dwarf *dwarf)
{
    uint8_t type;
    Dwarf_Die root;
    for (Dwarf_CU *handle = NULL;
         dwarf_get_units(dwarf, handle, &handle, NULL, &type, &root, NULL) == 0;) {
        add_root(queue, &root);
        DwarfUnit *skeleton = type == DW_UT_skeleton ? debug_info_unit_of(binary, handle) : NULL;
        if (!skeleton || dwarf != debug_info_of(binary)->dwarf)
            continue;
        /* The split unit's file may hold type units too. */
        Dwarf *split = dwarf_cu_getdwarf(debug_info_unit_root(binary, skeleton).cu);
        if (split != dwarf)
            add_units(queue, binary, split);
    }
}

/* A supplementary file has units of other programs too, so only imported units are visited. */
static void visit_or_import(Dwarf_Die *die, Dwarf_Die *parent, void *context)
{
    UnitQueue *queue = context;
    Dwarf_Die imported;
    if (dwarf_tag(die) != DW_TAG_imported_unit)
        queue->visit(die, parent, queue->context);
    else if (follow(queue->binary, die, DW_AT_import, &imported))
        add_root(queue, &imported);
}

void entries_visit_all(Binary *binary, EntryVisitor *visit, void *context)
{
    g_autoptr(GArray) roots = g_array_new(false, false, sizeof(Dwarf_Die));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    UnitQueue queue = {binary, visit, context, roots, seen};
    if (debug_info_of(binary)->dwarf)
        add_units(&queue, binary, debug_info_of(binary)->dwarf);
    for (guint i = 0; i < roots->len; i++) {
        Dwarf_Die root = g_array_index(roots, Dwarf_Die, i);
        walk_below(&(TreeWalk){visit_or_import, &queue}, &root, 0);
    }
}
