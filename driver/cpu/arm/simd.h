/* Translates 32-bit NEON, from its encodings in A32. */
#pragma once

#include "driver/cpu/builder/translator.h"

bool arm_translate_simd(Translator *t);
