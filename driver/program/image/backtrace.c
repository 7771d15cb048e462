#include "driver/program/image/backtrace.h"

#include "driver/program/image/image.h"
#include "driver/program/image/image_private.h"
#include "driver/symbols/dwarf/unwind.h"

UnwindRule image_unwind_rule(Image *image, uint64_t address)
{
    /* One byte back is inside the call, which may be the last instruction of its function. */
    const Module *module = image_module_at(image, address - 1);
    if (!module->binary)
        return (UnwindRule){.kind = UNWIND_STOP};
    return binary_unwind_rule(module->binary, address - 1 - module->bias);
}

/* Only Arm's rules use the second frame pointer, but reading it is harmless everywhere. */
static uint8_t second_fp_of(const Convention *convention)
{
    return convention->from_dwarf[UNWIND_SECOND_FP];
}

RegisterSet image_backtrace_needs(const Image *image)
{
    const Convention *convention = image_convention(image);
    return REGISTER_BIT(convention->sp) | REGISTER_BIT(convention->fp) |
           REGISTER_BIT(second_fp_of(convention));
}

/* Arm marks Thumb code in the low bit, and AArch64 may sign an address in the high ones. */
static uint64_t without_marks(Image *image, uint64_t address)
{
    if (image_convention(image)->link == REGISTER_NONE)
        return address;
    address &= ~UINT64_C(1);
    return image_module_at(image, address)->binary ? address : address % (UINT64_C(1) << 48);
}

/* Reads a saved register from a frame. `value` is left alone if the register was not saved. */
static bool restore(Image *image, uint64_t cfa, int32_t offset, uint64_t *value)
{
    return offset && image_read_word(image, cfa + (uint64_t)offset, value);
}

Callers image_backtrace(Image *image, const Registers *registers, uint64_t return_address)
{
    const Convention *convention = image_convention(image);
    uint64_t sp = registers->general[convention->sp] + convention->entry_depth;
    uint64_t fp = registers->general[convention->fp];
    uint64_t second_fp = registers->general[second_fp_of(convention)];
    Callers callers = {0};
    for (uint64_t address = return_address; callers.count < EVENT_MAX_FRAMES && address;) {
        callers.addresses[callers.count++] = address;
        const UnwindRule rule = image_unwind_rule(image, address);
        uint64_t caller = rule.kind == UNWIND_FROM_SP          ? sp
                          : rule.kind == UNWIND_FROM_SECOND_FP ? second_fp
                                                               : fp;
        caller += (uint64_t)rule.offset;
        if (rule.kind == UNWIND_STOP ||
            (rule.kind == UNWIND_THROUGH_FP && !image_read_word(image, caller, &caller)) ||
            caller <= sp)
            break;
        if (rule.kind == UNWIND_THROUGH_FP)
            image_read_word(image, fp, &fp);
        else
            restore(image, caller, rule.saved_fp, &fp);
        restore(image, caller, rule.saved_second_fp, &second_fp);
        sp = callers.cfas[callers.count - 1] = caller;
        if (!restore(image, caller, rule.saved_return, &address))
            break;
        address = without_marks(image, address);
    }
    return callers;
}
