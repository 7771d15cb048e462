/* A libFuzzer target for the MI parser: `make fuzz`. Any line must parse without a fault or a leak,
 * a line that is no record must have no results, and any text must come back whole from quoting.
 */
#include <stdlib.h>
#include <string.h>

#include "mi/parser.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void look_up_members(const MiValue *parent)
{
    require(!parent->text || !parent->first);
    for (const MiValue *member = parent->first; member; member = member->next) {
        if (member->name) {
            uint64_t number = 0;
            require(mi_member(parent, member->name));
            require(!mi_number(parent, member->name, &number) || mi_text(parent, member->name));
        }
        look_up_members(member);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(MiRecord) record = mi_parse((const char *)data, size);
    require(record->text && (record->kind != MI_TEXT || !record->results.first));
    look_up_members(&record->results);

    g_autofree char *text = g_strndup((const char *)data, size);
    g_autofree char *quoted = mi_quote(text);
    g_autofree char *line = g_strconcat("~", quoted, NULL);
    g_autoptr(MiRecord) echo = mi_parse(line, strlen(line));
    require(mi_record_is(echo, MI_CONSOLE, text));
    return 0;
}
