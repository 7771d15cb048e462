#include "reports/models/open.h"

#include "reports/models/builtin.h"
#include "reports/models/model_internal.h"
#include "reports/models/parse.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static bool is_same(Figure a, Figure b)
{
    return a.value == b.value && a.basis == b.basis;
}

static bool has_same_figures(const Model *a, const Model *b)
{
    for (int subject = 0; subject < MODEL_SUBJECTS; subject++)
        for (int type = 0; type < MODEL_TYPES; type++)
            for (FigureKind kind = 0; kind < FIGURE_KINDS; kind++)
                if (!is_same(a->entries[subject][type].figures[kind],
                             b->entries[subject][type].figures[kind]))
                    return false;
    for (uint32_t i = 0; i < a->sram_count; i++)
        if (!is_same(a->srams[i].energy, model_sram_energy(b, a->srams[i].bytes)))
            return false;
    return a->is_cpu == b->is_cpu && a->word_bytes == b->word_bytes &&
           a->sram_count == b->sram_count;
}

/* A changed copy of a built-in model must not pass for it. */
static void mark_if_edited(Model *model)
{
    const char *text = model_builtin_text(model->name);
    g_autoptr(Model) original = text ? model_parse(text, strlen(text), model->name, NULL) : NULL;
    g_autofree char *name = g_strconcat(model->name, " (edited)", NULL);
    if (original && !has_same_figures(model, original))
        model_rename(model, name);
}

static Model *open_file(const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_sized_new(MODEL_MOST_BYTES + 1);
    FILE *file = fopen(path, "re");
    const size_t size = file ? fread(text->str, 1, MODEL_MOST_BYTES + 1, file) : 0;
    const int cause = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (cause == ENOENT) {
        g_autofree char *names = model_builtin_names();
        g_set_error(error, MODEL_ERROR, 0, "no model '%s'; name a file, or choose from %s", path,
                    names);
        return NULL;
    }
    if (cause) {
        g_set_error(error, MODEL_ERROR, 0, "cannot read the model %s: %s", path, g_strerror(cause));
        return NULL;
    }
    Model *model = model_parse(text->str, size, path, error);
    if (model) {
        model->path = g_strdup(path);
        mark_if_edited(model);
    }
    return model;
}

Model *model_open(const char *name_or_path, GError **error)
{
    const char *text = model_builtin_text(name_or_path);
    return text ? model_parse(text, strlen(text), name_or_path, error)
                : open_file(name_or_path, error);
}
