/* A large C++ program has millions of inlined copies, so an InlinedCopy is made only on request. */
#include "driver/symbols/inlined/copy_search.h"

#include <dwarf.h>
#include <string.h>

#include "driver/symbols/functions/functions.h"
#include "driver/symbols/functions/source_frames.h"
#include "driver/symbols/names/symbol_name.h"

/* No compiler nests scopes this deep, but damaged DWARF can. */
enum { DEPTH_LIMIT = 1024 };

static const BinaryTableKey COPIES = {(GDestroyNotify)g_hash_table_unref};

typedef struct {
    InlinedCopy copy;
    Dwarf_Die die;
} DescribedCopy;

Dwarf_Die inlined_die(const InlinedCopy *copy)
{
    return ((const DescribedCopy *)copy)->die;
}

/* Entries lie in order, so the copy is under the last child that does not start after it. */
Dwarf_Die inlined_child_towards(Dwarf_Die *scope, const InlinedCopy *copy)
{
    const Dwarf_Die target = inlined_die(copy);
    Dwarf_Die last = target, child;
    FOR_EACH_CHILD(child, scope)
    {
        if (child.addr <= target.addr)
            last = child;
    }
    return last;
}

/* Returns the part of a function that is called. A .cold part is only jumped to, unless it is a
 * function by itself, as Clang's are. */
static const Function *called_part(Binary *binary, Dwarf_Die *subprogram)
{
    const Function *part = NULL;
    for (RangeIterator range = {0}; debug_info_next_range(binary, subprogram, &range);)
        if (!part || part->kind == FUNCTION_COLD)
            part = binary_function_at(binary, range.span.low);
    return part;
}

static const Function *out_of_line_instance(Binary *binary, DwarfUnit *unit, Dwarf_Die *copy)
{
    if (!unit->out_of_line) {
        unit->out_of_line = g_hash_table_new(NULL, NULL);
        GArray *subprograms = scopes_subprograms(binary, unit);
        for (guint i = 0; i < subprograms->len; i++) {
            Dwarf_Die *die = &g_array_index(subprograms, Subprogram, i).die;
            const Function *function = called_part(binary, die);
            if (function && function->kind != FUNCTION_UNNAMED)
                g_hash_table_insert(unit->out_of_line, scopes_declaration(die).addr,
                                    (void *)function);
        }
    }
    return g_hash_table_lookup(unit->out_of_line, scopes_declaration(copy).addr);
}

const char *inlined_symbol(Binary *binary, const InlinedSubroutine *subroutine)
{
    Dwarf_Die die = subroutine->die;
    const char *symbol = scopes_symbol(binary, &die);
    if (!symbol || name_is_mangled(symbol))
        return symbol;
    /* Clang inlines the pieces of a parallel loop into each other. */
    if (g_str_has_prefix(symbol, ".omp"))
        return NULL;
    const Function *own = out_of_line_instance(binary, subroutine->unit, &die);
    return own && name_is_mangled(own->symbol) ? own->symbol : symbol;
}

static bool is_cpp(DwarfUnit *unit, Binary *binary)
{
    Dwarf_Die root = debug_info_unit_root(binary, unit);
    const int language = dwarf_srclang(&root);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
           language == DW_LANG_C_plus_plus_14;
}

static void free_copy(void *copy)
{
    g_array_unref(((InlinedCopy *)copy)->spans);
    g_free(copy);
}

const InlinedCopy *inlined_copy(Binary *binary, const InlinedSubroutine *subroutine)
{
    GHashTable *copies = binary_table(binary, &COPIES);
    if (!copies)
        copies = binary_attach(binary, &COPIES, g_hash_table_new_full(NULL, NULL, NULL, free_copy));
    InlinedCopy *copy = g_hash_table_lookup(copies, subroutine->die.addr);
    const char *symbol = inlined_symbol(binary, subroutine);
    if (copy || !symbol || !subroutine->host)
        return copy;

    Dwarf_Die die = subroutine->die;
    int line = 0;
    dwarf_decl_line(&die, &line);
    DescribedCopy *described = g_new(DescribedCopy, 1);
    described->die = die;
    copy = &described->copy;
    *copy = (InlinedCopy){
        .source = {binary_display_name(binary, symbol), scopes_defining_file(binary, &die),
                   (uint32_t)line},
        .own = out_of_line_instance(binary, subroutine->unit, &die),
        .host = subroutine->host,
        .spans = g_array_new(false, false, sizeof(Span)),
        .has_entry = dwarf_hasattr(&die, DW_AT_entry_pc),
        .lacks_parameters = !name_is_mangled(symbol) && is_cpp(subroutine->unit, binary),
    };
    for (const InlinedSubroutine *outer = subroutine->outer; outer && !copy->outer;
         outer = outer->outer)
        copy->outer = inlined_copy(binary, outer);
    for (RangeIterator range = {0}; debug_info_next_range(binary, &die, &range);)
        g_array_append_val(copy->spans, range.span);
    g_hash_table_insert(copies, subroutine->die.addr, copy);
    return copy;
}

const InlinedCopy *inlined_known_copy(const Binary *binary, const Dwarf_Die *die)
{
    GHashTable *copies = binary_table(binary, &COPIES);
    return copies ? g_hash_table_lookup(copies, die->addr) : NULL;
}

typedef struct {
    InlinedVisitor *visit;
    void *context;
} InlinedWalk;

/* `subroutine` describes the copies that lie directly in `scope`, except for their entries. */
static void visit_copies(const InlinedWalk *walk, Dwarf_Die *scope, InlinedSubroutine subroutine,
                         int depth)
{
    if (depth > DEPTH_LIMIT)
        return;
    FOR_EACH_CHILD(subroutine.die, scope)
    {
        const int tag = dwarf_tag(&subroutine.die);
        InlinedSubroutine inner = subroutine;
        if (tag == DW_TAG_inlined_subroutine) {
            walk->visit(&subroutine, walk->context);
            inner.outer = &subroutine;
        }
        if (tag == DW_TAG_inlined_subroutine || scopes_is_block(tag))
            visit_copies(walk, &subroutine.die, inner, depth + 1);
    }
}

void inlined_visit_all(Binary *binary, InlinedVisitor *visit, void *context)
{
    const GPtrArray *units = debug_info_of(binary)->code_units;
    for (guint i = 0; i < units->len; i++) {
        DwarfUnit *unit = units->pdata[i];
        GArray *subprograms = scopes_subprograms(binary, unit);
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        for (guint j = 0; j < subprograms->len; j++) {
            Subprogram *entry = &g_array_index(subprograms, Subprogram, j);
            /* Each unit may describe the one instance of a template that the linker kept. */
            if (debug_info_unit_at(binary, entry->span.low) != unit ||
                !g_hash_table_add(seen, entry->die.addr))
                continue;
            const InlinedSubroutine subroutine = {
                .unit = unit,
                .host = called_part(binary, &entry->die),
                .host_name = binary_function_name_at(binary, entry->span.low)};
            if (subroutine.host_name)
                visit_copies(&(InlinedWalk){visit, context}, &entry->die, subroutine, 0);
        }
    }
}
