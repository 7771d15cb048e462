#include "driver/cpu/arm/arm.h"

#include "driver/cpu/arm/a32.h"
#include "driver/cpu/arm/core.h"
#include "driver/cpu/arm/narrow_thumb.h"
#include "driver/cpu/arm/wide_thumb.h"

uint32_t arm_predicate(const Translator *t, uint32_t length)
{
    /* A branch tests its own condition, and a breakpoint has none. */
    if (!arm_is_thumb(t))
        return field(t, 27, 24) == 0xa ? ARM_UNCONDITIONAL : field(t, 31, 28);
    const bool is_breakpoint = length == 2 && field(t, 31, 24) == 0xbe;
    return arm_is_in_it_block(t) && !is_breakpoint ? t->mode >> 12 : ARM_UNCONDITIONAL;
}

bool arm_translate(Translator *t, uint32_t length)
{
    if (!arm_is_thumb(t))
        return !t->model.is_m_profile && arm_translate_a32(t);
    return length == 2 ? arm_translate_narrow(t) : arm_translate_wide(t);
}
