/* The registers that a RISC-V instruction names. */
#pragma once

#include "driver/cpu/builder/translator.h"

static inline uint32_t riscv_destination(const Translator *t)
{
    return field(t, 11, 7) ? field(t, 11, 7) : X_SINK;
}

/* x[0] is never written, so it serves as the source that is zero. */
static inline uint32_t riscv_first(const Translator *t)
{
    return field(t, 19, 15);
}

static inline uint32_t riscv_second(const Translator *t)
{
    return field(t, 24, 20);
}

static inline bool riscv_is_64_bit(const Translator *t)
{
    return t->model.isa == ISA_RISCV64;
}
