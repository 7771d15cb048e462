#include "driver/typeinfer/function_facts.h"

#include <string.h>

#include "driver/symbols/functions/functions.h"
#include "driver/symbols/types/type_reader.h"
#include "driver/symbols/variables/globals.h"
#include "driver/typeinfer/pointers.h"

static Reading *read_function(Ground *ground, const Locals *locals, const Function *function)
{
    Reading *reading = g_new(Reading, 1);
    *reading = (Reading){ground, locals};
    if (locals) {
        reading->spans = g_array_ref(locals->spans);
    } else {
        const Span span = {function->address, function->address + function->size};
        reading->spans = g_array_append_val(g_array_new(FALSE, FALSE, sizeof(Span)), span);
    }
    const uint64_t entry = locals ? locals->entry : function->address;
    g_autoptr(GArray) steps = steps_decode(ground, reading->spans);
    const FrameShape shape = frame_trace(ground, steps, entry);
    reading->variables = variables_new(ground, locals, steps, &shape);
    reading->notes = pointers_trace(reading, steps, entry, &shape);
    g_array_unref(shape.saves);
    return reading;
}

Reading *reading_at(Ground *ground, uint64_t address)
{
    const Locals *locals = ground->has_dwarf ? binary_locals_at(ground->binary, address) : NULL;
    const Function *function = locals ? NULL : binary_function_at(ground->binary, address);
    if (!locals && (!function || function->kind == FUNCTION_STUB))
        return NULL;
    const void *key = locals ? (const void *)locals : function;
    Reading *reading = g_hash_table_lookup(ground->readings, key);
    if (!reading) {
        reading = read_function(ground, locals, function);
        g_hash_table_insert(ground->readings, (void *)key, reading);
    }
    return reading;
}

void reading_free(Reading *reading)
{
    g_array_unref(reading->spans);
    variables_free(reading->variables);
    g_array_unref(reading->notes);
    g_free(reading);
}

Value reading_note(const Reading *reading, uint64_t address, NoteKind kind)
{
    const uint64_t key = address * NOTE_KINDS + kind;
    const size_t count = addresses_up_to(reading->notes, key);
    const Note *note = count ? &g_array_index(reading->notes, Note, count - 1) : NULL;
    return note && note->key == key ? note->value : NOTHING;
}

Holder reading_holder(Reading *reading, uint64_t address, const Value *place)
{
    const Ground *ground = reading->ground;
    if (place->kind == VALUE_TYPED)
        return holder_behind(ground->names, place);
    const Declaration *variable = NULL;
    uint64_t offset = 0;
    if (place->kind == VALUE_GLOBAL && reading->locals) {
        variable = binary_declaration_at(ground->binary, (uint64_t)place->offset, &offset);
    } else if (place->kind == VALUE_FRAME) {
        const Resident *resident = variables_at_place(reading->variables, address, place);
        if (resident)
            return resident_holder(ground->names, resident, place);
    }
    return variable ? holder_in_variable(ground->names, variable, offset, place->is_exact)
                    : (Holder){0};
}

/* Where the parameters of a demangled name start, or its end. */
static size_t length_without_parameters(const char *name)
{
    const char *at = strrchr(name, ')');
    for (int depth = 0; at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return (size_t)(at - name);
    }
    return strlen(name);
}

Holder reading_result(Ground *ground, uint64_t entry)
{
    const Locals *locals = ground->has_dwarf ? binary_locals_at(ground->binary, entry) : NULL;
    if (!locals || locals->entry != entry || !locals->returns ||
        locals->returns->kind != KIND_POINTER)
        return (Holder){0};
    const Function *function = binary_function_at(ground->binary, entry);
    const char *whole = function ? binary_function_name(ground->binary, function) : "a function";
    g_autofree char *name = g_strdup_printf("%.*s()", (int)length_without_parameters(whole), whole);
    return (Holder){g_string_chunk_insert_const(ground->names, name), type_target(locals->returns)};
}
