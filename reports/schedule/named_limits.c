#include "reports/schedule/named_limits.h"

#include "reports/util/display.h"

#include <string.h>

enum { MOST_COUNT = 1000000000 };

static void clear_limit(gpointer data)
{
    NamedLimit *limit = data;
    g_free(limit->name);
    g_free(limit->type);
}

GArray *named_limits_new(void)
{
    GArray *limits = g_array_new(false, false, sizeof(NamedLimit));
    g_array_set_clear_func(limits, clear_limit);
    return limits;
}

static bool parse_unit(NamedLimit *limit, const char *name, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, "._ ", 2);
    if (model_is_operation(words[0], words[1] ? g_strstrip(words[1]) : NULL)) {
        limit->name = g_strdup(words[0]);
        limit->type = g_strdup(words[1]);
        return true;
    }
    g_autofree char *shown = display_clean(name);
    g_autofree char *names = model_operation_names();
    g_set_error(error, MODEL_ERROR, 0, "no unit '%s'; --units takes OPERATION.TYPE=N, where %s",
                shown, names);
    return false;
}

static bool parse_item(GArray *limits, const char *name, const char *number, bool is_memory,
                       GError **error)
{
    guint64 count = 0;
    if (!g_ascii_string_to_unsigned(number, 10, 1, MOST_COUNT, &count, NULL)) {
        g_autofree char *item = g_strconcat(name, "=", number, NULL);
        g_autofree char *shown = display_clean(item);
        g_set_error(error, MODEL_ERROR, 0, "%s takes a whole number from 1 to %d, not '%s'",
                    is_memory ? "--ports" : "--units", MOST_COUNT, shown);
        return false;
    }
    NamedLimit limit = {is_memory ? g_strdup(name) : NULL, NULL, is_memory, (uint32_t)count};
    if (!is_memory && !parse_unit(&limit, name, error))
        return false;
    g_array_append_val(limits, limit);
    return true;
}

bool named_limits_parse(GArray *limits, const char *list, bool are_memories, GError **error)
{
    /* An item ends only after its count, since a C++ name may have commas in it. */
    g_autoptr(GRegex) pattern = g_regex_new("^[ ,]*([^ ,=].*?) *= *([^ ,=]*) *(?:,| |$)[ ,]*",
                                            G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    const char *rest = list;
    do {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(pattern, rest, 0, &match)) {
            g_autofree char *shown = display_clean(rest);
            g_set_error(error, MODEL_ERROR, 0, "%s, not '%s'",
                        are_memories ? "--ports takes memories with counts, such as taps=2,in=2"
                                     : "--units takes units with counts, such as "
                                       "mul.f32=2,add.f32=2",
                        shown);
            return false;
        }
        g_autofree char *item = g_match_info_fetch(match, 0);
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *number = g_match_info_fetch(match, 2);
        if (!parse_item(limits, name, number, are_memories, error))
            return false;
        rest += strlen(item);
    } while (*rest);
    return true;
}

typedef struct {
    const Model *model;
    const GArray *resources;
    uint32_t *counts;
    /* A resource that is named exactly has EXACT here. That overrides a limit which only implies
     * it, as "mul" implies "mul.f32". */
    enum { UNNAMED, BY_FMA, BY_OPERATION, EXACT } * strengths;
    GPtrArray *warnings;
    GError **error;
} Applier;

static char *list_names(const GArray *resources, bool are_memories)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (uint32_t i = 0; i < resources->len; i++)
        if ((resource_at(resources, i)->memory != NULL) == are_memories)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   resource_at(resources, i)->name);
    return display_clean(names->len ? names->str : "none");
}

static bool set_count(Applier *applier, uint32_t index, uint32_t count, uint32_t strength)
{
    const Resource *resource = resource_at(applier->resources, index);
    if (applier->strengths[index] == strength && applier->counts[index] != count) {
        g_autofree char *shown = display_clean(resource->name);
        g_set_error(applier->error, MODEL_ERROR, 0, "'%s' is given both %u and %u %s%s", shown,
                    applier->counts[index], count, resource->memory ? "ports" : "units",
                    g_strcmp0(resource->op, "add") == 0 ? "; an adder also subtracts" : "");
        return false;
    }
    if (strength >= applier->strengths[index]) {
        applier->counts[index] = count;
        applier->strengths[index] = strength;
    }
    return true;
}

static bool apply_ports(Applier *applier, const NamedLimit *limit)
{
    uint32_t found = PROFILE_NONE, matches = 0;
    for (uint32_t i = 0; i < applier->resources->len; i++) {
        const Resource *resource = resource_at(applier->resources, i);
        if (!resource->memory || g_ascii_strcasecmp(resource->name, limit->name) != 0)
            continue;
        if (g_str_equal(resource->name, limit->name))
            return set_count(applier, i, limit->count, EXACT);
        found = i;
        matches++;
    }
    if (matches == 1)
        return set_count(applier, found, limit->count, EXACT);
    g_autofree char *shown = display_clean(limit->name);
    g_autofree char *names = list_names(applier->resources, true);
    g_set_error(applier->error, MODEL_ERROR, 0, "no memory '%s' for --ports; the data path has %s",
                shown, names);
    return false;
}

static bool apply_units(Applier *applier, const NamedLimit *limit)
{
    bool is_used = false, is_split = false;
    for (uint32_t i = 0; i < applier->resources->len; i++) {
        const Resource *unit = resource_at(applier->resources, i);
        if (unit->memory || (limit->type && !g_str_equal(limit->type, unit->type)))
            continue;
        const EstimateUnit named = estimate_unit_for(applier->model, limit->name, unit->type);
        const bool is_half =
            named.entry->is_split && (g_str_equal(unit->op, "mul") || g_str_equal(unit->op, "add"));
        if (!is_half && !g_str_equal(named.op, unit->op))
            continue;
        is_used = true;
        is_split |= is_half;
        if (!set_count(applier, i, limit->count,
                       is_half ? BY_FMA : (limit->type ? EXACT : BY_OPERATION)))
            return false;
    }
    g_autofree char *name = g_strjoin(".", limit->name, limit->type, NULL);
    g_autofree char *names = list_names(applier->resources, false);
    if (!is_used)
        g_ptr_array_add(applier->warnings,
                        g_strdup_printf("--units %s limits nothing, as the data path does not use "
                                        "that unit. It uses %s.",
                                        name, names));
    if (is_split)
        g_ptr_array_add(applier->warnings,
                        g_strdup_printf("%s has no %s unit, so that count limits the multipliers "
                                        "and the adders, unless they have counts of their own.",
                                        model_name(applier->model), name));
    return true;
}

uint32_t *named_limits_apply(const GArray *limits, const Model *model, const GArray *resources,
                             GPtrArray *warnings, GError **error)
{
    Applier applier = {model, resources, g_new(uint32_t, resources->len + 1),
                       NULL,  warnings,  error};
    applier.strengths = g_malloc0_n(resources->len + 1, sizeof *applier.strengths);
    for (uint32_t i = 0; i < resources->len; i++)
        applier.counts[i] = UNLIMITED;
    for (uint32_t i = 0; limits && i < limits->len && applier.counts; i++) {
        const NamedLimit *limit = &g_array_index(limits, NamedLimit, i);
        if (!(limit->is_memory ? apply_ports : apply_units)(&applier, limit))
            g_clear_pointer(&applier.counts, g_free);
    }
    g_free(applier.strengths);
    return applier.counts;
}

char *named_limits_format(const GArray *resources, const uint32_t *counts, bool are_memories)
{
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < resources->len; i++)
        if ((resource_at(resources, i)->memory != NULL) == are_memories)
            g_string_append_printf(text, "%s%s=%u", text->len ? "," : "",
                                   resource_at(resources, i)->name, counts[i]);
    return g_string_free(text, text->len == 0);
}
