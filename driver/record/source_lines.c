#include "driver/record/source_lines.h"

#include <string.h>

enum { MAX_LINE_BYTES = 400 }; /* Generated code can be one enormous line. */

void source_fill_lines(Profile *profile, const char *path, GArray *lines)
{
    g_array_sort(lines, profile_source_line_order);
    g_autofree char *text = NULL;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_file_get_contents(path, &text, NULL, NULL);

    uint32_t filled = 0;
    const char *at = text && g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text;
    for (uint32_t number = 1; at && *at && filled < lines->len; number++) {
        const size_t length = strcspn(at, "\r\n");
        ProfileSourceLine *line = &g_array_index(lines, ProfileSourceLine, filled);
        if (line->number == number) {
            g_autofree char *copy = g_strndup(at, MIN(length, MAX_LINE_BYTES));
            line->text = profile_string(profile, copy);
            filled++;
        }
        at += length;
        at += *at == '\r';
        at += *at == '\n';
    }
    g_array_set_size(lines, filled);
}
