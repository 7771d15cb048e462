/* Translates RISC-V's instructions for single and double precision, and for their CSRs. */
#pragma once

#include "driver/cpu/builder/translator.h"

bool riscv_translate_float(Translator *t);
