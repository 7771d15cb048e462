#include "reports/labels/labels.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *last_component(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path;
}

static void count_use(GHashTable *uses, const char *name)
{
    guint before = GPOINTER_TO_UINT(g_hash_table_lookup(uses, name));
    g_hash_table_insert(uses, (gpointer)name, GUINT_TO_POINTER(before + 1));
}

static bool is_shared(GHashTable *uses, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(uses, name)) > 1;
}

static const char *path_or_unknown(const Labels *labels, uint32_t file)
{
    const char *path = labels_file_path(labels, file);
    return path ? path : "(unknown file)";
}

static void label_files(Labels *labels)
{
    g_autoptr(GHashTable) uses = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < labels->profile->files->len; i++)
        count_use(uses, last_component(path_or_unknown(labels, i)));
    for (uint32_t i = 0; i < labels->profile->files->len; i++) {
        const char *path = path_or_unknown(labels, i), *name = last_component(path);
        g_ptr_array_add(labels->files, g_strdup(is_shared(uses, name) ? path : name));
    }
}

static void label_functions(Labels *labels)
{
    const GArray *functions = labels->profile->functions;
    g_autoptr(GHashTable) uses = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < functions->len; i++)
        count_use(uses, g_array_index(functions, ProfileFunction, i).name);
    for (uint32_t i = 0; i < functions->len; i++) {
        const ProfileFunction *function = &g_array_index(functions, ProfileFunction, i);
        g_autofree char *line = labels_line(labels, function->file, function->line);
        const char *place = line ? line : labels_module(labels, function->module);
        g_hash_table_insert(labels->function_indexes, (gpointer)function->name,
                            GUINT_TO_POINTER(is_shared(uses, function->name) ? PROFILE_NONE : i));
        g_ptr_array_add(labels->functions, place && is_shared(uses, function->name)
                                               ? g_strdup_printf("%s [%s]", function->name, place)
                                               : g_strdup(function->name));
    }
}

/* Returns NULL for heap blocks that are known only by their allocation site. */
static const char *object_name(const ProfileObject *object)
{
    static const char *const rests[][2] = {
        {"stack", "(rest of stack)"},
        {"globals", "(rest of globals)"},
        {"allocator", "(allocator)"},
    };
    if (object->name)
        return object->name;
    if (g_strcmp0(object->area, "heap") == 0)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(rests); i++)
        if (g_strcmp0(object->area, rests[i][0]) == 0)
            return rests[i][1];
    return "(other memory)";
}

/* Returns the object's name, followed by its location between `before` and `after`. Either of the
 * two may be missing. */
static char *name_and_place(const Labels *labels, const ProfileObject *object, const char *before,
                            const char *after)
{
    const ProfileFrame *frame = &object->frame;
    const char *name = object_name(object);
    const bool is_exact =
        g_strcmp0(object->area, "heap") == 0 || profile_has_line(frame->file, frame->line);
    g_autofree char *place =
        is_exact ? labels_frame(labels, frame) : g_strdup(labels_module(labels, frame->module));
    if (name && place)
        return g_strconcat(name, before, place, after, NULL);
    return g_strdup(name ? name : place ? place : "(rest of heap)");
}

char *labels_object(const Labels *labels, const ProfileObject *object)
{
    return name_and_place(labels, object, "  ", "");
}

static void label_objects(Labels *labels)
{
    const GArray *objects = labels->profile->objects.rows;
    g_autoptr(GHashTable) uses = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < objects->len; i++) {
        const char *name = object_name(&g_array_index(objects, ProfileObject, i));
        if (name)
            count_use(uses, name);
    }
    for (uint32_t i = 0; i < objects->len; i++) {
        const ProfileObject *object = &g_array_index(objects, ProfileObject, i);
        const char *name = object_name(object);
        g_ptr_array_add(labels->objects, name && !is_shared(uses, name)
                                             ? g_strdup(name)
                                             : name_and_place(labels, object, " [", "]"));
    }
}

static void free_estimate(gpointer estimate)
{
    estimate_free(estimate);
}

Labels *labels_new(const Profile *profile)
{
    Labels *labels = g_new(Labels, 1);
    *labels =
        (Labels){profile, g_ptr_array_new_with_free_func(g_free),
                 g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
    labels->estimates = g_ptr_array_new_with_free_func(free_estimate);
    labels->function_indexes = g_hash_table_new(g_str_hash, g_str_equal);
    label_files(labels);
    label_functions(labels);
    label_objects(labels);
    return labels;
}

void labels_apply_hardware(Labels *labels, const HardwareOptions *hardware)
{
    labels->hardware = *hardware;
    for (uint32_t i = 0; hardware->models && i < hardware->models->len; i++)
        g_ptr_array_add(labels->estimates,
                        estimate_new(labels->profile, hardware->models->pdata[i]));
}

void labels_free(Labels *labels)
{
    g_ptr_array_unref(labels->estimates);
    g_ptr_array_unref(labels->files);
    g_ptr_array_unref(labels->functions);
    g_hash_table_unref(labels->function_indexes);
    g_ptr_array_unref(labels->objects);
    g_free(labels);
}

const char *labels_module_path(const Labels *labels, uint32_t module)
{
    if (module == PROFILE_NONE)
        return NULL;
    return g_array_index(labels->profile->modules, ProfileModule, module).path;
}

const char *labels_module(const Labels *labels, uint32_t module)
{
    return last_component(labels_module_path(labels, module));
}

const char *labels_file_path(const Labels *labels, uint32_t file)
{
    if (file == PROFILE_NONE)
        return NULL;
    return g_array_index(labels->profile->files, ProfileFile, file).path;
}

const char *labels_function(const Labels *labels, uint32_t function)
{
    return function == PROFILE_NONE ? NULL : labels->functions->pdata[function];
}

uint32_t labels_find_function(const Labels *labels, const char *name, uint32_t module,
                              uint32_t file)
{
    const ProfileFunction *all = (const ProfileFunction *)(void *)labels->profile->functions->data;
    gpointer value = NULL;
    if (!name || !g_hash_table_lookup_extended(labels->function_indexes, name, NULL, &value))
        return PROFILE_NONE;
    uint32_t found = GPOINTER_TO_UINT(value);
    if (found != PROFILE_NONE)
        return module == PROFILE_NONE || all[found].module == module ? found : PROFILE_NONE;
    for (uint32_t i = 0; i < labels->profile->functions->len; i++) {
        if (all[i].file != file || (module != PROFILE_NONE && all[i].module != module) ||
            !g_str_equal(all[i].name, name))
            continue;
        if (found != PROFILE_NONE)
            return PROFILE_NONE;
        found = i;
    }
    return found;
}

const char *labels_object_brief(const Labels *labels, uint32_t object)
{
    return object == PROFILE_NONE ? NULL : labels->objects->pdata[object];
}

char *labels_line(const Labels *labels, uint32_t file, uint32_t line)
{
    if (!profile_has_line(file, line))
        return NULL;
    return g_strdup_printf("%s:%" PRIu32, (const char *)labels->files->pdata[file], line);
}

char *labels_frame(const Labels *labels, const ProfileFrame *frame)
{
    if (profile_has_line(frame->file, frame->line))
        return labels_line(labels, frame->file, frame->line);
    const char *module = labels_module(labels, frame->module);
    return module ? g_strdup_printf("%s+0x%" PRIx64, module, frame->offset) : NULL;
}

char *labels_source(const Labels *labels, uint32_t file, uint32_t line)
{
    const char *text = profile_source_text(labels->profile, file, line);
    return text ? g_strstrip(g_strdelimit(g_strdup(text), "\t", ' ')) : NULL;
}

char *labels_indented_source(const Labels *labels, uint32_t file, uint32_t line)
{
    const char *text = profile_source_text(labels->profile, file, line);
    if (!text)
        return NULL;
    GString *spaced = g_string_new(text);
    /* Files that mix tabs and spaces assume that a tab is eight columns. */
    g_string_replace(spaced, "\t", "        ", 0);
    return g_strchomp(g_string_free(spaced, false));
}
