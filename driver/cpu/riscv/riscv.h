/* Translates RV32GC and RV64GC, with Zba, Zbb and Zbs. */
#pragma once

#include "driver/cpu/builder/translator.h"

bool riscv_translate(Translator *t, uint32_t length);
