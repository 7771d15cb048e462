/* llvm-mca charges 100 cycles for a callee that it cannot see, and takes every `jal` and `jalr` for
 * a call unless it has a compressed form. They become the jumps that have one.
 *
 * Its models have no timings for a fence, which becomes a `nop`. */
#include "reports/cpu/mca_riscv.h"

void mca_riscv_append(McaSource *source, const ProfileInstruction *row)
{
    g_auto(GStrv) indirect =
        *row->text == 'j'
            ? mca_match("^j(?:al)?r .*?\\b([a-z]\\w+)\\)?(?:, [-\\d]\\w*)?$", row->text)
            : NULL;
    if (indirect)
        mca_source_add(source, "jr %s", indirect[1]);
    else if (*row->text == 'j')
        mca_source_add(source, "j target");
    else if (g_str_has_prefix(row->text, "fence"))
        mca_source_add_extra(source, "nop");
    else
        mca_source_add_plain(source, row, row->text);
}
