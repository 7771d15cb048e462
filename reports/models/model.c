/* Looks up a model's figures, and adds those that its text only implies. */
#include "reports/models/model.h"

#include "reports/models/model_internal.h"

#include <math.h>
#include <string.h>

G_DEFINE_QUARK(stepcount_model_error, model_error)

enum { DIGEST_LENGTH = 16 };

bool model_is_operation(const char *op, const char *type)
{
    const int subject = model_find_word(model_subjects, op);
    return subject >= 0 && subject < MODEL_OPERATIONS &&
           (!type || model_find_word(model_types, type) >= 0);
}

char *model_operation_names(void)
{
    GString *names = g_string_new("the operations are ");
    for (int subject = 0; subject < MODEL_OPERATIONS; subject++)
        g_string_append_printf(names, "%s%s", subject ? ", " : "", model_subjects[subject]);
    g_autofree char *types = g_strjoinv(", ", (char **)model_types);
    g_string_append_printf(names, "; and the types are %s", types);
    return g_string_free(names, false);
}

const char *model_figure_key(FigureKind kind)
{
    return model_figure_keys[kind];
}

const char *model_basis_name(FigureBasis basis)
{
    return basis == BASIS_NONE ? NULL : model_bases[basis - BASIS_PUBLISHED];
}

const ModelEntry *model_entry(const Model *model, const char *op, const char *type)
{
    static const ModelEntry none;
    const int subject = model_find_word(model_subjects, op);
    const int column = subject < MODEL_OPERATIONS ? model_find_word(model_types, type)
                       : type                     ? -1
                                                  : 0;
    return subject < 0 || column < 0 ? &none : &model->entries[subject][column];
}

bool model_runs(const Model *model, const char *arch)
{
    static const char *const versions[][2] = {
        {"arm", "armv[4-7]|armv8.*-m|thumb"},
        {"aarch64", "arm64|armv[89].*-a"},
        {"riscv32", "rv32"},
        {"riscv64", "rv64"},
    };
    for (size_t i = 0; model->isa && i < G_N_ELEMENTS(versions); i++)
        if (g_str_equal(arch, versions[i][0]) &&
            g_regex_match_simple(versions[i][1], model->isa, G_REGEX_CASELESS | G_REGEX_ANCHORED,
                                 0))
            return true;
    return model->isa && g_ascii_strcasecmp(model->isa, arch) == 0;
}

bool model_latency(const Model *model, const char *op, const char *type, uint32_t *cycles)
{
    const Figure *figure = &model_entry(model, op, type)->figures[FIGURE_CYCLES];
    if (figure->basis)
        *cycles = (uint32_t)figure->value;
    return figure->basis != BASIS_NONE;
}

bool model_has_figure(const Model *model, FigureKind kind)
{
    for (int subject = 0; subject < MODEL_SUBJECTS; subject++)
        for (int type = 0; type < MODEL_TYPES; type++)
            if (model->entries[subject][type].figures[kind].basis)
                return true;
    return false;
}

static Figure derive(double value, Figure a, Figure b)
{
    return a.basis && b.basis ? (Figure){value, MAX(BASIS_DERIVED, MAX(a.basis, b.basis))}
                              : (Figure){0};
}

Figure model_sram_energy(const Model *model, uint64_t bytes)
{
    const ModelSram *below = NULL, *above = NULL;
    for (const ModelSram *sram = model->srams; sram < model->srams + model->sram_count; sram++) {
        if (sram->bytes == bytes)
            return sram->energy;
        if (sram->bytes < bytes && (!below || sram->bytes > below->bytes))
            below = sram;
        if (sram->bytes > bytes && (!above || sram->bytes < above->bytes))
            above = sram;
    }
    if (!below && !above)
        return model_entry(model, "d1", NULL)->figures[FIGURE_ENERGY];
    if (!below || !above)
        return (Figure){(below ? below : above)->energy.value, BASIS_ASSUMED};
    /* Energy grows roughly as a power of the size, which is a straight line between logarithms. */
    const double part = log((double)bytes / (double)below->bytes) /
                        log((double)above->bytes / (double)below->bytes);
    return derive(pow(below->energy.value, 1 - part) * pow(above->energy.value, part),
                  below->energy, above->energy);
}

bool model_has_srams(const Model *model)
{
    return model->sram_count > 0;
}

static void split_fmas(Model *model)
{
    for (int type = 0; type < MODEL_TYPES; type++) {
        ModelEntry *fma = &model->entries[model_find_word(model_subjects, "fma")][type];
        const ModelEntry *mul = model_entry(model, "mul", model_types[type]);
        const ModelEntry *add = model_entry(model, "add", model_types[type]);
        fma->is_split = !fma->line;
        for (FigureKind kind = 0; fma->is_split && kind < FIGURE_KINDS; kind++) {
            const Figure a = mul->figures[kind], b = add->figures[kind];
            if (kind != FIGURE_INTERVAL)
                fma->figures[kind] = derive(a.value + b.value, a, b);
        }
    }
}

static void price_by_cycles(Model *model)
{
    const Figure each = model_entry(model, "cycle", NULL)->figures[FIGURE_ENERGY];
    for (int subject = 0; subject < MODEL_SUBJECTS; subject++) {
        for (int type = 0; type < MODEL_TYPES; type++) {
            Figure *figures = model->entries[subject][type].figures;
            const Figure cycles = figures[FIGURE_CYCLES];
            if (!figures[FIGURE_ENERGY].basis)
                figures[FIGURE_ENERGY] = derive(cycles.value * each.value, cycles, each);
        }
    }
}

static char *digest_latencies(const Model *model)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const int last = model_find_word(model_subjects, "branch");
    for (int subject = 0; subject <= last; subject++) {
        /* A critical path is timed by instructions, so the C library's functions do not bear on it.
         */
        if (subject >= MODEL_FIRST_MATHS && subject < MODEL_OPERATIONS)
            continue;
        for (int type = 0; type < MODEL_TYPES; type++) {
            const Figure *cycles = &model->entries[subject][type].figures[FIGURE_CYCLES];
            if (cycles->basis)
                g_string_append_printf(text, "%s %s %u\n", model_subjects[subject],
                                       model_types[type], (unsigned)cycles->value);
        }
    }
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    return g_strndup(sum, DIGEST_LENGTH);
}

void model_complete(Model *model)
{
    price_by_cycles(model);
    split_fmas(model);
    model->digest = digest_latencies(model);
}

void model_free(Model *model)
{
    if (!model)
        return;
    g_free(model->name);
    g_free(model->path);
    g_free(model->description);
    g_free(model->isa);
    g_free(model->digest);
    g_free(model);
}

void model_rename(Model *model, const char *name)
{
    char *valid = g_utf8_make_valid(name, -1);
    g_free(model->name);
    model->name = valid;
}

const char *model_name(const Model *model)
{
    return model->name;
}

const char *model_path(const Model *model)
{
    return model->path;
}

const char *model_description(const Model *model)
{
    return model->description;
}

const char *model_isa(const Model *model)
{
    return model->isa;
}

bool model_is_cpu(const Model *model)
{
    return model->is_cpu;
}

uint32_t model_word_bytes(const Model *model)
{
    return model->word_bytes;
}

const char *model_latency_digest(const Model *model)
{
    return model->digest;
}
