/* A call becomes a jump, since llvm-mca charges 100 cycles for a callee that it cannot see.
 *
 * A load or a store that writes its base register back becomes the access and an addition. Many of
 * LLVM's models give the base register the latency of the access, which would chain every walk
 * through an array or the stack. */
#include "reports/cpu/mca_aarch64.h"

#include <string.h>

static bool append_with_writeback(McaSource *source, const char *text)
{
    if (!strstr(text, "]!") && !strstr(text, "], "))
        return false;
    g_auto(GStrv) parts =
        mca_match("^(.*\\[(x\\d+|sp)(?:, (#[-\\w]+))?\\])(?:!|, (#[-\\w]+|x\\d+))$", text);
    if (!parts || !*parts[3] == !*parts[4])
        return false;
    mca_source_add(source, "%s", parts[1]);
    mca_source_add_extra(source, "add %s, %s, %s", parts[2], parts[2], parts[*parts[3] ? 3 : 4]);
    return true;
}

/* The last operand of these is an address, unless it is in brackets. */
static bool may_name_address(const char *text)
{
    return g_str_has_prefix(text, "adr") || g_str_has_prefix(text, "ldr") ||
           g_str_has_prefix(text, "prfm ");
}

void mca_aarch64_append(McaSource *source, const ProfileInstruction *row)
{
    if (g_str_has_prefix(row->text, "blr"))
        mca_source_add(source, "br%s", row->text + strlen("blr"));
    else if (instruction_is_of(row, "call"))
        mca_source_add(source, "b target");
    else if (append_with_writeback(source, row->text))
        return;
    else if (may_name_address(row->text))
        mca_source_add_with_label(source, row->text);
    else
        mca_source_add_plain(source, row, row->text);
}
