#include "driver/objects/type_overrides.h"

#include <string.h>

#include "driver/symbols/dwarf/debug_info.h"
#include "driver/symbols/types/type_search.h"

typedef struct {
    char *site, *type;
    /* These are the parts of `site`, if it has the form FILE:LINE or MODULE+0xOFFSET. */
    char *path;
    uint64_t line, offset;
    bool has_matched;
} Override;

struct Overrides {
    GArray *all;        /* The Overrides, in the order given. */
    GPtrArray *modules; /* The Modules that have been loaded. */
};

static void clear_override(void *data)
{
    Override *override = data;
    g_free(override->site);
    g_free(override->type);
    g_free(override->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Override, clear_override)

static Override parse(const char *text)
{
    const size_t length = strcspn(text, "=");
    Override override = {g_strstrip(g_strndup(text, length)),
                         g_strstrip(g_strdup(text + length + (text[length] == '=')))};
    /* Reports show an array as "TYPE[]", so the user may write it that way. */
    if (g_str_has_suffix(override.type, "[]")) {
        override.type[strlen(override.type) - 2] = '\0';
        g_strchomp(override.type);
    }
    const char *colon = strrchr(override.site, ':');
    const char *plus = g_strrstr(override.site, "+0x");
    if (colon && g_ascii_string_to_unsigned(colon + 1, 10, 1, UINT32_MAX, &override.line, NULL))
        override.path = g_strndup(override.site, (size_t)(colon - override.site));
    else if (plus &&
             g_ascii_string_to_unsigned(plus + 3, 16, 1, UINT64_MAX, &override.offset, NULL))
        override.path = g_strndup(override.site, (size_t)(plus - override.site));
    return override;
}

const char *override_fault(const char *text)
{
    g_auto(Override) override = parse(text);
    if (!*override.site || !*override.type)
        return "it takes SITE=TYPE, such as 'list.c:12=struct node'";
    if (g_str_has_suffix(override.type, "*"))
        return "name what the heap block holds, not the pointer to it: leave out the *";
    return NULL;
}

Overrides *overrides_new(const char *const *texts)
{
    Overrides *overrides = g_new(Overrides, 1);
    *overrides = (Overrides){g_array_new(FALSE, FALSE, sizeof(Override)), g_ptr_array_new()};
    g_array_set_clear_func(overrides->all, clear_override);
    for (; texts && *texts; texts++) {
        const Override override = parse(*texts);
        g_array_append_val(overrides->all, override);
    }
    return overrides;
}

void overrides_free(Overrides *overrides)
{
    g_array_unref(overrides->all);
    g_ptr_array_unref(overrides->modules);
    g_free(overrides);
}

void overrides_add_module(Overrides *overrides, const Module *module)
{
    g_ptr_array_add(overrides->modules, (void *)module);
}

static const Type *find_in(const Module *module, const char *name)
{
    const Type *type =
        module && builder_reads_debug_info(module) ? binary_find_type(module->binary, name) : NULL;
    return type && type_innermost(type)->size > 0 ? type : NULL;
}

static const Type *find_type(const Overrides *overrides, const Override *override,
                             const Module *nearest)
{
    const Type *type = find_in(nearest, override->type);
    for (uint32_t i = 0; !type && i < overrides->modules->len; i++)
        type = find_in(overrides->modules->pdata[i], override->type);
    return type;
}

/* Returns whether `path` ends in `tail`, comparing whole components. */
static bool ends_path(const char *path, const char *tail)
{
    while (g_str_has_prefix(tail, "./"))
        tail += 2;
    if (!path || !g_str_has_suffix(path, tail))
        return false;
    const size_t before = strlen(path) - strlen(tail);
    return before == 0 || path[before - 1] == '/';
}

static bool names_frame(const Override *override, const OriginFrame *frame)
{
    if (override->line)
        return override->line == frame->source.line &&
               ends_path(frame->source.file, override->path);
    return override->path && override->offset == frame->offset &&
           ends_path(builder_module_path(frame->module), override->path);
}

/* If several overrides match, the last one wins, as with other options. */
static const Type *find_override(Overrides *overrides, const char *name, const OriginFrame *frame,
                                 const Module *module)
{
    const Override *last = NULL;
    for (uint32_t i = 0; i < overrides->all->len; i++) {
        Override *override = &g_array_index(overrides->all, Override, i);
        if (frame ? names_frame(override, frame) : g_strcmp0(name, override->site) == 0) {
            override->has_matched = true;
            last = override;
        }
    }
    return last ? find_type(overrides, last, module) : NULL;
}

const Type *overrides_for_name(Overrides *overrides, const char *name, const Module *module)
{
    return find_override(overrides, name, NULL, module);
}

const Type *overrides_for_frame(Overrides *overrides, const OriginFrame *frame)
{
    return find_override(overrides, NULL, frame, frame->module);
}

static char *explain_type(const Overrides *overrides, const char *name)
{
    const char *near = NULL;
    bool has_any = false;
    for (uint32_t i = 0; !near && i < overrides->modules->len; i++) {
        const Module *module = overrides->modules->pdata[i];
        if (builder_reads_debug_info(module) && binary_has_debug_info(module->binary)) {
            has_any = true;
            if (binary_type_is_ambiguous(module->binary, name))
                return g_strdup_printf("--type: several types are called '%s'; add its namespace, "
                                       "or use a typedef that only one has",
                                       name);
            near = binary_suggest_type(module->binary, name);
        }
    }
    if (!has_any)
        return g_strdup_printf(
            "--type cannot find '%s': the program has no debug information; build it with -g",
            name);
    if (near)
        return g_strdup_printf("--type: no type '%s' in the program; did you mean '%s'?", name,
                               near);
    return g_strdup_printf("--type: no type '%s' in the program's debug information; if the source "
                           "has it, build with -g -fno-eliminate-unused-debug-types",
                           name);
}

void overrides_check(const Overrides *overrides, const char *examples, GPtrArray *faults)
{
    for (uint32_t i = 0; i < overrides->all->len; i++) {
        const Override *override = &g_array_index(overrides->all, Override, i);
        if (!find_type(overrides, override, NULL))
            g_ptr_array_add(faults, explain_type(overrides, override->type));
        else if (!override->has_matched)
            g_ptr_array_add(
                faults, g_strdup_printf("--type: no site '%s' among the data that was accessed; "
                                        "give a name or place from --table objects%s%s",
                                        override->site, *examples ? ", such as " : "", examples));
    }
}
