#include "driver/symbols/inlined/caller_lines.h"

#include <dwarf.h>

#include "driver/symbols/inlined/copy_search.h"

/* No compiler nests scopes this deep, but damaged DWARF can. */
enum { DEPTH_LIMIT = 1024 };

static bool find_caller(Binary *binary, const InlinedCopy *copy, Dwarf_Die *caller)
{
    const Dwarf_Die target = inlined_die(copy);
    Dwarf_Die scope;
    if (!scopes_function_at(binary, copy->host->address, &scope))
        return false;
    for (*caller = scope; scope.addr != target.addr; scope = inlined_child_towards(&scope, copy))
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            *caller = scope;
    return true;
}

/* Tells whether the scope, or one within it, is a function that may be defined among the lines. */
static bool may_lie_in(Binary *binary, Dwarf_Die *scope, const LineRange *lines, int depth)
{
    const int tag = dwarf_tag(scope);
    int line;
    if (tag != DW_TAG_inlined_subroutine && !scopes_is_block(tag))
        return false;
    if (depth > DEPTH_LIMIT)
        return true;
    if (tag == DW_TAG_inlined_subroutine &&
        (dwarf_decl_line(scope, &line) != 0 ||
         ((uint32_t)line >= lines->first && (uint32_t)line <= lines->last &&
          g_strcmp0(scopes_defining_file(binary, scope), lines->file) == 0)))
        return true;
    Dwarf_Die child;
    FOR_EACH_CHILD(child, scope)
    {
        if (may_lie_in(binary, &child, lines, depth + 1))
            return true;
    }
    return false;
}

LineRange inlined_caller_lines(Binary *binary, const InlinedCopy *copy)
{
    const LineRange none = {.first = 1};
    Dwarf_Die die = inlined_die(copy), caller;
    Dwarf_Attribute attribute;
    Dwarf_Word last;
    int first;
    if (!find_caller(binary, copy, &caller) || dwarf_decl_line(&caller, &first) != 0 ||
        dwarf_formudata(dwarf_attr(&die, DW_AT_call_line, &attribute), &last) != 0)
        return none;
    const char *file = scopes_defining_file(binary, &caller);
    if (g_strcmp0(file, debug_info_attribute_file(
                            binary, dwarf_attr(&die, DW_AT_call_file, &attribute))) != 0)
        return none;
    const LineRange to_end = {file, (uint32_t)first, UINT32_MAX},
                    to_call = {file, (uint32_t)first, (uint32_t)last};
    if (!may_lie_in(binary, &die, &to_end, 0))
        return to_end;
    return may_lie_in(binary, &die, &to_call, 0) ? none : to_call;
}
