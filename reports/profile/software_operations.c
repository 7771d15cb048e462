/* Helpers call each other, fall through into each other and share code. So only a call from outside
 * all helpers counts as an operation, and its cost is everything that runs until it returns. */
#include "reports/profile/software_operations.h"

#include "reports/profile/maths_functions.h"

#include <string.h>

/* A helper's name gives its type with two letters in libgcc, and with one in Arm's run-time ABI. */
static const char *const types[][2] = {
    {"si", "i32"}, {"di", "i64"}, {"ti", "i128"}, {"hf", "f16"},  {"bf", "bf16"},
    {"sf", "f32"}, {"df", "f64"}, {"xf", "f80"},  {"tf", "f128"}, {"i", "i32"},
    {"l", "i64"},  {"h", "f16"},  {"f", "f32"},   {"d", "f64"},
};

#define INTEGER "[sdt]i"
#define FLOAT "[hbsdxt]f"
#define ANY INTEGER "|" FLOAT

/* Each pattern matches a name after its two underscores, and its group captures the type's
 * letters. */
static const struct {
    const char *op, *pattern;
} helpers[] = {
    {"add", "addv?(" ANY ")3|aeabi_([fd])add"},
    {"sub", "subv?(" ANY ")3|negv?(" INTEGER ")2|aeabi_([fd])r?sub"},
    {"mul", "mulv?(" ANY ")3|aeabi_([fdl])mul"},
    {"div", "u?(?:div|mod|divmod)(" ANY ")[34]|aeabi_u?([fdil])div(?:mod)?"},
    {"compare",
     "(?:u?cmp|unord|eq|ne|[lg][et])(" ANY ")2|aeabi_[cu]?([fdl])r?cmp(?:eq|un|[lg][et])?"},
    {"logic", "neg(" FLOAT ")2|aeabi_([fd])neg"},
    {"shift", "(?:ashl|ashr|lshr)(" INTEGER ")3|aeabi_(l)(?:lsl|lsr|asr)"},
    {"abs", "absv(" INTEGER ")2"},
    {"bitcount", "(?:clz|ctz|clrsb|ffs|popcount|parity)(" INTEGER ")2"},
    {"convert", "(?:extend|trunc)" FLOAT "(" FLOAT ")2|fix(?:uns)?" FLOAT "(" INTEGER ")|"
                "float(?:uns?)?" INTEGER "(" FLOAT ")|"
                "(?:aeabi|gnu)_u?[hfdil]2u?([hfdil])(?:z|_alt|_ieee|_alternative)?"},
};

static GRegex *regex_of(size_t helper)
{
    static GRegex *regexes[G_N_ELEMENTS(helpers)];
    if (g_once_init_enter(&regexes[helper])) {
        /* Inside (?|...), each alternative's group is group 1. */
        g_autofree char *pattern = g_strdup_printf("^__(?|%s)(?:@plt)?$", helpers[helper].pattern);
        g_once_init_leave(&regexes[helper], g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
    }
    return regexes[helper];
}

bool software_find_helper(const char *name, const char **op, const char **type)
{
    for (size_t i = 0; g_str_has_prefix(name, "__") && i < G_N_ELEMENTS(helpers); i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(regex_of(i), name, 0, &match))
            continue;
        g_autofree char *letters = g_match_info_fetch(match, 1);
        for (size_t k = 0; k < G_N_ELEMENTS(types); k++)
            if (strcmp(types[k][0], letters) == 0)
                *type = types[k][1];
        *op = helpers[i].op;
        return true;
    }
    return false;
}

static ProfileFunction *function_at(const Profile *profile, uint32_t index)
{
    return &g_array_index(profile->functions, ProfileFunction, index);
}

bool software_find_operation(const Profile *profile, uint32_t index, ProfileOperation *call)
{
    const ProfileFunction *function = function_at(profile, index);
    call->count = 1;
    return software_find_helper(function->name, &call->op, &call->type) ||
           maths_find_function(profile, function, call);
}

static bool is_named_helper(const Profile *profile, uint32_t index)
{
    ProfileOperation call;
    return software_find_operation(profile, index, &call);
}

static uint32_t function_of(const Profile *profile, uint32_t instruction)
{
    return instruction == PROFILE_NONE
               ? PROFILE_NONE
               : g_array_index(profile->instructions, ProfileInstruction, instruction).function;
}

bool software_is_in_helper(const Profile *profile, uint32_t instruction)
{
    const uint32_t function = function_of(profile, instruction);
    return function != PROFILE_NONE && function_at(profile, function)->is_helper;
}

/* Gives `is_helper` this value in every function that is called, directly or not, from one that has
 * it. The functions that are helpers by name stay so. */
static void spread_to_callees(Profile *profile, const bool *is_named, bool is_helper)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = 0; i < profile->call_edges->len; i++) {
            const ProfileCall *call = &g_array_index(profile->call_edges, ProfileCall, i);
            ProfileFunction *callee = function_at(profile, call->function);
            if (is_named[call->function] || callee->is_helper == is_helper ||
                software_is_in_helper(profile, call->from) != is_helper)
                continue;
            callee->is_helper = is_helper;
            has_changed = true;
        }
    }
}

static void add_call(Profile *profile, const ProfileCall *call)
{
    ProfileOperation each;
    if (!software_find_operation(profile, call->function, &each))
        return;
    const ProfileSoftware part = {each.op, each.type, .function = call->function};
    GArray *rows = profile->software_operations;
    uint32_t index = 0;
    while (index < rows->len &&
           g_array_index(rows, ProfileSoftware, index).function != part.function)
        index++;
    if (index == rows->len)
        g_array_append_val(rows, part);
    g_array_index(rows, ProfileSoftware, index).count += call->count * each.count;
    g_array_index(rows, ProfileSoftware, index).instructions += call->inclusive.instructions;
}

void software_derive(Profile *profile)
{
    g_array_set_size(profile->software_operations, 0);
    bool *is_named = g_new0(bool, profile->functions->len + 1);
    for (uint32_t i = 0; i < profile->functions->len; i++)
        function_at(profile, i)->is_helper = is_named[i] = is_named_helper(profile, i);
    /* A function that only helpers call is a part of them, whatever its name. Taking all that they
     * reach, and then giving back what other code reaches, also finds parts that call each other.
     */
    spread_to_callees(profile, is_named, true);
    spread_to_callees(profile, is_named, false);
    for (uint32_t i = 0; i < profile->call_edges->len; i++) {
        const ProfileCall *call = &g_array_index(profile->call_edges, ProfileCall, i);
        if (is_named[call->function] && !software_is_in_helper(profile, call->from))
            add_call(profile, call);
    }
    g_free(is_named);
    g_array_sort(profile->software_operations, profile_software_order);
}

uint64_t software_helper_instructions(const Profile *profile)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < profile->functions->len; i++) {
        const ProfileFunction *function = function_at(profile, i);
        if (function->is_helper || is_named_helper(profile, i))
            sum += function->self.instructions;
    }
    return sum;
}

bool software_may_do(const Profile *profile, const char *op)
{
    for (uint32_t i = 0; i < profile->functions->len; i++) {
        ProfileOperation call;
        if (function_at(profile, i)->self.instructions &&
            software_find_operation(profile, i, &call) && strcmp(call.op, op) == 0)
            return true;
    }
    return false;
}

uint64_t software_shared_instructions(const Profile *profile)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < profile->call_edges->len; i++) {
        const ProfileCall *call = &g_array_index(profile->call_edges, ProfileCall, i);
        if (call->function != PROFILE_NONE && !function_at(profile, call->function)->is_helper &&
            software_is_in_helper(profile, call->from))
            sum += call->inclusive.instructions;
    }
    return sum;
}

bool software_is_accounted_for(const Profile *profile)
{
    uint64_t called = 0, run = 0;
    for (uint32_t i = 0; i < profile->software_operations->len; i++)
        called += g_array_index(profile->software_operations, ProfileSoftware, i).instructions;
    for (uint32_t i = 0; called && i < profile->instructions->len; i++)
        if (software_is_in_helper(profile, i))
            run += g_array_index(profile->instructions, ProfileInstruction, i).cost.instructions;
    return called == run + software_shared_instructions(profile) &&
           run == software_helper_instructions(profile);
}
