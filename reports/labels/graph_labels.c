#include "reports/labels/graph_labels.h"

#include "reports/util/display.h"

#include <math.h>
#include <string.h>

char *labels_node(const Labels *labels, const ProfileNodeKind *kind)
{
    const GArray *memories = labels->profile->data_path.memories;
    return g_strjoin(" ", kind->op,
                     kind->memory == PROFILE_NONE
                         ? kind->type
                         : g_array_index(memories, ProfileMemory, kind->memory).name,
                     NULL);
}

static const ProfileInstruction *instruction_at(const Labels *labels, uint32_t index)
{
    return &g_array_index(labels->profile->instructions, ProfileInstruction, index);
}

char *labels_node_place(const Labels *labels, const ProfileNodeKind *kind)
{
    if (kind->instruction == PROFILE_NONE)
        return NULL;
    const ProfileInstruction *row = instruction_at(labels, kind->instruction);
    return labels_frame(labels,
                        &(ProfileFrame){NULL, row->module, row->file, row->line, row->offset});
}

char *labels_loop(const Labels *labels, const ProfileLoop *loop)
{
    const ProfileInstruction *header = instruction_at(labels, loop->header);
    return labels_frame(
        labels, &(ProfileFrame){NULL, header->module, loop->file, loop->line, header->offset});
}

char *labels_times(double count)
{
    char *text = display_decimal(count, 0);
    for (char *end = text + strlen(text); strchr(text, '.') && strchr("0.", end[-1]);)
        *--end = '\0';
    return text;
}

static void append_quantity(GString *text, double count, const char *noun)
{
    g_autofree char *number = labels_times(count);
    g_string_append_printf(text, "%s %s%s", number, noun, g_str_equal(number, "1") ? "" : "s");
}

char *labels_recurrence_length(const Recurrence *recurrence)
{
    GString *text = g_string_new(NULL);
    append_quantity(text, recurrence->operations, "operation");
    if (!isnan(recurrence->cycles))
        append_quantity(g_string_append(text, ", "), recurrence->cycles, "cycle");
    return g_string_free(text, false);
}
