/* Translates Thumb's instructions of 32 bits. */
#pragma once

#include "driver/cpu/builder/translator.h"

bool arm_translate_wide(Translator *t);
