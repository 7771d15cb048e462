#include "reports/cpu/mca_source.h"

#include <string.h>

McaSource mca_source_make(const Profile *profile, bool fails_probe)
{
    return (McaSource){profile, g_string_new(NULL), g_array_new(false, false, sizeof(uint32_t)),
                       .fails_probe = fails_probe};
}

void mca_source_clear(McaSource *source)
{
    g_string_free(source->text, true);
    g_array_unref(source->origins);
}

G_GNUC_PRINTF(3, 0)
static void append(McaSource *source, uint32_t origin, const char *format, va_list arguments)
{
    g_string_append_vprintf(source->text, format, arguments);
    g_string_append_c(source->text, '\n');
    g_array_append_val(source->origins, origin);
}

void mca_source_add(McaSource *source, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(source, source->row, format, arguments);
    va_end(arguments);
}

void mca_source_add_extra(McaSource *source, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(source, PROFILE_NONE, format, arguments);
    va_end(arguments);
}

void mca_source_add_with_label(McaSource *source, const char *text)
{
    const char *space = strrchr(text, ' ');
    if (space && !strchr(text, '[') && (space[1] == '#' || g_ascii_isdigit(space[1])))
        mca_source_add(source, "%.*s target", (int)(space - text), text);
    else
        mca_source_add(source, "%s", text);
}

void mca_source_add_plain(McaSource *source, const ProfileInstruction *row, const char *text)
{
    /* Arm can also jump by arithmetic on pc, whose last operand is no address. */
    if ((instruction_is_of(row, "branch") || instruction_is_of(row, "jump")) &&
        !strstr(text, " pc,"))
        mca_source_add_with_label(source, text);
    else
        mca_source_add(source, "%s", text);
}

GStrv mca_match(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match))
        return NULL;
    const int32_t count = g_regex_get_capture_count(regex) + 1;
    GStrv groups = g_new0(char *, count + 1);
    for (int32_t i = 0; i < count; i++)
        groups[i] =
            i < g_match_info_get_match_count(match) ? g_match_info_fetch(match, i) : g_strdup("");
    return groups;
}
