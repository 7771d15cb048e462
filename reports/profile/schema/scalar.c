#include "reports/profile/schema/scalar.h"

#include <inttypes.h>
#include <string.h>

char *scalar_text(Scalar scalar)
{
    if (scalar.kind != SCALAR_REAL)
        return scalar.kind == SCALAR_NONE ? NULL : g_strdup_printf("%" PRId64, scalar.integer);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, "%.15g", scalar.real);
    if (g_ascii_strtod(digits, NULL) != scalar.real)
        g_ascii_dtostr(digits, sizeof digits, scalar.real);
    return g_strconcat(digits, strpbrk(digits, ".e") ? "" : ".0", NULL);
}

char *number_list_text(const NumberList *list, const char *separator)
{
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < list->count; i++)
        g_string_append_printf(text, "%s%" PRIu32, i ? separator : "", list->items[i]);
    return g_string_free(text, FALSE);
}
