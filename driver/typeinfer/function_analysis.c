#include "driver/typeinfer/function_analysis.h"

#include "driver/symbols/functions/functions.h"
#include "driver/symbols/variables/locals.h"
#include "driver/typeinfer/pointer_flow.h"

static FunctionFacts *analyse(ModuleContext *context, const Locals *locals,
                              const Function *function)
{
    FunctionFacts *facts = g_new(FunctionFacts, 1);
    *facts = (FunctionFacts){context, locals};
    if (locals) {
        facts->spans = g_array_ref(locals->spans);
    } else {
        const Span span = {function->address, function->address + function->size};
        facts->spans = g_array_append_val(g_array_new(FALSE, FALSE, sizeof(Span)), span);
    }
    const uint64_t entry = locals ? locals->entry : function->address;
    g_autoptr(GArray) instructions = ir_decode_all(context, facts->spans);
    const FrameLayout layout = frame_layout_find(context, instructions, entry);
    facts->variables = variables_new(context, locals, instructions, &layout);
    facts->values = pointer_flow_analyse(facts, instructions, entry, &layout);
    g_array_unref(layout.saves);
    return facts;
}

FunctionFacts *function_analysis_at(ModuleContext *context, uint64_t address)
{
    const Locals *locals = context->has_dwarf ? binary_locals_at(context->binary, address) : NULL;
    const Function *function = locals ? NULL : binary_function_at(context->binary, address);
    if (!locals && (!function || function->kind == FUNCTION_STUB))
        return NULL;
    const void *key = locals ? (const void *)locals : function;
    FunctionFacts *facts = g_hash_table_lookup(context->functions, key);
    if (!facts) {
        facts = analyse(context, locals, function);
        g_hash_table_insert(context->functions, (void *)key, facts);
    }
    return facts;
}
