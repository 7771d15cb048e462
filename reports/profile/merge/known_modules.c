#include "reports/profile/merge/known_modules.h"

#include <string.h>

typedef struct {
    uint64_t offset;
    const char *bytes, *file;
} KnownInstruction;

typedef struct {
    const char *path;
    GHashTable *code; /* This set has the first KnownInstruction that was seen at each offset. */
    GHashTable *functions; /* This is the set of the functions' names. */
} KnownModule;

struct KnownModules {
    GPtrArray *modules;    /* KnownModule */
    GHashTable *files;     /* This is the set of source files' paths. */
    GStringChunk *strings; /* This holds the strings of `modules` and `files`. */
};

/* How a profile's module compares with a known one. */
typedef struct {
    uint32_t size, agreeing;
    bool is_other_build;
} Evidence;

static void free_module(gpointer data)
{
    KnownModule *module = data;
    g_hash_table_unref(module->code);
    g_hash_table_unref(module->functions);
    g_free(module);
}

KnownModules *known_modules_new(void)
{
    KnownModules *registry = g_new(KnownModules, 1);
    *registry = (KnownModules){g_ptr_array_new_with_free_func(free_module),
                               g_hash_table_new(g_str_hash, g_str_equal), g_string_chunk_new(4096)};
    return registry;
}

void known_modules_free(KnownModules *registry)
{
    g_ptr_array_unref(registry->modules);
    g_hash_table_unref(registry->files);
    g_string_chunk_free(registry->strings);
    g_free(registry);
}

uint32_t known_modules_count(const KnownModules *registry)
{
    return registry->modules->len;
}

static char *keep(KnownModules *registry, const char *text)
{
    return text ? g_string_chunk_insert_const(registry->strings, text) : NULL;
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *source_of(const Profile *profile, const ProfileInstruction *row)
{
    return row->file == PROFILE_NONE ? NULL
                                     : g_array_index(profile->files, ProfileFile, row->file).path;
}

static const char *function_of(const Profile *profile, const ProfileInstruction *row)
{
    return row->function == PROFILE_NONE
               ? NULL
               : g_array_index(profile->functions, ProfileFunction, row->function).name;
}

static Evidence weigh(const KnownModule *known, const Profile *profile, const GPtrArray *rows)
{
    Evidence evidence = {rows->len};
    bool shares_function = false;
    for (uint32_t i = 0; i < rows->len && !evidence.is_other_build; i++) {
        const ProfileInstruction *row = rows->pdata[i];
        const KnownInstruction *code = g_hash_table_lookup(known->code, &row->offset);
        const char *function = function_of(profile, row);
        shares_function |= function && g_hash_table_contains(known->functions, function);
        evidence.agreeing += code != NULL;
        evidence.is_other_build = code && g_strcmp0(code->bytes, row->bytes) != 0;
    }
    /* A module is also another build if it shares a function but no instruction's offset: a
     * function that moved by more than its length contradicts no instruction. */
    evidence.is_other_build |= shares_function && evidence.agreeing == 0;
    return evidence;
}

/* Returns the known module that `rows` belong to, or NULL. A module with the same path always
 * matches, even if it is another build. */
static KnownModule *recognise(const KnownModules *registry, const char *path,
                              const Profile *profile, const GPtrArray *rows, bool *is_other_build)
{
    for (uint32_t i = 0; i < registry->modules->len; i++) {
        KnownModule *known = registry->modules->pdata[i];
        if (g_str_equal(known->path, path)) {
            *is_other_build = weigh(known, profile, rows).is_other_build;
            return known;
        }
    }
    KnownModule *renamed = NULL;
    bool has_rival = false;
    for (uint32_t i = 0; i < registry->modules->len; i++) {
        KnownModule *known = registry->modules->pdata[i];
        const Evidence evidence = weigh(known, profile, rows);
        const bool is_namesake = g_str_equal(file_name(known->path), file_name(path));
        if (evidence.is_other_build)
            has_rival |= is_namesake;
        else if (is_namesake)
            return known;
        else if (evidence.agreeing > MIN(evidence.size, g_hash_table_size(known->code)) / 2)
            renamed = known;
    }
    *is_other_build = has_rival && !renamed;
    return renamed;
}

/* Learns how a source tree was moved. From /a/src/f.c and /b/c/src/f.c, it learns that /a/ is the
 * same as /b/c/. */
static void learn_move(GHashTable *moves, const char *from, const char *to)
{
    size_t from_end = strlen(from), to_end = strlen(to), common = 0;
    for (size_t n = 1; n <= MIN(from_end, to_end) && from[from_end - n] == to[to_end - n]; n++)
        if (from[from_end - n] == '/')
            common = n - 1;
    if (common)
        g_hash_table_insert(moves, g_strndup(from, from_end - common),
                            g_strndup(to, to_end - common));
}

static void learn_moves(GHashTable *moves, const KnownModule *known, const Profile *profile,
                        const GPtrArray *rows)
{
    const char *last = NULL;
    for (uint32_t i = 0; i < rows->len; i++) {
        const ProfileInstruction *row = rows->pdata[i];
        const KnownInstruction *code = g_hash_table_lookup(known->code, &row->offset);
        const char *source = source_of(profile, row);
        if (!code || !code->file || !source || source == last)
            continue;
        last = source;
        if (!g_str_equal(source, code->file))
            learn_move(moves, source, code->file);
    }
}

static void move_file(const KnownModules *registry, GHashTable *moves, Profile *profile,
                      ProfileFile *file)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, moves);
    for (gpointer from, to; !g_hash_table_contains(registry->files, file->path) &&
                            g_hash_table_iter_next(&iterator, &from, &to);) {
        if (!g_str_has_prefix(file->path, from))
            continue;
        g_autofree char *moved = g_strconcat(to, file->path + strlen(from), NULL);
        if (g_hash_table_contains(registry->files, moved))
            file->path = profile_string(profile, moved);
    }
}

static KnownModule *add_module(KnownModules *registry, const char *path)
{
    KnownModule *module = g_new(KnownModule, 1);
    *module = (KnownModule){keep(registry, path),
                            g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                            g_hash_table_new(g_str_hash, g_str_equal)};
    g_ptr_array_add(registry->modules, module);
    return module;
}

static void remember(KnownModules *registry, KnownModule *module, const Profile *profile,
                     const GPtrArray *rows)
{
    for (uint32_t i = 0; i < rows->len; i++) {
        const ProfileInstruction *row = rows->pdata[i];
        if (g_hash_table_contains(module->code, &row->offset))
            continue;
        const KnownInstruction code = {row->offset, keep(registry, row->bytes),
                                       keep(registry, source_of(profile, row))};
        g_hash_table_add(module->code, g_memdup2(&code, sizeof code));
        if (function_of(profile, row))
            g_hash_table_add(module->functions, keep(registry, function_of(profile, row)));
    }
}

/* Returns an array of pointers to instructions for each module. */
static GPtrArray *split_code(const Profile *profile)
{
    GPtrArray *code = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (uint32_t i = 0; i < profile->modules->len; i++)
        g_ptr_array_add(code, g_ptr_array_new());
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        ProfileInstruction *row = &g_array_index(profile->instructions, ProfileInstruction, i);
        if (row->module != PROFILE_NONE)
            g_ptr_array_add(code->pdata[row->module], row);
    }
    return code;
}

/* Code that comes from no file may differ in every run, so it is never matched. */
static bool is_file(const ProfileModule *module)
{
    return module->path && *module->path != '[';
}

const char *known_modules_adopt(KnownModules *registry, Profile *profile)
{
    g_autoptr(GPtrArray) code = split_code(profile);
    g_autoptr(GHashTable) moves = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) matches = g_ptr_array_new();
    const char *other_build = NULL;
    for (uint32_t i = 0; i < profile->modules->len; i++) {
        ProfileModule *module = &g_array_index(profile->modules, ProfileModule, i);
        bool differs = false;
        KnownModule *known =
            is_file(module) ? recognise(registry, module->path, profile, code->pdata[i], &differs)
                            : NULL;
        g_ptr_array_add(matches, known);
        if (differs && !other_build)
            other_build = module->path;
        if (known) {
            module->path = profile_string(profile, known->path);
            learn_moves(moves, known, profile, code->pdata[i]);
        }
    }
    for (uint32_t i = 0; i < profile->files->len; i++) {
        ProfileFile *file = &g_array_index(profile->files, ProfileFile, i);
        if (!file->path)
            continue;
        move_file(registry, moves, profile, file);
        g_hash_table_add(registry->files, keep(registry, file->path));
    }
    /* The modules are remembered only now, so that no two modules of one profile are taken for each
     * other. */
    for (uint32_t i = 0; i < profile->modules->len; i++) {
        const ProfileModule *module = &g_array_index(profile->modules, ProfileModule, i);
        if (is_file(module))
            remember(registry,
                     matches->pdata[i] ? matches->pdata[i] : add_module(registry, module->path),
                     profile, code->pdata[i]);
    }
    return other_build;
}
