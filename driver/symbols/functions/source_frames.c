#include "driver/symbols/functions/source_frames.h"

#include <dwarf.h>

#include "driver/symbols/dwarf/debug_info.h"
#include "driver/symbols/dwarf/lines.h"
#include "driver/symbols/dwarf/scopes.h"
#include "driver/symbols/functions/functions.h"

const char *binary_function_name_at(Binary *binary, uint64_t address)
{
    const Function *function = binary_function_at(binary, address);
    const char *name = NULL;
    Dwarf_Die die;
    if ((!function || function->kind == FUNCTION_UNNAMED) &&
        scopes_function_at(binary, address, &die))
        name = scopes_source_name(binary, &die);
    return name || !function ? name : binary_function_name(binary, function);
}

static SourceFrame call_site(Binary *binary, Dwarf_Die *copy)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0, column = 0;
    dwarf_formudata(dwarf_attr(copy, DW_AT_call_line, &attribute), &line);
    dwarf_formudata(dwarf_attr(copy, DW_AT_call_column, &attribute), &column);
    const char *file =
        debug_info_attribute_file(binary, dwarf_attr(copy, DW_AT_call_file, &attribute));
    return (SourceFrame){.file = file, .line = (uint32_t)line, .column = (uint32_t)column};
}

size_t binary_frames_at(Binary *binary, uint64_t address, SourceFrame *frames, size_t capacity)
{
    g_autoptr(GArray) scopes = scopes_at(binary, address);
    SourceFrame frame;
    binary_line_at(binary, address, &frame);
    size_t count = 0;
    for (; count < capacity && count + 1 < scopes->len; count++) {
        Dwarf_Die *copy = &g_array_index(scopes, Dwarf_Die, count);
        frame.function = scopes_source_name(binary, copy);
        frames[count] = frame;
        frame = call_site(binary, copy);
    }
    if (count < capacity) {
        frame.function = binary_function_name_at(binary, address);
        frames[count++] = frame;
    }
    return count;
}
