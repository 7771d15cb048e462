/* Translates A32. */
#pragma once

#include "driver/cpu/builder/translator.h"

bool arm_translate_a32(Translator *t);
