/* The name of a function says what it would compute if it were the C library's. Its module and its
 * source file say whether it is, since a program may well have a `log` of its own. */
#include "reports/profile/maths_functions.h"

#include <string.h>

static const char *const operations[] = {MATHS_OPERATIONS, NULL};

/* A call through a pointer, or in a static link, reaches an internal name or an ifunc's variant
 * with no stub before it. A vector variant has its number of lanes in its name. The %s stands for
 * the operations. */
#define NAME_PATTERN                                                                               \
    "^(?:_ZGV[b-en]N(?<lanes>[1-9][0-9]?)[vl0-9]+_|__(?:GI_+|ieee754_|new_)?)?"                    \
    "(?<op>%s)(?<suffix>f(?:32x?|64x?|128)?|l|)(?:_r)?"                                            \
    "(?:_(?:finite|compat|fma4?|sse[24]|avx(?:2|512)?|skx|knl)(?:_wrapper)?)?(?:@.*)?$"

#define LIBRARY_PATTERN "(?:^|/)(?:lib(?:c|m|mvec|imf|alm|amdlibm|openlibm)|ld-musl)[-.][^/]*$"
#define SHARED_OBJECT_PATTERN "\\.so(?:\\.[0-9]+)*$"
/* These are the folders of newlib and picolibc, of musl, and of glibc. */
#define SOURCE_PATTERN                                                                             \
    "(?:^|/)(?:libm/(?:common|ld|machine|math|mathfp)/|musl.*/src/math/|sysdeps/|"                 \
    "math/[esw]_[^/]*$)"

static GRegex *name_regex(void)
{
    static GRegex *regex;
    if (g_once_init_enter(&regex)) {
        g_autofree char *choices = g_strjoinv("|", (char **)operations);
        g_autofree char *pattern = g_strdup_printf(NAME_PATTERN, choices);
        g_once_init_leave(&regex, g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
    }
    return regex;
}

static const char *type_of(const char *suffix, const char *arch)
{
    static const char *const types[][2] = {
        {"", "f64"},    {"f", "f32"},    {"f32", "f32"},
        {"f64", "f64"}, {"f32x", "f64"}, {"f128", "f128"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_equal(types[i][0], suffix))
            return types[i][1];
    /* What remains is `long double`. */
    if (g_str_equal(arch, "x86-64") || g_str_equal(arch, "i386"))
        return "f80";
    return g_str_equal(arch, "arm") ? "f64" : "f128";
}

bool maths_parse_name(const char *name, const char *arch, ProfileOperation *call)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(name_regex(), name, 0, &match))
        return false;
    g_autofree char *lanes = g_match_info_fetch_named(match, "lanes");
    g_autofree char *op = g_match_info_fetch_named(match, "op");
    g_autofree char *suffix = g_match_info_fetch_named(match, "suffix");
    *call = (ProfileOperation){g_intern_string(op), type_of(suffix, arch),
                               *lanes ? g_ascii_strtoull(lanes, NULL, 10) : 1};
    return true;
}

static bool matches(const char *pattern, const char *path)
{
    return path && g_regex_match_simple(pattern, path, G_REGEX_RAW, 0);
}

static bool is_stub(const ProfileFunction *function)
{
    return g_str_has_suffix(function->name, "@plt");
}

/* A static program with no debug information leaves only the name to go by, and the C standard
 * reserves that for the library. */
static bool is_programs_own(const Profile *profile, const ProfileFunction *function)
{
    const ProfileModule module =
        function->module == PROFILE_NONE
            ? (ProfileModule){0}
            : g_array_index(profile->modules, ProfileModule, function->module);
    if (matches(LIBRARY_PATTERN, module.path))
        return false;
    if (function->file != PROFILE_NONE)
        return !matches(SOURCE_PATTERN,
                        g_array_index(profile->files, ProfileFile, function->file).path);
    return module.is_dynamic || matches(SHARED_OBJECT_PATTERN, module.path);
}

/* A static function of the program may have the name of one that a stub leads to in the library, so
 * the recorded calls decide. Without any, the name has to. */
static bool leads_to_programs_own(const Profile *profile, const ProfileFunction *stub)
{
    const ProfileFunction *functions = (const ProfileFunction *)(void *)profile->functions->data;
    const size_t length = strlen(stub->name) - strlen("@plt");
    for (uint32_t i = 0; i < profile->functions->len; i++) {
        if (strncmp(functions[i].name, stub->name, length) != 0 || functions[i].name[length] ||
            !is_programs_own(profile, &functions[i]))
            continue;
        if (!profile->has[PART_CALLS])
            return true;
        for (uint32_t k = 0; k < profile->call_edges->len; k++) {
            const ProfileCall *call = &g_array_index(profile->call_edges, ProfileCall, k);
            if (call->function == i && call->from != PROFILE_NONE &&
                g_array_index(profile->instructions, ProfileInstruction, call->from).function ==
                    (uint32_t)(stub - functions))
                return true;
        }
    }
    return false;
}

bool maths_find_function(const Profile *profile, const ProfileFunction *function,
                         ProfileOperation *call)
{
    return maths_parse_name(function->name, profile->arch, call) &&
           !(is_stub(function) ? leads_to_programs_own(profile, function)
                               : is_programs_own(profile, function));
}
