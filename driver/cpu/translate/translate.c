#include "driver/cpu/translate/translate.h"

#include <string.h>

#include "driver/cpu/aarch64/aarch64.h"
#include "driver/cpu/arm/arm.h"
#include "driver/cpu/ops/control.h"
#include "driver/cpu/ops/float.h"
#include "driver/cpu/ops/integer.h"
#include "driver/cpu/ops/lanes.h"
#include "driver/cpu/riscv/riscv.h"

static bool translate(Translator *t, uint32_t length)
{
    switch (t->model.isa) {
    case ISA_AARCH64:
        return aarch64_translate(t);
    case ISA_ARM:
        return arm_translate(t, length);
    default:
        return riscv_translate(t, length);
    }
}

uint32_t translate_instruction(CpuModel model, const Encoded *instruction, uint32_t *checked,
                               Op *ops)
{
    const bool is_32_bit = model.isa == ISA_ARM || model.isa == ISA_RISCV32;
    const uint32_t bits = is_32_bit ? 32 : 64, length = instruction->length;
    const uint64_t next = (instruction->address + length) & bits_low(bits);
    Translator t = {model,
                    0,
                    instruction->address,
                    cpu_location(next, instruction->next_mode),
                    instruction->mode,
                    bits,
                    .ops = ops};
    memcpy(&t.word, instruction->bytes, MIN(length, sizeof t.word));
    if (t.mode & DECODE_THUMB)
        t.word = t.word << 16 | t.word >> 16;
    const uint32_t condition = model.isa == ISA_ARM ? arm_predicate(&t, length) : ARM_UNCONDITIONAL;
    if (condition < ARM_UNCONDITIONAL)
        append_alone(&t, op_skip_unless, 0)->flags = condition_of_code(condition);
    Op *check = append_alone(&t, op_require, 0);
    const uint32_t first = t.count;
    if (!translate(&t, length)) {
        t.count = first;
        t.features = 0;
        append_alone(&t, op_decline, 0);
    }
    for (Op *op = ops; op < ops + t.count; op++)
        op->run = op->run == op_lanes    ? lanes_specialise(op)
                  : op->run == op_floats ? floats_specialise(op)
                                         : op->run;
    check->constant = t.features & ~*checked;
    if (!check->constant)
        memmove(check, check + 1, (t.count-- - first) * sizeof *ops);
    if (condition < ARM_UNCONDITIONAL)
        ops->count = (uint8_t)(t.count - 1);
    else
        *checked |= t.features;
    return t.count;
}
