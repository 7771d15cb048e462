/* Walks a thread's stack by the unwinding tables, so that frame pointers are not needed. */
#include "driver/target/image_private.h"

UnwindRule image_unwind_rule(Image *image, uint64_t address)
{
    /* One byte back is inside the call, which may be the last instruction of its function. */
    const Module *module = image_module_at(image, address - 1);
    if (!module->binary)
        return (UnwindRule){.kind = UNWIND_STOP};
    return binary_unwind_rule(module->binary, address - 1 - module->bias);
}

static bool read_word(Image *image, uint64_t address, uint64_t *word)
{
    return target_read(image->target, address, word, sizeof *word) == sizeof *word;
}

uint32_t image_backtrace(Image *image, uint64_t sp, uint64_t fp, uint64_t *frames,
                         uint32_t capacity)
{
    uint32_t count = 0;
    for (sp += 8; count < capacity && read_word(image, sp - 8, &frames[count]) && frames[count];) {
        const UnwindRule rule = image_unwind_rule(image, frames[count++]);
        uint64_t caller = (rule.kind == UNWIND_FROM_SP ? sp : fp) + (uint64_t)rule.offset;
        if (rule.kind == UNWIND_STOP ||
            (rule.kind == UNWIND_THROUGH_FP && !read_word(image, caller, &caller)) || caller <= sp)
            break;
        if (rule.kind == UNWIND_THROUGH_FP)
            read_word(image, fp, &fp);
        else if (rule.saved_fp)
            read_word(image, caller + (uint64_t)rule.saved_fp, &fp);
        sp = caller;
    }
    return count;
}
