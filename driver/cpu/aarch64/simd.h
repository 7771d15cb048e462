/* Translates AArch64's Advanced SIMD instructions, for vectors and scalars, but for those of half
 * precision. */
#pragma once

#include "driver/cpu/builder/translator.h"

bool a64_translate_simd(Translator *t);
