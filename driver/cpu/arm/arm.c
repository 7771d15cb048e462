#include "driver/cpu/arm/arm.h"

#include <string.h>

#include "driver/cpu/arm/a32.h"
#include "driver/cpu/arm/core.h"
#include "driver/cpu/arm/narrow_thumb.h"
#include "driver/cpu/arm/wide_thumb.h"
#include "driver/cpu/ops/control.h"
#include "driver/cpu/ops/integer.h"

uint32_t arm_predicate(const Translator *t, uint32_t length)
{
    /* A branch tests its own condition, and a breakpoint has none. */
    if (!arm_is_thumb(t))
        return field(t, 27, 24) == 0xa ? ARM_UNCONDITIONAL : field(t, 31, 28);
    const bool is_breakpoint = length == 2 && field(t, 31, 24) == 0xbe;
    return arm_is_in_it_block(t) && !is_breakpoint ? t->mode >> 12 : ARM_UNCONDITIONAL;
}

static bool is_temporary(uint32_t number)
{
    return number >= T0 && number <= T5;
}

/* Works a new stack pointer out beforehand, so that QEMU can check it against its limit. */
static void guard_stack(Translator *t, uint32_t first)
{
    for (uint32_t i = first; i < t->count; i++) {
        const Op write = t->ops[i];
        if (write.d != SP ||
            (write.run != op_add && write.run != op_subtract && write.run != op_or))
            continue;
        const uint32_t at = is_temporary(write.a) || is_temporary(write.b) ? i : first;
        const Op check = *append(t, op_check_stack, X_SINK, T5, X_ZERO);
        append_move(t, X_SINK, X_ZERO);
        memmove(&t->ops[at + 2], &t->ops[at], (t->count - 2 - at) * sizeof write);
        t->ops[at] = write;
        t->ops[at].d = T5;
        t->ops[at + 1] = check;
        return;
    }
}

bool arm_translate(Translator *t, uint32_t length)
{
    const uint32_t first = t->count;
    if (!arm_is_thumb(t))
        return !t->model.is_m_profile && arm_translate_a32(t);
    const bool is_known = length == 2 ? arm_translate_narrow(t) : arm_translate_wide(t);
    if (is_known && t->model.has_stack_limits)
        guard_stack(t, first);
    return is_known;
}
