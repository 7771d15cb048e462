#include "driver/typeinfer/callees.h"

#include <string.h>

#include "driver/symbols/elf/mapping_symbols.h"
#include "driver/symbols/functions/functions.h"

/* A longer function is assumed to return. */
enum { RETURN_SEARCH_LIMIT = 200 };

/* The C library's functions go by several names: memcpy, __memcpy_chk, __new_memcpy@plt. */
static bool is_among(const Function *function, const char *const *names)
{
    const char *symbol = function->symbol + strspn(function->symbol, "_");
    if (symbol != function->symbol && g_str_has_prefix(symbol, "new_"))
        symbol += strlen("new_");
    for (; *names; names++) {
        if (!g_str_has_prefix(symbol, *names))
            continue;
        const char *rest = symbol + strlen(*names);
        if (!*rest || *rest == '@' || g_str_has_prefix(rest, "_chk"))
            return true;
    }
    return false;
}

bool callee_returns_argument(ModuleContext *context, uint64_t address)
{
    static const char *const names[] = {"memset",  "memcpy", "memmove", "strcpy",
                                        "strncpy", "strcat", "strncat", NULL};
    const Function *function = binary_function_at(context->binary, address);
    return function && is_among(function, names);
}

uint64_t callee_entry(ModuleContext *context, uint64_t address)
{
    const Function *stub = binary_function_at(context->binary, address);
    if (!stub || stub->kind != FUNCTION_STUB)
        return address;
    g_autofree char *symbol = g_strndup(stub->symbol, strcspn(stub->symbol, "@"));
    const Function *function = binary_function_by_symbol(context->binary, symbol);
    return function && function->kind == FUNCTION_PLAIN ? function->address : address;
}

static bool has_no_return(ModuleContext *context, const Function *function)
{
    static const char *const names[] = {
        "abort",          "exit",          "Exit",           "assert_fail",
        "stack_chk_fail", "err",           "errx",           "longjmp",
        "siglongjmp",     "pthread_exit",  "quick_exit",     "cxa_throw",
        "cxa_rethrow",    "Unwind_Resume", "ZSt9terminatev", NULL};
    if (function->kind == FUNCTION_STUB)
        return is_among(function, names) || strstr(function->symbol, "__throw_");
    uint64_t offset = 0;
    for (uint32_t i = 0; i < RETURN_SEARCH_LIMIT && offset < function->size; i++) {
        Instruction instruction;
        context_decode(context, function->address + offset, 0, &instruction);
        const bool jumps = instruction.flow == FLOW_JUMP || instruction.flow == FLOW_BRANCH;
        if (instruction.flow == FLOW_RETURN ||
            (jumps &&
             (instruction.indirect || offset + (uint64_t)instruction.target >= function->size)))
            return false;
        offset =
            binary_skip_data(context->binary, function->address + offset + instruction.length) -
            function->address;
    }
    return function->size && offset >= function->size;
}

bool callee_never_returns(ModuleContext *context, uint64_t address)
{
    const Function *function = binary_function_at(context->binary, address);
    if (!function)
        return false;
    uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(context->no_return, function));
    if (!known) {
        known = 1 + has_no_return(context, function);
        g_hash_table_insert(context->no_return, (void *)function, GUINT_TO_POINTER(known));
    }
    return known - 1;
}
