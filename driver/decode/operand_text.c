#include "driver/decode/operand_text.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

void operand_text_copy(char *to, size_t size, const char *operands)
{
    const char *comma = g_strrstr(operands, ", ");
    const char *last = comma ? comma + strlen(", ") : operands;
    const bool is_bare = g_ascii_isdigit(*last);
    g_snprintf(to, size, "%.*s%s%s", (int)(last - operands), operands, is_bare ? "#" : "", last);
}
