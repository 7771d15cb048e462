#include "driver/symbols/functions/function_result.h"

#include <dwarf.h>

#include "driver/symbols/dwarf/scopes.h"

/* With -g1, and in assembly, no function has a type, whatever it returns. */
static bool unit_has_types(Dwarf_Die *function)
{
    Dwarf_Die declaration = scopes_declaration(function), unit, child;
    if (!dwarf_diecu(&declaration, &unit, NULL, NULL))
        return false;
    FOR_EACH_CHILD(child, &unit)
    if (dwarf_tag(&child) == DW_TAG_base_type)
        return true;
    return false;
}

FunctionResult binary_function_result(Binary *binary, uint64_t address)
{
    enum { MOST_BYTES = 16 };
    const FunctionResult other = {RESULT_OTHER};
    Dwarf_Die function, type;
    Dwarf_Attribute attribute;
    if (!scopes_function_at(binary, address, &function))
        return other;
    if (!dwarf_attr_integrate(&function, DW_AT_type, &attribute))
        return unit_has_types(&function) ? (FunctionResult){RESULT_NOTHING} : other;
    Dwarf_Word size = 0, encoding = DW_ATE_signed;
    if (!dwarf_formref_die(&attribute, &type) || dwarf_peel_type(&type, &type) != 0 ||
        dwarf_aggregate_size(&type, &size) != 0 || size > MOST_BYTES)
        return other;
    const int tag = dwarf_tag(&type);
    dwarf_formudata(dwarf_attr(&type, DW_AT_encoding, &attribute), &encoding);
    if (encoding == DW_ATE_float)
        return (FunctionResult){RESULT_FLOAT, (uint32_t)size};
    const bool is_integer = tag == DW_TAG_pointer_type || tag == DW_TAG_enumeration_type ||
                            (tag == DW_TAG_base_type &&
                             (encoding == DW_ATE_boolean ||
                              (encoding >= DW_ATE_signed && encoding <= DW_ATE_unsigned_char)));
    return is_integer ? (FunctionResult){RESULT_INTEGER, (uint32_t)size} : other;
}
