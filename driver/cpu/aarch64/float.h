/* Translates AArch64's scalar instructions for single and double precision. */
#pragma once

#include "driver/cpu/builder/translator.h"

bool a64_translate_float(Translator *t);
