/* Translates the scalar floating-point instructions of A32 and Thumb, and their other coprocessor
 * instructions. */
#pragma once

#include "driver/cpu/builder/translator.h"

bool arm_translate_coprocessor(Translator *t);
