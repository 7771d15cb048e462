#include "reports/exports/run_description.h"

#include "reports/util/display.h"

char *run_description_command(const Profile *profile)
{
    const GPtrArray *words = profile->run.command;
    g_autoptr(GString) command = g_string_new(NULL);
    for (uint32_t i = 0; i < words->len; i++)
        g_string_append(g_string_append(command, i ? " " : ""), words->pdata[i]);
    return display_clean(command->str);
}

static void visit_clean(RunDescriptionVisitor *visit, void *context, const char *topic,
                        const char *text)
{
    g_autofree char *clean = text ? display_clean(text) : NULL;
    if (clean)
        visit(context, topic, clean);
}

void run_description_visit(const Labels *labels, RunDescriptionVisitor *visit, void *context)
{
    const Profile *profile = labels->profile;
    g_autofree char *region = profile_region(labels->profile);
    g_autofree char *summed = profile->run.summed ? display_count(profile->run.summed) : NULL;
    visit_clean(visit, context, "Counted", region);
    visit_clean(visit, context, "Incomplete", profile_incomplete(labels->profile));
    visit_clean(visit, context, "Processes", summed);
    for (uint32_t i = 0; i < profile->notes->len; i++)
        visit_clean(visit, context, "Note", profile->notes->pdata[i]);
}
