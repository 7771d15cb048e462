#include "reports/cpu/mca_target.h"

#include "reports/cpu/mca_aarch64.h"
#include "reports/cpu/mca_arm.h"
#include "reports/cpu/mca_riscv.h"
#include "reports/cpu/mca_x86.h"

#include <string.h>

const McaTarget mca_targets[] = {
    {"x86-64", "x86_64-linux-gnu", "skylake or znver3", ".intel_syntax noprefix\n", " ,:+-*[](){}",
     "nop\n", mca_x86_append, "vgatherdps ymm0, [rax + 4*ymm1], ymm2\n", 2},
    {"aarch64", "aarch64-linux-gnu", "cortex-a55 or cortex-a72", "", " ,.#!+-_/[]{}", "nop\n",
     mca_aarch64_append},
    {"arm", "thumbv7-none-eabi", "cortex-m4 or cortex-a57", ".syntax unified\n", " ,.:#!+-_[]{}",
     "adds r0, r1\n", mca_arm_append, "it eq\nmoveq r0, r1\n"},
    {"riscv64", "riscv64", "sifive-u74", "", " ,.-()", "nop\n", mca_riscv_append},
    {"riscv32", "riscv32", "sifive-e76", "", " ,.-()", "nop\n", mca_riscv_append},
    {0},
};

const McaTarget *mca_target_find(const char *arch)
{
    for (const McaTarget *target = mca_targets; target->arch; target++)
        if (g_strcmp0(target->arch, arch) == 0)
            return target;
    return NULL;
}

static bool is_plain(const McaTarget *target, const char *text)
{
    if (!text || !g_ascii_islower(*text))
        return false;
    for (const char *at = text; *at; at++) {
        if (!g_ascii_islower(*at) && !g_ascii_isdigit(*at) && !strchr(target->punctuation, *at))
            return false;
        /* A dot that starts a word makes a directive, and a colon in the first word a label. */
        if ((*at == '.' && !g_ascii_isalnum(at[-1])) ||
            (*at == ':' && !memchr(text, ' ', (size_t)(at - text))))
            return false;
    }
    return true;
}

bool mca_target_write(const McaTarget *target, McaSource *source, uint32_t first, uint32_t length)
{
    for (source->row = first; source->row < first + length; source->row++) {
        const ProfileInstruction *row = mca_row(source->profile, source->row);
        if (!is_plain(target, row->text))
            return false;
        target->append(source, row);
    }
    return true;
}
