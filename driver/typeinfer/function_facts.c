#include "driver/typeinfer/function_facts.h"

#include <string.h>

#include "driver/symbols/functions/functions.h"
#include "driver/symbols/types/type_reader.h"
#include "driver/symbols/variables/globals.h"
#include "driver/symbols/variables/locals.h"

void facts_free(FunctionFacts *facts)
{
    g_array_unref(facts->spans);
    variables_free(facts->variables);
    g_array_unref(facts->values);
    g_free(facts);
}

AbstractValue facts_value(const FunctionFacts *facts, uint64_t address, FactKind kind)
{
    const uint64_t key = address * FACT_KINDS + kind;
    const size_t count = addresses_up_to(facts->values, key);
    const Fact *fact = count ? &g_array_index(facts->values, Fact, count - 1) : NULL;
    return fact && fact->key == key ? fact->value : UNKNOWN_VALUE;
}

AccessPath facts_pointer_at(FunctionFacts *facts, uint64_t address, const AbstractValue *lvalue)
{
    const ModuleContext *context = facts->context;
    if (lvalue->kind == VALUE_TYPED)
        return access_path_through(context->names, lvalue);
    const Declaration *variable = NULL;
    uint64_t offset = 0;
    if (lvalue->kind == VALUE_GLOBAL && facts->locals) {
        variable = binary_declaration_at(context->binary, (uint64_t)lvalue->offset, &offset);
    } else if (lvalue->kind == VALUE_FRAME) {
        const LiveRange *range = variables_covering(facts->variables, address, lvalue);
        if (range)
            return live_range_pointer_at(context->names, range, lvalue);
    }
    return variable ? access_path_in_variable(context->names, variable, offset, lvalue->is_exact)
                    : (AccessPath){0};
}

/* Returns the length of a demangled name without its parameters. */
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

AccessPath returned_pointer(ModuleContext *context, uint64_t entry)
{
    const Locals *locals = context->has_dwarf ? binary_locals_at(context->binary, entry) : NULL;
    if (!locals || locals->entry != entry || !locals->returns ||
        locals->returns->kind != KIND_POINTER)
        return (AccessPath){0};
    const Function *function = binary_function_at(context->binary, entry);
    const char *whole = function ? binary_function_name(context->binary, function) : "a function";
    g_autofree char *name = g_strdup_printf("%.*s()", (int)length_without_parameters(whole), whole);
    return (AccessPath){g_string_chunk_insert_const(context->names, name),
                        type_target(locals->returns)};
}
